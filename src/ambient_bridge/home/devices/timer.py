"""A helper that counts down. Its `value` is how long it runs, or with `relative` how much longer.

Home Assistant 2025.12 refuses to lengthen a timer beyond the time that it started with.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change, Command, Goal
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.controllable import Controllable, Service, Verb
from ambient_bridge.home.devices.dials import Dial
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

_SPAN = re.compile(r"(?:(\d{1,4}):([0-5]\d):)?(\d{1,7})")
_WITH_UNITS = re.compile(r"(\d{1,4}(\.\d{1,2})? ?[hms][a-z]* ?){1,3}", re.IGNORECASE)


def _seconds(text: str) -> int | None:
    found = _SPAN.fullmatch(text.strip())
    return int(found[1] or 0) * 3600 + int(found[2] or 0) * 60 + int(found[3]) if found else None


def _seconds_asked(text: str) -> int | None:
    """Return the seconds that a caller asks for, who may also give units, as in `5m`."""
    if not _WITH_UNITS.fullmatch(text.strip()):
        return _seconds(text)
    with suppress(InvalidArgument):  # its hint is about windows of history
        return round(parse_duration(text))
    return None


def _span(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _end_of(entity: Entity) -> float | None:
    """Return when a running timer finishes."""
    with suppress(ValueError):
        return datetime.fromisoformat(entity.text("finishes_at") or "").timestamp()
    return None


@dataclass(frozen=True)
class Duration(Dial):
    """How long a timer runs. Its value is `H:MM:SS`."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """Give the forms that it takes as the unit."""
        return Accepts(unit="H:MM:SS, or seconds")

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Return the time as `H:MM:SS`. No time at all is refused, as the hub would use the usual time."""
        seconds = _seconds_asked(str(asked))
        if seconds is None:
            raise InvalidArgument(f"{entity.id} takes a value like {accepts.unit}, not {asked!r}.")
        if not seconds:
            raise InvalidArgument(f"Given no time, {entity.id} would run for its usual time.", "To end it, use `stop`.")
        return _span(seconds)

    def from_hub(self, raw: Json) -> Value:
        """Return seconds or `H:MM:SS` as `H:MM:SS`."""
        seconds = _seconds(str(raw))
        return UNKNOWN_VALUE if seconds is None else _span(seconds)


class Timer(Controllable):
    """A timer helper."""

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
    instead = {Action.TURN_ON: Action.START, Action.TURN_OFF: Action.STOP}

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Take a `relative` value as making a running timer longer or shorter."""
        if action in (Action.SET, Action.START) and values.get("relative") and values.keys() == {"relative", "value"}:
            return self._step(entity, str(values["value"]).strip())
        return super().command(entity, action, values, info)

    def _step(self, entity: Entity, asked: str) -> Command:
        """Add time to a running timer, or take some away."""
        sign = "-" if asked.startswith("-") else "+"
        seconds = _seconds_asked(asked.removeprefix(sign))
        end = _end_of(entity)
        if not seconds:
            raise InvalidArgument(f"{entity.id} takes a step like 0:05:00, 5m or -90, not {asked!r}.")
        if end is None:
            raise InvalidArgument(
                f"{entity.id} is {entity.state}, and only a running timer can be made longer or shorter.",
                "Use `start` first, or give its whole time without `relative`.",
            )
        step = -seconds if sign == "-" else seconds
        goal = Goal(lambda now: _end_of(now) == end + step or (step < 0 and now.state == "idle"))
        change = Change(Action.SET, {"value": sign + _span(seconds)}, goal=goal)
        return Command(change, (self.move(entity, "change", {"duration": step}, goal),))

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        """Send a duration with `start`, which is the only way to give one."""
        change = self.change(entity, Action.START if values else action, values)
        return Command(change, (self.move(entity, self.verbs[change.action].service, self.data(values), change.goal),))

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """See the start of a running timer by a new update, as its state stays `active`."""
        goal = super().goal(entity, action, values)
        if goal is None or action is not Action.START or entity.state != "active":
            return goal
        # Starting a running timer winds it up again.
        return Goal(lambda now: goal.reached(now) and now.updated_at > entity.updated_at)

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Give a running timer the end that it had, as its time has run on since. One that was idle is stopped."""
        was, is_now = _end_of(before), _end_of(now)
        if was and is_now and was != is_now and was > now.updated_at:
            return [(Action.SET, {"value": str(round(was - is_now)), "relative": True})]
        if before.state == "idle" and now.state != "idle":
            return [(Action.STOP, {})]
        return []


TYPE = Timer()
