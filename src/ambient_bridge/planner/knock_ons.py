"""The automations that a search has set off, nearest first."""

from collections import deque
from collections.abc import Iterable, Iterator

from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import Chain, Lead, RunStarted, StateChanged
from ambient_bridge.planner.starts import delay_of, every_start, triggered_by
from ambient_bridge.planner.triggers import Firing


class KnockOns:
    def __init__(self, graph: Graph, enabled: Iterable[str]) -> None:
        self._graph = graph
        self.enabled = set(enabled)
        """The automations that the request itself enables."""
        self.dormant: dict[str, list[Lead]] = {}
        """The runs that would have started, were their automations enabled."""
        self._waiting: deque[Lead] = deque()

    def set_off(self, cause: Chain, firings: Iterable[Firing]) -> None:
        """Queue what each of these triggers starts."""
        for firing in firings:
            entity = self._graph.home.entities.get(firing.listener.routine_id)
            if entity is None:
                continue
            if entity.domain not in DEFINED:
                # A template entity with triggers of its own.
                self._waiting.append(StateChanged(cause.as_knock_on(), entity))
            elif firing.listener.waiting:
                self._waiting.extend(self._resumed(cause, firing) if is_running(entity) else ())
            elif entity.state == "on" or entity.id in self.enabled:
                self._waiting.append(self._started(cause, firing))
            else:
                self.dormant.setdefault(entity.id, []).append(self._started(cause, firing))

    def enable(self, automation_id: str) -> None:
        """The order of the steps is not relied on: a change before the enabling counts too."""
        self.enabled.add(automation_id)
        self._waiting.extend(self.dormant.pop(automation_id, ()))

    def next(self) -> Lead | None:
        return self._waiting.popleft() if self._waiting else None

    def _started(self, cause: Chain, firing: Firing) -> RunStarted:
        graph, (id, trigger, _) = self._graph, firing.listener
        routine, environment = graph.configuration.automations.routines[id], graph.interpreter.environment
        arguments = triggered_by(routine, trigger, firing.facts, firing.sources, environment)
        chain = cause.as_knock_on(delay_of(trigger, firing.facts, environment))
        return RunStarted(chain, graph.home.entities[id], arguments)

    def _resumed(self, cause: Chain, firing: Firing) -> Iterator[RunStarted]:
        """Nothing says how a run that is waiting was started, or how far it has got."""
        graph, id = self._graph, firing.listener.routine_id
        routine = graph.configuration.routine(id)
        for arguments in every_start(routine, graph.interpreter.environment) if routine else ():
            others = arguments.others._replace(sources=firing.sources)
            yield RunStarted(cause.as_knock_on(), graph.home.entities[id], arguments._replace(others=others))
