"""With nothing installed, the bridge follows what descends from its writes, and remembers what no plan showed."""

import pytest

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.bridge import open_bridge
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.control.following.causes import route_to
from ambient_bridge.errors import NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from tests.fixtures.bridges import assistant_on, settings_for
from tests.fixtures.writes import audited
from tests.guard.words import CHOSEN, NOOK_LIT, by_hand, choose, eventually, notices, once_told, outcomes_of, reaches
from tests.planner.cases.owner import ALLOW, ASK, EVERYDAY, add_input
from tests.planner.house import LOCK, UNLOCK, House, call, deeds, effect_on, on_state
from tests.planner.paper_home import UNLOCK as PAPER_UNLOCK
from tests.planner.paper_home import PaperHome, entity


async def remembered(house):
    return await house.assistant.bridge.pipeline.route_memory.records()


async def take_the_route(house, **arguments):
    report = await house.control("turn_on", "light.nook", **arguments)
    await eventually(lambda: remembered(house))
    return report


async def test_a_knock_on_gets_its_real_outcome_and_does_not_change_how_the_request_ended(unguarded):
    never = {"if": "{{ is_state('input_boolean.bins_out', 'on') }}", "then": [call("light.turn_on", "light.hallway")]}
    steps = [call("light.turn_on", "light.study"), call("light.turn_on", "light.porch"), never]
    unguarded.automation(on_state("light.nook", to="on"), *steps, call("light.turn_on", "light.shed"))
    report = await unguarded.control("turn_on", "light.nook")
    report = await once_told(unguarded.assistant, report, "light.shed", "verified")
    assert outcomes_of(report, "light.study") == ["verified"]
    assert outcomes_of(report, "light.porch") == ["unverified"]
    assert outcomes_of(report, "light.hallway") == [None]
    assert report["summary"] == "Done: turn on Nook."
    assert not notices(unguarded.hub)


async def test_an_unplanned_unlocking_is_recorded_told_and_asks_from_then_on(unguarded):
    hub, database = unguarded.hub, unguarded.assistant.bridge.database
    automation = unguarded.automation(NOOK_LIT, UNLOCK, alias="Let *them* in")
    report = await once_told(unguarded.assistant, await take_the_route(unguarded), LOCK, "verified")
    assert report["decision"] == ALLOW
    assert effect_on(report, LOCK)["via"] == [automation]
    assert report["summary"] == "Done: turn on Nook. It went on to unlock Main Entrance, which was not in the plan."
    (entry,) = (entry for entry in await audited(database) if entry.event is AuditEvent.UNPLANNED)
    assert (entry.op_id, [effect["entity_id"] for effect in entry.effects]) == (report["op_id"], [LOCK])
    assert notices(hub) == [
        r"The request of tester to turn on Nook went on to unlock Main Entrance, through Let \*them\* in. "
        "That was not in the plan, and was not stopped. From now on the same request asks you first."
    ]

    hub.call("light.turn_off", entity_id="light.nook")
    hub.call("lock.lock", entity_id=LOCK)
    again = await unguarded.control("turn_on", "light.nook")
    assert (again["status"], effect_on(again, LOCK)["decision"]) == ("pending", ASK)
    await once_told(unguarded.assistant, await unguarded.assistant.approve(again), LOCK, "verified")
    assert [entry.event for entry in await audited(database)].count(AuditEvent.UNPLANNED) == 1


async def test_a_route_holds_for_whatever_makes_the_same_change_and_for_no_other_change(unguarded):
    unguarded.automation(NOOK_LIT, UNLOCK)
    await take_the_route(unguarded)
    assert (await unguarded.plan(call("light.turn_on", "light.nook")))["decision"] == ASK
    assert await unguarded.decision("set", "light.nook", brightness_percent=40) == ASK
    assert await unguarded.decision("pulse", "light.nook") == ASK
    assert await unguarded.decision("turn_off", "light.nook") == ALLOW
    assert await unguarded.decision("turn_on", "light.study") == ALLOW
    assert ASK in str(await unguarded.assistant.call("ha_get_entity", entity_id="light.nook"))


async def test_a_route_that_a_pulse_took_holds_for_each_half_of_it(unguarded):
    unguarded.automation(NOOK_LIT, UNLOCK)
    await unguarded.control("pulse", "light.nook")
    await eventually(lambda: remembered(unguarded))
    assert await unguarded.decision("turn_on", "light.nook") == ASK


async def test_a_route_from_a_list_holds_for_the_option_that_took_it(unguarded):
    mode = add_input(unguarded.hub, "input_select", "Porch mode", options=["Shut", "Party", "Quiet"])
    action = f"{{{{ 'lock.unlock' if is_state('{mode}', 'Party') else 'lock.lock' }}}}"
    unguarded.automation(
        on_state(mode), call("input_text.set_value", "input_text.service", data={"value": action}), CHOSEN
    )
    choose(unguarded.hub, "lock.lock", LOCK)
    await unguarded.assistant.approve(await unguarded.control("set", mode, value="Party"))
    await eventually(lambda: remembered(unguarded))
    plans = [await unguarded.control("set", mode, value=option, dry_run=True) for option in ("Party", "Quiet")]
    assert [(LOCK, "unlock") in deeds(plan) for plan in plans] == [True, False]


async def test_a_route_holds_only_while_its_automation_is_enabled_and_unchanged(unguarded):
    automation = unguarded.automation(NOOK_LIT, UNLOCK)
    await take_the_route(unguarded)
    unguarded.hub.call("automation.turn_off", entity_id=automation)
    assert await unguarded.decision("turn_on", "light.nook") == ALLOW
    both = await unguarded.plan(call("automation.turn_on", automation), call("light.turn_on", "light.nook"))
    assert effect_on(both, LOCK)["decision"] == ASK
    unguarded.hub.call("automation.turn_on", entity_id=automation)
    assert await unguarded.decision("turn_on", "light.nook") == ASK
    unguarded.automation(NOOK_LIT, call("light.turn_on", "light.study"))
    assert await unguarded.decision("turn_on", "light.nook") == ALLOW


async def test_a_route_is_known_to_every_process_until_the_owner_has_it_forgotten(unguarded, connect):
    unguarded.automation(NOOK_LIT, UNLOCK)
    await take_the_route(unguarded)
    other = House(unguarded.hub, await connect(unguarded.hub))
    assert await other.decision("turn_on", "light.nook") == ASK
    memory, (record,) = other.assistant.bridge.pipeline.route_memory, await remembered(other)
    await memory.forget(f" {record.route.id.upper()}", "cli")
    assert await unguarded.decision("turn_on", "light.nook") == ALLOW
    assert (await audited(other.assistant.bridge.database))[-2].event is AuditEvent.FORGOTTEN
    with pytest.raises(NotFound):
        await memory.forget(record.route.id, "cli")


async def test_a_denied_entity_that_moves_is_an_incident_and_what_only_asks_or_locks_is_just_listed(unguarded):
    steps = [
        call("lock.lock", "lock.back"),
        call("siren.turn_off", "siren.siren"),
        call("switch.turn_on", "switch.boiler"),
    ]
    unguarded.automation(NOOK_LIT, *steps)
    report = await once_told(unguarded.assistant, await take_the_route(unguarded), "switch.boiler", "verified")
    assert [record.route.entity_id for record in await remembered(unguarded)] == ["switch.boiler"]
    assert effect_on(report, "lock.back")["unplanned"]
    assert await unguarded.decision("turn_on", "light.nook") == ASK


async def test_a_lock_that_follows_a_lamp_with_no_call_is_found_by_its_state(unguarded):
    report = await unguarded.control("turn_on", "light.strike")
    await once_told(unguarded.assistant, report, "lock.wicket", "verified")
    assert "to unlock Wicket" in notices(unguarded.hub)[0]
    assert await unguarded.decision("turn_on", "light.strike") == ASK


async def test_what_a_person_sets_off_or_the_owner_approved_is_no_incident(unguarded):
    hub, assistant = unguarded.hub, unguarded.assistant
    unguarded.automation(NOOK_LIT, UNLOCK)
    await unguarded.control("turn_on", "light.study")
    await by_hand(hub, "light.turn_on", "light.nook")
    await reaches(hub, LOCK, "unlocked")
    await assistant.approve(await assistant.call("ha_control_access", action="open", targets=["cover.yard"]))
    await reaches(hub, "cover.yard", "open")
    await unguarded.control("turn_off", "light.study")
    assert (await remembered(unguarded), notices(hub)) == ([], [])


async def test_an_opening_behind_a_step_that_was_approved_unseen_is_an_incident(unguarded):
    choose(unguarded.hub, "lock.unlock", LOCK)
    script = unguarded.script(CHOSEN)
    await unguarded.assistant.approve(await unguarded.run(script))
    (record,) = await eventually(lambda: remembered(unguarded))
    assert (record.route.entry, record.route.entity_id, record.route.knock_on) == (script, LOCK, False)


async def test_a_token_that_is_not_an_administrators_still_finds_the_route(murky_hub, connect):
    house = House(murky_hub, await connect(murky_hub, token=murky_hub.user_token))
    automation = house.automation(NOOK_LIT, UNLOCK)
    await take_the_route(house)
    assert (await remembered(house))[0].route.via == (automation,)
    assert await house.decision("turn_on", "light.nook") == ASK
    assert notices(murky_hub)


async def test_another_process_follows_a_write_whose_own_has_ended(murky_hub, connect, tmp_path):
    server = House(murky_hub, await connect(murky_hub))
    server.automation(NOOK_LIT, {"wait_template": "{{ is_state('input_boolean.bins_out', 'on') }}"}, UNLOCK)
    async with open_bridge(settings_for(murky_hub, tmp_path)) as command, assistant_on(command) as assistant:
        report = await assistant.call("ha_control", action="turn_on", targets=["light.nook"])
    await by_hand(murky_hub, "input_boolean.turn_on", "input_boolean.bins_out")
    await once_told(server.assistant, report, LOCK, "verified")
    assert len(await remembered(server)) == 1


async def test_a_client_is_not_told_what_is_hidden_from_it_but_the_owner_is(murky_hub, connect):
    automation = murky_hub.save_automation("probe", {"alias": "probe", "triggers": [NOOK_LIT], "actions": [UNLOCK]})
    policy = f'{EVERYDAY}\n[[hide]]\nentities = ["{LOCK}", "{automation}"]'
    house = House(murky_hub, await connect(murky_hub, policy=policy))
    report = await take_the_route(house)
    answers = [report, await house.control("turn_on", "light.nook"), await house.assistant.call("ha_get_operations")]
    assert answers[1]["status"] == "pending"
    assert not any(word in str(answers).lower() for word in ("entrance", automation, "probe", "unlock"))
    assert "unlock Main Entrance" in notices(murky_hub)[0]


async def test_the_phone_is_told_at_once(hub, connect, register_phone):
    phone = register_phone(hub.owner_token)
    house = House(hub, await connect(hub, approval_notify_service=phone.service))
    hub.call("input_text.set_value", entity_id=(helper := _text_helper(hub)), value=LOCK)
    script = house.script(call("lock.unlock", f"{{{{ states('{helper}') }}}}"))
    await house.assistant.approve(await house.run(script))
    push = await phone.push()
    assert push["title"] == "A request did more than was planned"
    assert "to unlock Main Entrance" in push["message"]
    hub.call("persistent_notification.dismiss_all")


def _text_helper(hub):
    return f"input_text.{hub.command('input_text/create', name='Door')['id']}"


@pytest.mark.parametrize("by", ["script", "scene", "knock-on"])
async def test_a_route_that_a_routine_took_starts_at_the_lamp_which_set_it_off(unguarded, by):
    house, lamps, pause = unguarded, ["light.study", "light.nook", "light.hallway"], {"delay": 0.3}
    house.automation(NOOK_LIT, UNLOCK)
    routine = house.script(*(step for lamp in lamps for step in (call("light.turn_on", lamp), pause)))
    if by == "scene":
        routine = house.hub.save_scene("lamps", {"name": "Lamps", "entities": {"light.nook": "on"}})
    elif by == "knock-on":
        house.automation(on_state("light.bench"), {"action": routine}, key="seen")
        routine = house.script(call("light.toggle", "light.bench"), key="first")
    await house.run(routine)
    await eventually(lambda: remembered(house))
    assert [await house.decision("turn_on", lamp) for lamp in lamps] == [ALLOW, ASK, ALLOW]
    assert (await house.plan({"action": "homeassistant.turn_on", "entity_id": routine}, key="again"))["decision"] == ASK


def test_a_route_starts_at_the_request_if_several_lamps_changed_together():
    home = PaperHome(
        automations=f"[{{triggers: [{{trigger: state, entity_id: sensor.weather}}], actions: [{PAPER_UNLOCK}]}}]"
    )
    step = EffectReport(entity_id="scene.both", action="run")
    planned = [step, *(EffectReport(entity_id=id, action="turn_on") for id in ("light.a", "light.b"))]
    unlock = Effect(home.home.entities["lock.door"], Change(Action.UNLOCK), ("automation.n0",), knock_on=True)

    def entry(seconds_apart):
        changes = [entity("light.a", "on"), entity("light.b", "on", updated_at=seconds_apart), entity("sensor.weather")]
        return route_to(home.graphs.get(home.configuration), unlock, step, planned, changes).entry

    assert [entry(0.001), entry(1)] == ["scene.both", "light.b"]


async def test_the_relay_of_an_approved_template_light_is_not_called_unplanned(unguarded):
    report = await unguarded.assistant.approve(await unguarded.control("turn_on", "light.yard_lamp"))
    report = await once_told(unguarded.assistant, report, "switch.kettle", "verified")
    assert report["summary"] == "Done: turn on Yard Lamp."
