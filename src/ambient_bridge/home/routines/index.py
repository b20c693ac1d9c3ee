"""Many routines, looked up by what they name and by what sets them off."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.home.routines.model import ANY, By, Call, Form, Name, Routine, Trigger
from ambient_bridge.home.routines.walk import Mention, mentions, walk


class Listener(NamedTuple):
    """A trigger or a wait, with the routine that has it."""

    routine_id: str
    trigger: Trigger
    waiting: bool = False
    """It is a wait inside the routine, which listens only during a run."""


@dataclass(frozen=True)
class Index:
    """The routines of one domain. Each way to look them up is worked out when it is first used."""

    routines: Mapping[str, Routine] = field(default_factory=dict)
    """By entity ID, hidden ones included."""
    unread: Mapping[str, str] = field(default_factory=dict)
    """Why each of the others is not here."""

    @cached_property
    def mentions(self) -> Mapping[Name, list[tuple[str, Mention]]]:
        """Return, by name, each place where a routine names something, with that routine's ID."""
        found = defaultdict(list)
        for routine_id, routine in self.routines.items():
            for mention in mentions(routine):
                found[mention.name].append((routine_id, mention))
        return dict(found)

    @cached_property
    def listeners(self) -> Mapping[Name | str, list[Listener]]:
        """Return the triggers and waits by what they name outside templates, and by the type of event they hear."""
        found: dict[Name | str, list[Listener]] = defaultdict(list)
        for listener in self.all_listeners():
            for name in listener.trigger.watches:
                found[name].append(listener)
            for event in listener.trigger.events:
                found[event.type].append(listener)
        return dict(found)

    @cached_property
    def blind(self) -> list[tuple[str, str]]:
        """Return each routine with a step whose target cannot be read, with the domain that it reaches, or `ANY`."""
        found: dict[tuple[str, str], None] = {}
        for id, routine in self.routines.items():
            for step in (walked.instruction for walked in walk(routine) if walked.enabled):
                if step.form is Form.UNKNOWN or (step.call and (step.call.target.templated or not step.call.service)):
                    domain = step.call.domain if step.call else ""
                    found[id, ANY if domain in ("", "homeassistant", "scene", "script") else domain] = None
        return list(found)

    @cached_property
    def calls(self) -> list[Call]:
        """Return the call of every step, whether it is enabled or not."""
        steps = (walked.instruction for routine in self.routines.values() for walked in walk(routine))
        return [step.call for step in steps if step.call]

    @cached_property
    def devices(self) -> frozenset[str]:
        """Return the IDs of the devices that are a call's target."""
        return frozenset(name.value for call in self.calls for name in call.target.names if name.by is By.DEVICE)

    @cached_property
    def scenes_made(self) -> frozenset[str]:
        """Return the entity IDs of the scenes that a step makes with `scene.create`."""
        return frozenset(f"scene.{call.data.get('scene_id')}" for call in self.calls if call.service == "scene.create")

    def all_listeners(self) -> Iterator[Listener]:
        """Yield every trigger and every wait that is not switched off."""
        for id, routine in self.routines.items():
            yield from (Listener(id, trigger) for trigger in routine.triggers if trigger.enabled)
            waits = (trigger for walked in walk(routine) if walked.enabled for trigger in walked.instruction.awaits)
            yield from (Listener(id, trigger, waiting=True) for trigger in waits if trigger.enabled)
