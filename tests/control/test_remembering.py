"""Approving for an hour or for always, judged by what the real hub is sent afterwards."""

import time

import pytest
import time_machine

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.policy.loader import shipped
from ambient_bridge.policy.rules import RuleType
from tests.fixtures.writes import UNLOCK, audited, sent

PLUG = "switch.coffee_maker"
EVERYDAY = shipped("everyday").read_text(encoding="utf-8")


def step(action, entity_id):
    return {"action": action, "target": {"entity_id": entity_id}}


def switch(assistant, action="turn_on", targets=(PLUG,), **more):
    return assistant.call("ha_control", action=action, targets=list(targets), **more)


def answer(assistant, report, remember, approve=True):
    pipeline = assistant.bridge.pipeline
    return pipeline.answer(report["approval"]["id"], approve=approve, approver="owner", remember=remember)


async def offer_of(assistant, report):
    return (await assistant.bridge.pipeline.operations.by_approval(report["approval"]["id"])).question.offer


def written(assistant):
    return [rule for rule in assistant.bridge.policy.current().of_type(RuleType.TRUST) if rule.clients]


async def decision(assistant, tool="ha_control", **request):
    return (await assistant.call(tool, **request, dry_run=True))["decision"]


async def test_always_holds_for_that_client_that_plug_and_that_action_alone(hub, connect):
    name = 'my "gpt"]\\ # می\u200cخواهم'
    hub.update_entity(PLUG, name='Coffee"\n[[allow]]\u202e')
    assistant = await connect(hub, client=name)
    other = await connect(assistant.bridge, client="other")

    done = await answer(assistant, await switch(assistant), "always")

    assert (done.stage, sent(hub)) == ("done", [("switch.turn_on", PLUG)])
    [rule] = written(assistant)
    assert (rule.clients, rule.entities, rule.actions, rule.until) == ((name,), (PLUG,), ("turn_on",), None)
    assert (await switch(assistant))["status"] == "done"
    assert (await switch(assistant, "turn_off"))["status"] == (await switch(other))["status"] == "pending"
    [edited] = [entry for entry in await audited(assistant.bridge.database) if entry.event == "policy_edited"]
    assert (edited.client, edited.request["edit"]) == ("owner", done.remembered.edit_id)


async def test_an_hour_ends_and_leaves_no_dead_rules_but_the_owners_own(hub, connect):
    own = '[[trust]]\nname = "Mine"\nclients = ["tester"]\nkinds = ["switch"]\nuntil = 2020-01-01\n'
    assistant, start = await connect(hub, policy=EVERYDAY + own), time.time()
    await answer(assistant, await switch(assistant), "hour")

    with time_machine.travel(start + 3590):
        assert await decision(assistant, action="turn_on", targets=[PLUG]) == "allow"
    with time_machine.travel(start + 3700):
        assert await decision(assistant, action="turn_on", targets=[PLUG]) == "confirm_required"
        await answer(assistant, await switch(assistant, "turn_off"), "hour")

    names = [rule.name for rule in written(assistant)]
    assert names == ["Mine", "tester may turn off Coffee Maker (approved for an hour)"]


async def test_requests_that_wait_survive_a_new_rule_and_always_replaces_an_hour(hub, connect):
    assistant = await connect(hub)
    other = await connect(assistant.bridge, client="other")
    volumes = [await switch(assistant, "set", ["number.volume"], value=value) for value in (1, 2, 3, 4)]
    bystanders = [await switch(other, "set", ["number.volume"], value=5), await switch(assistant)]

    ends = []
    for report, remember in zip(volumes, ("hour", "hour", "always", "hour"), strict=True):
        done = await answer(assistant, report, remember)
        assert done.stage == "done"
        ends.append(([bool(rule.until) for rule in written(assistant)], bool(done.remembered.until)))

    assert ends == [([True], True), ([True], True), ([False], False), ([False], False)]
    assert [(await answer(assistant, report, "once")).stage for report in bystanders] == ["done", "done"]


async def test_what_was_shown_as_trusted_is_not_approved_once_that_trust_is_gone(hub, connect, tmp_path):
    trust = f'[[trust]]\nname = "Coffee"\nentities = ["{PLUG}"]\n'
    assistant = await connect(hub, policy=EVERYDAY + trust)
    both = hub.save_script("both", {"sequence": [step("switch.turn_on", PLUG), step("lock.unlock", "lock.workshop")]})
    report = await assistant.call("ha_run_routine", routine=both)

    (tmp_path / "policy.toml").write_text(EVERYDAY)

    assert ((await answer(assistant, report, "once")).stage, hub.calls()) == ("expired", [])


async def test_trust_in_a_scripts_step_reaches_no_direct_request_and_no_edited_script(hub, connect):
    inner = hub.save_script("brew", {"alias": "Brew", "sequence": [step("switch.turn_on", PLUG)]})
    steps = [{"action": inner}, {"action": "persistent_notification.dismiss_all"}]
    outer = hub.save_script("wake", {"alias": "Wake", "sequence": steps})
    assistant = await connect(hub)
    report = await assistant.call("ha_run_routine", routine=outer)
    offer = await offer_of(assistant, report)
    assert "turn on Coffee Maker, as part of Wake → Brew" in offer.deeds
    assert offer.cautions[-1] == "An edit to Wake or Brew makes it ask again."

    await answer(assistant, report, "always")
    rules = len(written(assistant))

    assert await decision(assistant, "ha_run_routine", routine=outer) == "allow"
    assert await decision(assistant, "ha_run_routine", routine=inner) == "confirm_required"
    assert await decision(assistant, action="turn_on", targets=[PLUG]) == "confirm_required"
    hub.save_script("wake", {"alias": "Wake", "sequence": [*steps, step("light.turn_on", "light.hallway")]})
    again = await assistant.call("ha_run_routine", routine=outer)
    await answer(assistant, again, "always")
    assert (await decision(assistant, "ha_run_routine", routine=outer), len(written(assistant))) == ("allow", rules)


async def test_a_script_that_an_automation_reaches_by_two_ways_can_be_remembered(hub, connect):
    inner = hub.save_script("brew", {"alias": "Brew", "sequence": [step("switch.turn_on", PLUG)], "mode": "queued"})
    for name in ("left", "right"):
        trigger = {"trigger": "state", "entity_id": "light.hallway", "to": "on"}
        hub.save_automation(name, {"alias": name, "triggers": [trigger], "actions": [{"action": inner}]})
    assistant = await connect(hub, policy=EVERYDAY.replace("knock_ons = true", "knock_ons = true\nuntil = 2020-01-01"))
    other = await connect(assistant.bridge, client="other")
    report, waiting = [await switch(one, targets=["light.hallway"]) for one in (assistant, other)]
    await answer(assistant, report, "always")
    hub.call("light.turn_off", entity_id="light.hallway")

    assert await decision(assistant, action="turn_on", targets=["light.hallway"]) == "allow"
    assert await decision(assistant, "ha_run_routine", routine=inner) == "confirm_required"
    assert (await answer(other, waiting, "once")).stage == "done"


async def test_a_call_that_cannot_be_seen_is_trusted_in_its_script_alone_and_with_a_warning(hub, connect):
    publish = {"sequence": [{"action": "mqtt.publish", "data": {"topic": "a"}}]}
    first, second = hub.save_script("first", publish | {"alias": "First"}), hub.save_script("second", publish)
    assistant = await connect(hub)
    report = await assistant.call("ha_run_routine", routine=first)
    offer = await offer_of(assistant, report)

    await answer(assistant, report, "always")

    assert (offer.deeds, "opened a door" in offer.cautions[0]) == (["call mqtt.publish, as part of First"], True)
    assert await decision(assistant, "ha_run_routine", routine=first) == "allow"
    assert await decision(assistant, "ha_run_routine", routine=second) == "confirm_required"


async def test_openings_codes_and_managing_are_never_offered_and_are_refused(hub, connect):
    more = """
[[allow]]
name = "Managing"
kinds = ["light"]
actions = ["change"]
[[confirm]]
name = "Ask before managing"
actions = ["change"]
"""
    assistant = await connect(hub, policy=EVERYDAY + more, scope="manage")
    trigger = {"trigger": "state", "entity_id": PLUG, "to": "on"}
    hub.save_automation("let_in", {"triggers": [trigger], "actions": [step("lock.unlock", "lock.workshop")]})
    relay = hub.save_script("relay", {"sequence": [step("switch.turn_on", "switch.garage_relay")]})
    requests = [
        ("ha_control_access", UNLOCK),
        ("ha_control_access", {"action": "lock", "targets": ["lock.safe"]}),
        ("ha_run_routine", {"routine": relay}),
        ("ha_control", {"action": "turn_on", "targets": [PLUG]}),
        ("ha_edit_entity", {"entity_id": "light.hallway", "name": "Hall"}),
    ]

    for tool, request in requests:
        report = await assistant.call(tool, **request)
        assert await offer_of(assistant, report) is None, request
        with pytest.raises(InvalidArgument, match="only once"):
            await answer(assistant, report, "always")

    assert (len(await assistant.bridge.pipeline.pending()), written(assistant), hub.calls()) == (5, [], [])


async def test_it_is_not_offered_where_the_owners_own_test_expects_a_question(hub, connect):
    test = f'[[test]]\nentity = "{PLUG}"\nclient = "tester"\naction = "turn_on"\nexpect = "confirm_required"\n'
    assistant = await connect(hub, policy=EVERYDAY + test)

    assert await offer_of(assistant, await switch(assistant)) is None
    assert await offer_of(assistant, await switch(assistant, "turn_off")) is not None


async def test_a_decline_an_expiry_a_changed_plan_and_a_lost_race_write_nothing(hub, connect, monkeypatch):
    assistant, elsewhere = await connect(hub), await connect(hub)
    script = hub.save_script("brew", {"sequence": [step("switch.turn_on", PLUG)]})

    await answer(assistant, await switch(assistant), "always", approve=False)
    late = await switch(assistant)
    with time_machine.travel(time.time() + 301), pytest.raises(InvalidArgument, match="expired"):
        await answer(assistant, late, "always")
    changed = await assistant.call("ha_run_routine", routine=script)
    hub.save_script("brew", {"sequence": [step("switch.turn_off", PLUG)]})
    assert (await answer(assistant, changed, "always")).stage == "expired"
    raced = await switch(assistant)
    plan_context = assistant.bridge.pipeline.plan_context

    async def declined_meanwhile(*given, **named):
        await answer(elsewhere, raced, "once", approve=False)
        return await plan_context(*given, **named)

    monkeypatch.setattr(assistant.bridge.pipeline, "plan_context", declined_meanwhile)
    with pytest.raises(InvalidArgument, match="already been answered"):
        await answer(assistant, raced, "always")

    assert (assistant.bridge.settings.default_policy_file.exists(), hub.calls()) == (False, [])


async def test_a_rules_name_gives_away_nothing_that_is_hidden(hub, connect):
    assistant = await connect(hub, policy=EVERYDAY + f'[[hide]]\nname = "Secret"\nentities = ["{PLUG}"]\n')
    script = hub.save_script("wake", {"alias": "Wake", "sequence": [step("switch.turn_on", PLUG)]})
    report = await assistant.call("ha_run_routine", routine=script)
    assert "hidden from it" in (await offer_of(assistant, report)).cautions[0]

    await answer(assistant, report, "always")
    again = await assistant.call("ha_run_routine", routine=script)

    assert again["status"] == "done"
    assert "offee" not in str([report, again, await assistant.call("ha_get_permissions"), written(assistant)[0].name])
