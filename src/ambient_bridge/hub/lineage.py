"""Which context descends from which, as far as the hub's events and states show it.

A script runs in the context of its caller. An automation gets a new one, whose parent is that of its trigger.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cachetools import LRUCache

from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.hub.client import Hub
from ambient_bridge.redaction import Json

_MOST_CONTEXTS = 10_000
_MOST_GENERATIONS = 50


@dataclass(frozen=True, slots=True)
class RealCall:
    """A service call in the hub, and the way by which it came from the call at its root."""

    service: str
    data: Mapping[str, Json] = field(repr=False)
    """Unredacted, with its target's keys. It is never stored or shown."""
    context_id: str
    automations: tuple[str, ...] = ()
    """One for each new context on the way, the oldest first. It is blank where no automation made that context."""
    knock_on: bool = False
    enclosing: tuple[tuple[str, ...], ...] = ()
    """The calls of the same context that it is made within, outermost first, each as its entities or its service."""
    called_earlier: tuple[str, ...] = ()
    """Without the guard, `enclosing` has only scripts. It may also be made within an earlier call on these entities."""


class Descent(NamedTuple):
    """Where a context comes from. The fields after the first mean what they mean in a `RealCall`."""

    root_id: str
    automations: tuple[str, ...]
    knock_on: bool
    enclosing: tuple[tuple[str, ...], ...]


@dataclass(slots=True)
class _ContextRecord:
    parent_id: str | None
    automation: str = ""
    was_triggered: bool = True
    """False for an automation that a step runs."""
    running: list[str] = field(default_factory=list)
    """The scripts that are running in this context, outermost first."""


class Lineage:
    """Remembers the parents of recent contexts, and passes each service call in the hub to `on_call`.

    Only an administrator's token hears the events. Any token sees the context of a state.
    """

    def __init__(self, hub: Hub, on_call: Callable[[str, Mapping[str, Json], Context], None]) -> None:
        self._on_call = on_call
        self._contexts: LRUCache[str, _ContextRecord] = LRUCache(_MOST_CONTEXTS)
        self._script_contexts: dict[str, str] = {}
        hub.on_event("call_service", self._called)
        hub.on_event("automation_triggered", self._automation_triggered)
        hub.on_event("script_started", self._script_started)
        hub.home.watch(self._changed)

    def descent_of(self, context: Context) -> Descent:
        """Return where a context comes from, by following its parents up to the first that has no known parent."""
        own = self._contexts.get(context.id) or _ContextRecord(context.parent_id)
        root_id, known = context.id, own
        generations: list[_ContextRecord] = []
        while known.parent_id and len(generations) < _MOST_GENERATIONS:
            generations.insert(0, known)
            root_id = known.parent_id
            known = self._contexts.get(root_id) or _ContextRecord(parent_id=None)
        automations = tuple(each.automation for each in generations)
        knock_on = any(each.was_triggered for each in generations)
        enclosing = tuple((script_id,) for script_id in own.running)
        return Descent(root_id, automations, knock_on, enclosing)

    def _record(self, context: Context) -> _ContextRecord:
        return self._contexts.setdefault(context.id, _ContextRecord(context.parent_id))

    def _called(self, event: dict[str, Any]) -> None:
        context, data = _context_of(event), event["data"]
        if context.parent_id:
            self._record(context)
        service_data = data.get("service_data")
        if not isinstance(service_data, dict):
            service_data = {}
        self._on_call(f"{data.get('domain')}.{data.get('service')}", service_data, context)

    def _automation_triggered(self, event: dict[str, Any]) -> None:
        known = self._record(_context_of(event))
        known.automation = str(event["data"].get("entity_id"))
        known.was_triggered = "source" in event["data"]

    def _script_started(self, event: dict[str, Any]) -> None:
        context, script_id = _context_of(event), str(event["data"].get("entity_id"))
        running = self._record(context).running
        if script_id not in running:
            running.append(script_id)
        self._script_contexts[script_id] = context.id

    def _changed(self, _before: Entity | None, after: Entity | None) -> None:
        if after is None:
            return
        if after.id in self._script_contexts and after.state == "off":
            known = self._contexts.get(self._script_contexts.pop(after.id))
            if known and after.id in known.running:
                known.running.remove(after.id)
        elif after.context.parent_id and after.domain == "automation":
            known = self._record(after.context)
            known.automation = known.automation or after.id


def _context_of(event: Mapping[str, Any]) -> Context:
    return Context(*(event["context"].get(name) for name in Context._fields))
