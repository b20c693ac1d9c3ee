"""What a plan allowed for one step does not clear what another step, left to the guard, turns out to do."""

from tests.guard.words import CHOSEN, NOOK_LIT, choose, once_told, reaches, state, under
from tests.planner.cases.owner import ALLOW, ASK
from tests.planner.house import LOCK, RELAY, UNLOCK, call, on_state

PLAYER, WINDOW = "media_player.living_room", "cover.hall_window"
GATES = f'\n[treat_as]\n"{WINDOW}" = "gate"'
BOILER_ON = call("switch.turn_on", "switch.boiler")


def stopped_values(report):
    return [effect.get("values") for effect in report["effects"] if effect.get("outcome") == "stopped"]


async def test_a_value_that_was_allowed_for_its_bounds_or_as_written_clears_no_other(guarded):
    choose(guarded.hub, "media_player.volume_set", PLAYER)
    levels = (0.3, "{{ 0.2 if is_state('light.nook', 'on') else 0.3 }}")
    steps = [call("media_player.volume_set", PLAYER, data={"volume_level": level}) for level in levels]
    report = await guarded.run(guarded.script(*steps, CHOSEN | {"data": {"volume_level": 0.95}}))
    assert guarded.hub.state(PLAYER)["attributes"]["volume_level"] == 0.3
    assert stopped_values(report) == [{"volume_percent": 95}]


async def test_a_scene_clears_its_member_only_for_its_own_calls(murky_hub, connect):
    house = await under(murky_hub, connect, '\n[[confirm]]\nentities = ["light.study"]\nactions = ["turn_off"]')
    choose(murky_hub, "light.turn_off", "light.study")
    scene = murky_hub.save_scene("probe", {"name": "Probe", "entities": {"light.study": "on"}})
    assert stopped_values(await house.run(house.script(call("scene.turn_on", scene), CHOSEN)))
    assert state(murky_hub, "light.study") == "on"


async def test_a_trusted_service_clears_no_other_of_its_integration(murky_hub, connect):
    service = "homeassistant.reload_custom_templates"
    house = await under(murky_hub, connect, f'\n[[trust]]\nservices = ["{service}"]')
    choose(murky_hub, "homeassistant.turn_on", "switch.kettle")
    assert stopped_values(await house.run(house.script({"action": service}, CHOSEN)))
    assert state(murky_hub, "switch.kettle") == "off"


async def test_a_blind_does_not_work_a_relay_by_being_closed_together_with_a_gate(guarded):
    choose(guarded.hub, "cover.close_cover", "cover.awning, cover.yard")
    assert stopped_values(await guarded.run(guarded.script(CHOSEN)))
    assert state(guarded.hub, RELAY) == "off"


async def test_toggling_a_gate_that_is_part_open_counts_as_opening_it(murky_hub, connect):
    house = await under(murky_hub, connect, GATES)
    choose(murky_hub, "cover.toggle", WINDOW)
    assert murky_hub.state(WINDOW)["attributes"]["current_position"] not in (0, 100)
    assert stopped_values(await house.run(house.script(CHOSEN)))
    assert state(murky_hub, WINDOW) == "open"


async def test_nothing_is_left_to_the_guard_where_a_closing_may_let_someone_in(murky_hub, connect):
    house = await under(murky_hub, connect, GATES)
    assert (await house.plan(CHOSEN))["decision"] == ALLOW
    automation = house.automation(on_state(WINDOW, to="closed"), UNLOCK)
    assert (await house.plan(CHOSEN))["decision"] == ASK
    murky_hub.call("automation.turn_off", entity_id=automation)
    assert (await house.plan(CHOSEN))["decision"] == ALLOW


async def test_text_for_a_trusted_call_asks_although_its_script_now_runs_at_once(murky_hub, connect):
    service = "homeassistant.reload_config_entry"
    house = await under(murky_hub, connect, f'\n[[trust]]\nservices = ["{service}"]')
    chosen = {"action": "{{ states('input_text.service') }}", "target": {"entity_id": "light.study"}}
    script = house.script(chosen, {"action": service, "data": {"entry_id": "{{ states('input_text.target') }}"}})
    assert (await house.run(script, dry_run=True))["decision"] == ALLOW
    assert await house.decision("set", "input_text.target", value="from the client") == ASK


async def test_a_route_does_not_start_at_a_planned_lamp_when_an_unplanned_one_came_later(guarded):
    choose(guarded.hub, "light.turn_on", "light.nook")
    guarded.automation(NOOK_LIT, UNLOCK)
    script = guarded.script(call("light.turn_on", "light.study"), {"delay": 0.2}, CHOSEN)
    await once_told(guarded.assistant, await guarded.run(script), LOCK, "stopped")
    assert await guarded.decision("turn_on", "light.study") == ALLOW
    assert (await guarded.plan({"action": script}, key="again"))["decision"] == ASK


async def test_a_script_that_is_started_with_another_still_locks_after_a_stop(guarded):
    first = guarded.script(BOILER_ON, call("lock.lock", "lock.back"), key="first")
    second = guarded.script(call("light.turn_on", "light.study"), key="second")
    guarded.automation(NOOK_LIT, call("script.turn_on", [first, second]))
    await guarded.control("turn_on", "light.nook")
    await reaches(guarded.hub, "lock.back", "locked")
    assert state(guarded.hub, "switch.boiler") == "off"


async def test_a_run_still_locks_the_door_that_a_template_chooses_after_a_stop(guarded):
    choose(guarded.hub, "lock.lock", "lock.back")
    guarded.automation(NOOK_LIT, BOILER_ON, call("lock.lock", "{{ states('input_text.target') }}"))
    await guarded.control("turn_on", "light.nook")
    await reaches(guarded.hub, "lock.back", "locked")
    assert state(guarded.hub, "switch.boiler") == "off"
