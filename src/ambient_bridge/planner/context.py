"""What the searches for one step of a request share, and the answers that outlive them."""

from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.budget import Budget, OutOfBudget
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.interpreter import Interpreter
from ambient_bridge.planner.judge import Judge
from ambient_bridge.planner.variables import RunArguments

_MOST_QUESTIONS_DEEP = 12
_MOST_ANSWERS = 20_000

T = TypeVar("T")


class Consulted(NamedTuple):
    """The entities whose present state an answer rests on. A side search looks at no other."""

    enabled: set[str]
    running: set[str]
    states: set[str]
    available: set[str]


class _SavedAnswer(NamedTuple):
    value: object
    consulted: Consulted
    facts: tuple[object, ...]


@dataclass
class SearchContext:
    """What a search shares with its side searches: the graph, the judge and the budget.

    It notes each present state that a side search consults through it. A cached answer is used again only while all of
    those are the same.
    """

    graph: Graph
    judge: Judge
    budget: Budget = field(default_factory=Budget)
    _consulted: Consulted = field(default_factory=lambda: Consulted(set(), set(), set(), set()))
    _open_questions: list[Hashable] = field(default_factory=list)
    _shallowest_loop: int = _MOST_QUESTIONS_DEEP
    """Of the questions being asked, the first that has been met again inside itself."""

    def interpreter_for(self, arguments: RunArguments) -> Interpreter:
        """Return the interpreter for a run. What is worked out from a client's variables is not kept for later."""
        return self._unabridged if arguments.supplied else self.graph.interpreter

    @cached_property
    def _unabridged(self) -> Interpreter:
        return self.graph.interpreter.unabridged()

    def is_enabled(self, automation: Entity, by_the_request: Set[str]) -> bool:
        """Tell whether an automation is enabled, or is among those that the request enables."""
        self._consulted.enabled.add(automation.id)
        return automation.state == "on" or automation.id in by_the_request

    def is_running(self, routine: Subject) -> bool:
        """Tell whether a script or an automation has a run under way."""
        self._consulted.running.add(routine.id)
        return is_running(routine)

    def is_available(self, entity: Entity) -> bool:
        """Tell whether an entity is available."""
        self._consulted.available.add(entity.id)
        return entity.available

    def rests_on_state_of(self, entity: Subject) -> None:
        """Note that the answer being worked out holds only while this entity stays in its state."""
        self._consulted.states.add(entity.id)

    @contextmanager
    def without_trust(self) -> Iterator[None]:
        """Judge by the other rules alone. Answers found so outlive the trusts, which change far more often."""
        judge, self.judge = self.judge, self.judge.without_trust
        try:
            yield
        finally:
            self.judge = judge

    def answer(self, question: Hashable, work_out: Callable[[], T], if_circular: T, enabled: Set[str]) -> T:
        """Return the answer to a side question, which later plans share for as long as what it rests on holds.

        A question that leads back to itself adds nothing there, so the inner one gets `if_circular`. `enabled` are
        the automations that the request enables.
        """
        answers = self.graph.answers.setdefault(self.judge.key, {})
        saved = cast("_SavedAnswer | None", answers.get(question))
        if saved is None or saved.facts != self._facts(saved.consulted, enabled):
            if question in self._open_questions:
                self._shallowest_loop = min(self._shallowest_loop, self._open_questions.index(question))
                return if_circular
            saved = self._work_out(question, work_out, enabled, answers)
        if self._open_questions:
            for outer, inner in zip(self._consulted, saved.consulted, strict=True):
                outer.update(inner)
        return cast("T", saved.value)

    def _work_out(
        self, question: Hashable, work_out: Callable[[], object], enabled: Set[str], answers: dict[Hashable, object]
    ) -> _SavedAnswer:
        """Work an answer out, noting all that it reads, and keep it in `answers` if it is complete."""
        depth = len(self._open_questions)
        outer = self._consulted
        if depth >= _MOST_QUESTIONS_DEEP:
            raise OutOfBudget
        self._open_questions.append(question)
        self._consulted = Consulted(set(), set(), set(), set())
        value = work_out()
        answer = _SavedAnswer(value, self._consulted, self._facts(self._consulted, enabled))
        self._open_questions.pop()
        self._consulted = outer
        # An answer that rests on one which is still being worked out may be too small to keep.
        if self._shallowest_loop >= depth:
            self._shallowest_loop = _MOST_QUESTIONS_DEEP
            if len(answers) >= _MOST_ANSWERS:
                answers.clear()
            answers[question] = answer
        return answer

    def _facts(self, consulted: Consulted, enabled: Set[str]) -> tuple[object, ...]:
        """Return how the consulted entities are now, to compare with how they were when an answer was saved."""
        entities = self.graph.home.entities
        return (
            [entities[id].state == "on" or id in enabled for id in consulted.enabled],
            [is_running(entities[id]) for id in consulted.running],
            [entities[id].state for id in consulted.states],
            [entities[id].available for id in consulted.available],
        )
