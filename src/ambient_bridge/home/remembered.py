"""A route that no plan showed, and that a request was seen to take."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import orjson

from ambient_bridge.home.actions import Action, Value
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import RoutineVersion, UnseenCause

_PARTS = {Action.PULSE: (Action.TURN_ON, Action.TURN_OFF)}
"""It is not known which part of such a change took the route."""


@dataclass(frozen=True)
class RememberedRoute:
    """The fields from `via` on mean what they mean in an `Effect` and its `Change`. Databases hold these names."""

    entry: str
    """The ID of the entity that the request changed."""
    entry_action: Action
    option: str | None
    """What the entry was set to, if it is a list of options."""
    entity_id: str
    """What that led to."""
    action: Action
    routines: tuple[RoutineVersion, ...] = ()
    """Those on the way. It holds only while they are unchanged, and the automations among them are enabled."""
    via: tuple[str, ...] = ()
    values: dict[str, Value] = field(default_factory=dict)
    same_as: frozenset[Action] = frozenset()
    implies: frozenset[Action] = frozenset()
    knock_on: bool = True
    step_service: str | None = None
    unseen: UnseenCause | None = None
    trustable: bool = True
    supplied: bool = False

    @cached_property
    def id(self) -> str:
        """Return what the owner calls it. The same way, seen again with other values, keeps its ID."""
        way = [self.entry, self.entry_action, self.option, self.via, self.entity_id, self.action, self.step_service]
        return hashlib.sha256(orjson.dumps(way)).hexdigest()[:8]

    @property
    def change(self) -> Change:
        """Return what was done at its end."""
        return Change(self.action, self.values, self.same_as, self.implies)

    def starts_with(self, change: Change) -> bool:
        """Tell whether this change to its entry does what the one that took it did."""
        does = {change.action, *change.same_as, *change.implies}
        is_same_action = not does.isdisjoint({self.entry_action, *_PARTS.get(self.entry_action, ())})
        return is_same_action and (self.option is None or change.may_set("value", self.option))


RememberedRoutes: TypeAlias = Mapping[str, Sequence[RememberedRoute]]
"""By their entry."""
