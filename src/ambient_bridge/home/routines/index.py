"""Many routines, looked up by what they name and by what sets them off."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.home.routines.model import ANY, By, Form, Name, Routine, Trigger
from ambient_bridge.home.routines.walk import Mention, mentions, walk


class Listener(NamedTuple):
    routine_id: str
    trigger: Trigger
    waiting: bool = False
    """It is a wait inside the routine, which listens only during a run."""


@dataclass(frozen=True)
class Index:
    routines: Mapping[str, Routine] = field(default_factory=dict)
    """By entity ID, hidden ones included."""
    unread: Mapping[str, str] = field(default_factory=dict)
    """Why each of the others is not here."""

    @cached_property
    def mentions(self) -> Mapping[Name, list[tuple[str, Mention]]]:
        found = defaultdict(list)
        for routine_id, routine in self.routines.items():
            for mention in mentions(routine):
                found[mention.name].append((routine_id, mention))
        return dict(found)

    @cached_property
    def listeners(self) -> Mapping[Name | str, list[Listener]]:
        """By what they name, and by the type of event that they listen for."""
        found: dict[Name | str, list[Listener]] = defaultdict(list)
        for listener in self._listeners():
            for name in listener.trigger.names:
                found[name].append(listener)
            for event in listener.trigger.events:
                found[event.type].append(listener)
        return dict(found)

    @cached_property
    def watched(self) -> frozenset[str]:
        """The entity IDs and registry UUIDs in their triggers."""
        names = (key for key in self.listeners if isinstance(key, Name))
        return frozenset(name.value for name in names if name.by in (By.ID, By.TEMPLATE))

    @cached_property
    def blind(self) -> list[tuple[str, str]]:
        """The routines with a step whose target cannot be read, each with the domain that it reaches, or `ANY`."""
        found: dict[tuple[str, str], None] = {}
        for id, routine in self.routines.items():
            for step in (walked.instruction for walked in walk(routine) if walked.enabled):
                if step.form is Form.UNKNOWN or (step.call and (step.call.target.templated or not step.call.service)):
                    domain = step.call.domain if step.call else ""
                    found[id, ANY if domain in ("", "homeassistant", "scene", "script") else domain] = None
        return list(found)

    @cached_property
    def scenes_made(self) -> frozenset[str]:
        calls = (walked.instruction.call for routine in self.routines.values() for walked in walk(routine))
        return frozenset(
            f"scene.{call.data.get('scene_id')}" for call in calls if call and call.service == "scene.create"
        )

    def _listeners(self) -> Iterator[Listener]:
        for id, routine in self.routines.items():
            yield from (Listener(id, trigger) for trigger in routine.triggers if trigger.enabled)
            waits = (trigger for walked in walk(routine) if walked.enabled for trigger in walked.instruction.awaits)
            yield from (Listener(id, trigger, waiting=True) for trigger in waits if trigger.enabled)
