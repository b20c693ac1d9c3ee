"""All that has been seen to follow from one operation in the hub, and how it goes into the operation's report."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport, OperationReport, Outcome
from ambient_bridge.control.execution import reports
from ambient_bridge.control.execution.follow_up import MOVING_SECONDS, SILENT_SECONDS
from ambient_bridge.control.execution.verification import EffectResult, Watch
from ambient_bridge.control.following.clearance import Clearance
from ambient_bridge.control.following.incidents import Incident
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home

_MOST_CHANGES = 200
_MOST_CONTEXTS = 100
_MOST_UNPLANNED = 50
"""Of what the policy allows. Whatever it does not is listed in any case."""
CALLED = EffectResult(Outcome.UNVERIFIED, "Home Assistant made the call, and no state shows its result.")
_NOT_SEEN = EffectResult(Outcome.UNVERIFIED, "Home Assistant made the call, but it has not been seen.", True)
_ON_ITS_WAY = EffectResult(Outcome.UNVERIFIED, "It set out, and has not been seen to get there.", True)


@dataclass(slots=True, eq=False)
class Sighting:
    """One effect that really came, or that the guard stopped."""

    position: int | None
    """In the owner's report, if the plan has it."""
    effect: EffectReport
    result: EffectResult = CALLED
    context_id: str = ""
    watch: Watch | None = None
    deadline: float = field(default_factory=lambda: time.monotonic() + SILENT_SECONDS)

    @property
    def is_open(self) -> bool:
        """Whether a later state may still change its outcome."""
        return self.watch is not None and self.result.provisional and time.monotonic() < self.deadline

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
            self.result, self.deadline = _ON_ITS_WAY, time.monotonic() + MOVING_SECONDS


class Aftermath:
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        self.clearance = Clearance(operation)
        self.sightings: dict[object, Sighting] = {}
        self.is_being_sent = False
        """Its sender has still to record it as done, and will then add what has been seen."""
        self.activity = 0
        """Rises with each sign that something follows from it."""
        self.has_reactions = False
        """It has set off an automation."""
        self.changes: deque[tuple[EffectReport, Entity]] = deque(maxlen=_MOST_CHANGES)
        """The latest changes of state that descend from it, each with its step."""
        self.incidents: list[Incident] = []
        self.recording: set[asyncio.Task[None]] = set()
        """The tasks that put its incidents on record."""
        self.called: LRUCache[str, list[str]] = LRUCache(_MOST_CONTEXTS)
        """Without the guard: by context, the scenes and the entities with their own actions that were called in it."""
        self._raised = {_key(effect) for effect in operation.owner_report.effects if _is_an_incident(effect)}
        """The effects for which an incident has been raised."""

    def add(self, sighting: Sighting) -> bool:
        """Keep a sighting, and tell whether it was. A repeat does not hide that the effect came, or was stopped."""
        key = _key(sighting.effect) if sighting.position is None else sighting.position
        if earlier := self.sightings.get(key):
            if earlier.result.outcome in (Outcome.VERIFIED, Outcome.STOPPED) or earlier.is_open:
                is_news = sighting.result.outcome is Outcome.STOPPED and earlier.result.outcome is not Outcome.STOPPED
                return is_news and self._keep((key, Outcome.STOPPED), replace(sighting, position=None))
        elif sighting.position is None and self._is_full() and not _is_an_incident(sighting.effect):
            return False
        return self._keep(key, sighting)

    def is_new_incident(self, effect: EffectReport) -> bool:
        """Tell whether no incident has been raised for this effect yet, and count one as raised."""
        is_new = _key(effect) not in self._raised
        self._raised.add(_key(effect))
        return is_new

    def has_seen(self, entity_id: str) -> bool:
        """Tell whether anything has been seen to be done to an entity."""
        return any(sighting.effect.entity_id == entity_id for sighting in self.sightings.values())

    def add_to(self, report: OperationReport, home: Home) -> OperationReport:
        """Return the owner's report with the sightings. Adding them again changes nothing."""
        effects = list(report.effects)
        listed = {_slot(effect): position for position, effect in enumerate(effects) if effect.unplanned}
        results = {}
        for sighting in self.sightings.values():
            position, effect = sighting.position, sighting.effect
            slot = _key(effect), sighting.result.outcome is Outcome.STOPPED
            if position is None and (position := listed.get(slot)) is None:
                position = listed[slot] = len(effects)
                effects.append(effect)
            if (effects[position].outcome, effects[position].reason) != (
                sighting.result.outcome,
                sighting.result.reason,
            ):
                results[position] = sighting.result
        return (
            reports.with_results(report.model_copy(update={"effects": effects}), results, home) if results else report
        )

    def _is_full(self) -> bool:
        return sum(sighting.position is None for sighting in self.sightings.values()) >= _MOST_UNPLANNED

    def _keep(self, key: object, sighting: Sighting) -> bool:
        self.sightings[key] = sighting
        return True


def _key(effect: EffectReport) -> tuple[object, ...]:
    """What is allowed is listed once, although a group's member is called twice: through the group, and then itself."""
    way = effect.via if _is_an_incident(effect) else ()
    return effect.entity_id, effect.action, effect.step_service, *way


def _slot(effect: EffectReport) -> tuple[object, bool]:
    return _key(effect), effect.outcome is Outcome.STOPPED


def _is_an_incident(effect: EffectReport) -> bool:
    return bool(effect.unplanned) and effect.decision in (Decision.CONFIRM, Decision.DENY)
