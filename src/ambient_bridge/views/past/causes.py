"""Why an entity changed: the change is found, then what the hub links it to, and only then what might explain it."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from ambient_bridge.approvals.operations import Operations
from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.contract.windows import Moment, Span, Window
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.periods import HOUR, Period, parse_moment
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.hub.history import SAME_MOMENT, StateInterval, Timeline
from ambient_bridge.views.openings import reported_as
from ambient_bridge.views.past.history import timeline_of
from ambient_bridge.views.past.inquiry import Evidence, Grade, Incident, Inquiry
from ambient_bridge.views.past.links import Links
from ambient_bridge.views.past.lookback import Lookback
from ambient_bridge.views.past.suspects import suspects
from ambient_bridge.views.references import read_library, references_to

MOST_EVIDENCE = 8
NO_LINK = "The hub links it to nothing. A wall switch, a maker's app or the device itself leaves no record."

_ON_THE_WAY = {
    "opening": ("open",), "closing": ("closed",), "locking": ("locked", "jammed"), "unlocking": ("unlocked", "jammed"),
    "arming": ("armed_home", "armed_away", "armed_night", "armed_vacation"), "disarming": ("disarmed",),
}  # fmt: skip


class CauseArguments(Window):
    entity_id: EntityName
    state: Name | None = None
    timestamp: Moment | None = None


class Cause(Answer):
    entity_id: str
    at: str | None = None
    was: str | None = None
    state: str | None = None
    window: Span | None = None
    """Given when no change was found in it."""
    grade: Grade
    evidence: list[Evidence] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


async def activity_cause(
    hub: Hub, definitions: Definitions, operations: Operations, home: VisibleHome, arguments: CauseArguments
) -> Cause:
    entity, inquiry = home.entity(arguments.entity_id), Inquiry(hub, home)
    period, spells, index = await _find_change(inquiry, entity, arguments)
    if index is None:
        notes = [*inquiry.notes, f"No {'such ' * bool(arguments.state)}change is on record in this window."]
        return Cause(entity_id=entity.id, window=Span.of(home.whole, period), grade=Grade.UNKNOWN, notes=notes)
    incident = _incident(entity, spells, index)
    evidence = await Links(inquiry, incident, operations).evidence()
    if not any(item.grade is Grade.CONFIRMED for item in evidence):
        others = [each for each in await _referring(inquiry, definitions, entity) if not _among(each, evidence)]
        evidence += await suspects(inquiry, incident, others)
    evidence.sort(key=lambda item: list(Grade).index(item.grade))
    grade = evidence[0].grade if evidence else Grade.UNKNOWN
    notes = inquiry.notes + ([] if grade is Grade.CONFIRMED else [NO_LINK])
    if len(evidence) > MOST_EVIDENCE:
        notes.append(f"{len(evidence) - MOST_EVIDENCE} more: see ha_find_automations_for_entity.")
    return Cause(
        entity_id=entity.id,
        at=home.whole.stamp(spells[index].start),
        was=spells[index - 1].state if index else None,
        state=spells[index].state,
        grade=grade,
        evidence=evidence[:MOST_EVIDENCE],
        notes=notes,
    )


async def _find_change(
    inquiry: Inquiry, entity: Entity, arguments: CauseArguments
) -> tuple[Period, Sequence[StateInterval], int | None]:
    """The window searched, its spells, and which of them began with the change in question."""
    hub, home = inquiry.hub, inquiry.home
    lookback, moment = Lookback.of(arguments, home.whole, hub.settings), None
    period, state = lookback.period, arguments.state and reported_as(entity, arguments.state)
    inquiry.notes.extend(lookback.notes)
    if arguments.timestamp:
        moment = _moment(home, arguments, lookback.now)
        period = Period(moment - HOUR, min(moment + HOUR, lookback.now))
    elif not arguments.has_window:
        return await _latest_change(inquiry, entity, state, lookback)
    timeline = await timeline_of(hub, home, entity, period)
    return period, timeline.spells, _choose(timeline, state, moment)


async def _latest_change(
    inquiry: Inquiry, entity: Entity, state: str | None, lookback: Lookback
) -> tuple[Period, Sequence[StateInterval], int | None]:
    hub, home = inquiry.hub, inquiry.home
    with suppress(Unsupported):  # the mirror still knows the last change, and the links will say what is lacking
        for period in (lookback.period, lookback.widest().period):
            timeline = await timeline_of(hub, home, entity, period)
            if (index := _choose(timeline, state, None)) is not None:
                return period, timeline.spells, index
        if timeline.spells:
            return period, timeline.spells, None
    present = Timeline((StateInterval(entity.changed_at, lookback.now, home.conceal(entity.state)),))
    return lookback.widest().period, present.spells, _choose(present, state, None)


def _moment(home: VisibleHome, arguments: CauseArguments, now: float) -> float:
    if arguments.has_window:
        raise InvalidArgument("Give either timestamp or a window.")
    moment = parse_moment(arguments.timestamp or "", now, home.whole.info.zone)
    if moment > now + 60:
        raise InvalidArgument(f"That time is in the future: it is now {home.whole.stamp(now)} in the home.")
    return moment


def _choose(timeline: Timeline, state: str | None, moment: float | None) -> int | None:
    """The last change, or the one nearest to `moment`. Answers cut a time to its second, hence the half."""
    spells = timeline.spells
    fitting = [n for n in range(timeline.carried, len(spells)) if not state or fold(spells[n].state) == fold(state)]
    if moment is None:
        return max(fitting, default=None)
    return min(fitting, key=lambda n: abs(spells[n].start - moment - 0.5 * (moment % 1 == 0)), default=None)


def _incident(entity: Entity, spells: Sequence[StateInterval], index: int) -> Incident:
    # A slow device has lost the context by the time it arrives, so the cause is that of its setting out.
    if index > 1 and spells[index].state in _ON_THE_WAY.get(spells[index - 1].state, ()):
        index -= 1
    at = spells[index].start
    latest = abs(entity.updated_at - at) < SAME_MOMENT and entity.updated_at == entity.changed_at
    since = spells[index - 1].start if index else 0.0
    return Incident(entity, at, spells[index].state, since, entity.context if latest else None)


def _among(automation: Entity, evidence: Sequence[Evidence]) -> bool:
    return any(item.entity_id == automation.id for item in evidence)


async def _referring(inquiry: Inquiry, definitions: Definitions, entity: Entity) -> list[Entity]:
    """Those that act on it come first."""
    references = references_to(await read_library(definitions), inquiry.home, entity)
    inquiry.notes.extend(references.unchecked)
    ranked = sorted(references.found, key=lambda reference: reference.role is not Role.ACTION)
    return list({reference.routine.id: reference.routine for reference in ranked}.values())
