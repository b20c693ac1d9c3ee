"""A rule's `between` is held against the hour at which each step would run."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.planner.cases.owner import ALLOW, DENY, EVERYDAY, add_input
from tests.planner.house import LIGHT_ON, House, call, on_state

INNER = call("script.inner")


@pytest.fixture
async def house(hub, connect):
    """The study's lamp is denied from two to seven hours from now."""
    start, end = (datetime.now(ZoneInfo("UTC")) + timedelta(hours=hours) for hours in (2, 7))
    hours = "-".join(f"{moment.astimezone(ZoneInfo('Europe/Berlin')):%H:%M}" for moment in (start, end))
    policy = f'{EVERYDAY}[[deny]]\nname = "Quiet"\nentities = ["light.study"]\nbetween = "{hours}"'
    return House(hub, await connect(hub, policy=policy))


def delay(hours):
    return {"delay": {"minutes": round(hours * 60)}}


def repeat(count, *steps):
    return {"repeat": {"count": count, "sequence": list(steps)}}


async def test_each_call_of_a_script_is_judged_at_its_own_hour(house):
    house.script(LIGHT_ON, key="inner")
    assert (await house.plan(INNER, delay(2.5), INNER))["decision"] == DENY
    assert (await house.plan(INNER, delay(0.5), INNER))["decision"] == ALLOW


async def test_a_delay_inside_a_called_script_puts_off_the_steps_after_it(house):
    house.script(delay(2.5), key="inner")
    assert (await house.plan(INNER, LIGHT_ON))["decision"] != ALLOW


async def test_each_round_of_a_loop_is_judged_at_its_own_hour(house):
    assert (await house.plan(repeat(2, LIGHT_ON, delay(2.5))))["decision"] == DENY
    assert (await house.plan(repeat(5, delay(0.5)), LIGHT_ON))["decision"] == DENY
    assert (await house.plan(repeat(2, LIGHT_ON, delay(0.5))))["decision"] == ALLOW


async def test_a_loop_with_no_known_end_may_reach_any_hour(house):
    loop = {"repeat": {"while": "{{ is_state('light.desk', 'on') }}", "sequence": [LIGHT_ON, delay(0.5)]}}
    assert (await house.plan(loop))["decision"] != ALLOW


@pytest.mark.parametrize(("duration", "allowed"), [("06:00:00", False), ({"hours": 6}, False), ("00:05:00", True)])
async def test_a_trigger_that_must_hold_for_a_time_is_judged_when_it_fires(house, duration, allowed):
    house.automation(on_state("light.hallway", to="on", **{"for": duration}), LIGHT_ON)
    assert (await house.decision("turn_on", "light.hallway") == ALLOW) is allowed


@pytest.mark.parametrize(
    ("own", "given", "allowed"),
    [("06:00:00", {}, False), ("00:05:00", {"duration": "06:00:00"}, False), ("00:05:00", {}, True)],
)
async def test_what_a_timer_sets_off_is_judged_when_it_finishes(house, own, given, allowed):
    timer = add_input(house.hub, "timer", "Egg", duration=own)
    house.automation({"trigger": "event", "event_type": "timer.finished", "event_data": {"entity_id": timer}}, LIGHT_ON)
    assert ((await house.plan(call("timer.start", timer, data=given)))["decision"] == ALLOW) is allowed
