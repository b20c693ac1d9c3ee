"""A calendar and a to-do list that can be changed. They keep tuples of plain values, which the rig puts back."""

import uuid
from datetime import timedelta

from homeassistant.components.calendar import CalendarEntity, CalendarEvent
from homeassistant.components.todo import TodoItem, TodoListEntity
from homeassistant.util import dt

from .simulated import Simulated


class Calendar(Simulated, CalendarEntity):
    """An event with an `rrule` comes three times, a week apart. One that is `stuck` takes an event and drops it."""

    _attr_supported_features = 1 | 2  # create, delete
    rows = ()

    def _events(self):
        keys = ("uid", "recurrence_id", "rrule", "summary", "start", "end", "location")
        events = [CalendarEvent(**dict(zip(keys, row, strict=True))) for row in self.rows]
        return sorted(events, key=lambda event: event.start_datetime_local)

    @property
    def event(self):
        return next((event for event in self._events() if event.end_datetime_local > dt.now()), None)

    async def async_get_events(self, hass, start_date, end_date):
        return [e for e in self._events() if e.start_datetime_local < end_date and e.end_datetime_local > start_date]

    async def async_create_event(self, summary, dtstart, dtend, rrule=None, location=None, **_):
        uid = uuid.uuid4().hex
        for week in range(0 if self.spec.get("fault") == "stuck" else 3 if rrule else 1):
            start, end = dtstart + timedelta(weeks=week), dtend + timedelta(weeks=week)
            self.rows += ((uid, start.isoformat() if rrule else None, rrule, summary, start, end, location),)
        self.async_write_ha_state()

    async def async_delete_event(self, uid, recurrence_id=None, recurrence_range=None):
        self.rows = tuple(row for row in self.rows if row[0] != uid or recurrence_id not in (None, row[1]))
        self.async_write_ha_state()


class Todo(Simulated, TodoListEntity):
    """It keeps due dates, and with `times` their times of day too."""

    rows = ()

    @property
    def supported_features(self):
        return 1 | 4 | 16 | (32 if self.spec.get("times") else 0)  # create, update, due date, due time

    @property
    def todo_items(self):
        return [TodoItem(uid=uid, summary=summary, status=status, due=due) for uid, summary, status, due in self.rows]

    async def async_create_todo_item(self, item):
        item.uid = uuid.uuid4().hex
        await self.async_update_todo_item(item)

    async def async_update_todo_item(self, item):
        others = (row for row in self.rows if row[0] != item.uid)
        self.rows = (*others, (item.uid, item.summary, item.status, item.due))
        self.async_write_ha_state()
