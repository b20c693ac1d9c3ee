"""`history`."""

import shutil
from collections.abc import Iterator
from datetime import UTC
from typing import Annotated
from zoneinfo import ZoneInfo

from cyclopts import Parameter

from ambient_bridge.cli import output
from ambient_bridge.cli.shell.client import Data, given
from ambient_bridge.cli.shell.look import reading, wall_time
from ambient_bridge.cli.shell.plot import Canvas
from ambient_bridge.cli.shell.where import HERE, Where
from ambient_bridge.cli.whole_number import WHOLE_NUMBER
from ambient_bridge.home.periods import spoken
from ambient_bridge.home.phrases import counted

_WIDEST = 100


async def history(
    entity: str,
    /,
    *,
    last: str | None = None,
    start: str | None = None,
    end: str | None = None,
    limit: Annotated[int, WHOLE_NUMBER, Parameter(alias="-n")] = 10,
    cursor: str | None = None,
    where: Where = HERE,
) -> None:
    """Plot an entity's past, sum it up, and list its latest changes.

    Parameters
    ----------
    entity
        An ID, a name or an alias.
    last
        Such as 90m, 24h, 7d, today or yesterday.
    start
        Such as 2026-03-01T07:30, in the home's time.
    limit
        How many changes to list. The plot and the summary cover them all.
    cursor
        For the next page of changes.
    """
    arguments = given(entity_id=entity, last=last, start=start, end=end, limit=limit, cursor=cursor)
    async with where.open() as client:
        result = await client.call("ha_get_entity_history", arguments)
    past = result.data
    if output.wants_json():
        output.print_json(past)
        return
    unit = {"unit": past["unit"]} if "unit" in past else {}
    output.line(output.styled(past["entity_id"], "bold"), f" ({past['unit']})" if unit else "")
    for text in _plot(result.chart) if result.chart else ():
        output.line(text)
    output.line()
    output.fields(dict(_summary(past.get("summary", {}), unit)))
    if past.get("changes"):
        output.line()
    output.table(("Time", "State", "For"), (_row(change | unit) for change in past.get("changes", ())))
    for note in past.get("notes", ()):
        output.line(note)
    if past.get("next_cursor"):
        output.note(f"There are {past['total']:,} changes. For more, add --cursor {past['next_cursor']}")


def _plot(chart: Data) -> list[str]:
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    canvas = Canvas(chart["start"], chart["end"], ZoneInfo(chart["zone"]) if chart.get("zone") else UTC, width)
    return canvas.numbers(chart["points"]) if chart["form"] == "line" else canvas.states(chart["points"])


def _row(change: Data) -> tuple[output.Cell, ...]:
    seconds = change.get("duration_seconds")
    return wall_time(change["at"]), reading(change), None if seconds is None else spoken(seconds)


def _summary(summary: Data, unit: Data) -> Iterator[tuple[str, str]]:
    for key, label in (("min", "Lowest"), ("max", "Highest"), ("mean", "Mean")):
        if key in summary:
            when = f" at {wall_time(at)}" if (at := summary.get(f"{key}_at")) else ""
            yield label, f"{reading({'state': summary[key]} | unit)}{when}"
    for row in summary.get("states", ()):
        times = f", entered {counted(row['times'], 'time')}" if row["times"] else ""
        yield row["state"], f"{spoken(row['seconds'])}{times}"
