"""Fans. Setting a speed or a preset turns one on, and a speed of 0 turns it off."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action, Value, Values
from ambient_bridge.home.changes import Change, Move
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.controllable import Service, Verb, steps
from ambient_bridge.home.devices.dials import Amount, Choice
from ambient_bridge.home.devices.powered import OFF, ON, POWER, Powered
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind

SET_SPEED, PRESET, TURN_OFF, TURN_ON = 1, 8, 16, 32


@dataclass(frozen=True, kw_only=True)
class Speed(Amount):
    """A fan's speed in percent. Many fans have only a few speeds, and round to one of those."""

    def now(self, entity: Entity) -> Value | None:
        """Return 0 for a fan that is off."""
        return 0.0 if entity.state == "off" else super().now(entity)

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Return the percentage that gives the speed which is meant. See `percent_to_send`."""
        return percent_to_send(entity, float(super().checked(entity, name, asked, accepts)))

    def stepped(self, entity: Entity, now: float, by: float) -> float:
        """Move a fan that stands at one of a few speeds by whole speeds, and by one at least."""
        speed = _speed_near(entity, now)
        if speed is None or not by:
            return now + by
        speeds = max(round(min(abs(by), 100) * _speed_count(entity) / 100), 1)
        return _percent_of(entity, speed + speeds if by > 0 else speed - speeds)

    def shows(self, entity: Entity, wanted: Value) -> bool:
        """Also accept the next speed up, which a fan with few speeds takes."""
        next_up = math.ceil(min(max(float(wanted), 0), 100) * _speed_count(entity) / 100)
        return super().shows(entity, wanted) or super().shows(entity, _percent_of(entity, next_up))


def percent_to_send(entity: Entity, percent: float) -> float:
    """Return what a request is sent as. The hub calls the second of three speeds 66, and takes 67 for the third."""
    speed = _speed_near(entity, percent)
    return min(percent, _percent_of(entity, speed)) if speed else percent


def most_to_ask(entity: Entity, most: float) -> float:
    """Return the highest percentage that runs this fan at no more than `most`.

    The hub drops a fraction, and a fan with few speeds then takes the next one up.
    """
    speeds = (_percent_of(entity, speed) for speed in range(_speed_count(entity) + 1))
    fastest = max((percent for percent in speeds if percent <= most), default=most)
    return min(most, math.nextafter(fastest + 1, 0))


def _speed_count(entity: Entity) -> int:
    return min(max(round(100 / (entity.number("percentage_step") or 1)), 1), 100)


def _percent_of(entity: Entity, speed: int) -> float:
    """Return the percentage of one of the fan's speeds. The hub rounds down."""
    return float(speed * 100 // _speed_count(entity))


def _speed_near(entity: Entity, percent: float) -> int | None:
    """Return which of the fan's speeds this is, rounded either way, or None if it lies between two."""
    count = _speed_count(entity)
    speed = round(percent * count / 100)
    return speed if abs(percent - speed * 100 / count) < 1 else None


class Fan(Powered):
    """A fan, which follows either a speed or a preset."""

    domains = ("fan",)
    kind = Kind.FAN
    attributes = frozenset({"percentage", "percentage_step", "preset_mode", "preset_modes", "oscillating", "direction"})
    verbs = {Action.TURN_ON: Verb("turn_on", ON, TURN_ON), Action.TURN_OFF: Verb("turn_off", OFF, TURN_OFF)}
    dials = {
        "speed_percent": Speed("set_percentage", "percentage", "percentage", SET_SPEED, tolerance=1),
        "preset": Choice("set_preset_mode", "preset_mode", "preset_mode", SET_SPEED | PRESET, among="preset_modes"),
    }
    services = {
        "turn_on": Service((Action.TURN_ON,), tuple(dials)),
        "toggle": Service(POWER),
        **dict.fromkeys(("increase_speed", "decrease_speed"), steps("speed_percent")),
        **dict.fromkeys(("oscillate", "set_direction"), Service()),
    }
    off_at = ("speed_percent", 0)
    waking = frozenset(dials)

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Send one call: `turn_off` for a speed of 0, and `turn_on` with the value for a fan that is off."""
        if len(values) > 1:
            raise InvalidArgument("A fan follows a speed_percent or a preset, not both.")
        if self.turns_off(values) and entity.supports(TURN_OFF):
            return super().moves(entity, Action.TURN_OFF, {})
        if values and entity.state != "on" and entity.supports(TURN_ON) and not self.turns_off(values):
            return (self.move(entity, "turn_on", self.data(values), self.goal(entity, Action.TURN_ON, values)),)
        return super().moves(entity, Action.SET if values else action, values)

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        """Add `turn_on` for a `turn_on` with a speed of 0, as the hub leaves it to the fan what that means."""
        yield from super().changes(entity, action, values)
        if action is Action.TURN_ON and self.turns_off(values):
            yield self.change(entity, action, {name: values[name] for name in values.keys() & {"preset"}})

    def reading(self, entity: Entity) -> Values:
        """Return only the preset while one is on, as it decides the speed."""
        values = super().reading(entity)
        return {"preset": values["preset"]} if "preset" in values and entity.state == "on" else values


TYPE = Fan()
