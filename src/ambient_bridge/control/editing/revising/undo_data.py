"""What an edit stores with its operation so that `ha_undo` can reverse it. Only this module knows the stored forms.

A stored form has no tag, and never changes. There are two:

    {"calendar": ENTITY_ID, "action": ..., "copies": ..., "summary": ..., "start": ..., "end": ..., ...}
    {KEY: ID, "before": VERSION, "after": VERSION}, and sometimes "links"

`KEY` is that of an `Editable`. Release 0.1.0 wrote the second form, with the keys `automation` and `entity`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_REVISION_KEYS = ("before", "after", "links")


@dataclass(frozen=True, slots=True)
class StoredRevision:
    """A `Revision` that was made."""

    key: str
    """The key of its `Editable`."""
    id: str
    before: Definition | None
    after: Definition | None
    links: tuple[str, ...] | None = None
    """What routines gained or lost by a change to the registries, as `comparing/` spells it."""

    def to_json(self) -> Json:
        """Return the form that is stored."""
        stored: Definition = {self.key: self.id, "before": self.before, "after": self.after}
        if self.links is not None:
            stored["links"] = [*self.links]
        return stored


@dataclass(frozen=True, slots=True)
class CalendarUndo:
    """How to reverse the adding or the removing of one event."""

    entity_id: str
    action: str
    """What the undo has to do, which is `add` or `remove`."""
    copies: int
    """How often the calendar had the event before the edit."""
    summary: str
    start: str
    """A date, or a date and a time, in ISO 8601. So is `end`."""
    end: str
    location: str | None
    description: str | None

    def to_json(self) -> Json:
        """Return the form that is stored."""
        return {
            "calendar": self.entity_id,
            "action": self.action,
            "copies": self.copies,
            "summary": self.summary,
            "start": self.start,
            "end": self.end,
            "location": self.location,
            "description": self.description,
        }


UndoData: TypeAlias = StoredRevision | CalendarUndo


def read_undo_data(stored: Json) -> UndoData | None:
    """Return what a step's `undo_data` says. A step that only operates a device has none."""
    if not isinstance(stored, dict):
        return None
    if "calendar" in stored:
        return _read_calendar_undo(stored)
    return _read_revision(stored)


def with_links(stored: Json, links: Iterable[str]) -> Json:
    """Return a revision's `undo_data` with these links. Any other `undo_data` comes back as it is."""
    revision = read_undo_data(stored)
    if not isinstance(revision, StoredRevision):
        return stored
    return replace(revision, links=tuple(sorted(links))).to_json()


def _read_calendar_undo(stored: Definition) -> CalendarUndo:
    location, description = stored["location"], stored["description"]
    assert isinstance(location, str | None) and isinstance(description, str | None)
    # An older record has no count. An event was then added only where the calendar had none like it.
    copies = stored.get("copies", 1 if stored["action"] == "add" else 0)
    return CalendarUndo(
        entity_id=str(stored["calendar"]),
        action=str(stored["action"]),
        copies=int(str(copies)),
        summary=str(stored["summary"]),
        start=str(stored["start"]),
        end=str(stored["end"]),
        location=location,
        description=description,
    )


def _read_revision(stored: Definition) -> StoredRevision:
    [key] = stored.keys() - _REVISION_KEYS
    before, after = stored["before"], stored["after"]
    assert isinstance(before, dict | None) and isinstance(after, dict | None)
    revision = StoredRevision(key, str(stored[key]), before, after)
    links = stored.get("links")
    if isinstance(links, list):
        return replace(revision, links=tuple(map(str, links)))
    return revision
