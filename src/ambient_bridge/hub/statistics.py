"""Long-term statistics: what the hub keeps of a sensor after its history is gone."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from ambient_bridge.home.periods import DAY, HOUR, Period, calendar
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.recorder import TooManyRecords, ask_recorder, in_turns
from ambient_bridge.hub.states import text_or_none

Grain: TypeAlias = Literal["5minute", "hour", "day"]

ENERGY_UNIT = "kWh"
MOST_READINGS = 200_000
_READINGS_IN_A_REPLY = 2500
_GRAIN_SECONDS: dict[Grain, int] = {"5minute": 300, "hour": HOUR, "day": DAY}
_CIRCULAR_MEAN = 2


@dataclass(frozen=True, slots=True)
class Statistic:
    """One series of long-term statistics, as the recorder describes it."""

    id: str
    """An entity's ID, or `source:name` for one that an integration imports."""
    name: str | None
    unit: str | None
    is_meter: bool
    is_energy: bool
    is_angle: bool


class StatisticRow(NamedTuple):
    """The figures of one statistic for one stretch of time. `used` is how far a meter advanced in it."""

    start: float
    end: float
    used: float | None
    mean: float | None
    min: float | None
    max: float | None


async def find_statistic(hub: Hub, entity_id: str) -> Statistic | None:
    """Return the statistic that the recorder keeps for an entity, or None if it keeps none."""
    rows = await ask_recorder(hub, "recorder/get_statistics_metadata", statistic_ids=[entity_id])
    return _statistic(rows[0]) if rows else None


async def list_meters(hub: Hub) -> list[Statistic]:
    """Return the statistics that have a sum, such as those of energy and water."""
    return [_statistic(row) for row in await ask_recorder(hub, "recorder/list_statistic_ids", statistic_type="sum")]


async def list_statistics(hub: Hub) -> list[Statistic]:
    """Return every statistic, of meters and of measurements."""
    return [_statistic(row) for row in await ask_recorder(hub, "recorder/list_statistic_ids")]


async def read_statistics(
    hub: Hub, ids: Collection[str], period: Period, grain: Grain, *, as_energy: bool = False
) -> dict[str, list[StatisticRow]]:
    """Return, by statistic, the rows that begin within the period, oldest first.

    By `day`, the part days at its ends come as hours.
    """
    return {id: rows async for id, rows in each_statistic(hub, ids, period, grain, as_energy=as_energy)}


async def each_statistic(
    hub: Hub, ids: Collection[str], period: Period, grain: Grain, *, as_energy: bool = False
) -> AsyncIterator[tuple[str, list[StatisticRow]]]:
    """Yield what `read_statistics` returns, asking for only as many statistics at a time as make a small reply."""
    fields = {
        "types": ["change"] if as_energy else ["change", "mean", "min", "max"],
        "units": {"energy": ENERGY_UNIT} if as_energy else None,
    }
    ordered, count = sorted(ids), 0
    at_once = max(int(_READINGS_IN_A_REPLY / (period.seconds / _GRAIN_SECONDS[grain] + 1)), 1)
    for first in range(0, len(ordered), at_once):
        found: dict[str, list[StatisticRow]] = {id: [] for id in ordered[first : first + at_once]}
        for piece, size in _pieces(hub, period, grain):
            asked = {"statistic_ids": list(found), "period": size, **fields}
            reply = await ask_recorder(hub, "recorder/statistics_during_period", piece, **asked)
            for id, readings in found.items():
                async for rows in in_turns(hub, reply.get(id, [])):
                    readings.extend(filter(None, map(_reading, rows)))
        count += sum(map(len, found.values()))
        if count > MOST_READINGS:
            raise TooManyRecords
        for id, readings in found.items():
            yield id, readings


def _pieces(hub: Hub, period: Period, grain: Grain) -> list[tuple[Period, Grain]]:
    if period.seconds <= 0:
        return []
    if grain != "day":
        return [(period, grain)]
    zone = hub.home.info.zone
    first, last = calendar("day", period.start - 1, zone).end, calendar("day", period.end, zone).start
    if first >= last:
        return [(period, "hour")]
    # The hub widens a request to whole days, and an end at midnight would bring the next day with it.
    pieces: list[tuple[Period, Grain]] = [
        (Period(period.start, first), "hour"),
        (Period(first, last - 1), "day"),
        (Period(last, period.end), "hour"),
    ]
    return [piece for piece in pieces if piece[0].seconds > 0]


def _reading(row: dict[str, Any]) -> StatisticRow | None:
    figures = [row.get(key) for key in ("change", "mean", "min", "max")]
    return StatisticRow(row["start"] / 1000, row["end"] / 1000, *figures) if figures[:2] != [None, None] else None


def _statistic(row: dict[str, Any]) -> Statistic:
    return Statistic(
        id=row["statistic_id"],
        name=text_or_none(row.get("name")),
        unit=text_or_none(row.get("display_unit_of_measurement")),
        is_meter=bool(row.get("has_sum")),
        is_energy=row.get("unit_class") == "energy",
        is_angle=row.get("mean_type") == _CIRCULAR_MEAN,
    )
