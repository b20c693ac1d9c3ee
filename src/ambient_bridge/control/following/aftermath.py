"""All that has been seen to follow from one operation in the hub, and how it goes into the operation's report."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cachetools import LRUCache

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome
from ambient_bridge.control.execution import reports
from ambient_bridge.control.execution.follow_up import MOVING_SECONDS, SILENT_SECONDS
from ambient_bridge.control.execution.verification import EffectResult, Watch
from ambient_bridge.control.following.clearance import Clearance
from ambient_bridge.control.following.incidents import PolicyIncident
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home

_MOST_CHANGES = 200
_MOST_CONTEXTS = 100
_MOST_UNPLANNED = 50
"""How many unplanned effects are listed if the policy allows them. Whatever it does not is listed in any case."""
CALLED = EffectResult(Outcome.UNVERIFIED, "Home Assistant made the call, and no state shows its result.")
_NOT_SEEN = EffectResult(Outcome.UNVERIFIED, "Home Assistant made the call, but it has not been seen.", True)
_ON_ITS_WAY = EffectResult(Outcome.UNVERIFIED, "It set out, and has not been seen to get there.", True)


@dataclass(slots=True, eq=False)
class ObservedEffect:
    """One effect that really came, or that the guard stopped."""

    position: int | None
    """Its position in the owner's report, if the plan has it."""
    effect: EffectReport
    result: EffectResult = CALLED
    context_id: str = ""
    """The context of the call that made it."""
    watch: Watch | None = None
    deadline: float = field(default_factory=lambda: time.monotonic() + SILENT_SECONDS)
    """When the watching ends, by the monotonic clock."""

    @property
    def is_open(self) -> bool:
        """Whether a later state may still change its outcome."""
        return self.watch is not None and self.result.provisional and time.monotonic() < self.deadline

    @property
    def was_stopped(self) -> bool:
        """Whether the guard refused its call."""
        return self.result.outcome is Outcome.STOPPED

    def see(self, entity: Entity | None) -> None:
        """Take the next state of its entity."""
        if self.watch and self.is_open:
            self.watch.see(entity)
            self.look()

    def look(self) -> None:
        """Bring its result up to date. No other process takes this watch over, so it is never left `in_progress`."""
        assert self.watch
        self.result = self.watch.seen(lambda context: context.id == self.context_id) or _NOT_SEEN
        if self.result.outcome is Outcome.IN_PROGRESS:
            self.result = _ON_ITS_WAY
            self.deadline = time.monotonic() + MOVING_SECONDS


class _Identity(NamedTuple):
    """What makes two unplanned effects the same one."""

    entity_id: str
    action: str | None
    step_service: str | None
    via: tuple[str, ...]


class Aftermath:
    """Collects what follows from one operation, for as long as this process keeps it in memory."""

    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.clearance = Clearance(operation)
        self.observed: dict[object, ObservedEffect] = {}
        """A planned effect is under its position, and any other under its identity."""
        self.is_being_sent = False
        """Its sender has still to record it as done, and will then add what has been seen."""
        self.activity = 0
        """Rises with each sign that something follows from it."""
        self.has_reactions = False
        """It has set off an automation."""
        self.changes: deque[tuple[EffectReport, Entity]] = deque(maxlen=_MOST_CHANGES)
        """The latest changes of state that descend from it, each with its step."""
        self.incidents: list[PolicyIncident] = []
        self.recording: set[asyncio.Task[None]] = set()
        """The tasks that put its incidents on record."""
        self.called: LRUCache[str, list[str]] = LRUCache(_MOST_CONTEXTS)
        """Without the guard: by context, the scenes and the entities with their own actions that were called in it."""
        self._raised = {_identity(effect) for effect in operation.owner_report.effects if _is_an_incident(effect)}
        """The effects for which an incident has been raised."""

    def add(self, observed: ObservedEffect) -> bool:
        """Keep an observed effect, and tell whether it was kept.

        A repeat does not replace one that was verified or stopped, or is still watched. If the guard stopped only the
        repeat, both are kept.
        """
        key: object = observed.position
        if observed.position is None:
            key = _identity(observed.effect)
        earlier = self.observed.get(key)
        if earlier is None:
            if observed.position is None and self._is_full() and not _is_an_incident(observed.effect):
                return False
        elif earlier.result.outcome in (Outcome.VERIFIED, Outcome.STOPPED) or earlier.is_open:
            if earlier.was_stopped or not observed.was_stopped:
                return False
            key = (key, Outcome.STOPPED)
            observed = replace(observed, position=None)
        self.observed[key] = observed
        return True

    def claim_incident(self, effect: EffectReport) -> bool:
        """Count an incident as raised for this effect, and tell whether it is the first."""
        identity = _identity(effect)
        is_first = identity not in self._raised
        self._raised.add(identity)
        return is_first

    def has_seen(self, entity_id: str) -> bool:
        """Tell whether anything has been seen to be done to an entity."""
        return any(observed.effect.entity_id == entity_id for observed in self.observed.values())

    def add_to(self, report: OperationReport, home: Home) -> OperationReport:
        """Return the owner's report with the observed effects. Adding them again changes nothing."""
        effects = list(report.effects)
        # An unplanned effect is listed once as having come, and once as having been stopped.
        unplanned: dict[tuple[_Identity, bool], int] = {}
        for index, effect in enumerate(effects):
            if effect.unplanned:
                unplanned[_identity(effect), effect.outcome is Outcome.STOPPED] = index
        results = {}
        for observed in self.observed.values():
            position = observed.position
            if position is None:
                key = (_identity(observed.effect), observed.was_stopped)
                if key not in unplanned:
                    unplanned[key] = len(effects)
                    effects.append(observed.effect)
                position = unplanned[key]
            listed = effects[position]
            if listed.outcome != observed.result.outcome or listed.reason != observed.result.reason:
                results[position] = observed.result
        if not results:
            return report
        return reports.with_results(report.model_copy(update={"effects": effects}), results, home)

    def _is_full(self) -> bool:
        return sum(observed.position is None for observed in self.observed.values()) >= _MOST_UNPLANNED


def _identity(effect: EffectReport) -> _Identity:
    """Return what tells an unplanned effect from others. Its path counts only if it is an incident.

    So what is allowed is listed once, although a group's member is called twice: through the group, and then itself.
    """
    via = tuple(effect.via) if _is_an_incident(effect) else ()
    return _Identity(effect.entity_id, effect.action, effect.step_service, via)


def _is_an_incident(effect: EffectReport) -> bool:
    return bool(effect.unplanned) and effect.decision in (Decision.CONFIRM, Decision.DENY)
