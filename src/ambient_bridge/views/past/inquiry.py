"""The change that is to be explained, and the terms in which evidence about it is given."""

from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, TypeVar

from ambient_bridge.contract.answers import Answer
from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported
from ambient_bridge.home.entity import UNAVAILABLE, Context, Entity
from ambient_bridge.home.routines.naming import counterparts, groups_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.trace_steps import TracedStep
from ambient_bridge.hub.traces import Trace

T = TypeVar("T")

_OPEN, _CLOSED = ("open", "opening"), ("closed", "closing")
_LEADS_TO: Mapping[str, tuple[str, ...]] = {
    "turn_on": ("on",),
    "turn_off": ("off",),
    "lock": ("locked", "locking"),
    "unlock": ("unlocked", "unlocking"),
    "open": (*_OPEN, "unlocked", "unlocking"),
    "close": _CLOSED,
    "disarm": ("disarmed", "disarming"),
    "arm_home": ("armed_home", "arming"),
    "arm_away": ("armed_away", "arming"),
    "arm_night": ("armed_night", "arming"),
    "play": ("playing",),
    "pause": ("paused",),
}
_OPPOSITES = [
    ("turn_on", "turn_off"), ("lock", "unlock"), ("open", "close"), ("play", "pause"),
    ("arm_home", "disarm"), ("arm_away", "disarm"), ("arm_night", "disarm"),
]  # fmt: skip


class Grade(StrEnum):
    CONFIRMED = "confirmed"
    STRONG = "strong"
    POSSIBLE = "possible"
    UNKNOWN = "unknown"


class Evidence(Answer):
    grade: Grade
    kind: Literal["automation", "script", "bridge", "person", "entity", "service"]
    entity_id: str | None = None
    name: str | None = None
    trigger: str | None = None
    run_id: str | None = None
    step: str | None = None
    client: str | None = None
    op_id: str | None = None
    service: str | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Incident:
    """One change, taken from its beginning: for a door that is now `open`, the moment of `opening`."""

    entity: Entity
    at: float
    state: str
    since: float = 0.0
    """When the state before it began. Nothing earlier can have been the cause."""
    context: Context | None = None
    """Known only for the entity's latest report."""

    def follows_from(self, action: str) -> bool:
        """`action` is a service or one of the bridge's own words."""
        verb = _verb(action)
        return self.state in _LEADS_TO.get(verb, ()) or (verb == "toggle" and self.state != UNAVAILABLE)

    def contradicts(self, action: str) -> bool:
        """The hub stamps a call's context on whatever an entity reports in the next five seconds, related or not."""
        verb = _verb(action)
        opposite = (other for pair in _OPPOSITES if verb in pair for other in pair if other != verb)
        return self.state == UNAVAILABLE or any(self.state in _LEADS_TO[other] for other in opposite)


@dataclass(frozen=True, slots=True)
class Inquiry:
    hub: Hub
    home: VisibleHome
    notes: list[str] = field(default_factory=list)

    async def attempt(self, request: Awaitable[T]) -> T | None:
        """A source that this hub or token does not offer costs only its own evidence, and the answer says so."""
        try:
            return await request
        except (HubAdminRequired, HubError, Unsupported) as error:
            lacking = isinstance(error, HubAdminRequired)
            note = (
                "Traces were not checked: the bridge's token is not an administrator's." if lacking else error.message
            )
            self.notes.extend({self.home.conceal(note)}.difference(self.notes))
            return None

    def last_step_on(self, incident: Incident, trace: Trace) -> TracedStep | None:
        """The last call before the change that was aimed at the entity, by itself, its group or its place."""
        whole, entity = self.home.whole, incident.entity
        ids = {other.id for other in (entity, *groups_of(whole, entity), *counterparts(whole, entity))}
        # A place passes over hidden, config and diagnostic entities.
        placed = not (entity.hidden_in_hub or entity.category)
        for step in reversed(trace.steps):
            domain, dot, _ = step.kind.partition(".")
            if not dot or step.at > incident.at or step.result == "disabled":
                continue
            in_place = placed and any(entity.id in whole.ids(*place) for place in step.places)
            if not ids.isdisjoint(step.entity_ids) or (in_place and domain in (entity.domain, "homeassistant")):
                return step
        return None


def _verb(action: str) -> str:
    word = action.rpartition(".")[2]
    return word.removeprefix("alarm_").removeprefix("media_").removesuffix("_cover").removesuffix("_valve")
