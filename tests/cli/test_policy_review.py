"""`policy review` and `policy trust`, on the real hub and beside a running server."""

import json
import re
from pathlib import Path

import pytest

from ambient_bridge.policy.loader import shipped
from tests.console.test_setup import wire_a_relay
from tests.fixtures.writes import sent
from tests.planner.cases.owner import add_input, add_template

EVERYDAY = shipped("everyday").read_text(encoding="utf-8")
COFFEE = "switch.coffee_maker"
PUBLISH = {"action": "mqtt.publish", "data": {"topic": "panel/led", "payload": "amber"}}


def call(service, entity_id):
    return {"action": service, "target": {"entity_id": entity_id}}


def save_script(hub, key, *steps, **rest):
    return hub.save_script(key, {"alias": key.title(), "sequence": list(steps), **rest})


def react(hub, entity_id, *steps):
    trigger = {"trigger": "state", "entity_id": entity_id}
    hub.save_automation("reaction", {"alias": "Reaction", "triggers": [trigger], "actions": list(steps)})


def item_on(review, words):
    [item] = [item for item in review["items"] if words in item["what"]]
    return item


def offered(answer):
    """The IDs in the command that the answer's note gives."""
    ids = re.search(r"`ambient-bridge policy trust ([^`]+)`", str(answer["notes"]))[1].split()
    assert ids == answer["trust_items"]
    return ids


def written():
    return Path("policy.toml").read_text(encoding="utf-8")


@pytest.fixture
def policy(cli):
    async def policy(*words):
        ran = await cli.beside("policy", *words, "-o", "json")
        assert ran.code == 0, ran.out
        return ran.json

    return policy


@pytest.fixture
def assistant_under(cli, hub, serve):
    async def assistant_under(text=EVERYDAY, client="tester"):
        cli.use(hub, policy=text)
        return await (await serve(hub, policy=text)).assistant(client=client)

    return assistant_under


async def test_a_trusted_item_lets_its_requests_run_at_once_on_a_running_server(hub, cli, serve, policy):
    save_script(hub, "wake", call("switch.turn_on", COFFEE))
    save_script(hub, "leave", call("switch.turn_off", COFFEE))
    cli.use(hub)
    assistant = await (await serve(hub)).assistant()
    before = await policy("review")
    item = item_on(before, "“Leave”, “Wake”")
    assert (item["requests"], hub.calls()) == (2, [])
    [narrow] = offered(await assistant.call("ha_run_routine", routine="script.wake"))
    assert narrow.startswith(f"{item['id']}-")

    trusted = await policy("trust", item["id"])

    assert (trusted["file"], trusted["items"][0]["rules"]) == (str(Path("data/policy.toml").resolve()), item["rules"])
    assert Path(trusted["file"]).read_text(encoding="utf-8").startswith(EVERYDAY)
    for script in ("script.wake", "script.leave"):
        answer = await assistant.call("ha_run_routine", routine=script)
        assert (answer["decision"], answer["status"]) == ("allow", "done")
    assert [one for one in sent(hub) if one[1] == COFFEE] == [("switch.turn_on", COFFEE), ("switch.turn_off", COFFEE)]
    assert (await policy("review"))["asking"] == before["asking"] - 2

    assert (await assistant.call("ha_control", action="turn_on", targets=[COFFEE]))["status"] == "pending"
    save_script(hub, "wake", call("switch.turn_on", COFFEE), {"delay": 0})
    assert (await assistant.call("ha_run_routine", routine="script.wake"))["status"] == "pending"


async def test_ids_hold_while_others_are_trusted_and_then_only_real_routes_ask(hub, assistant_under, policy):
    save_script(hub, "wake", call("switch.turn_on", COFFEE), PUBLISH)
    save_script(hub, "odd", {"action": "{{ states('input_text.note') }}"}, {"action": "rest_command.ping"})
    react(hub, "light.study", PUBLISH)
    assistant = await assistant_under()
    review = await policy("review")
    publishing = item_on(review, "mqtt.publish")
    assert (publishing["requests"], "“Reaction”, “Wake”" in publishing["what"]) == (3, True)

    for item in review["items"]:
        await policy("trust", item["id"])

    after, text = await policy("review"), written()
    assert after["items"] == []
    assert after["asking"] == review["items"][-1]["still_asking"] == review["beyond_trust"]["requests"] > 0
    assert sum(reason["requests"] for reason in after["beyond_trust"]["reasons"]) == after["asking"]
    assert after["beyond_trust"]["reasons"][0]["what"].startswith("Unlock “Main Entrance”")
    assert (await assistant.call("ha_control", action="turn_on", targets=["light.study"]))["status"] == "done"
    assert "trust_items" not in await assistant.call("ha_run_routine", routine="script.good_morning")
    ids = [item["id"] for item in review["items"]]
    again = await policy("trust", *ids)
    assert (again["written"], sorted(again["already_trusted"]), written()) == (False, sorted(ids), text)


async def test_the_id_for_another_request_trusts_that_alone_and_widens_no_item(hub, assistant_under, policy):
    save_script(hub, "ping", {"action": "rest_command.ping"})
    react(hub, "lock.front_door", {"action": "rest_command.announce"})
    assistant = await assistant_under()
    locking = {"action": "lock", "targets": ["lock.front_door"]}
    pending = await assistant.call("ha_control_access", **locking)

    everyday = await policy("trust", item_on(await policy("review"), "rest_command")["id"], "--dry-run")
    assert (everyday["items"][0]["rules"][0]["services"], written()) == (["rest_command.ping"], EVERYDAY)

    own = await policy("trust", *offered(pending))
    assert own["items"][0]["rules"][0]["services"] == ["rest_command.announce"]
    assert (await assistant.call("ha_control_access", **locking))["status"] == "done"
    assert (await policy("trust", *offered(pending)))["already_trusted"] == offered(pending)


async def test_a_plug_that_is_asked_for_by_name_can_be_trusted_for_that_action(hub, assistant_under, policy):
    assistant = await assistant_under()
    await policy(
        "trust", *offered(await assistant.call("ha_control", action="turn_on", targets=[COFFEE], dry_run=True))
    )
    assert (await assistant.call("ha_control", action="turn_on", targets=[COFFEE]))["status"] == "done"
    assert (await assistant.call("ha_control", action="turn_off", targets=[COFFEE]))["status"] == "pending"


async def test_an_unknown_or_stale_id_writes_nothing_at_all(hub, cli, assistant_under, policy):
    unreadable = {"action": "{{ states('input_text.note') }}"}
    script = save_script(hub, "odd", unreadable)
    assistant = await assistant_under()
    [stale] = offered(await assistant.call("ha_run_routine", routine=script))
    [good] = offered(await assistant.call("ha_control", action="turn_on", targets=[COFFEE]))
    save_script(hub, "odd", unreadable, unreadable)

    for ids, cause in (
        ([good, stale], "is stale"),
        ([good, "0a0a0a"], "No item has the ID"),
        ([], "No item was given"),
    ):
        ran = await cli.beside("policy", "trust", *ids)
        assert (ran.code, cause in ran.err, written()) == (2, True, EVERYDAY)


async def test_only_the_owner_is_told_of_an_item_on_something_hidden(hub, assistant_under, policy):
    script = save_script(hub, "dim", call("light.turn_on", "light.study"))
    assistant = await assistant_under(EVERYDAY + '[[hide]]\nentities = "light.study"\nclients = "kids"', client="kids")

    pending = await assistant.call("ha_run_routine", routine=script)

    assert "trust" not in json.dumps(pending)
    [operation] = await assistant.bridge.pipeline.pending()
    await policy("trust", *offered(operation.owner_report.model_dump()))
    done = await assistant.call("ha_run_routine", routine=script)
    assert (done["status"], "study" in json.dumps(done).lower()) == ("done", False)


async def test_the_steps_of_a_hidden_script_reach_the_owner_and_never_the_client(hub, assistant_under):
    inner = save_script(hub, "sign", {"action": "rest_command.billboard"})
    outer = save_script(hub, "outer", {"action": inner}, PUBLISH)
    assistant = await assistant_under(EVERYDAY + f'[[hide]]\nentities = "{inner}"')

    answers = [await assistant.call("ha_run_routine", routine=outer, dry_run=dry) for dry in (True, False)]

    for answer in answers:
        assert "script.outer calls mqtt.publish" in answer["notes"][0]
    answers.append(await assistant.call("ha_get_operations"))
    assert "billboard" not in json.dumps(answers)
    [operation] = await assistant.bridge.pipeline.pending()
    assert "rest_command.billboard" in str(operation.owner_report.notes)


async def test_a_client_an_hour_and_a_draft_are_kept_to(hub, cli, policy):
    cli.use(hub, policy=EVERYDAY)
    night = '[[confirm]]\nname = "Night"\nentities = "light.desk"\nbetween = "22:00-06:00"\n'
    Path("draft.toml").write_text(EVERYDAY + night, encoding="utf-8")
    options = ["--client=me", "--at=23:00", "--file=draft.toml"]
    assert f"policy trust ID {' '.join(options)}" in (await cli.beside("policy", "review", *options)).out
    item = item_on(await policy("review", *options), "an assistant turn off or turn on “")

    await policy("trust", item["id"], *options)

    for client, decision in (("me", "allow"), ("you", "confirm_required")):
        explained = await policy("explain", "turn_on", "light.desk", f"--client={client}", *options[1:])
        assert explained["decision"] == decision
    assert written() == EVERYDAY


def test_the_rules_are_printed_as_they_are_written_and_names_stay_text(hub, cli):
    save_script(hub, "wake", call("switch.turn_on", COFFEE), alias='[red]Wake\x1b[2J"\n[[allow]]')
    cli.use(hub, policy=EVERYDAY)
    item = item_on(cli("policy", "review", "-o", "json").json, "Wake")

    review, trust = cli("policy", "review").out, cli("policy", "trust", item["id"].upper()).out

    assert "[red]Wake" in review
    assert "\x1b" not in review + trust
    added = written().removeprefix(EVERYDAY).strip().splitlines()
    comment = " ".join(line.removeprefix("# ") for line in added if line.startswith("#"))
    rule = "\n".join(line for line in added if not line.startswith("#"))
    assert (comment, rule in trust, "Wake" in rule) == (item["what"], True, False)
    assert "- Does not ask before the action turn_on on switch.coffee_maker" in trust


async def test_replay_judges_trust_rules_by_what_the_audit_entry_recorded(hub, assistant_under, policy):
    assistant = await assistant_under()
    for key, step in (("wake", call("switch.turn_on", COFFEE)), ("led", PUBLISH)):
        answer = await assistant.call("ha_run_routine", routine=save_script(hub, key, step), dry_run=True)
        await policy("trust", *offered(answer))
    await assistant.call("ha_control", action="turn_on", targets=[COFFEE], dry_run=True)

    replayed = await policy("replay", "policy.toml")

    assert [(one["request"], one["decision"]) for one in replayed["differing"]] == [
        ({"routine": "script.wake"}, "allow"),
        ({"routine": "script.led"}, "allow"),
    ]


async def test_the_id_in_an_answer_trusts_only_what_that_request_needs(hub, assistant_under, policy):
    nas, sign = {"action": "rest_command.nas"}, {"action": "rest_command.sign"}
    inner = save_script(hub, "inner", nas)
    script = save_script(hub, "nas", nas, {"action": inner})
    others = [save_script(hub, "sign", sign), save_script(hub, "also", nas)]
    assistant = await assistant_under()

    trusted = await policy("trust", *offered(await assistant.call("ha_run_routine", routine=script)))

    assert trusted["items"][0]["meaning"] == [
        f"Does not ask before {one} calls rest_command.nas, inside {one} while that is not edited."
        for one in (inner, script)
    ]
    answers = [await assistant.call("ha_run_routine", routine=one, dry_run=True) for one in (script, *others)]
    assert [answer["decision"] for answer in answers] == ["allow", "confirm_required", "confirm_required"]


@pytest.mark.parametrize("added", [{"delay": 0}, call("switch.turn_off", COFFEE)], ids=["same deeds", "more deeds"])
async def test_a_lapse_is_told_and_trusting_again_renews_the_rule(hub, cli, assistant_under, policy, added):
    async def lapses():
        doctor = (await cli.beside("doctor", "-o", "json")).json["checks"]
        told = [check["message"] for check in doctor if "has lapsed" in check["message"]]
        assert told == (await policy("check"))["warnings"]
        return told

    script = save_script(hub, "wake", call("switch.turn_on", COFFEE))
    assistant = await assistant_under()
    item_id = item_on(await policy("review"), "“Wake”")["id"]
    await policy("trust", item_id)
    save_script(hub, "wake", call("switch.turn_on", COFFEE), added)
    assert "the trust in it lapsed" in json.dumps(await assistant.call("ha_run_routine", routine=script, dry_run=True))
    [lapse] = await lapses()
    assert "script.wake has been edited" in lapse

    await policy("trust", item_id)

    assert (await lapses(), written().count(item_id), written().startswith(EVERYDAY)) == ([], 1, True)
    assert (await assistant.call("ha_run_routine", routine=script, dry_run=True))["decision"] == "allow"


async def test_a_trust_that_cannot_apply_is_said_to_be_of_no_use(hub, assistant_under, policy):
    text, number = add_input(hub, "input_text", "Sign"), add_input(hub, "input_number", "Level", min=0, max=9)
    save_script(hub, "sign", {"action": "rest_command.sign", "data": {"text": f"{{{{ states('{text}') }}}}"}})
    react(hub, number, {"action": "rest_command.sign", "data": {"text": "{{ trigger.to_state.state }}"}})
    save_script(hub, "flip", call("homeassistant.toggle", f"{{{{ states('{text}') }}}}"))
    rules = f'[[trust]]\nservices = "rest_command.sign"\n[[trust]]\nin = "script.flip"\n[[deny]]\nentities = "{COFFEE}"'
    assistant = await assistant_under(EVERYDAY + rules)
    supplied = "no trust covers that, as the assistant supplies the data"

    for target in (text, number):
        answer = await assistant.call("ha_control", action="set", targets=[target], value="3")
        assert (answer["status"], supplied in json.dumps(answer["effects"])) == ("pending", True)
    reasons = [reason["what"] for reason in (await policy("review"))["beyond_trust"]["reasons"]]
    assert any("“Reaction”" in reason and supplied in reason for reason in reasons)
    assert any("“Flip”" in reason and "may reach something guarded or denied" in reason for reason in reasons)


@pytest.mark.parametrize("step", [{"action": "{{ states('input_text.note') }}"}, PUBLISH], ids=["templated", "opaque"])
@pytest.mark.parametrize("narrow", [False, True], ids=["review", "answer"])
async def test_an_unseen_step_of_a_template_entity_can_be_trusted(hub, assistant_under, policy, step, narrow):
    actions = {"turn_on": [step], "turn_off": [call("light.turn_off", "light.study")]}
    fan = add_template(hub, "fan", "Attic", state="{{ states('light.study') }}", **actions)
    assistant = await assistant_under()
    request = {"action": "turn_on", "targets": [fan], "dry_run": True}
    ids = offered(await assistant.call("ha_control", **request))

    await policy("trust", *(ids if narrow else [item_on(await policy("review"), "“Attic”")["id"]]))

    assert (await assistant.call("ha_control", **request))["decision"] == "allow"
    assert (await policy("check"))["warnings"] == []


def test_a_client_that_does_not_exist_is_warned_of(hub, cli):
    cli.use(hub, policy=EVERYDAY)
    for client, warned in (("claud", True), ("STDIO", False)):
        ran = cli("policy", "explain", "turn_on", "light.study", "--client", client)
        assert (ran.code, f"no token or connection is called '{client}'" in ran.err) == (0, warned)


async def test_the_review_warns_of_an_item_that_would_trust_a_likely_relay(hub, cli, policy):
    wire_a_relay(hub)
    cli.use(hub)
    item = item_on(await policy("review"), "Shelly 1 channel 0")
    printed = " ".join((await cli.beside("policy", "review")).out.split())
    assert "“Shelly 1 channel 0” may work a gate or garage door." in printed
    assert f"before you trust {item['id']}." in printed
