"""The steps that add an event to a calendar, remove one, and undo either. The calendar is read again afterwards."""

from dataclasses import replace
from datetime import date, datetime, timedelta, tzinfo
from functools import partial

from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.editing.revising.undo_data import CalendarUndo
from ambient_bridge.control.editing.revising.waiting import until
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.actions import Value
from ambient_bridge.home.changes import Move
from ambient_bridge.home.days import first_moment, from_iso, written
from ambient_bridge.home.devices.calendar import CREATE_EVENT, DELETE_EVENT, EDIT
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.periods import Period
from ambient_bridge.hub import calendar
from ambient_bridge.hub.calendar import Event
from ambient_bridge.redaction import Json

_FEATURES = {"add": CREATE_EVENT, "remove": DELETE_EVENT}


def require_writable(entity: Entity, action: str) -> None:
    """Raise unless the calendar says that it lets events be added, or removed."""
    if not entity.supports(_FEATURES[action]):
        raise Unsupported(
            f"{entity.id} does not let anyone {action} an event.",
            "ha_get_entity lists edit_calendar for a calendar that can be changed.",
        )


def unavailable(entity: Entity) -> Step:
    """Return the step for a calendar that cannot be read or changed just now."""
    return Step(Effect(entity, EDIT), futile=UNAVAILABLE)


async def adding(context: PlanContext, entity: Entity, event: Event, copies_wanted: int = 1) -> Step:
    """Return the step that adds an event, unless the calendar has that very one as often as it is wanted."""
    effect = _effect(context, entity, "add", event)
    copies = len(await _copies(context, entity, event))
    if copies >= copies_wanted:
        return Step(effect, futile=ALREADY_SO)

    async def is_there() -> bool:
        return len(await _copies(context, entity, event)) > copies

    move = Move(calendar.create(context.home, entity.id, event))
    check = partial(until, context.home.whole, "calendar", is_there)
    return Step(effect, (move,), check=check, undo_data=_undo_data(entity, "remove", event, copies))


async def removing(context: PlanContext, entity: Entity, event: Event) -> Step:
    """Return the step that removes an event. Of a recurring one, only this occurrence goes."""
    if not event.uid or (event.recurs and not event.recurrence_id):
        raise Unsupported(
            f"{entity.id} gives that event no ID of its own, so it cannot be removed by itself.",
            "Remove it in the calendar's own app.",
        )

    async def is_gone() -> bool:
        left = await _copies(context, entity, event)
        return all((other.uid, other.recurrence_id) != (event.uid, event.recurrence_id) for other in left)

    move = Move(calendar.delete(entity.id, event))
    check = partial(until, context.home.whole, "calendar", is_gone)
    effect = _effect(context, entity, "remove", event)
    copies = len(await _copies(context, entity, event))
    return Step(effect, (move,), check=check, undo_data=_undo_data(entity, "add", event, copies))


async def undoing(context: PlanContext, undo: CalendarUndo) -> list[Step]:
    """Return the step that removes an event which was added, or adds one again which was removed."""
    entity = context.home.get(undo.entity_id)
    if entity is None:
        return []
    if not entity.available:
        return [unavailable(entity)]
    require_writable(entity, undo.action)
    zone = context.home.whole.info.zone
    start, end = from_iso(undo.start, zone), from_iso(undo.end, zone)
    assert start and end
    event = Event(undo.summary, start, end, location=undo.location or "", description=undo.description or "")
    if undo.action == "add":
        return [await adding(context, entity, event, undo.copies)]
    copies = await _copies(context, entity, event)
    if len(copies) <= undo.copies:
        return [Step(_effect(context, entity, "remove", event), skip="The event has been changed or removed since.")]
    for copy in copies:
        if (copy.location or "") == event.location and (copy.description or "") == event.description:
            return [await removing(context, entity, copy)]
    return [await removing(context, entity, copies[0])]


def span_of(event: Event, zone: tzinfo) -> Period:
    """Return the time that an event takes up."""
    return Period(first_moment(event.start, zone), first_moment(event.end, zone))


def shown_end(event: Event) -> date:
    """Return an event's end as people give it: for an all-day event, its last day."""
    return event.end if isinstance(event.end, datetime) else event.end - timedelta(days=1)


async def _copies(context: PlanContext, entity: Entity, event: Event) -> list[Event]:
    """Return the calendar's events that have this summary and these times."""
    zone = context.home.whole.info.zone
    span = span_of(event, zone)
    # An event may have no length, and then it overlaps no period of its own.
    around = await calendar.events(context.hub, entity.id, Period(span.start - 1, span.end + 1))
    return [other for other in around if fold(other.summary) == fold(event.summary) and span_of(other, zone) == span]


def _effect(context: PlanContext, entity: Entity, action: str, event: Event) -> Effect:
    values: dict[str, Value] = {action: event.shown_summary(context.home)}
    values |= {"start": written(event.start), "end": written(shown_end(event))}
    if event.recurs:
        values["occurrence"] = "only this one"
    return Effect(entity, replace(EDIT, values=values))


def _undo_data(entity: Entity, action: str, event: Event, copies: int) -> Json:
    start, end = event.start.isoformat(), event.end.isoformat()
    undo = CalendarUndo(entity.id, action, copies, event.summary, start, end, event.location, event.description)
    return undo.to_json()
