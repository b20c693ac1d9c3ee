"""Tell whether a change keeps within a `limit`. A value is refused or passed, and never altered.

A limit sees only the values in a request, and not the brightness that a light remembers or a preset's temperature. A
fan with few speeds takes the next one up, so a `max` holds for that speed: with `max = 70`, a three-speed fan may be
asked for 66 but not for 70. A player's snapshot holds a volume that it has had already, so `sonos.restore` and its like
break no limit.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ambient_bridge.home.actions import TEMPERATURES, UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.fan import most_to_ask
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.policy.rules import Range, Rule

# A request for 72 °F reaches a home in Celsius as 22.22, which must still count as 72 °F.
_ROUNDING = 0.02
_END_POSITIONS = {Action.OPEN: 100, Action.CLOSE: 0}
# The hub drops a fraction, so every request below 101 is one for at most 100 percent.
_FULL_SPEED = math.nextafter(101, 0)


@dataclass(frozen=True, slots=True)
class Breach:
    """One way in which an effect breaks a limit, or may."""

    rule: str
    """The name of the `limit`."""
    reason: str
    certain: bool
    """False where the value is worked out later, and may turn out to be fine."""


class _Fit(Enum):
    """How a value stands to a limit."""

    WITHIN = auto()
    OUTSIDE = auto()
    UNKNOWN = auto()
    """A template chooses the value, and it may come out on either side."""


def breaches(rule: Rule, effect: Effect) -> Iterator[Breach]:
    """Yield each way in which the effect breaks this limit, or may."""
    values = _values_to_check(effect)
    for limit in rule.ranges:
        # A limit on `temperature` holds for both ends of a thermostat's range too.
        names = TEMPERATURES if limit.value == "temperature" else (limit.value,)
        for name in names:
            if name not in values:
                continue
            device_limit, allowed = _for_the_device(limit, effect)
            fit = _fit_to_range(device_limit, name, values, effect.change)
            if fit is not _Fit.WITHIN:
                yield _breach(rule, name, allowed, fit)
    if rule.modes and "mode" in values:
        fit = _fit_to_modes(rule.modes, values["mode"], effect.change)
        if fit is not _Fit.WITHIN:
            yield _breach(rule, "mode", " or ".join(rule.modes), fit)


def describe_range(limit: Range) -> str:
    """Put a range in words, such as `at most 80`."""
    unit = f" °{limit.unit}" if limit.unit else ""
    if limit.min is not None and limit.max is not None:
        return f"from {limit.min:g} to {limit.max:g}{unit}"
    if limit.min is None:
        return f"at most {limit.max:g}{unit}"
    return f"at least {limit.min:g}{unit}"


def _for_the_device(limit: Range, effect: Effect) -> tuple[Range, str]:
    """Return the range of requests whose result keeps within the limit, and the limit in words."""
    allowed = describe_range(limit)
    if limit.value != "speed_percent" or limit.max is None:
        return limit, allowed
    fan = effect.subject
    # A fan that is gone, or a `[[test]]` on the kind, has no known speeds to round up to, so `max` holds as written.
    most = most_to_ask(fan, limit.max) if isinstance(fan, Entity) else min(limit.max, _FULL_SPEED)
    if most < limit.max:
        allowed += f" (asked for more than {math.floor(most)}, this fan runs too fast)"
    return replace(limit, max=most), allowed


def _values_to_check(effect: Effect) -> Values:
    """Return the change's values. A plain `open` or `close` goes all the way, so it counts as that position."""
    change = effect.change
    if change.action in _END_POSITIONS and effect.subject.domain in ("cover", "valve") and "tilt" not in change.values:
        return {"position": _END_POSITIONS[change.action], **change.values}
    return change.values


def _breach(rule: Rule, name: str, allowed: str, fit: _Fit) -> Breach:
    if fit is _Fit.UNKNOWN:
        return Breach(rule.name, f"{name} must be {allowed}, and its value cannot be known in advance", certain=False)
    return Breach(rule.name, f"{name} must be {allowed}", certain=True)


def _fit_to_modes(modes: Sequence[str], value: Value, change: Change) -> _Fit:
    """Return whether the mode that the change sets is one of these."""
    candidates = change.possible.get("mode") if value == UNKNOWN_VALUE else (str(value),)
    if not candidates:
        return _Fit.UNKNOWN
    possible_modes = set()
    for candidate in candidates:
        if candidate == UNKNOWN_VALUE or not isinstance(candidate, str):
            return _Fit.UNKNOWN
        possible_modes.add(fold(candidate))

    allowed_modes = {fold(mode) for mode in modes}
    if possible_modes <= allowed_modes:
        return _Fit.WITHIN
    if possible_modes.isdisjoint(allowed_modes):
        return _Fit.OUTSIDE
    return _Fit.UNKNOWN


def _fit_to_range(limit: Range, name: str, values: Values, change: Change) -> _Fit:
    """Return whether the value of this name is within the range. What is no number is outside it."""
    least, most = _bounds(limit, values.get("temperature_unit"), change.directions.get(name, 0))
    if values[name] != UNKNOWN_VALUE:
        number = _number(values[name])
        if math.isfinite(number) and least <= number <= most:
            return _Fit.WITHIN
        return _Fit.OUTSIDE

    # The value will lie between the least and the greatest of the candidates.
    candidates = change.possible.get(name, ())
    if not candidates or UNKNOWN_VALUE in candidates:
        candidates = (-math.inf, math.inf)
    numbers = [number for number in map(_number, candidates) if not math.isnan(number)]
    if not numbers or min(numbers) > most or max(numbers) < least:
        return _Fit.OUTSIDE
    if len(numbers) == len(candidates) and least <= min(numbers) and max(numbers) <= most:
        return _Fit.WITHIN
    return _Fit.UNKNOWN


def _bounds(limit: Range, unit: Value | None, direction: int) -> tuple[float, float]:
    """Return the least and the most that a value may be, in the value's own unit."""
    # A step up is never too low, nor a step down too high.
    least, most = -math.inf, math.inf
    if limit.min is not None and direction <= 0:
        least = limit.min
    if limit.max is not None and direction >= 0:
        most = limit.max

    if not limit.unit or not unit or unit == limit.unit:
        return least, most
    least -= _ROUNDING
    most += _ROUNDING
    if limit.unit == "F":
        return (least - 32) * 5 / 9, (most - 32) * 5 / 9
    return least * 9 / 5 + 32, most * 9 / 5 + 32


def _number(value: Value) -> float:
    try:
        return float(value)
    except ValueError:
        return math.nan
