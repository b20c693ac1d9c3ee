"""One entity's recorded states: its changes, and a summary of the whole window however the changes are paged."""

from collections.abc import Sequence

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page
from ambient_bridge.contract.arguments import EntityName
from ambient_bridge.contract.windows import Span
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import Period, spoken
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import StateInterval, Timeline, read_history
from ambient_bridge.views.past.charts import Chart, chart, line_points, state_points
from ambient_bridge.views.past.lookback import Lookback, PagedWindow
from ambient_bridge.views.past.summary import Summary, is_measurement, measured, time_in_states

_OPENINGS = ("door", "garage_door", "opening", "window")
NO_RECORD = "The hub has no record of it in this window: it is too long ago, or the recorder leaves this entity out."


class HistoryArguments(PagedWindow):
    entity_id: EntityName


class Transition(Answer):
    at: str
    state: str
    duration_seconds: int | None = None


class History(Page):
    entity_id: str
    unit: str | None = None
    window: Span
    summary: Summary | None = None
    changes: list[Transition] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


async def entity_history(hub: Hub, home: VisibleHome, arguments: HistoryArguments) -> tuple[History, Chart | None]:
    entity = home.entity(arguments.entity_id)
    lookback = Lookback.of(arguments, home.whole, hub.settings)
    timeline = await timeline_of(hub, home, entity, lookback.period)
    if not arguments.has_window and timeline.carried and len(timeline.spells) == 1:
        lookback = lookback.widest()  # so that "when did it last..." still takes one call
        timeline = await timeline_of(hub, home, entity, lookback.period)
    spells = timeline.spells
    covered = Period(spells[0].start, lookback.period.end) if spells else lookback.period
    summary = (measured if is_measurement(entity, spells) else time_in_states)(home.whole, spells) if spells else None
    shown, page = lookback.page(arguments, spells[:0:-1], "use a shorter window")
    answer = History(
        entity_id=entity.id,
        unit=entity.unit,
        window=Span.of(home.whole, covered),
        summary=summary,
        changes=[
            Transition(
                at=home.whole.stamp(spell.start),
                state=spell.state,
                duration_seconds=None if spell is spells[-1] else round(spell.end - spell.start),
            )
            for spell in shown
        ],
        notes=[*lookback.notes, *_coverage(entity, timeline, lookback.period)],
        **page,
    )
    return answer, _chart(home, entity, spells, covered, summary, answer.notes) if summary else None


async def timeline_of(hub: Hub, home: VisibleHome, entity: Entity, period: Period) -> Timeline:
    return concealed(home, (await read_history(hub, [entity], period))[entity.id])


def concealed(home: VisibleHome, timeline: Timeline) -> Timeline:
    """A state can be any text, the ID of a hidden entity included."""
    shown = {state: home.conceal(state) for state in {spell.state for spell in timeline.spells}}
    return Timeline(
        tuple(StateInterval(start, end, shown[state]) for start, end, state in timeline.spells), timeline.carried
    )


def _coverage(entity: Entity, timeline: Timeline, asked: Period) -> list[str]:
    further = " ha_get_statistics may reach further back." if entity.text("state_class") else ""
    if not timeline.spells:
        return [NO_RECORD + further]
    if timeline.carried:
        return []
    return [f"Records begin {spoken(timeline.spells[0].start - asked.start)} into the window asked for.{further}"]


def _chart(
    home: VisibleHome,
    entity: Entity,
    spells: Sequence[StateInterval],
    covered: Period,
    summary: Summary,
    notes: list[str],
) -> Chart:
    if summary.states:
        words = {"on": "open", "off": "closed"} if entity.device_class in _OPENINGS else {}
        times = {words.get(part.state, part.state[:40]): spoken(part.seconds) for part in summary.states[:4]}
        lanes = [(at, words.get(state, state)) for at, state in state_points(spells)]
        return chart(home.whole, "states", home.conceal(entity.name), covered, lanes, figures=times, notes=notes)
    figures = {"Lowest": summary.min, "Mean": summary.mean, "Highest": summary.max}
    points = line_points(spells)
    return chart(
        home.whole, "line", home.conceal(entity.name), covered, points, unit=entity.unit, figures=figures, notes=notes
    )
