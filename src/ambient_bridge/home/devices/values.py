"""Turn the values of a request into absolute ones, in the home's units, that this device takes."""

from collections.abc import Mapping

from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import TEMPERATURES, Value, Values
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.dials import Amount, Dial, as_number
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

_QUALIFIERS = ("relative", "temperature_unit")


def accepted_values(entity: Entity, dials: Mapping[str, Dial], info: HubInfo) -> dict[str, Accepts]:
    """Return what each of these dials accepts, leaving out those that the device does not have."""
    accepted = {}
    for name, dial in dials.items():
        accepts = dial.accepts(entity, info)
        if accepts:
            accepted[name] = accepts
    return accepted


def absolute(entity: Entity, asked: Values, dials: Mapping[str, Dial], info: HubInfo) -> Values:
    """Return a request's values with steps taken and units converted. Raises if the device does not take one."""
    given = {name: value for name, value in asked.items() if name not in _QUALIFIERS}
    offered = accepted_values(entity, dials, info)
    refused = [name for name in given if name not in offered]
    if refused:
        hint = f"It takes: {', '.join(offered)}." if offered else "It takes no values."
        raise Unsupported(f"{entity.id} has no {' or '.join(refused)} to set.", hint)
    relative = bool(asked.get("relative"))
    if relative and not any(isinstance(dials[name], Amount) for name in given):
        raise InvalidArgument(f"`relative` needs a number to step, and none was given for {entity.id}.")
    values: dict[str, Value] = {}
    for name, value in given.items():
        dial, accepts = dials[name], offered[name]
        number = as_number(value)
        if isinstance(dial, Amount) and number is not None:
            value = _converted(number, asked.get("temperature_unit"), accepts.unit, step=relative)
            if relative:
                value = _stepped(entity, name, dial, value, accepts)
        values[name] = dial.checked(entity, name, value, accepts)
    return with_unit(values, info)


def directions(entity: Entity, values: Values, dials: Mapping[str, Dial]) -> dict[str, int]:
    """Return 1 for each of these absolute values that is above the present one, and -1 for each that is below it."""
    found = {}
    for name, dial in dials.items():
        wanted, now = as_number(values.get(name)), as_number(dial.now(entity))
        if isinstance(dial, Amount) and wanted is not None and now is not None and wanted != now:
            found[name] = 1 if wanted > now else -1
    return found


def with_unit(values: Values, info: HubInfo) -> Values:
    """Return the values with the home's `temperature_unit`, if there is a temperature among them."""
    if any(name in values for name in TEMPERATURES):
        return {**values, "temperature_unit": info.temperature_unit}
    return values


def _converted(number: float, given: Value | None, wanted: str | None, *, step: bool) -> float:
    offset = 0 if step else 32
    if (given, wanted) == ("C", "°F"):
        return round(number * 9 / 5 + offset, 2)
    if (given, wanted) == ("F", "°C"):
        return round((number - offset) * 5 / 9, 2)
    return number


def _stepped(entity: Entity, name: str, dial: Amount, step: float, accepts: Accepts) -> float:
    now = dial.now(entity)
    if now is None:
        raise InvalidArgument(
            f"{entity.id} does not report its {name} now, so there is nothing to step from.",
            "Give the value itself, without `relative`.",
        )
    number = round(dial.stepped(entity, float(now), step), 6)
    if accepts.minimum is not None:
        number = max(number, accepts.minimum)
    if accepts.maximum is not None:
        number = min(number, accepts.maximum)
    return number
