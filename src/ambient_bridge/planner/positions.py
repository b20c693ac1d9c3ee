"""A place in a run, with all that is known there, and how the ways through a routine part and meet."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from ambient_bridge.home.routines.model import Form, Instruction
from ambient_bridge.planner.conditions import Truth, all_hold
from ambient_bridge.planner.runs import OpenCondition
from ambient_bridge.planner.timing import AT_ONCE, Delay
from ambient_bridge.planner.variables import NO_SOURCES, Binding, Sources, Variables


class RunPosition(NamedTuple):
    """All that is known at one place in a run. Each method returns the position that holds a little further on."""

    variables: Variables
    delay: Delay = AT_ONCE
    certain: bool = True
    """The run gets here, and at once."""
    held_up: bool = False
    """A delay, a wait or another routine may have come before."""
    conditions: frozenset[OpenCondition] = frozenset()
    copies: int = 1
    """How many times the loops around it are gone through, round by round."""

    def assign(self, name: str, binding: Binding) -> "RunPosition":
        """Return the position after a variable is assigned."""
        return self._replace(variables=self.variables.assign(name, binding))

    def forget(self, names: Set[str], also_from: Sources = NO_SOURCES) -> "RunPosition":
        """Return the position with these variables unknown."""
        return self._replace(variables=self.variables.forget(names, also_from)) if names else self

    def after(self, delay: Delay) -> "RunPosition":
        """Return the position after a delay or a wait."""
        return self._replace(delay=self.delay.then(delay), certain=False, held_up=True)

    def in_doubt(self) -> "RunPosition":
        """Return this position for a run that may not get here."""
        return self._replace(certain=False)

    def split(self, truths: Sequence[Truth], place: str) -> tuple["RunPosition | None", "RunPosition | None"]:
        """Return the position if all these conditions hold and the one if they do not, or None for what cannot be."""
        answer = all_hold(truth.holds for truth in truths)
        if answer is not None:
            return (self, None) if answer else (None, self)
        undecided = set()
        sources = NO_SOURCES
        for number, truth in enumerate(truths):
            if truth.holds is None:
                undecided.add(OpenCondition(f"{place}/{number}", truth.sources))
                sources = sources.union(truth.sources)
        held = self._replace(certain=False, conditions=self.conditions | undecided)
        failed = self._replace(certain=False, conditions=self.conditions | {OpenCondition(f"{place}/not", sources)})
        return held, failed

    def join(self, other: "RunPosition") -> "RunPosition":
        """Return what is known where either this way or the other was taken."""
        return RunPosition(
            self.variables.join(other.variables),
            self.delay.either(other.delay),
            self.certain and other.certain,
            self.held_up or other.held_up,
            self.conditions | other.conditions,
            self.copies,
        )

    def beside(self, branch: "RunPosition", assigned: Set[str]) -> "RunPosition":
        """Return what is known once a parallel branch, which may assign these names, has ended too."""
        variables = self.variables
        for name in assigned:
            variables = variables.assign(name, branch.variables.get(name))
        delay = self.delay.later_of(branch.delay)
        certain = self.certain and branch.certain
        held_up = self.held_up or branch.held_up
        return RunPosition(variables, delay, certain, held_up, self.conditions | branch.conditions, self.copies)


def meet(positions: Iterable[RunPosition | None]) -> RunPosition | None:
    """Return what is known where these ways meet, or None if the run takes none of them."""
    met = None
    for position in positions:
        if position is not None:
            met = position if met is None else met.join(position)
    return met


def assigned_in(instructions: Sequence[Instruction]) -> frozenset[str]:
    """Return the names of the variables that these steps may assign, at any depth."""
    names: set[str] = set()
    waiting = list(instructions)
    while waiting:
        instruction = waiting.pop()
        if instruction.enabled is not False:
            names.update(instruction.variables, instruction.responses)
            for branch in instruction.branches:
                waiting += branch
    return frozenset(names)


def may_stop(instruction: Instruction) -> bool:
    """Tell whether a `stop` stands anywhere inside this step."""
    if instruction.enabled is False:
        return False
    for branch in instruction.branches:
        if any(map(may_stop, branch)):
            return True
    return instruction.form is Form.STOP
