"""What the shipped policies decide, and which file is in force."""

from pathlib import Path

import pytest

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.policy.loader import shipped
from tests.fixtures.writes import sent
from tests.planner.paper_home import UNLOCK, PaperHome, entity
from tests.policy.house import bound, decision, house, thing

ASK = "confirm_required"
PLAYER, VALVE = thing("media_player.den", "media"), thing("valve.main", "valve")
EVERYDAY = shipped("everyday").read_text()
TIGHT = EVERYDAY.replace("max_entities = 50", "max_entities = 2").replace("minute = 60", "minute = 2")


@pytest.mark.parametrize("name", ["everyday", "family"])
@pytest.mark.parametrize(
    ("action", "entity", "more", "asked_for", "in_reaction"),
    [
        ("turn_on", "switch.night_plug", {}, ASK, "allow"),
        ("set", thing("select.mode", "switch"), {}, ASK, "allow"),
        ("run", thing("button.restart", "button"), {}, ASK, "allow"),
        ("run", thing("input_button.leaving", "button"), {}, "allow", "allow"),
        ("run", thing("input_button.garage", "gate"), {}, ASK, ASK),
        ("set", thing("water_heater.tank", "water_heater"), {}, ASK, "allow"),
        ("set", PLAYER, {"values": {"volume_percent": UNKNOWN_VALUE}, "at": "23:00"}, ASK, "allow"),
        ("set", PLAYER, {"values": {"volume_percent": 100}, "at": "23:00"}, "deny", ASK),
        ("set", "climate.hall", {"values": {"temperature": UNKNOWN_VALUE}}, ASK, ASK),
        ("run_unseen", "switch.night_plug", {}, ASK, ASK),
        ("turn_on", "switch.relay", {}, ASK, ASK),
        ("turn_on", thing("siren.yard", "siren"), {}, ASK, ASK),
        ("close", VALVE, {}, "allow", "allow"),
        ("close", VALVE, {"values": {"position": 20}, "same_as": ["set"]}, "allow", "allow"),
        ("open", VALVE, {}, ASK, ASK),
        ("turn_off", thing("switch.tap", "valve"), {}, ASK, ASK),
    ],
)
def test_what_runs_at_once_when_asked_for_and_in_reaction(name, action, entity, more, asked_for, in_reaction):
    rules = shipped(name).read_text().replace("version = 1", "")
    found = [decision(rules, action, entity, client="parents", knock_on=reacts, **more) for reacts in (False, True)]
    assert found == [asked_for, in_reaction]


@pytest.mark.parametrize(
    ("action", "entity", "via", "counts"),
    [
        ("turn_off", "light.kitchen", (), False),
        ("run_unseen", "light.kitchen", (), False),
        ("turn_off", "switch.night_plug", ("light.night_light",), False),
        ("turn_off", "switch.night_plug", (), True),
        ("turn_on", "light.kitchen", (), True),
        ("pulse", "light.kitchen", (), True),
        ("turn_off", "light.nursery", (), True),
    ],
)
def test_only_turning_a_light_off_can_be_left_uncounted(action, entity, via, counts):
    effect = Effect(house().entities[entity], Change(Action(action)), via)
    assert bound('count_lights_off = false\n[treat_as]\n"light.nursery" = "gate"').counts(effect) is counts
    assert bound("").counts(effect)


def test_a_file_that_asks_before_every_button_still_asks_before_a_button_helper():
    rules = '[[allow]]\nkinds = ["button", "helper"]\n[[confirm]]\nkinds = ["button"]'
    assert decision(rules, "run", thing("input_button.leaving", "button")) == ASK


@pytest.mark.parametrize(("domain", "missing"), [("input_button", 0), ("input_buton", 1)])
def test_an_except_of_a_misspelt_domain_has_stopped_protecting(domain, missing):
    assert len(bound(f'[[allow]]\nkinds = ["button"]\nexcept = ["{domain}.*"]').missing) == missing


@pytest.mark.parametrize(
    ("step", "expected"), [("{action: light.turn_on, entity_id: light.a}", "allow"), (UNLOCK, ASK)]
)
def test_a_button_helper_is_judged_by_what_it_sets_off(step, expected):
    automations = f"[{{triggers: [{{trigger: state, entity_id: input_button.leaving}}], actions: [{step}]}}]"
    home = PaperHome(automations, entities=[entity("input_button.leaving", "unknown")])
    assert home.plan("run", "input_button.leaving").decision == expected


async def test_lights_off_is_never_refused_for_its_size(hub, connect):
    # That light is a template, whose actions cannot be seen.
    assistant = await connect(hub, policy=TIGHT + '[[trust]]\nentities = "light.welcome_light"')
    script = hub.save_script("dark", {"sequence": [{"action": "light.turn_off", "target": {"entity_id": "all"}}]})
    some = {"action": "turn_off", "targets": ["light.ceilings", "light.hallway"]}

    plans = [
        await assistant.call("ha_control", action="turn_off", kind="light", dry_run=True),
        await assistant.call("ha_run_routine", routine=script, dry_run=True),
        await assistant.call("ha_control", **some | {"action": "turn_on"}, dry_run=True),
    ]
    assert [plan["decision"] for plan in plans] == ["allow", "allow", "deny"]
    assert (await assistant.call("ha_control", **some))["status"] == "done"
    batch = await assistant.call("ha_run_batch", operations=[{"tool": "ha_control", "arguments": some}] * 2)
    assert [part["status"] for part in batch["operations"]] == ["done", "done"]
    assert (await assistant.call("ha_control", action="turn_on", targets=["light.hallway"]))["status"] == "done"


async def test_a_player_that_is_too_loud_can_be_turned_down_by_steps(hub, connect, cli):
    assistant, player = await connect(hub), "media_player.living_room"
    hub.call("media_player.volume_set", entity_id=player, volume_level=1)
    softer = hub.save_script("softer", {"sequence": [{"action": "media_player.volume_down", "entity_id": player}]})
    louder = hub.save_script("louder", {"sequence": [{"action": "media_player.volume_up", "entity_id": player}]})

    async def volume(percent, **more):
        report = await assistant.call("ha_control", action="set", targets=[player], volume_percent=percent, **more)
        return report["status"]

    assert [await volume(-10, relative=True), await volume(5, relative=True)] == ["done", "denied"]
    assert await volume(85) == "denied"
    assert sent(hub) == [("media_player.volume_set", player)]
    plans = [await assistant.call("ha_run_routine", routine=script, dry_run=True) for script in (softer, louder)]
    assert [plan["decision"] for plan in plans] == ["allow", ASK]
    cli.use(hub)
    assert (await cli.beside("policy", "replay", shipped("everyday"), "-o", "json")).json["differing"] == []


async def test_a_code_is_asked_for_whatever_is_trusted(hub, connect):
    assistant = await connect(hub, policy=EVERYDAY + '[[trust]]\nentities = "lock.safe"\nactions = "lock"')
    assert (await assistant.call("ha_control_access", action="lock", targets=["lock.safe"]))["status"] == "pending"


async def test_the_name_of_a_rule_gives_away_nothing_hidden(hub, connect):
    rule = '[[trust]]\nname = "Like script.anything"\nentities = "switch.coffee_maker"\n'
    rule += '[[hide]]\nentities = "script.anything"'
    assistant = await connect(hub, policy=EVERYDAY + rule)
    plan = await assistant.call("ha_control", action="turn_on", targets=["switch.coffee_maker"], dry_run=True)
    assert plan["effects"][0]["rules"] == ["Like something hidden"]


async def test_a_policy_that_appears_in_the_data_folder_is_in_force_at_once_and_named(hub, connect, cli):
    assistant, file = await connect(hub), Path("data/policy.toml").absolute()
    cli.use(hub)
    assert "packaged everyday.toml" in (await cli.beside("policy", "check")).out

    file.write_text(EVERYDAY + '[[trust]]\nentities = "switch.coffee_maker"')

    assert (await assistant.call("ha_control", action="turn_on", targets=["switch.coffee_maker"]))["status"] == "done"
    assert (
        "Does not ask before any action on switch.coffee_maker."
        in (await assistant.call("ha_get_permissions"))["trusted"]
    )
    assert (await cli.beside("policy", "check", "-o", "json")).json["source"] == str(file)
    assert any(str(file) in check["message"] for check in (await cli.beside("doctor", "-o", "json")).json["checks"])
