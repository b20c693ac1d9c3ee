"""Whether a change keeps within a `limit`. A value is refused or passed, and never altered."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.home.actions import TEMPERATURES, UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.fan import most_to_ask
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.names import fold
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.policy.rules import Range, Rule

# A request for 72 °F reaches a home in Celsius as 22.22, which must still count as 72 °F.
_ROUNDING = 0.02
_END_POSITIONS = {Action.OPEN: 100, Action.CLOSE: 0}


@dataclass(frozen=True, slots=True)
class Breach:
    rule: str
    reason: str
    certain: bool
    """False where the value is worked out later, and may turn out to be fine."""


def breaches(rule: Rule, effect: Effect) -> Iterator[Breach]:
    """Yield each way in which the effect breaks this limit, or may."""
    values, change = _values(effect), effect.change
    for limit in rule.ranges:
        for name in TEMPERATURES if limit.value == "temperature" else (limit.value,):
            if name not in values:
                continue
            binding, allowed = _on_the_device(limit, effect)
            if False in (fits := _fits_range(binding, name, values, change)):
                yield _breach(rule, name, allowed, fits)
    if rule.modes and "mode" in values and False in (fits := _fits_modes(rule.modes, values["mode"], change)):
        yield _breach(rule, "mode", " or ".join(rule.modes), fits)


def describe_range(limit: Range) -> str:
    """Put a range in words, such as `at most 80`."""
    unit = f" °{limit.unit}" if limit.unit else ""
    if limit.min is not None and limit.max is not None:
        return f"from {limit.min:g} to {limit.max:g}{unit}"
    return f"at most {limit.max:g}{unit}" if limit.min is None else f"at least {limit.min:g}{unit}"


def _on_the_device(limit: Range, effect: Effect) -> tuple[Range, str]:
    """Return the range of requests whose result keeps within the limit, and the limit in words."""
    allowed = describe_range(limit)
    if limit.value != "speed_percent" or limit.max is None:
        return limit, allowed
    most = most_to_ask(as_entity(effect.subject), limit.max)
    if most < limit.max:
        allowed += f" (asked for more than {math.floor(most)}, this fan runs too fast)"
    return replace(limit, max=most), allowed


def _values(effect: Effect) -> Values:
    """A plain `open` goes all the way, so a limit on position has to see it."""
    change = effect.change
    if change.action in _END_POSITIONS and effect.subject.domain in ("cover", "valve") and "tilt" not in change.values:
        return {"position": _END_POSITIONS[change.action], **change.values}
    return change.values


def _breach(rule: Rule, name: str, allowed: str, fits: set[bool]) -> Breach:
    if True in fits:
        return Breach(rule.name, f"{name} must be {allowed}, and its value cannot be known in advance", certain=False)
    return Breach(rule.name, f"{name} must be {allowed}", certain=True)


def _fits_modes(modes: Sequence[str], value: Value, change: Change) -> set[bool]:
    """Return every answer that the mode may turn out to give to "is it one of these?"."""
    candidates = change.possible.get("mode") if value == UNKNOWN_VALUE else (str(value),)
    if not candidates or UNKNOWN_VALUE in candidates or not all(isinstance(mode, str) for mode in candidates):
        return {True, False}
    allowed = {fold(mode) for mode in modes}
    return {fold(str(mode)) in allowed for mode in candidates}


def _fits_range(limit: Range, name: str, values: Values, change: Change) -> set[bool]:
    """Return every answer that the value may turn out to give to "is it within the limit?"."""
    least, most = _ends(limit, values.get("temperature_unit"), change.directions.get(name, 0))
    if values[name] != UNKNOWN_VALUE:
        number = _number(values[name])
        return {math.isfinite(number) and least <= number <= most}

    candidates = change.possible.get(name, ())
    if not candidates or UNKNOWN_VALUE in candidates:
        candidates = (-math.inf, math.inf)
    numbers = [number for number in map(_number, candidates) if not math.isnan(number)]
    fits = set()
    if numbers and min(numbers) <= most and max(numbers) >= least:
        fits.add(True)
    if len(numbers) < len(candidates) or min(numbers) < least or max(numbers) > most:
        fits.add(False)
    return fits


def _ends(limit: Range, unit: Value | None, direction: int) -> tuple[float, float]:
    """Return the ends that bind, in the value's unit. A step down is never too high, nor a step up too low."""
    least = -math.inf if limit.min is None or direction > 0 else limit.min
    most = math.inf if limit.max is None or direction < 0 else limit.max
    if not limit.unit or not unit or unit == limit.unit:
        return least, most
    least, most = least - _ROUNDING, most + _ROUNDING
    if limit.unit == "F":
        return (least - 32) * 5 / 9, (most - 32) * 5 / 9
    return least * 9 / 5 + 32, most * 9 / 5 + 32


def _number(value: Value) -> float:
    try:
        return float(value)
    except ValueError:
        return math.nan
