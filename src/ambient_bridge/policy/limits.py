"""Whether a change keeps within a `limit`. A value is refused or passed, and never altered."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ambient_bridge.home.actions import TEMPERATURES, UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.names import fold
from ambient_bridge.policy.rules import Range, Rule

# A request for 72 °F reaches a home in Celsius as 22.22, which must still count as 72 °F.
_ROUNDING = 0.02
_END_POSITIONS = {Action.OPEN: 100, Action.CLOSE: 0}


@dataclass(frozen=True, slots=True)
class Breach:
    rule: str
    reason: str
    certain: bool
    """False where the value is a template, which may turn out to be fine."""


def breaches(rule: Rule, effect: Effect) -> Iterator[Breach]:
    values = _values(effect)
    for limit in rule.ranges:
        for name in TEMPERATURES if limit.value == "temperature" else (limit.value,):
            if name in values and not _within(limit, values[name], values.get("temperature_unit")):
                yield _breach(rule, name, describe_range(limit), values[name])
    if rule.modes and "mode" in values and fold(str(values["mode"])) not in map(fold, rule.modes):
        yield _breach(rule, "mode", " or ".join(rule.modes), values["mode"])


def describe_range(limit: Range) -> str:
    unit = f" °{limit.unit}" if limit.unit else ""
    if limit.min is not None and limit.max is not None:
        return f"from {limit.min:g} to {limit.max:g}{unit}"
    return f"at most {limit.max:g}{unit}" if limit.min is None else f"at least {limit.min:g}{unit}"


def _values(effect: Effect) -> Values:
    """A plain `open` goes all the way, so a limit on position has to see it."""
    change = effect.change
    if effect.entity.domain in ("cover", "valve") and change.action in _END_POSITIONS and "tilt" not in change.values:
        return {"position": _END_POSITIONS[change.action], **change.values}
    return change.values


def _breach(rule: Rule, name: str, allowed: str, value: Value) -> Breach:
    if value == UNKNOWN_VALUE:
        return Breach(rule.name, f"{name} must be {allowed}, and its value cannot be known in advance", certain=False)
    return Breach(rule.name, f"{name} must be {allowed}", certain=True)


def _within(limit: Range, value: Value, unit: Value | None) -> bool:
    try:
        number = float(value)
    except ValueError:
        return False
    slack = 0.0
    if limit.unit and unit and unit != limit.unit:
        number, slack = number * 9 / 5 + 32 if limit.unit == "F" else (number - 32) * 5 / 9, _ROUNDING
    return (
        math.isfinite(number)
        and (limit.min is None or number >= limit.min - slack)
        and (limit.max is None or number <= limit.max + slack)
    )
