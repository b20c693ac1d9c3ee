"""A helper that counts down. `start` may take a `value`: how long, as `H:MM:SS` or in seconds."""

import re
from dataclasses import dataclass

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Command, Goal
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.controllable import Controllable, Service, Verb
from ambient_bridge.home.devices.dials import Dial
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

_SPAN = re.compile(r"(?:(\d{1,4}):([0-5]\d):)?(\d{1,7})")


@dataclass(frozen=True)
class Duration(Dial):
    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        return Accepts(unit="H:MM:SS, or seconds")

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        span = self.from_hub(asked)
        if span == UNKNOWN_VALUE:
            raise InvalidArgument(f"{entity.id} takes a value like {accepts.unit}, not {asked!r}.")
        if span == "0:00:00":
            raise InvalidArgument(f"Given no time, {entity.id} would run for its usual time.", "To end it, use `stop`.")
        return span

    def from_hub(self, raw: Json) -> Value:
        found = _SPAN.fullmatch(str(raw).strip())
        if not found:
            return UNKNOWN_VALUE
        seconds = int(found[1] or 0) * 3600 + int(found[2] or 0) * 60 + int(found[3])
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


class Timer(Controllable):
    domains = ("timer",)
    kind = Kind.HELPER
    attributes = frozenset({"editable", "duration", "remaining", "finishes_at"})
    stale = {"active": frozenset({"remaining"})}
    verbs = {
        Action.START: Verb("start", in_state("active")),
        Action.PAUSE: Verb("pause", in_state("paused", "idle")),
        Action.STOP: Verb("cancel", in_state("idle")),
    }
    dials = {"value": Duration("start", "duration", "duration")}
    with_values = frozenset({Action.START})
    services = {"start": Service((Action.START,), ("value",)), "finish": Service((Action.STOP,)), "change": Service()}
    states = {"active": Action.START, "paused": Action.PAUSE, "idle": Action.STOP}

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        """A duration can be given only by starting."""
        change = self.change(entity, Action.START if values else action, values)
        return Command(change, (self.move(entity, self.verbs[change.action].service, self.data(values), change.goal),))

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        goal = super().goal(entity, action, values)
        if goal is None or action is not Action.START or entity.state != "active":
            return goal
        # Starting a running timer winds it up again.
        return Goal(lambda now: goal.reached(now) and now.updated_at > entity.updated_at)

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """The time that it had left has run on since."""
        return [(Action.STOP, {})] if before.state == "idle" != now.state else []


TYPE = Timer()
