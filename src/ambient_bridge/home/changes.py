"""A change to one device: what it means, the calls that make it, and how to see that it happened."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.entity import Entity
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class ServiceCall:
    """One call of a Home Assistant service, as it will be sent."""

    service: str
    """The whole name, as `domain.service`."""
    entity_id: str | None = None
    data: Mapping[str, Json] = field(default_factory=dict)
    private: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """More data, which is sent but never shown or stored."""


@dataclass(frozen=True, slots=True)
class Edit(ServiceCall):
    """A change to the hub's configuration, which no service makes. `service` names it for the writer."""


@dataclass(frozen=True, slots=True)
class Goal:
    """How to see, in an entity's reported state, that a change has happened."""

    reached: Callable[[Entity], bool]
    underway: frozenset[str] = frozenset()
    """States on the way there, such as `locking`."""
    failed: frozenset[str] = frozenset()
    """States in which it has given up, such as `jammed`."""
    partial: bool = False
    """The call asks for more than this shows, as `play_media` does. Being there already then proves nothing."""
    repeats: bool = False
    """Each further change counts as reaching it anew, as with a counter that several runs step."""
    shows_failure: bool = True
    """False where the device passes through the same states when it fails. An error from the hub then outranks them."""


@dataclass(frozen=True, slots=True)
class Change:
    """What is done to a subject, in the terms that the policy judges: an action and its values."""

    action: Action
    values: Values = field(default_factory=dict)
    same_as: frozenset[Action] = frozenset()
    """Other words for this very change (`set` a brightness is `turn_on`). A rule on any of them matches."""
    implies: frozenset[Action] = frozenset()
    """What it does besides (unlatching also unlocks). A `deny` or `confirm` on these matches; an `allow` does not."""
    goal: Goal | None = field(default=None, compare=False)
    """None when there is nothing to observe."""
    possible: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    """For a value that is `UNKNOWN_VALUE`, what is known of it: a number lies between the least and the greatest of
    these, and anything else is one of them."""
    directions: Mapping[str, int] = field(default_factory=dict)
    """For a value that is reached by a relative step: 1 if that raises it, and -1 if it lowers it."""
    may_hold_a_code: bool = field(default=False, kw_only=True)
    """What is `possible` is then for the policy alone, and is not recorded."""

    def may_set(self, name: str, option: str) -> bool:
        """Tell whether it may set the value called `name` to this option. A value that is not known may be any."""
        value = self.values.get(name, UNKNOWN_VALUE)
        if value != UNKNOWN_VALUE:
            return value == option
        return name not in self.possible or option in self.possible[name]


@dataclass(frozen=True, slots=True)
class Move:
    """One service call of a command, with how to send it and how to see its result."""

    call: ServiceCall
    goal: Goal | None = field(default=None, compare=False)
    needs_code: bool = False
    """The executor adds `code` to the call's data at the last moment, so a plan never holds one."""
    blocks: bool = False
    """The hub replies only when a whole run has ended, so a goal that is seen stands in for the reply."""
    after_seconds: float = 0
    """A pause before it. A move that has one is the end of a pulse, and is sent whatever became of the move before."""


@dataclass(frozen=True, slots=True)
class Command:
    """A change to one device, with the calls that make it."""

    change: Change
    moves: tuple[Move, ...]
    """Sent in order, each once the one before is accepted."""
