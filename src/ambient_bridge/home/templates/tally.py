"""What one evaluation keeps track of: the work that it has done, the states that it read, and whether it may fail."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import product

from ambient_bridge.home.home import Home
from ambient_bridge.home.templates.members import (
    FAILED,
    UNKNOWN,
    Abstract,
    AnyOf,
    FixedList,
    LooseList,
    StateObject,
    known_text,
    members,
    weight,
)
from ambient_bridge.home.templates.reads import Detail
from ambient_bridge.home.templates.values import item_of, join, without

_MOST_STEPS = 30_000
_MOST_STEPS_IN_ALL = 3 * _MOST_STEPS
_MOST_COMBINATIONS = 2_048


class NotUnderstoodError(Exception):
    """The template is too much work, or does something that is not modelled: it may give and read anything."""


@dataclass(frozen=True, slots=True)
class Environment:
    """The home that templates are evaluated in."""

    home: Home
    assumed: Mapping[str, Abstract] = field(default_factory=dict)
    """States that are taken as given, by entity ID."""
    notes_details: bool = False
    """Whether to note which state or attribute of each entity is read."""


class Tally:
    """The running account of one evaluation."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.home = environment.home
        self.entities: set[str] = set()
        self.domains: set[str] = set()
        self.everything = False
        self.details: set[Detail] = set()
        self.variables: set[str] = set()
        self.may_fail = False
        self.steps = 0.0
        self._earlier_steps = 0.0

    def start_template(self) -> None:
        """Give the next template a budget of its own, as long as the whole evaluation has not cost too much."""
        self._earlier_steps += self.steps
        self.steps = 0.0 if self._earlier_steps < _MOST_STEPS_IN_ALL else _MOST_STEPS

    @property
    def has_time(self) -> bool:
        """Tell whether there is budget left for work that only adds precision."""
        return self.steps < _MOST_STEPS / 3

    def note_detail(self, value: Abstract, part: str) -> None:
        """Note that this part is read of each state object that the value may be, or may have in a list."""
        for member in members(value) if self.environment.notes_details else ():
            if isinstance(member, (FixedList, LooseList)):
                self.note_detail(item_of(member), part)
            elif isinstance(member, StateObject) and (entity_id := known_text(member.entity_id)):
                self.details.add(Detail(entity_id, part))

    def spend(self, steps: float) -> None:
        """Count some work, and end the evaluation when there has been too much."""
        self.steps += steps
        if self.steps > _MOST_STEPS:
            raise NotUnderstoodError

    def settle(self, value: Abstract) -> Abstract:
        """Note whether an operation may have failed, and return what it gives if it did not."""
        if value is UNKNOWN or value is FAILED or (isinstance(value, AnyOf) and FAILED in value.members):
            self.may_fail = True
            return without(value, FAILED)
        return value

    def each(self, operation: Callable[..., Abstract], *values: Abstract) -> Abstract:
        """Return all that an operation may give for any combination of the members of these values."""
        if AnyOf not in map(type, values):
            self.spend(1)
            return self.settle(operation(*values))
        choices = [members(value) for value in values]
        count = math.prod(map(len, choices))
        while count > _MOST_COMBINATIONS:
            choices[choices.index(max(choices, key=len))] = (UNKNOWN,)
            count = math.prod(map(len, choices))
        self.spend(count)
        return self.settle(self.merge(*[operation(*combination) for combination in product(*choices)]))

    def merge(self, *values: Abstract) -> Abstract:
        """Return the union of these values, and count the work."""
        if len(values) == 1:
            return values[0]
        self.spend(sum(map(weight, values)) / 8)
        return join(*values)
