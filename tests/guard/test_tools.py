"""Whichever tool sends a write, the guard stops what follows from it unapproved."""

from tests.guard.words import NOOK_LIT, by_hand, once_told, outcomes_of, state, under
from tests.planner.house import LOCK, UNLOCK, on_state


def turn_on(light):
    return {"tool": "ha_control", "arguments": {"action": "turn_on", "targets": [light]}}


async def test_a_batch_blames_only_the_part_that_led_to_the_door(guarded):
    guarded.automation(NOOK_LIT, UNLOCK)
    batch = await guarded.assistant.call("ha_run_batch", operations=[turn_on("light.bench"), turn_on("light.nook")])
    bench, nook = batch["operations"]
    await once_told(guarded.assistant, nook, LOCK, "stopped")
    assert (state(guarded.hub, LOCK), outcomes_of(bench, LOCK)) == ("locked", [])
    for light in ("light.bench", "light.nook"):
        await by_hand(guarded.hub, "light.turn_off", light)
    assert await guarded.decision("turn_on", "light.bench") == "allow"
    assert await guarded.decision("turn_on", "light.nook") == "confirm_required"


async def test_an_undo_is_stopped_at_the_door(guarded):
    done = await guarded.control("turn_on", "light.nook")
    guarded.automation(on_state("binary_sensor.nook_lit", to="off"), UNLOCK)
    undo = await guarded.assistant.call("ha_undo", undo_op_id=done["op_id"])
    await once_told(guarded.assistant, undo, LOCK, "stopped")
    assert (state(guarded.hub, "light.nook"), state(guarded.hub, LOCK)) == ("off", "locked")


async def test_a_listed_action_is_stopped_at_the_door(murky_hub, connect):
    house = await under(murky_hub, connect, '[[allow]]\nname = "Named"\nservices = ["light.turn_on"]')
    house.automation(NOOK_LIT, UNLOCK)
    report = await house.assistant.call("ha_call_action", service="light.turn_on", targets=["light.nook"])
    await once_told(house.assistant, report, LOCK, "stopped")
    assert (state(house.hub, "light.nook"), state(house.hub, LOCK)) == ("on", "locked")
