"""When a request is to be sent, and what is stored with it until then. Moments are epoch seconds."""

import math
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ambient_bridge.home.actions import Action, Value
from ambient_bridge.home.periods import DAY
from ambient_bridge.home.state_conditions import StateCondition

MOST_AHEAD_SECONDS = 30 * DAY
LONGEST_SECONDS = 7 * DAY
"""The longest `duration`, and the longest watch."""
MOST_LATE_SECONDS = 300
MOST_SCHEDULED = 20
"""How many requests of one client may wait for their time."""


@dataclass(frozen=True, slots=True)
class StateWatch:
    """What a watching operation waits for."""

    entity_id: str
    condition: StateCondition
    words: str
    """Such as `Front Door is open`."""
    until: float
    holds: bool
    """Whether it was so at the last look. Only a change from false to true counts."""


@dataclass(frozen=True, slots=True)
class Timing:
    """The times that a request asks for. They are fixed when it is made."""

    due_at: float | None = None
    """None for a request that is sent at once, and for a watch whose state has not come."""
    duration: float | None = None
    ends_at: float | None = None
    """Set where the duration runs from a time on the clock, and not from the sending."""
    watch: StateWatch | None = None

    @property
    def is_for_later(self) -> bool:
        """Whether the request waits for a time or for a state."""
        return self.due_at is not None or self.watch is not None

    @property
    def deadline(self) -> float:
        """The last moment at which a request that is due may be sent. None of it is sent once its end has come."""
        assert self.due_at is not None
        return min(self.due_at + MOST_LATE_SECONDS, self.ends_at or math.inf)

    def put_back_at(self, sent_at: float) -> float | None:
        """Return when a request that is sent at this moment is to be put back."""
        if self.duration is None:
            return None
        return self.ends_at or sent_at + self.duration


class ActionWithValues(NamedTuple):
    """An action with its values, as a tool takes them."""

    action: Action
    values: Mapping[str, Value]


@dataclass(frozen=True, slots=True)
class WayBack:
    """How one entity is put back."""

    entity_id: str
    actions: tuple[ActionWithValues, ...]
    asked: ActionWithValues
    """What the request asked of it."""
    state_before: str
    attributes_before: Mapping[str, Any]
    secures: bool = False
    """It locks or closes a guarded device."""
    extends: bool = False
    """It goes back to how the device was before an earlier request too."""


@dataclass(frozen=True, slots=True)
class StoredSchedule:
    """What is stored with an operation that is sent later or put back, or that puts back an earlier one."""

    timing: Timing
    title: str
    """What the owner is shown, such as `Unlock Main Entrance`."""
    terms: tuple[str, ...] = ()
    """Digests of what was allowed or approved. See `control/planning/terms.py`."""
    detail: str | None = None
    """What the owner should read in full, such as the text of a notification."""
    ways_back: tuple[WayBack, ...] = ()
    """Set for an operation that puts back an earlier one."""
    follows: str | None = None
    """The `op_id` of that earlier one."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    """Repeats of a request that share its approval share this too."""

    @property
    def is_overdue(self) -> bool:
        """Whether the time in which it should have been sent has passed."""
        return self.timing.due_at is not None and time.time() > self.timing.deadline

    @property
    def secures(self) -> bool:
        """Whether it locks or closes a guarded device again, which is tried however late and for any client."""
        return any(way.secures for way in self.ways_back)
