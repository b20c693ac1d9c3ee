"""`ha_edit_calendar`: add or remove one event.

Of a recurring event, one occurrence is removed. Undoing a removal adds a single event with its place and description,
but without its guests or reminders.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import EntityName, Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing import calendar_events
from ambient_bridge.control.editing.calendar_events import shown_end, span_of
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import MOST_CANDIDATES, Ambiguous, InvalidArgument, NotFound
from ambient_bridge.home.days import first_moment, parse_day_or_moment, written
from ambient_bridge.home.devices.table import device_types
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.periods import DAY, HOUR, Period, calendar
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.calendar import Event, events

_SEARCHED_AHEAD = 366 * DAY
_TIME_ALONE = re.compile(r"\d?\d:\d\d(:\d\d)?")
_DOMAIN = re.compile(r"\b([a-z_]+)\.(?=[a-z0-9_])", re.IGNORECASE)


class CalendarRequest(Request):
    """The arguments of `ha_edit_calendar`."""

    tool: ClassVar[str] = "ha_edit_calendar"

    entity_id: EntityName
    action: Literal["add", "remove"]
    summary: Name
    start: Name | None = Field(None, description="ISO time, or a date for all day")
    end: Name | None = Field(None, description="Time, or last day")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that adds the event, or that removes the event which the arguments single out."""
        entity = context.home.entity(self.entity_id, domains=("calendar",))
        if entity.domain != "calendar":
            raise InvalidArgument(
                f"{entity.id} is not a calendar.", "ha_search_entities with domain calendar finds them."
            )
        if not entity.available:
            return [calendar_events.unavailable(entity)]
        calendar_events.require_writable(entity, self.action)
        start, end = self._times(context.now.timestamp(), context.home.whole.info.zone)
        if self.action == "remove":
            return [await calendar_events.removing(context, entity, await self._find(context, entity, start, end))]
        if start is None:
            raise InvalidArgument("An event needs a start.", "Give a time such as 2026-03-01T15:00, or a date.")
        require_plain("summary", self.summary)
        _require_no_entity_id(self.summary, context.home)
        return [await calendar_events.adding(context, entity, Event(self.summary, start, end or _usual_end(start)))]

    def _times(self, now: float, zone: tzinfo) -> tuple[date | None, date | None]:
        """Return the start and the end, as far as they are given. The end is as the hub has it."""
        if self.start is None:
            if self.end:
                raise InvalidArgument("end needs a start.")
            return None, None
        start = parse_day_or_moment(self.start, now, zone)
        if self.end is None:
            return start, None
        if isinstance(start, datetime) and _TIME_ALONE.fullmatch(self.end):
            end = parse_day_or_moment(self.end, start.timestamp(), zone)
            if first_moment(end, zone) < start.timestamp():
                end = parse_day_or_moment(f"tomorrow {self.end}", start.timestamp(), zone)
        else:
            end = parse_day_or_moment(self.end, now, zone)
        if isinstance(start, datetime) != isinstance(end, datetime):
            raise InvalidArgument("start and end must both be dates, or both have a time of day.")
        if not isinstance(end, datetime):
            end += timedelta(days=1)
        if first_moment(end, zone) <= first_moment(start, zone):
            raise InvalidArgument("end must come after start.", "For one hour or one day, leave it out.")
        return start, end

    async def _find(self, context: PlanContext, entity: Entity, start: date | None, end: date | None) -> Event:
        """Return the one event that is meant: at that time, on that day, or else from today on."""
        home = context.home
        zone = home.whole.info.zone
        period = calendar("day", first_moment(start or context.now, zone), zone)
        if start is None:
            period = Period(period.start, period.start + _SEARCHED_AHEAD)
        listed = sorted(await events(context.hub, entity.id, period), key=lambda event: span_of(event, zone).start)
        named = [event for event in listed if fold(event.shown_summary(home)) == fold(self.summary)]
        matching = named
        if isinstance(start, datetime):
            matching = [event for event in matching if span_of(event, zone).start == start.timestamp()]
        if end:
            matching = [event for event in matching if span_of(event, zone).end == first_moment(end, zone)]
        if not matching:
            when = f"at {written(start)}" if start else "in the coming year"
            message = f"{entity.id} has no event {self.summary!r} {when}."
            raise NotFound(message, "ha_get_agenda lists its events.", candidates=_described(named or listed, home))
        if len({span_of(event, zone) for event in matching}) > 1:
            message = f"{entity.id} has {len(matching)} events called {self.summary!r}."
            hint = "Give the start of one, and its end if need be. A recurring event goes one occurrence at a time."
            raise Ambiguous(message, hint, candidates=_described(matching, home))
        return matching[0]


def _usual_end(start: date) -> date:
    """Return the end of an event that lasts one hour, or one day if it starts on a date."""
    if isinstance(start, datetime):
        return datetime.fromtimestamp(start.timestamp() + HOUR, start.tzinfo)
    return start + timedelta(days=1)


def _require_no_entity_id(summary: str, home: VisibleHome) -> None:
    """Refuse a summary with anything like an entity ID in it.

    Summaries are shown with hidden IDs concealed, so a client could try its guesses in one of its own.
    """
    domains = {*device_types(), *home.whole.info.components}
    for word in _DOMAIN.findall(summary):
        if word.lower() in domains:
            raise InvalidArgument(
                f"The summary holds what looks like an entity ID, after {word!r}.",
                "Use the thing's name, or put a space after the dot.",
            )


def _described(matching: Sequence[Event], home: VisibleHome) -> list[str]:
    """Return the first of these events as candidates for an error."""
    return [
        f"{event.shown_summary(home)} ({written(event.start)} to {written(shown_end(event))})"
        for event in matching[:MOST_CANDIDATES]
    ]
