"""The automations that a search has set off, and the waiting runs that it has released, nearest first.

A template entity's action that is waiting for something is not seen.
"""

from collections import deque
from collections.abc import Callable, Iterable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED, Trigger
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.leads import Chain, Lead, RunStarted, StateChanged
from ambient_bridge.planner.readers import callers_of
from ambient_bridge.planner.starts import every_start
from ambient_bridge.planner.triggers import Firing


class KnockOns:
    """A queue of the runs that a search has set off. The search takes from it once it has no other lead."""

    def __init__(self, context: SearchContext, enabled: Iterable[str]) -> None:
        self._context = context
        self._graph = context.graph
        self.enabled = set(enabled)
        """The automations that the request itself enables."""
        self.dormant: dict[str, list[RunStarted]] = {}
        """The runs that would have started, were their automations enabled."""
        self._waiting: deque[RunStarted | StateChanged] = deque()
        self._released: set[tuple[str, bool, frozenset[str]]] = set()

    def set_off(self, cause: Chain, firings: Iterable[Firing], keeps_context: Callable[[Trigger], bool]) -> None:
        """Queue what each of these triggers starts. `keeps_context` tells those that hand the cause's context on."""
        for listener, arguments, delay in firings:
            entity = self._graph.home.entities.get(listener.routine_id)
            if entity is None:
                continue
            chain = cause.as_knock_on(delay, cause.supplied).keeping_context(keeps_context(listener.trigger))
            chain = chain.passing_text_on(bool(cause.text_keys))
            if entity.domain not in DEFINED:
                # A template entity with triggers of its own.
                self._waiting.append(StateChanged(chain, entity))
            elif listener.waiting:
                self._release(chain, entity)
            elif self._context.is_enabled(entity, self.enabled):
                self._waiting.append(RunStarted(chain, entity, arguments))
            else:
                self.dormant.setdefault(entity.id, []).append(RunStarted(chain, entity, arguments))

    def enable(self, automation_id: str) -> None:
        """Count an automation as enabled, and queue the runs that it has missed.

        The order of the steps is not relied on, so a change before the enabling counts too.
        """
        self.enabled.add(automation_id)
        self._waiting.extend(self.dormant.pop(automation_id, ()))

    def end(self, cause: Chain, routine: Subject) -> None:
        """Queue the runs that may be waiting for this routine, as they go on when it ends or is stopped."""
        if self._context.is_running(routine):
            for caller in callers_of(self._graph, routine):
                self._release(cause.as_knock_on(), caller)

    def unfollowed(self) -> set[str]:
        """Return the IDs of all that has been set off and not yet followed, disabled automations included."""
        return {lead.subject.id for lead in self._waiting} | self.dormant.keys()

    def next(self) -> Lead | None:
        """Take the oldest lead from the queue, or return None if it is empty."""
        return self._waiting.popleft() if self._waiting else None

    def _release(self, chain: Chain, entity: Entity) -> None:
        """Queue a run that is waiting. Nothing says how it was started or how far it has got, so all of it counts."""
        routine = self._graph.configuration.routine(entity.id)
        release = (entity.id, chain.supplied, chain.text_keys)
        if routine is None or not self._context.is_running(entity) or release in self._released:
            return
        self._released.add(release)
        chain = chain.without_context()  # it goes on in the context in which it started
        for arguments in every_start(routine, self._graph.interpreter):
            self._waiting.append(RunStarted(chain, entity, arguments))
        if entity.domain == "script":
            self._waiting.append(StateChanged(chain.through(entity), entity, frozenset({"off"})))
        self.end(chain.through(entity), entity)
