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
    """Nearly closed is open, so no tolerance reaches across that line."""

    tolerance: float = 2

    def shows(self, entity: Entity, wanted: Value) -> bool:
        return self.now(entity) == wanted if entity.state == "closed" else super().shows(entity, wanted)

    def goal(self, before: Entity, wanted: Value) -> Goal:
        return CLOSED if wanted == 0 else super().goal(before, wanted)


class Travelling(Controllable):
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
        own = super().actions(entity)
        return own + ([Action.TOGGLE] if all(action in own for action in EITHER_WAY) else [])

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        if values.get("relative") and action in EITHER_WAY:
            raise InvalidArgument(
                f"A step with {action} could go either way.", "Use `set`, with a negative step to lower."
            )
        return super().command(entity, action, values, info)

    def toggled(self, entity: Entity) -> Action:
        return Action.OPEN if entity.state in ("closed", "closing") else Action.CLOSE

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        if values:
            return super().moves(entity, Action.SET, values)
        if action in _ENDS and not entity.supports(OPEN if action is Action.OPEN else CLOSE):
            return super().moves(entity, Action.SET, {"position": _ENDS[action]})
        return (self.move(entity, self.verbs[action].service, {}, self.change(entity, action, {}).goal),)

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        if values:
            sure = entity.state not in MOVING and not entity.attributes.get("assumed_state")
            now = self.reading(entity) if sure else {}
            lowers = all(self.lowers(entity, name, value, now.get(name)) for name, value in values.items())
            action = Action.CLOSE if lowers else Action.OPEN
        return self._going(entity, action, values)

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        if not values:
            return (self._going(entity, action, values),)
        closes = all(self.lowers(entity, name, value, None) for name, value in values.items())
        opens = values.get("position") == 100 or ("position" not in values and values["tilt"] == self.open_tilt(entity))
        ways = (Action.CLOSE,) if closes else (Action.OPEN,) if opens else EITHER_WAY
        return (self._going(entity, way, values) for way in ways)

    def lowers(self, entity: Entity, name: str, wanted: Value, now: Value | None) -> bool:
        """Slats that are shut at both ends are open in between, so only their ends are sure."""
        shut = self.shut_tilts(entity) if name == "tilt" else [0.0]
        return wanted in shut or (shut == [0] and now is not None and float(wanted) < float(now))

    def open_tilt(self, entity: Entity) -> float:
        stated = entity.number("open_tilt_position")
        return 100.0 if stated is None else float(stated)

    def shut_tilts(self, entity: Entity) -> list[float]:
        stated = entity.attributes.get("closed_tilt_positions")
        tilts = [as_number(tilt) for tilt in stated] if isinstance(stated, list) else []
        return [tilt for tilt in tilts if tilt is not None] or [0.0]

    def _going(self, entity: Entity, action: Action, values: Values) -> Change:
        if not values and action in _ENDS and entity.supports(SET_POSITION):
            values = {"position": _ENDS[action]}
        plain = not values or values == {"position": _ENDS.get(action)}
        same_as = frozenset(() if plain else {Action.SET})
        return Change(action, values, same_as, goal=self.goal(entity, Action.SET if values else action, values))

    def loose_goal(self, entity: Entity, change: Change) -> Goal | None:
        goal = super().loose_goal(entity, replace(change, action=Action.SET))
        return goal and _at_rest(goal)

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        if action is Action.SET and "position" not in self.reading(entity):
            # One that does not report its position can still be seen to reach an end.
            action = next((way for way, end in _ENDS.items() if values == {"position": end}), action)
            values = values if action is Action.SET else {}
        goal = super().goal(entity, action, values)
        return _at_rest(goal) if goal and values else goal


def _at_rest(goal: Goal) -> Goal:
    return replace(goal, reached=lambda now: now.state not in MOVING and goal.reached(now), underway=MOVING)
