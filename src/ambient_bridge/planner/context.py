"""What the searches for one step of a request share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.planner.budget import Budget, OutOfBudget
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge

_MOST_QUESTIONS_DEEP = 12
_MOST_ANSWERS = 20_000

T = TypeVar("T")


@dataclass
class SearchContext:
    graph: Graph
    judge: Judge
    budget: Budget = field(default_factory=Budget)
    _asking: list[Hashable] = field(default_factory=list)
    _shallowest_loop: int = _MOST_QUESTIONS_DEEP
    """Of the questions being asked, the first that has been met again inside itself."""

    def answer(self, question: Hashable, work_out: Callable[[], T], if_circular: T) -> T:
        """Return the answer to a side question, which later plans share for as long as it holds.

        A question that leads back to itself adds nothing there, so the inner one gets `if_circular`.
        """
        if question in self._answers:
            return cast("T", self._answers[question])
        if question in self._asking:
            self._shallowest_loop = min(self._shallowest_loop, self._asking.index(question))
            return if_circular
        depth = len(self._asking)
        if depth >= _MOST_QUESTIONS_DEEP:
            raise OutOfBudget
        self._asking.append(question)
        found = work_out()
        self._asking.pop()
        # An answer that rests on one which is still being worked out may be too small to keep.
        if self._shallowest_loop >= depth:
            self._shallowest_loop = _MOST_QUESTIONS_DEEP
            if len(self._answers) < _MOST_ANSWERS:
                self._answers[question] = found
        return found

    @cached_property
    def _answers(self) -> dict[Hashable, object]:
        """These are the only present states that a side search looks at."""
        graph, entities = self.graph, self.graph.home.entities
        enabled = frozenset(id for id in graph.home.ids("domain", "automation") if entities[id].state == "on")
        waiting = frozenset(id for id in graph.waiting_routines if id in entities and is_running(entities[id]))
        alarms = frozenset((id, entities[id].state) for id in graph.home.ids("domain", "alarm_control_panel"))
        return graph.answers.setdefault((self.judge.key, enabled, waiting, alarms), {})
