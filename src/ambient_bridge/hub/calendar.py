"""A calendar's events with the IDs that removing one takes, and the calls that add and remove one."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from typing import Any
from urllib.parse import quote, urlencode

from ambient_bridge.errors import HubError
from ambient_bridge.home.changes import Edit, ServiceCall
from ambient_bridge.home.days import from_iso
from ambient_bridge.home.periods import Period
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.states import text_or_none
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class Event:
    """A calendar event as the hub stores it.

    Its texts are not redacted, so that it can be put back as it was. Show only `shown_summary`.
    """

    summary: str
    start: date
    end: date
    """As the hub has it: an all-day event ends on the day after its last."""
    uid: str | None = None
    recurrence_id: str | None = None
    """Which occurrence of a recurring event it is."""
    recurs: bool = False
    location: str | None = None
    description: str | None = None

    def shown_summary(self, home: VisibleHome) -> str:
        """Return the summary as `ha_get_agenda` gives it to this caller."""
        return home.conceal(text_or_none(self.summary) or "")


async def events(hub: Hub, entity_id: str, period: Period) -> list[Event]:
    """Return the events that overlap a period. `calendar.get_events` would leave out their IDs."""
    window = urlencode({"start": hub.home.stamp(period.start), "end": hub.home.stamp(period.end)})
    response = await hub.fetch(f"/api/calendars/{quote(entity_id)}?{window}")
    try:
        rows = response.json() if response.status_code == 200 else None
    except ValueError:
        rows = None
    if not isinstance(rows, list):
        raise HubError(f"Home Assistant did not give out the events of {entity_id} (HTTP {response.status_code}).")
    found = (_event(row, hub.home.info.zone) for row in rows if isinstance(row, dict))
    return [event for event in found if event]


def create(home: VisibleHome, entity_id: str, event: Event) -> ServiceCall:
    """Return the call that adds an event."""
    data: dict[str, Json] = {"summary": event.shown_summary(home)}
    for key, when in (("start", event.start), ("end", event.end)):
        if isinstance(when, datetime):
            # The hub refuses two offsets, which an event across a change of the clocks would have.
            data[f"{key}_date_time"] = when.astimezone(UTC).isoformat()
        else:
            data[f"{key}_date"] = when.isoformat()
    details = {"summary": event.summary, "location": event.location, "description": event.description}
    private: dict[str, Json] = {key: text for key, text in details.items() if text}
    return ServiceCall("calendar.create_event", entity_id, data, private)


def delete(entity_id: str, event: Event) -> Edit:
    """Return the edit that removes an event, or one occurrence of a recurring one."""
    occurrence = {"recurrence_id": event.recurrence_id} if event.recurrence_id else {}
    return Edit("calendar.delete", entity_id, private={"uid": event.uid, **occurrence})


def _event(row: dict[str, Any], zone: tzinfo) -> Event | None:
    start, end = _when(row.get("start"), zone), _when(row.get("end"), zone)
    if start is None or end is None:
        return None
    return Event(
        summary=_verbatim(row.get("summary")) or "",
        start=start,
        end=end,
        uid=_verbatim(row.get("uid")),
        recurrence_id=_verbatim(row.get("recurrence_id")),
        recurs=bool(row.get("rrule") or row.get("recurrence_id")),
        location=_verbatim(row.get("location")),
        description=_verbatim(row.get("description")),
    )


def _when(value: object, zone: tzinfo) -> date | None:
    return from_iso(value.get("dateTime") or value.get("date"), zone) if isinstance(value, dict) else None


def _verbatim(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
