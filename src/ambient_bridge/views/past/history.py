"""One entity's recorded states: its changes, and a summary of the whole window however the changes are paged.

The state at the window's start is `summary.first`, and is no change. A change has `duration_seconds` only where the
window also holds the next one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page
from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.contract.windows import Span
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.periods import Period, spoken
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import SAME_MOMENT, HistoryReader, StateInterval, Timeline, read_history
from ambient_bridge.views.past.attributes import attribute_called, attribute_unit, recorded_unit, time_in_actions
from ambient_bridge.views.past.charts import MOST_POINTS, Chart, chart, line_points, state_points, thinned
from ambient_bridge.views.past.lookback import Lookback, PagedWindow
from ambient_bridge.views.past.summary import MOST_STATES_COUNTED, RunningTotals, Summary

_OPENINGS = ("door", "garage_door", "opening", "window")
NO_RECORD = "The hub has no record of it in this window: it is too long ago, or the recorder leaves this entity out."


class HistoryArguments(PagedWindow):
    entity_id: EntityName
    attribute: Name | None = None


class Transition(Answer):
    at: str
    state: str
    duration_seconds: int | None = None


class History(Page):
    entity_id: str
    attribute: str | None = None
    unit: str | None = None
    window: Span
    summary: Summary | None = None
    changes: list[Transition] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


@dataclass(slots=True)
class _Digest:
    """All that is kept of a window's spells, however many there are."""

    lookback: Lookback
    tally: RunningTotals
    unit: str | None
    attribute: str | None = None
    newest: list[StateInterval] = field(default_factory=list)
    drawn: list[StateInterval] = field(default_factory=list)
    """Oldest first, and thinned."""
    carried: bool = False

    def is_measurement(self, entity: Entity) -> bool:
        """Tell whether the values are numbers. A fan mode or a title is text, even where it reads as one."""
        if self.attribute is None:
            return self.tally.is_measurement(entity)
        return self.tally.has_only_numbers and entity.text(self.attribute) is None


async def entity_history(hub: Hub, home: VisibleHome, arguments: HistoryArguments) -> tuple[History, Chart | None]:
    """Return the answer, and its chart if there is any record."""
    entity = home.entity(arguments.entity_id)
    attribute = attribute_called(entity, arguments.attribute) if arguments.attribute else None
    digest = await _read(hub, home, entity, Lookback.of(arguments, home.whole, hub.settings), attribute)
    if not arguments.has_window and digest.carried and digest.tally.count == 1:
        # So that "when did it last..." still takes one call.
        digest = await _read(hub, home, entity, digest.lookback.widest(), attribute)
    if entity.unit and not attribute and digest.is_measurement(entity):
        digest = await _in_one_unit(hub, home, entity, digest)
    lookback, tally = digest.lookback, digest.tally
    covered, summary, notes = lookback.period, None, [*lookback.notes, *_coverage(entity, digest)]
    if tally.count:
        covered = Period(tally.oldest.start, lookback.period.end)
        summary = tally.measured(home.whole) if digest.is_measurement(entity) else tally.time_in_states(home.whole)
    if summary and not attribute:
        actions, action_notes = await time_in_actions(hub, home, entity, lookback.period)
        summary = summary.model_copy(update={"actions": actions})
        notes += action_notes
    changes = max(tally.count - 1, 0)  # the oldest spell began with no change
    shown, page = lookback.page(arguments, digest.newest[:changes], "use a shorter window", changes)
    answer = History(
        entity_id=entity.id,
        attribute=attribute,
        unit=digest.unit,
        window=Span.of(home.whole, covered),
        summary=summary,
        changes=[
            Transition(
                at=home.whole.stamp(spell.start),
                state=spell.state,
                duration_seconds=None if spell is tally.newest else round(spell.end - spell.start),
            )
            for spell in shown
        ],
        notes=notes,
        **page,
    )
    return answer, _chart(home, entity, digest, covered, summary, notes) if summary else None


async def timeline_of(hub: Hub, home: VisibleHome, entity: Entity, period: Period) -> Timeline:
    """Return an entity's whole timeline, as this caller may see it."""
    return concealed(home, (await read_history(hub, [entity], period))[entity.id])


def concealed(home: VisibleHome, timeline: Timeline) -> Timeline:
    """Return the timeline with `concealed_spells`."""
    return Timeline(tuple(concealed_spells(home, timeline.spells)), timeline.carried)


def concealed_spells(home: VisibleHome, spells: Sequence[StateInterval]) -> Sequence[StateInterval]:
    """Return the spells as this caller may see them. A state can be any text, the ID of a hidden entity included."""
    if not home.hidden:
        return spells
    return [StateInterval(start, end, home.conceal(state)) for start, end, state in spells]


async def _read(
    hub: Hub, home: VisibleHome, entity: Entity, lookback: Lookback, attribute: str | None = None
) -> _Digest:
    reader = HistoryReader(hub, [entity], lookback.period, attribute, every_update=bool(attribute), seen_by=home)
    if attribute:
        tally, unit = RunningTotals(angle=attribute == "wind_bearing"), attribute_unit(home, entity, attribute)
    else:
        tally, unit = RunningTotals(angle=entity.text("state_class") == "measurement_angle"), entity.unit
    digest = _Digest(lookback, tally, unit, attribute)
    async for _, spells in reader:
        digest.tally.add(spells)
        digest.newest += spells[: lookback.most_rows - len(digest.newest)]
        digest.drawn[:0] = reversed(spells)
        if len(digest.drawn) > 2 * MOST_POINTS:
            digest.drawn = thinned(digest.drawn, as_line=digest.is_measurement(entity))
        digest.carried = reader.is_carried(spells[-1])
    digest.lookback = lookback.cut_to(reader.period)
    return digest


async def _in_one_unit(hub: Hub, home: VisibleHome, entity: Entity, digest: _Digest) -> _Digest:
    """The hub does not convert recorded states when a sensor's unit changes, so a window ends its figures there."""
    lookback = digest.lookback
    unit = await recorded_unit(hub, entity, lookback.period, digest.tally)
    if unit.earlier:
        note = (
            f"Before this window its states may be in {home.conceal(unit.earlier)}, so they are left out. "
            "ha_get_statistics converts them."
        )
        period = Period(min(unit.since + SAME_MOMENT / 2, lookback.period.end), lookback.period.end)
        digest = await _read(hub, home, entity, replace(lookback, period=period, notes=(*lookback.notes, note)))
    digest.unit = unit.name and home.conceal(unit.name)
    return digest


def _coverage(entity: Entity, digest: _Digest) -> list[str]:
    further = (
        " ha_get_statistics may reach further back." if entity.text("state_class") and not digest.attribute else ""
    )
    tally, notes = digest.tally, []
    if not tally.count:
        return [NO_RECORD + further]
    if not digest.carried:
        late = spoken(tally.oldest.start - digest.lookback.period.start)
        notes.append(f"Records begin {late} into the window asked for.{further}")
    if digest.attribute and all(spell.state in (UNAVAILABLE, UNKNOWN) for spell in digest.drawn):
        notes.append(
            f"No {digest.attribute} is on record: it reported none, or the recorder leaves that attribute out."
        )
    if tally.has_too_many_states and not digest.is_measurement(entity):
        notes.append(f"It had over {MOST_STATES_COUNTED} states. For the time in each, use a shorter window.")
    return notes


def _chart(
    home: VisibleHome,
    entity: Entity,
    digest: _Digest,
    covered: Period,
    summary: Summary,
    notes: list[str],
) -> Chart:
    title = home.conceal(entity.name)
    if digest.attribute:
        title += f": {digest.attribute.replace('_', ' ')}"
    if summary.mean is None:
        words = {"on": "open", "off": "closed"} if entity.device_class in _OPENINGS else {}
        times = {words.get(part.state, part.state[:40]): spoken(part.seconds) for part in summary.states[:4]}
        times |= {part.state[:40]: spoken(part.seconds) for part in summary.actions[:2] if part.state not in times}
        lanes = [(at, words.get(state, state)) for at, state in state_points(digest.drawn)]
        return chart(home.whole, "states", title, covered, lanes, figures=times, notes=notes)
    figures = {"Lowest": summary.min, "Mean": summary.mean, "Highest": summary.max}
    points = line_points(digest.drawn)
    return chart(home.whole, "line", title, covered, points, unit=digest.unit, figures=figures, notes=notes)
