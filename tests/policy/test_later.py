"""Effects whose time or value is known only in part."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import A_DAY, Decision, Effect, Verdict
from ambient_bridge.policy.decide import decide
from tests.policy.house import bound, decision, house, judge

ASK, HOUR = "confirm_required", 3600
ALLOW = '[[allow]]\nkinds = ["light", "climate"]\n'
TRUST = '[[trust]]\nkinds = ["light", "climate"]\n'
NIGHT = 'name = "Night"\nbetween = "22:00-07:00"\n'
HEATING = (
    ALLOW + '[[limit]]\nname = "Heating"\ntemperature = { min = 10, max = 28, unit = "C" }\nmode = ["heat", "off"]'
)
LIGHT = ("turn_on", "light.kitchen")


@pytest.mark.parametrize(
    ("at", "delay", "lateness", "result"),
    [
        ("12:00", 0, 10 * HOUR - 1, "allow"),
        ("12:00", 0, 10 * HOUR, ASK),
        ("12:00", 0, A_DAY, ASK),
        ("12:00", 0, math.inf, ASK),
        ("12:00", 9 * HOUR, 11 * HOUR, ASK),
        ("12:00", 10 * HOUR, 9 * HOUR - 1, "deny"),
        ("12:00", 10 * HOUR, 9 * HOUR, ASK),
        ("12:00", 19 * HOUR, 2 * HOUR, "allow"),
        ("12:00", A_DAY + 11 * HOUR, HOUR, "deny"),
        ("23:00", 10 * HOUR, HOUR, "deny"),
        ("23:00", 0, A_DAY, "deny"),
    ],
)
def test_an_effect_must_pass_now_and_whenever_it_may_come(at, delay, lateness, result):
    assert decision(f"{ALLOW}[[deny]]\n{NIGHT}", *LIGHT, at=at, delay=delay, lateness=lateness) == result


@pytest.mark.parametrize(
    ("policy", "rules", "trusted"),
    [
        (f"{ALLOW}[[confirm]]\n{NIGHT}", ("Night",), "allow"),
        (f"{ALLOW}[[deny]]\n{NIGHT}", ("Night",), ASK),
        (f"{ALLOW}[[limit]]\n{NIGHT}value = {{ max = 1 }}\n", ("Night",), ASK),
        (f'{ALLOW}between = "07:00-22:00"\n', (), ASK),
    ],
)
def test_a_rule_that_objects_for_part_of_the_time_asks_and_only_a_confirm_can_be_trusted(policy, rules, trusted):
    late = {"lateness": A_DAY, "values": {"value": 2}}
    verdict = judge(policy, *LIGHT, **late)
    assert (verdict.decision, verdict.rules) == (ASK, rules)
    assert "it may come between 22:00 and 07:00" in verdict.reason
    assert decision(policy + TRUST, *LIGHT, **late) == trusted


def test_rules_that_cover_the_span_between_them_count_as_one():
    denies = f'{ALLOW}[[deny]]\nbetween = "13:00-15:00"\n[[deny]]\nbetween = "15:00-17:00"'
    assert judge(denies, *LIGHT, delay=2 * HOUR, lateness=2 * HOUR) == Verdict(
        Decision.DENY, ("deny 1", "deny 2"), "it would come at 14:00 or later"
    )
    allows = f'{ALLOW}between = "06:00-18:00"\n{ALLOW}between = "18:00-06:00"'
    assert decision(allows, *LIGHT, lateness=A_DAY) == "allow"


def test_a_trust_with_hours_must_hold_whenever_the_effect_may_come():
    policy = f'{ALLOW}[[confirm]]\n{TRUST}between = "07:00-22:00"'
    assert [decision(policy, *LIGHT, lateness=hours * HOUR) for hours in (9, 11)] == ["allow", ASK]


@pytest.mark.parametrize(
    ("now", "between", "lateness"),
    [((2026, 3, 29, 1, 30), "03:00-04:00", HOUR), ((2026, 10, 25, 2, 45), "01:00-02:15", HOUR / 2)],
    ids=["forward", "back"],
)
def test_a_span_follows_the_clocks_when_they_change(now, between, lateness):
    policy = bound(f'{ALLOW}[[deny]]\nbetween = "{between}"')
    effect = Effect(house().entities["light.kitchen"], Change(Action.TURN_ON), lateness=lateness)
    now = datetime(*now, tzinfo=ZoneInfo("Europe/Berlin"))
    assert decide(policy, effect, Caller("id", "me", Scope.CONTROL), now, read_only=False).decision == ASK


@pytest.mark.parametrize(
    ("name", "unit", "possible", "result"),
    [
        ("temperature", "C", (16, 24), "allow"),
        ("temperature", "C", (28, "10", 21), "allow"),
        ("temperature_high", "F", (50, 82.4), "allow"),
        ("temperature", "C", (16, 30), ASK),
        ("temperature", "C", (5, 35), ASK),
        ("temperature", "C", (16, math.inf), ASK),
        ("temperature", "C", (16, math.nan), ASK),
        ("temperature", "C", (16, "unavailable"), ASK),
        ("temperature", "C", (30, UNKNOWN_VALUE), ASK),
        ("temperature", "C", (), ASK),
        ("temperature", "C", (29, 35), "deny"),
        ("temperature", "C", (-math.inf, 9), "deny"),
        ("temperature", "F", (16, 24), "deny"),
        ("mode", "C", ("Heat", "off"), "allow"),
        ("mode", "C", ("heat", "cool"), ASK),
        ("mode", "C", ("dry", "cool"), "deny"),
    ],
)
def test_a_limit_is_held_against_all_that_a_value_may_be(name, unit, possible, result):
    values = {name: UNKNOWN_VALUE, "temperature_unit": unit}
    verdict = judge(HEATING, "set", "climate.hall", values=values, possible={name: possible})
    assert (verdict.decision, "Heating" in verdict.rules) == (result, result != "allow")


@pytest.mark.parametrize(
    ("value", "direction", "result"),
    [(30, -1, "allow"), (30, 1, "deny"), (8, 1, "allow"), (8, -1, "deny"), (UNKNOWN_VALUE, -1, ASK)],
)
def test_a_step_towards_a_limit_is_not_refused(value, direction, result):
    step = {"values": {"temperature": value}, "directions": {"temperature": direction}}
    assert decision(HEATING, "set", "climate.hall", **step) == result
