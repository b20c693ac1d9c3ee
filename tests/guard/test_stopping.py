"""With the guard, each call that descends from a write is judged before it runs. The judge of each test is a state."""

import pytest

from ambient_bridge.audit.journal import AuditEvent
from tests.fixtures.writes import audited
from tests.guard.words import CHOSEN, NOOK_LIT, by_hand, choose, notices, once_told, outcomes_of, reaches, state, under
from tests.planner.cases.owner import ALLOW, ASK, DENY, EVERYDAY
from tests.planner.house import GARAGE, LOCK, UNLOCK, House, call, effect_on, on_state

LOCK_THE_BACK = call("lock.lock", "lock.back")
OPAQUE = {"action": "homeassistant.reload_custom_templates"}


async def stopped(house, report, entity_id):
    return await once_told(house.assistant, report, entity_id, "stopped")


async def test_a_route_that_no_plan_shows_is_stopped_then_asks_and_then_passes(guarded):
    hub = guarded.hub
    automation = guarded.automation(NOOK_LIT, UNLOCK)
    report = await stopped(guarded, await guarded.control("turn_on", "light.nook"), LOCK)
    assert (state(hub, "light.nook"), state(hub, LOCK)) == ("on", "locked")
    assert report["summary"] == "Stopped by the guard: unlock Main Entrance; done: turn on Nook."
    assert effect_on(report, LOCK)["via"] == [automation]
    (trace,) = hub.command("trace/list", domain="automation", item_id="probe")
    assert "Ambient Bridge stopped lock.unlock" in trace["error"]
    assert AuditEvent.STOPPED in [entry.event for entry in await audited(guarded.assistant.bridge.database)]
    assert "The guard stopped that" in notices(hub)[0]

    hub.call("light.turn_off", entity_id="light.nook")
    again = await guarded.control("turn_on", "light.nook")
    assert again["status"] == "pending"
    done = await once_told(guarded.assistant, await guarded.assistant.approve(again), LOCK, "verified")
    assert (outcomes_of(done, LOCK), state(hub, LOCK)) == (["verified"], "unlocked")


async def test_the_same_route_by_hand_is_left_alone(guarded):
    guarded.automation(NOOK_LIT, UNLOCK)
    await guarded.control("turn_on", "light.study")
    guarded.hub.call("light.turn_on", entity_id="light.nook")  # the bridge cannot answer while this waits
    guarded.hub.wait_for_state(LOCK, "unlocked", timeout=1.5)
    assert not notices(guarded.hub)


async def test_what_the_planner_cannot_resolve_asks_only_without_the_guard(unguarded):
    house, hub = unguarded, unguarded.hub
    house.automation(on_state("binary_sensor.open_house", to="on"), UNLOCK)
    volume = call(
        "media_player.volume_set", "media_player.living_room", data={"volume_level": "{{ range(2) | random }}"}
    )
    scripts = [house.script(CHOSEN, key="chosen"), house.script(volume, key="volume")]
    scripts.append(house.script(call("switch.turn_on", "{{ states('input_text.target') }}"), key="aimed"))

    async def decisions():
        runs = [(await house.run(script, dry_run=True))["decision"] for script in scripts]
        return {
            *runs,
            await house.decision("turn_on", "input_boolean.bins_out"),
            await house.decision("turn_on", "light.anything"),
        }

    assert await decisions() == {ASK}
    entry = hub.add_guard()
    assert await decisions() == {ALLOW}
    assert [effect.get("deferred") for effect in (await house.run(scripts[0], dry_run=True))["effects"]] == [None, True]
    hub.command("config_entries/disable", entry_id=entry, disabled_by="user")
    assert await decisions() == {ASK}


async def test_what_can_be_seen_still_asks_first(guarded):
    guarded.automation(on_state("light.nook", to="on"), UNLOCK)
    assert await guarded.decision("turn_on", "light.nook") == ASK
    assert (await guarded.plan(OPAQUE))["decision"] == ASK
    assert (await guarded.plan(call("switch.turn_on", "switch.boiler")))["decision"] == DENY
    closing = await guarded.assistant.call("ha_control_access", action="close", targets=["cover.yard"], dry_run=True)
    assert closing["decision"] == ASK


@pytest.mark.parametrize(
    ("service", "target", "resting"),
    [
        ("lock.unlock", LOCK, "locked"),
        ("cover.toggle", GARAGE, "closed"),
        ("homeassistant.turn_on", "switch.garage_relay", "off"),
        ("switch.turn_on", "switch.kettle", "off"),
    ],
)
async def test_a_step_that_a_state_chooses_is_stopped_and_passes_once_approved(guarded, service, target, resting):
    choose(guarded.hub, service, target)
    script = guarded.script(CHOSEN)
    report = await guarded.run(script)
    assert (report["decision"], outcomes_of(report, target)) == (ALLOW, ["stopped"])
    assert outcomes_of(report, script) != ["verified"]
    assert state(guarded.hub, target) == resting
    done = await guarded.assistant.approve(await guarded.run(script))
    assert "stopped" not in str(done)
    assert state(guarded.hub, target) != resting


async def test_a_harmless_choice_passes_and_is_listed_with_its_outcome(guarded):
    report = await guarded.control("turn_on", "light.anything")
    study = effect_on(await once_told(guarded.assistant, report, "light.study", "verified"), "light.study")
    assert (study["unplanned"], study["via"], notices(guarded.hub)) == (True, ["light.anything"], [])


async def test_no_approval_lets_a_step_past_a_deny_and_the_script_is_not_denied_for_good(guarded):
    choose(guarded.hub, "switch.turn_on", "switch.boiler")
    script = guarded.script(CHOSEN)
    assert outcomes_of(await guarded.run(script), "switch.boiler") == ["stopped"]
    assert outcomes_of(await guarded.assistant.approve(await guarded.run(script)), "switch.boiler") == ["stopped"]
    assert state(guarded.hub, "switch.boiler") == "off"
    choose(guarded.hub, "light.turn_on", "light.study")
    await guarded.assistant.approve(await guarded.run(script))
    assert state(guarded.hub, "light.study") == "on"


async def test_an_approval_covers_its_own_door_by_its_own_way_only(guarded):
    guarded.automation(NOOK_LIT, call("cover.open_cover", GARAGE))
    script = guarded.script(UNLOCK, call("light.turn_on", "light.nook"))
    await stopped(guarded, await guarded.assistant.approve(await guarded.run(script)), GARAGE)
    assert (state(guarded.hub, LOCK), state(guarded.hub, GARAGE)) == ("unlocked", "closed")


@pytest.mark.parametrize(("level", "outcome"), [("0.3", "verified"), ("0.95", "stopped")])
async def test_a_limit_holds_for_the_value_that_a_template_gives(guarded, level, outcome):
    choose(guarded.hub, level, "")
    data = {"volume_level": "{{ states('input_text.service') | float }}"}
    report = await guarded.run(guarded.script(call("media_player.volume_set", "media_player.living_room", data=data)))
    assert outcomes_of(report, "media_player.living_room") == [outcome]
    now = guarded.hub.state("media_player.living_room")["attributes"]["volume_level"]
    assert (now == float(level)) is (outcome == "verified")


async def test_a_call_is_stopped_for_a_knock_on_that_the_guard_could_not_stop_later(guarded):
    guarded.automation({"trigger": "numeric_state", "entity_id": "sensor.bench_power", "above": 5}, UNLOCK)
    choose(guarded.hub, "light.turn_on", "light.bench")
    script = guarded.script(CHOSEN)
    assert outcomes_of(await guarded.run(script), "light.bench") == ["stopped"]
    assert state(guarded.hub, "light.bench") == "off"
    await guarded.assistant.approve(await guarded.run(script))
    assert state(guarded.hub, "light.bench") == "on"


async def test_a_call_passes_where_the_guard_can_stop_its_knock_on_instead(guarded):
    guarded.automation(on_state("light.study", to="on"), UNLOCK)
    await stopped(guarded, await guarded.run(guarded.script(CHOSEN)), LOCK)
    assert (state(guarded.hub, "light.study"), state(guarded.hub, LOCK)) == ("on", "locked")


async def test_locking_closing_and_arming_pass_whatever_would_ask(murky_hub, connect):
    murky_hub.add_guard()
    policy = 'version = 1\n[[allow]]\nkinds = ["light"]\n[[confirm]]\nkinds = ["lock", "gate", "alarm", "switch"]'
    house = House(murky_hub, await connect(murky_hub, policy=policy))
    murky_hub.call("cover.open_cover", entity_id=["cover.yard", GARAGE])
    await reaches(murky_hub, GARAGE, "open")
    arm = call("alarm_control_panel.alarm_arm_away", "alarm_control_panel.security", data={"code": "1234"})
    house.automation(
        NOOK_LIT, LOCK_THE_BACK, call("cover.close_cover", "cover.yard"), call("cover.toggle", GARAGE), arm
    )
    await house.control("turn_on", "light.nook")
    await reaches(murky_hub, "alarm_control_panel.security", "arming")
    await reaches(murky_hub, GARAGE, "closed")
    assert [state(murky_hub, id) for id in ("lock.back", "cover.yard")] == ["locked", "closed"]
    assert not notices(murky_hub)
    assert "1234" not in str([entry.effects for entry in await audited(house.assistant.bridge.database)])


async def test_a_deny_stops_a_locking(murky_hub, connect):
    house = await under(murky_hub, connect, '\n[[deny]]\nentities = ["lock.back"]')
    house.automation(NOOK_LIT, LOCK_THE_BACK)
    await stopped(house, await house.control("turn_on", "light.nook"), "lock.back")
    assert state(murky_hub, "lock.back") == "unlocked"


async def test_a_run_that_would_lock_a_door_later_goes_on_without_the_stopped_step(guarded):
    guarded.automation(NOOK_LIT, call("switch.turn_on", "switch.boiler"), LOCK_THE_BACK)
    await stopped(guarded, await guarded.control("turn_on", "light.nook"), "switch.boiler")
    await reaches(guarded.hub, "lock.back", "locked")
    assert state(guarded.hub, "switch.boiler") == "off"


async def test_an_approved_template_cover_works_its_relay(murky_hub, connect):
    house = await under(murky_hub, connect, '\n[treat_as]\n"switch.yard_motor" = "gate"')
    for action, wanted in (("open", "open"), ("close", "closed")):
        report = await house.assistant.call("ha_control_access", action=action, targets=["cover.yard"])
        assert "stopped" not in str(await house.assistant.approve(report))
        assert state(murky_hub, "cover.yard") == wanted


async def test_an_approved_scene_passes_in_all_its_calls(guarded):
    members = {
        LOCK: "unlocked",
        "switch.kettle": "on",
        "water_heater.demo_water_heater": {"state": "gas", "temperature": 50, "away_mode": "on"},
    }
    scene = guarded.hub.save_scene("probe", {"name": "Probe", "entities": members})
    assert "stopped" not in str(await guarded.assistant.approve(await guarded.run(scene)))
    assert [state(guarded.hub, id) for id in members] == ["unlocked", "on", "gas"]


async def test_a_trust_holds_for_real_calls_inside_its_routine_only(murky_hub, connect):
    choose(murky_hub, "switch.turn_on", "switch.kettle")
    inner = murky_hub.save_script("inner", {"sequence": [CHOSEN]})
    house = await under(murky_hub, connect, f'\n[[trust]]\nin = ["{inner}"]\nkinds = ["switch"]')
    assert outcomes_of(await house.run(house.script(CHOSEN, key="other")), "switch.kettle") == ["stopped"]
    await house.run(house.script({"action": inner}, key="outer"))
    assert state(murky_hub, "switch.kettle") == "on"


async def test_an_opaque_service_is_stopped_unless_it_is_trusted(murky_hub, connect):
    house = await under(murky_hub, connect, "")
    automation = house.automation(NOOK_LIT, OPAQUE, call("light.turn_on", "light.study"))
    await stopped(house, await house.control("turn_on", "light.nook"), automation)
    assert state(murky_hub, "light.study") == "off"
    await by_hand(murky_hub, "light.turn_off", "light.nook")
    assert (await house.control("turn_on", "light.nook", dry_run=True))["trust_items"]

    trusting = House(
        murky_hub, await connect(murky_hub, policy=f'{EVERYDAY}\n[[trust]]\nservices = ["{OPAQUE["action"]}"]')
    )
    assert (await trusting.control("turn_on", "light.nook"))["status"] == "done"
    await reaches(murky_hub, "light.study", "on")


async def test_a_step_that_is_added_after_the_plan_was_made_is_stopped(guarded):
    wait = {"wait_template": "{{ is_state('input_boolean.bins_out', 'on') }}"}
    inner = guarded.script(call("light.turn_on", "light.study"), key="inner")
    guarded.automation(on_state("light.nook", to="on"), wait, {"action": inner})
    report = await guarded.control("turn_on", "light.nook")
    guarded.script(UNLOCK, key="inner")
    await by_hand(guarded.hub, "input_boolean.turn_on", "input_boolean.bins_out")
    await stopped(guarded, report, LOCK)
    assert state(guarded.hub, LOCK) == "locked"


async def test_a_client_is_not_told_the_service_of_a_stopped_action_on_something_hidden(murky_hub, connect):
    choose(murky_hub, "lock.unlock", LOCK)
    house = await under(murky_hub, connect, f'\n[[hide]]\nentities = ["{LOCK}"]')
    report = await house.control("turn_on", "light.anything")
    assert state(murky_hub, LOCK) == "locked"
    assert outcomes_of(report, "something hidden") == ["unverified"]
    assert not any(word in str(report).lower() for word in ("entrance", "lock"))


async def test_a_template_gate_closes_when_it_is_one_of_several_in_a_call(guarded):
    guarded.hub.call("cover.open_cover", entity_id="cover.yard")
    guarded.automation(NOOK_LIT, call("cover.close_cover", "cover.ways_in"))
    report = await guarded.control("turn_on", "light.nook")
    await reaches(guarded.hub, "cover.yard", "closed")
    assert outcomes_of(await once_told(guarded.assistant, report, "cover.yard", "verified"), "cover.yard") == [
        "verified"
    ]
    assert not notices(guarded.hub)


async def test_a_script_that_locks_up_is_not_stopped_as_a_whole_for_one_of_its_steps(guarded):
    guarded.automation({"trigger": "numeric_state", "entity_id": "sensor.bench_power", "above": 5}, UNLOCK, key="power")
    script = guarded.script(call("light.turn_on", "light.bench"), LOCK_THE_BACK)
    guarded.automation(NOOK_LIT, {"action": script})
    await stopped(guarded, await guarded.control("turn_on", "light.nook"), "light.bench")
    await reaches(guarded.hub, "lock.back", "locked")
    assert state(guarded.hub, "light.bench") == "off"


async def test_a_run_goes_on_if_an_automation_locks_a_door_in_reaction_to_it(guarded):
    guarded.automation({"trigger": "event", "event_type": "good_night"}, LOCK_THE_BACK, key="night")
    guarded.automation(NOOK_LIT, call("switch.turn_on", "switch.boiler"), {"event": "good_night"})
    await guarded.control("turn_on", "light.nook")
    await reaches(guarded.hub, "lock.back", "locked")
    assert state(guarded.hub, "switch.boiler") == "off"


async def test_one_approval_covers_the_steps_that_came_after_the_stopped_one(guarded):
    guarded.automation(NOOK_LIT, UNLOCK, call("cover.open_cover", GARAGE))
    await stopped(guarded, await guarded.control("turn_on", "light.nook"), LOCK)
    await by_hand(guarded.hub, "light.turn_off", "light.nook")
    again = await guarded.control("turn_on", "light.nook")
    assert [effect_on(again, door)["decision"] for door in (LOCK, GARAGE)] == [ASK, ASK]
    await guarded.assistant.approve(again)
    await reaches(guarded.hub, GARAGE, "open")
    assert state(guarded.hub, LOCK) == "unlocked"


async def test_a_template_light_on_a_plug_is_stopped_once_and_then_asks_both_ways(guarded):
    assert outcomes_of(await guarded.control("turn_on", "light.yard_lamp"), "switch.kettle") == ["stopped"]
    done = await guarded.assistant.approve(await guarded.control("turn_on", "light.yard_lamp"))
    assert outcomes_of(done, "switch.kettle") == ["verified"]
    await guarded.assistant.approve(await guarded.control("turn_off", "light.yard_lamp"))
    assert state(guarded.hub, "switch.kettle") == "off"


async def test_the_owner_gets_one_notice_for_a_request_which_says_what_no_approval_can_lift(guarded):
    members = {LOCK: "unlocked", "switch.boiler": "on"}
    choose(guarded.hub, "scene.turn_on", guarded.hub.save_scene("probe", {"name": "Probe", "entities": members}))
    await guarded.run(guarded.script(CHOSEN))
    (notice,) = notices(guarded.hub)
    assert "unlock Main Entrance" in notice
    assert notice.endswith("Your policy does not let it turn on Boiler, even if you approve.")


async def test_a_scene_behind_a_hidden_route_may_put_a_blind_part_way(guarded):
    blind = "cover.bedroom_blind"
    scene = {"name": "Dusk", "entities": {blind: {"state": "open", "current_position": 40}}}
    guarded.hub.rest("POST", "/api/config/scene/config/dusk", scene)
    guarded.hub.wait_for_state("scene.dusk", "unknown")
    guarded.automation(NOOK_LIT, call("scene.turn_on", "scene.dusk"))
    report = await once_told(guarded.assistant, await guarded.control("turn_on", "light.nook"), blind, "verified")
    assert (effect_on(report, blind)["values"], notices(guarded.hub)) == ({"position": 40}, [])
    assert guarded.hub.state(blind)["attributes"]["current_position"] == 40
