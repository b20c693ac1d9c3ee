"""Recorded attributes: the one that is asked about, what a thermostat was doing, and the unit of a measurement.

Beyond 2,000 states, a change of unit is noticed only if the oldest, lowest or highest state is in another unit.

Home Assistant does not record some attributes, such as a light's brightness, so those have no history.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import SAME_MOMENT, HistoryReader, StateInterval
from ambient_bridge.hub.states import allowed_attributes
from ambient_bridge.views.past.summary import RunningTotals, TimeInState

_ACTIONS = {"climate": "hvac_action", "humidifier": "action"}
_UNIT = "unit_of_measurement"
_NO_VALUE = (UNAVAILABLE, UNKNOWN)
_MOST_ROWS_CHECKED = 2000
_TEMPERATURES = ("temperature", "target_temp_low", "target_temp_high", "min_temp", "max_temp", "dew_point")
_PERCENTAGES = ("humidity", "position", "percentage", "battery_level", "cloud_coverage")


@dataclass(frozen=True, slots=True)
class RecordedUnit:
    """The unit at the end of a period."""

    name: str | None
    earlier: str | None = None
    """Another that it had within the period."""
    since: float = 0.0


def attribute_called(entity: Entity, typed: str) -> str:
    """Return the attribute that a caller names. Whether the hub has one that is off the allowlist is never told."""
    allowed = allowed_attributes(entity.domain)
    name = "_".join(typed.lower().split())
    if name in allowed and not isinstance(entity.attributes.get(name), list | dict):
        return name
    single = [key for key, value in entity.attributes.items() if key in allowed and not isinstance(value, list | dict)]
    problem = "holds several values, and so has no history" if name in allowed else "is not one that can be read"
    raise InvalidArgument(
        f"The attribute {typed[:60]!r} of {entity.id} {problem}.",
        "Leave attribute out for the history of its state.",
        candidates=sorted(set(single) - {"supported_features"}),
    )


def attribute_unit(home: VisibleHome, entity: Entity, name: str) -> str | None:
    """Return the unit in which the hub gives a numeric attribute, if it has one."""
    if entity.domain == "weather":
        name = {"wind_gust_speed": "wind_speed"}.get(name, name)
        if own := entity.text("temperature_unit" if name.endswith(_TEMPERATURES) else f"{name}_unit"):
            return home.conceal(own)
    if name.endswith(_TEMPERATURES):
        return f"°{home.whole.info.temperature_unit}"
    if name.endswith("kelvin"):
        return "K"
    return "%" if name.endswith(_PERCENTAGES) else None


async def time_in_actions(
    hub: Hub, home: VisibleHome, entity: Entity, period: Period
) -> tuple[list[TimeInState], list[str]]:
    """Return the time spent heating, drying, idle and so on, and notes. Both are empty for other types of device."""
    if entity.domain not in _ACTIONS:
        return [], []
    reader, tally = HistoryReader(hub, [entity], period, _ACTIONS[entity.domain], seen_by=home), RunningTotals()
    async for _, spells in reader:
        tally.add(spells)
    if reader.period != period:
        return [], ["The states are modes. For the time that it ran, use a shorter window."]
    actions = tally.time_in_states(home.whole).states if tally.count else []
    if all(action.state in _NO_VALUE for action in actions):
        return [], ["The states are modes. It did not report when it ran."]
    return actions, []


async def recorded_unit(hub: Hub, entity: Entity, period: Period, tally: RunningTotals) -> RecordedUnit:
    """Return the unit of a measurement's newest states. Of many, all are read only if a telling one has another."""
    if tally.count > _MOST_ROWS_CHECKED:
        samples = [await _newest_unit(hub, entity, _around(at, at)) for at in tally.telling_moments]
        if all(sample.name == entity.unit for sample in samples):
            return RecordedUnit(entity.unit)
    return await _newest_unit(hub, entity, period)


async def units_at(hub: Hub, changes: Sequence[tuple[Entity, float]]) -> list[str | None]:
    """Return the unit that each entity had at a moment. The moments are those of one page, so few rows lie between."""
    measured = {entity.id: entity for entity, _ in changes if entity.unit}
    recorded: dict[str, list[StateInterval]] = {entity.id: [] for entity, _ in changes}
    if measured:
        moments = [at for _, at in changes]
        reader = HistoryReader(hub, list(measured.values()), _around(min(moments), max(moments)), _UNIT)
        async for entity, spells in reader:
            recorded[entity.id] += [spell for spell in spells if spell.state not in _NO_VALUE]
    units = []
    for entity, at in changes:
        held = (spell.state for spell in recorded[entity.id] if spell.start <= at)
        units.append(next(held, entity.unit))
    return units


def _around(first: float, last: float) -> Period:
    return Period(first - SAME_MOMENT, last + SAME_MOMENT)


async def _newest_unit(hub: Hub, entity: Entity, period: Period) -> RecordedUnit:
    reader = HistoryReader(hub, [entity], period, _UNIT)
    name, since = None, period.start
    async for _, spells in reader:
        for spell in spells:
            if spell.state in _NO_VALUE:
                continue
            if name and spell.state != name:
                return RecordedUnit(name, spell.state, since)
            name, since = spell.state, spell.start
    if reader.period != period:
        return RecordedUnit(name or entity.unit, "another unit", reader.period.start)
    return RecordedUnit(name or entity.unit)
