"""What a request will really do, and what the policy says of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.entity import Entity


@dataclass(frozen=True, slots=True)
class Effect:
    entity: Entity
    """Made up, with just an ID, name and kind, where the hub has none: a notify service, an automation to create."""
    change: Change
    """In the device's own terms. For a stand-in, `decide()` judges the opening action of its kind."""
    via: tuple[str, ...] = ()
    """The IDs of the groups, routines and wrappers that lead to it, outermost first."""
    within: tuple[Entity, ...] = ()
    """The groups through which it was named."""
    service: str | None = None
    """Set only by `ha_call_action`, which nothing but an `allow` that names the service can grant."""
    asks: str | None = None
    """Why it needs the owner even where the rules allow it."""
    knock_on: bool = False
    """Done by an automation that the request may set off, not by the request."""
    certain: bool = True
    """False behind a condition, a branch, a wait or a guess: then its not happening is no failure."""
    lasting: bool = True
    """False where the request changes the entity in another way too, so that this may never show."""
    delay: float = 0
    """The seconds of known delay that come before it."""
    basis: str = ""
    """A fingerprint of the definition that it was read from. An approval does not outlive it."""

    @property
    def conditional(self) -> bool:
        return not (self.certain or self.knock_on or self.change.action is Action.RUN_UNSEEN)


class Decision(StrEnum):
    ALLOW = "allow"
    CONFIRM = "confirm_required"
    DENY = "deny"


def strictest(decisions: Iterable[Decision]) -> Decision:
    return max(decisions, key=list(Decision).index, default=Decision.ALLOW)


@dataclass(frozen=True, slots=True)
class Verdict:
    decision: Decision
    rules: tuple[str, ...] = ()
    """The names of the rules that decided it, sorted."""
    reason: str | None = None
    """In plain words, where the names do not say it all: no rule allows it, a limit's range, read-only mode."""
