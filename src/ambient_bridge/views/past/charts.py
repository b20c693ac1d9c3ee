"""What the chart view draws. It is bounded, and thinned so that peaks, dips, gaps and brief states stay.

| `form` | Each of `points` |
|---|---|
| `line` | `[at, value]`, which holds until the next; null is a gap |
| `states` | `[at, state]` |
| `bars` | `[start, end, amount, amount in the previous period]` |
| `band` | `[start, end, mean, mean in the previous period, min, max]` |
| `ranking` | `[name, amount, amount in the previous period]` |
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Literal, TypeAlias

from ambient_bridge.home.home import Home
from ambient_bridge.home.periods import Period
from ambient_bridge.hub.history import StateInterval
from ambient_bridge.redaction import Json, redact
from ambient_bridge.views.past.summary import number

MOST_POINTS = 800
_FOR_THE_MODEL = re.compile(r" (?:ha_\w+|For the rest,) .*| \(HISTORY_\w+\)")

Chart: TypeAlias = dict[str, Json]
Form: TypeAlias = Literal["line", "states", "bars", "band", "ranking"]


def chart(
    home: Home,
    form: Form,
    title: str,
    period: Period,
    points: Sequence[Sequence[object]],
    *,
    unit: str | None = None,
    figures: Mapping[str, float | str | None] | None = None,
    notes: Sequence[str] = (),
) -> Chart:
    """`figures` are the headline numbers, by label. They are the answer's own: the view computes none."""
    parts = {
        "form": form,
        "title": title,
        "unit": unit,
        "zone": str(home.info.zone),
        "start": round(period.start),
        "end": round(period.end),
        "points": points,
        "figures": [pair for pair in (figures or {}).items() if pair[1] is not None],
        "notes": [_FOR_THE_MODEL.sub("", note) for note in notes],
    }
    return {key: redact(part, items=MOST_POINTS, length=255) for key, part in parts.items()}


def line_points(spells: Sequence[StateInterval]) -> list[tuple[int, float | None]]:
    return [(round(spell.start), number(spell.state)) for spell in thinned(spells, as_line=True)]


def state_points(spells: Sequence[StateInterval]) -> list[tuple[int, str]]:
    return [(round(spell.start), spell.state[:40]) for spell in thinned(spells, as_line=False)]


def thinned(spells: Sequence[StateInterval], *, as_line: bool) -> list[StateInterval]:
    """Keep, from each slice of time, up to three telling spells, and the last, which runs on into the next slice.

    A slice is a power of two seconds long, so that thinning again after adding more spells loses nothing further.
    """
    if len(spells) <= MOST_POINTS:
        return list(spells)
    telling = _extremes if as_line else _first_of_each_state
    width = 2 ** math.ceil(math.log2((spells[-1].end - spells[0].start) / (MOST_POINTS // 4 - 1)))
    kept = []
    for _, group in groupby(spells, lambda spell: spell.start // width):
        within = list(group)
        kept += within if len(within) <= 4 else sorted({*telling(within)[:3], within[-1]})
    return kept


def _extremes(spells: list[StateInterval]) -> list[StateInterval]:
    valued, gaps = [], []
    for spell in spells:
        if (value := number(spell.state)) is None:
            gaps.append(spell)
        else:
            valued.append((value, spell))
    return [min(valued)[1], max(valued)[1], *gaps[:1]] if valued else gaps[:1]


def _first_of_each_state(spells: list[StateInterval]) -> list[StateInterval]:
    return sorted({spell.state: spell for spell in reversed(spells)}.values())
