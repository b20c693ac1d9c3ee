"""What covers and valves have in common: they travel between closed and open.

Whatever is not certain to lower one is `open`. Position 0 is `close` and position 100 is `open`, exactly.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action, Value, Values
from ambient_bridge.home.changes import Change, Command, Goal, Move
from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.devices.dials import Amount, as_number
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

OPEN, CLOSE, SET_POSITION, STOP = 1, 2, 4, 8
EITHER_WAY = (Action.OPEN, Action.CLOSE)
OPENED, CLOSED = in_state("open", underway=["opening"]), in_state("closed", underway=["closing"])
AT_REST = in_state("open", "closed")
MOVING = frozenset({"opening", "closing"})
_ENDS = {Action.OPEN: 100.0, Action.CLOSE: 0.0}


@dataclass(frozen=True, kw_only=True)
class Position(Amount):
    """How far a cover or a valve is open, in percent."""

    tolerance: float = 2

    def shows(self, entity: Entity, wanted: Value) -> bool:
        """Allow no tolerance for one that is closed, as nearly closed is open."""
        if entity.state == "closed":
            return self.now(entity) == wanted
        return super().shows(entity, wanted)

    def goal(self, before: Entity, wanted: Value) -> Goal:
        """See position 0 by the state `closed`."""
        return CLOSED if wanted == 0 else super().goal(before, wanted)


class Travelling(Controllable):
    """A type of device that travels between closed and open. Setting its position is judged as one of the two."""

    with_values = frozenset(EITHER_WAY)
    states: ClassVar[Mapping[str, Action]] = {
        **dict.fromkeys(("open", "opening"), Action.OPEN),
        **dict.fromkeys(("closed", "closing"), Action.CLOSE),
    }
    instead: ClassVar[Mapping[Action, Action]] = {
        Action.TURN_ON: Action.OPEN,
        Action.TURN_OFF: Action.CLOSE,
        Action.LOCK: Action.CLOSE,
        Action.PAUSE: Action.STOP,
    }

    def actions(self, entity: Entity) -> list[Action]:
        """Add `toggle` for a device that can both open and close."""
        actions = super().actions(entity)
        if Action.OPEN in actions and Action.CLOSE in actions:
            actions.append(Action.TOGGLE)
        return actions

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Refuse a relative step with `open` or `close`, as its sign could say the opposite."""
        if values.get("relative") and action in EITHER_WAY:
            raise InvalidArgument(
                f"A step with {action} could go either way.", "Use `set`, with a negative step to lower."
            )
        return super().command(entity, action, values, info)

    def toggled(self, entity: Entity) -> Action:
        """Open one that is closed or closing, and close any other."""
        return Action.OPEN if entity.state in ("closed", "closing") else Action.CLOSE

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Send only the values if there are any. One that lacks `open` or `close` is sent to that end's position."""
        if values:
            return super().moves(entity, Action.SET, values)
        if action in _ENDS and not entity.supports(OPEN if action is Action.OPEN else CLOSE):
            return super().moves(entity, Action.SET, {"position": _ENDS[action]})
        return (self.move(entity, self.verbs[action].service, {}, self.change(entity, action, {}).goal),)

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Judge values as `close` only if each is sure to lower the device from where it is now, and else as `open`."""
        if values:
            is_position_sure = entity.state not in MOVING and not entity.attributes.get("assumed_state")
            now = self.reading(entity) if is_position_sure else {}
            lowers = all(self.lowers(entity, name, value, now.get(name)) for name, value in values.items())
            action = Action.CLOSE if lowers else Action.OPEN
        return self._going(entity, action, values)

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        """Judge a position between the ends as both `open` and `close`, as the device may be anywhere by then."""
        if not values:
            return (self._going(entity, action, values),)
        closes = all(self.lowers(entity, name, value, None) for name, value in values.items())
        opens = values.get("position") == 100 or ("position" not in values and values["tilt"] == self.open_tilt(entity))
        if closes:
            return (self._going(entity, Action.CLOSE, values),)
        if opens:
            return (self._going(entity, Action.OPEN, values),)
        return tuple(self._going(entity, way, values) for way in EITHER_WAY)

    def lowers(self, entity: Entity, name: str, wanted: Value, now: Value | None) -> bool:
        """Tell whether a position or a tilt is shut, or sure to be less open than `now`, which is None if unknown.

        Slats that are shut at both ends are open in between, so only their ends are sure.
        """
        shut = self.shut_tilts(entity) if name == "tilt" else [0.0]
        return wanted in shut or (shut == [0] and now is not None and float(wanted) < float(now))

    def open_tilt(self, entity: Entity) -> float:
        """Return the tilt at which the slats are fully open."""
        stated = entity.number("open_tilt_position")
        return 100.0 if stated is None else float(stated)

    def shut_tilts(self, entity: Entity) -> list[float]:
        """Return the tilts at which the slats are shut."""
        stated = entity.attributes.get("closed_tilt_positions")
        if not isinstance(stated, list):
            return [0.0]
        return [tilt for tilt in map(as_number, stated) if tilt is not None] or [0.0]

    def _going(self, entity: Entity, action: Action, values: Values) -> Change:
        """Return the change for one direction. Going anywhere but to that direction's end is also a `set`."""
        if not values and action in _ENDS and entity.supports(SET_POSITION):
            values = {"position": _ENDS[action]}
        plain = not values or values == {"position": _ENDS.get(action)}
        same_as = frozenset(() if plain else {Action.SET})
        return Change(action, values, same_as, goal=self.goal(entity, Action.SET if values else action, values))

    def loose_goal(self, entity: Entity, change: Change) -> Goal | None:
        """Also wait until the device has come to rest."""
        goal = super().loose_goal(entity, replace(change, action=Action.SET))
        return _at_rest(goal) if goal else None

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """Count a position as reached only once the device has come to rest there."""
        if action is Action.SET and "position" not in self.reading(entity):
            # One that does not report its position can still be seen to reach an end.
            for way, end in _ENDS.items():
                if values == {"position": end}:
                    return super().goal(entity, way, {})
        goal = super().goal(entity, action, values)
        if goal and values:
            return _at_rest(goal)
        return goal


def _at_rest(goal: Goal) -> Goal:
    return replace(goal, reached=lambda now: now.state not in MOVING and goal.reached(now), underway=MOVING)
