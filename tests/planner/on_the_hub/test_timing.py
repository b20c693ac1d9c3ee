"""Routes that depend on what happens first, or on the hour at which a step runs."""

import asyncio
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from ambient_bridge.control.analysis.replay import replay
from tests.planner.house import CAREFUL, FREEZER, LIGHT_ON, PERMISSIVE, call, deeds, effect_on, on_state

PLUG = "switch.coffee_maker"
HALLWAY_ON = {"action": "turn_on", "targets": ["light.hallway"]}


def coffee_with_the_light(house):
    return house.automation(on_state("light.hallway", to="on"), call("switch.turn_on", PLUG))


async def test_a_batch_that_enables_an_automation_and_then_trips_it_asks(house):
    automation = coffee_with_the_light(house)
    house.hub.call("automation.turn_off", entity_id=automation)
    enable = {"tool": "ha_run_routine", "arguments": {"routine": automation, "action": "enable"}}
    trip = {"tool": "ha_control", "arguments": HALLWAY_ON}
    report = await house.assistant.call("ha_run_batch", operations=[enable, trip])
    assert [part["status"] for part in report["operations"]] == ["done", "pending"]
    assert house.states()[PLUG] == "off"


async def test_enabling_and_tripping_at_the_same_moment_never_goes_unasked(house):
    automation = coffee_with_the_light(house)
    house.hub.call("automation.turn_off", entity_id=automation)
    house.hub.forget_calls()
    _, tripped = await asyncio.gather(
        house.run(automation, action="enable"), house.assistant.call("ha_control", **HALLWAY_ON)
    )
    order = [sent["domain"] for sent in house.hub.calls()]
    assert (tripped["status"], order) in [("pending", ["automation"]), ("done", ["light", "automation"])]


async def test_an_undo_that_enables_an_automation_and_trips_it_asks(house):
    house.hub.call("light.turn_on", entity_id="light.hallway")
    automation = coffee_with_the_light(house)
    done = await house.run(
        house.script(call("automation.turn_off", automation), call("light.turn_off", "light.hallway"))
    )
    undo = await house.assistant.call("ha_undo", undo_op_id=done["op_id"])
    assert (undo["status"], effect_on(undo, PLUG)["knock_on"]) == ("pending", True)


async def test_a_step_after_a_delay_is_judged_at_the_hour_when_it_runs(house_with):
    start, end = (datetime.fromtimestamp(time.time() + hours * 3600, ZoneInfo("Europe/Berlin")) for hours in (1, 4))
    quiet = f'[[deny]]\nname = "Quiet"\nentities = ["light.study"]\nbetween = "{start:%H:%M}-{end:%H:%M}"'
    house = await house_with(CAREFUL + quiet)
    inner = call(house.script(LIGHT_ON, key="inner"))
    for delay in ({"hours": 2, "minutes": 30}, "02:30", "2:29:30", 9000):
        report = await house.plan({"delay": delay}, inner)
        assert report["decision"] == "deny"
        assert effect_on(report, "light.study")["reason"].startswith("it would come at")
    for delay in ({"minutes": 5}, {"hours": 6}):
        assert (await house.plan({"delay": delay}, inner))["decision"] == "allow"

    assert (await house.run(house.script({"delay": 9000}, inner)))["status"] == "denied"
    pipeline = house.assistant.bridge.pipeline
    replayed = [
        one async for one in replay(await pipeline.plan_context(house.assistant.caller), pipeline.database, None)
    ]
    assert replayed[-1].verdict.decision == "deny"


async def test_a_group_that_may_be_back_by_a_later_step_is_not_taken_for_one_device(house_with):
    house = await house_with(PERMISSIVE + '[[deny]]\nname = "Critical"\nlabels = ["Critical"]')
    for member in (PLUG, FREEZER):
        house.hub.set_state(member, "unavailable")
    house.hub.wait_for_state("switch.kitchen_plugs", "unavailable")
    plugs_off = call("switch.turn_off", "switch.kitchen_plugs")
    assert (await house.plan(plugs_off))["decision"] == "allow"
    assert ("switch.kitchen_plugs", "run_unseen") in deeds(await house.plan({"delay": 60}, plugs_off))
