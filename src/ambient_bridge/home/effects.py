"""What a request will really do, and what the policy says of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.subjects import Subject

A_DAY = 86400


class RoutineVersion(NamedTuple):
    """A scene, a script or an automation, as it was defined when the plan was made."""

    entity_id: str
    fingerprint: str


class UnseenCause(StrEnum):
    """Why the bridge cannot tell what a `run_unseen` effect does."""

    SERVICE = "service"
    """A step of the routine calls an opaque service, which is the effect's `step_service`."""
    STEP = "step"
    """A template chooses a step's service or target, or the step cannot be read."""
    DEFINITION = "definition"
    """Home Assistant does not give out the definition of the routine, as with a vendor's scene."""
    ACTIONS = "actions"
    """The entity passes a command on in a way that Home Assistant does not give out, as a template light does."""
    SOURCES = "sources"
    """The entity may be worked out from what changes, and an automation on it touches something guarded or denied."""


@dataclass(frozen=True, slots=True)
class Effect:
    """One thing that would happen to one subject. The policy judges each effect by itself."""

    subject: Subject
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
    lateness: float = 0
    """How many seconds later than `delay` it may come. `A_DAY` stands for any hour, as after a wait."""
    step_service: str | None = None
    """The service that the routine's step calls, where a step makes it."""
    inside: tuple[RoutineVersion, ...] = ()
    """The routine whose step or member it is, last, after those that called that one. It starts afresh at each
    automation that is set off."""
    unseen: UnseenCause | None = None
    """Set for the action `run_unseen`."""
    trustable: bool = True
    """False where no `[[trust]]` may stand in for the owner, for a reason that the rules cannot see: the client
    supplies the data of an unseen call, it enables an opening, a code is needed, or it was not followed to its end."""
    supplied: bool = False
    """For `run_unseen`: the client supplies its data, which is why it is not `trustable`. For any other action: the
    client's variables reach the step that makes it."""
    intercepted: bool = False
    """The guard asks the bridge before the call that makes it runs."""
    deferrable: bool = False
    """It is intercepted, and what the plan could not work out about it will be known by then."""

    @property
    def opaque_service(self) -> str | None:
        """Return the service that it calls, if the bridge cannot see what that does."""
        return self.step_service if self.unseen is UnseenCause.SERVICE else None

    @property
    def conditional(self) -> bool:
        """Tell whether it is a step of the request's own run that may not happen, as one behind a condition."""
        return not (self.certain or self.knock_on or self.change.action is Action.RUN_UNSEEN)


class Decision(StrEnum):
    """What the policy says to do: go ahead, ask the owner first, or refuse."""

    ALLOW = "allow"
    CONFIRM = "confirm_required"
    DENY = "deny"


def strictest(decisions: Iterable[Decision]) -> Decision:
    """Return the strictest of these decisions, or `allow` if there are none."""
    return max(decisions, key=list(Decision).index, default=Decision.ALLOW)


@dataclass(frozen=True, slots=True)
class Verdict:
    """The policy's decision on one effect, with the rules behind it."""

    decision: Decision
    rules: tuple[str, ...] = ()
    """The names of the rules that decided it, sorted."""
    reason: str | None = None
    """In plain words, where the names do not say it all: no rule allows it, a limit's range, read-only mode."""
    deferred: bool = False
    """It is allowed only because the guard will have the real call judged."""
