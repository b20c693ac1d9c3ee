"""Why an entity changed: the change is found, then what the hub links it to, and only then what might explain it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import Field

from ambient_bridge.approvals.operations import Operations
from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.contract.windows import Moment, Span, Window
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.asked_states import state_meant
from ambient_bridge.home.copies import on_a_copy
from ambient_bridge.home.devices.person import AWAY
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.periods import HOUR, Period, parse_moment
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import present_state
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.hub.history import SAME_MOMENT, HistoryReader, StateInterval
from ambient_bridge.views.past.inquiry import Evidence, Grade, Incident, Inquiry
from ambient_bridge.views.past.links import Links
from ambient_bridge.views.past.lookback import Lookback
from ambient_bridge.views.past.suspects import suspects
from ambient_bridge.views.references import read_library, references_to

MOST_EVIDENCE = 8
NO_LINK = "The hub links it to nothing. A wall switch, a maker's app or the device itself leaves no record."

_SPELLS_NEEDED = 3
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


@dataclass(frozen=True, slots=True)
class _ChangeSearch:
    lookback: Lookback
    spells: Sequence[StateInterval]
    """The spell that began with the change, and up to two before it, newest first. Empty if none was found."""
    has_records: bool = True


async def activity_cause(
    hub: Hub, definitions: Definitions, operations: Operations, home: VisibleHome, arguments: CauseArguments
) -> Cause:
    entity, inquiry = home.entity(arguments.entity_id), Inquiry(hub, home)
    search = await _find_change(inquiry, entity, arguments)
    spells = search.spells
    inquiry.notes.extend(search.lookback.notes)
    if not spells:
        notes = [*inquiry.notes, f"No {'such ' * bool(arguments.state)}change is on record in this window."]
        window = Span.of(home.whole, search.lookback.period)
        return Cause(entity_id=entity.id, window=window, grade=Grade.UNKNOWN, notes=notes)
    incident = _incident(entity, spells)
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
        at=home.whole.stamp(spells[0].start),
        was=spells[1].state if len(spells) > 1 else None,
        state=spells[0].state,
        grade=grade,
        evidence=evidence[:MOST_EVIDENCE],
        notes=notes,
    )


async def _find_change(inquiry: Inquiry, entity: Entity, arguments: CauseArguments) -> _ChangeSearch:
    lookback = Lookback.of(arguments, inquiry.home.whole, inquiry.hub.settings)
    state = arguments.state and state_meant(inquiry.home, entity, arguments.state)
    if arguments.timestamp:
        moment = _moment(inquiry.home, arguments, lookback.now)
        around = replace(lookback, period=Period(moment - HOUR, min(moment + HOUR, lookback.now)))
        # Answers cut a time to its second, hence the half.
        return await _nearest_change(inquiry, entity, state, around, moment + 0.5 * (moment % 1 == 0))
    if arguments.has_window:
        return await _nearest_change(inquiry, entity, state, lookback, lookback.period.end)
    widest = lookback.widest()
    with suppress(Unsupported):  # the mirror still knows the last change, and the links will say what is lacking
        search = await _nearest_change(inquiry, entity, state, widest, widest.period.end)
        if search.has_records:
            return search
    present = StateInterval(entity.changed_at, lookback.now, present_state(inquiry.home, entity))
    return _ChangeSearch(widest, [present] if _is_in_state(present, state) else [])


async def _nearest_change(
    inquiry: Inquiry, entity: Entity, state: str | None, lookback: Lookback, moment: float
) -> _ChangeSearch:
    """Read back only as far as it takes to find the change that is nearest to `moment`."""
    # To ask when a person left is to ask about `away`, whichever zones they went through.
    seen_by = None if entity.domain == "person" and fold(state or "") == AWAY else inquiry.home
    reader = HistoryReader(inquiry.hub, [entity], lookback.period, seen_by=seen_by)
    found: list[StateInterval] = []
    has_records = False
    async for _, spells in reader:
        has_records = True
        for spell in spells:
            is_nearer = not found or abs(spell.start - moment) <= abs(found[0].start - moment)
            if is_nearer and _is_in_state(spell, state) and not reader.is_carried(spell):
                found = [spell]
            elif 0 < len(found) < _SPELLS_NEEDED:
                found.append(spell)
            if len(found) == _SPELLS_NEEDED and spell.start < moment and not is_nearer:
                return _ChangeSearch(lookback, found)
    return _ChangeSearch(lookback.cut_to(reader.period), found, has_records)


def _moment(home: VisibleHome, arguments: CauseArguments, now: float) -> float:
    if arguments.has_window:
        raise InvalidArgument("Give either timestamp or a window.")
    moment = parse_moment(arguments.timestamp or "", now, home.whole.info.zone)
    if moment > now + 60:
        raise InvalidArgument(f"That time is in the future: it is now {home.whole.stamp(now)} in the home.")
    return moment


def _is_in_state(spell: StateInterval, state: str | None) -> bool:
    return not state or fold(spell.state) == fold(state)


def _incident(entity: Entity, spells: Sequence[StateInterval]) -> Incident:
    # A slow device has lost the context by the time it arrives, so the cause is that of its setting out.
    if len(spells) == _SPELLS_NEEDED and spells[0].state in _ON_THE_WAY.get(spells[1].state, ()):
        spells = spells[1:]
    at = spells[0].start
    latest = abs(entity.updated_at - at) < SAME_MOMENT and entity.updated_at == entity.changed_at
    since = spells[1].start if len(spells) > 1 else 0.0
    return Incident(entity, at, spells[0].state, since, entity.context if latest else None)


def _among(automation: Entity, evidence: Sequence[Evidence]) -> bool:
    return any(item.entity_id == automation.id for item in evidence)


async def _referring(inquiry: Inquiry, definitions: Definitions, entity: Entity) -> list[Entity]:
    """Those that act on it come first."""
    library = await read_library(definitions)
    references = await on_a_copy(inquiry.home, lambda home: references_to(library, home, entity))
    inquiry.notes.extend(references.unchecked)
    ranked = sorted(references.found, key=lambda reference: reference.role is not Role.ACTION)
    return list({reference.routine.id: reference.routine for reference in ranked}.values())
