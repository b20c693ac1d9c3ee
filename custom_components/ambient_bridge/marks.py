"""Which contexts descend from a call that a bridge made.

Marks are kept in memory for at least a day. A restart of Home Assistant ends them, together with the runs that they
belong to. Once a day's marks fill all but the room for descendants, a bridge's further calls are refused, because
forgetting a mark would let its run go on unjudged.
"""

import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from homeassistant.core import Context, Event, HomeAssistant, callback
from homeassistant.helpers.entity import entity_sources

_MOST_MARKS = 20_000
_ROOM_FOR_DESCENDANTS = 4_000
_KEPT_SECONDS = 24 * 3600
_LONGEST_DELAY_SECONDS = 3600
_MOST_AUTOMATIONS = 10


class Fallback(NamedTuple):
    """What the bridge wants refused if it cannot be asked. A call is written `domain.service entity_id`."""

    denied: frozenset[str]
    openings: frozenset[str]
    guarded: frozenset[str]
    """The entities whose own actions may be openings, as a template cover's relay is."""


@dataclass(frozen=True, slots=True)
class Mark:
    """How a context came from a bridge's call. `tag` is the bridge's name for that call, and `sender` its process."""

    bridge: str
    sender: str
    tag: str
    fallback: Fallback
    automations: tuple[str, ...] = ()
    knock_on: bool = False
    made_at: float = field(default_factory=time.monotonic)

    def child(self, automation_id: str, *, knock_on: bool) -> "Mark":
        """Return the mark of a context that has this one as its parent. One that no automation made has a blank ID."""
        automations = (*self.automations[1 - _MOST_AUTOMATIONS :], automation_id)
        return replace(self, automations=automations, knock_on=self.knock_on or knock_on)


class Marks:
    def __init__(self, hass: HomeAssistant) -> None:
        self._hass = hass
        self._marks: OrderedDict[str, Mark] = OrderedDict()
        self._delayed: dict[str, tuple[Mark, str, float]] = {}
        """For each template binary sensor whose delay may be running: the mark, its state, and a deadline."""

    def start(self, context: Context, mark: Mark) -> bool:
        """Mark the context of a bridge's own call, unless that would mean forgetting a mark of the last day."""
        return self._add(context, mark, _MOST_MARKS - _ROOM_FOR_DESCENDANTS)

    def of(self, context: Context) -> Mark | None:
        """Return the mark of a context. One whose parent is marked is marked too from now on."""
        if (mark := self._marks.get(context.id)) or not context.parent_id:
            return mark
        for entity_id in list(self._delayed):  # an automation may act on the change before this hears of it
            self._end_delay(entity_id)
        if parent := self._marks.get(context.parent_id):
            mark = parent.child("", knock_on=True)
            self._add(context, mark)
        return mark

    def automation_triggered(self, event: Event[Any]) -> None:
        """Add an automation to the way by which its context came. One that a step runs has no `source`."""
        if parent := self._marks.get(event.context.parent_id or ""):
            self._add(event.context, parent.child(str(event.data.get("entity_id")), knock_on="source" in event.data))

    @callback
    def binary_sensor_written(self, event: Event[Any]) -> None:
        """Carry a mark across a template's `delay_on` or `delay_off`, after which Home Assistant starts a new context.

        Such a sensor is written unchanged when its delay starts, and changes with no cause when the delay ends.
        """
        entity_id, new = event.data["entity_id"], event.data["new_state"]
        old = event.data.get("old_state", new)
        if entity_id in self._delayed:
            self._end_delay(entity_id)
            if old is new or not (old and new and old.state == new.state):  # a new attribute leaves the delay running
                self._delayed.pop(entity_id, None)
        if old and new and old.state == new.state and (mark := self.of(event.context)):
            source = entity_sources(self._hass).get(entity_id)
            if source and source["domain"] == "template":
                self._delayed[entity_id] = mark, new.state, time.monotonic() + _LONGEST_DELAY_SECONDS

    def _end_delay(self, entity_id: str) -> None:
        (mark, before, deadline), now = self._delayed[entity_id], self._hass.states.get(entity_id)
        if now is None or time.monotonic() > deadline:
            del self._delayed[entity_id]
        elif now.state != before and (first := now.context.origin_event) and first.data.get("new_state") is now:
            del self._delayed[entity_id]
            if not (now.context.user_id or now.context.parent_id):
                self._add(now.context, mark)

    def _add(self, context: Context, mark: Mark, limit: int = _MOST_MARKS) -> bool:
        """Keep a mark if there is room, or if marks older than a day can make room."""
        self._marks.pop(context.id, None)
        while len(self._marks) >= limit:
            if time.monotonic() - next(iter(self._marks.values())).made_at < _KEPT_SECONDS:
                return False
            self._marks.popitem(last=False)
        self._marks[context.id] = replace(mark, made_at=time.monotonic())
        return True
