"""What devices that are on or off have in common: toggle, pulse, and a dial whose end is off."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change, Command
from ambient_bridge.home.devices.controllable import Controllable, Service, Verb
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity

PULSE_SECONDS = 1.0
IS_OFF = "It is off. To reach it all the same, ask for it by name."
POWER = (Action.TURN_ON, Action.TURN_OFF)
ON, OFF = in_state("on"), in_state("off")


class Powered(Controllable):
    verbs: ClassVar[Mapping[Action, Verb]] = {
        Action.TURN_ON: Verb("turn_on", ON),
        Action.TURN_OFF: Verb("turn_off", OFF),
    }
    services: ClassVar[Mapping[str, Service]] = {"toggle": Service(POWER)}
    states: ClassVar[Mapping[str, Action]] = {"on": Action.TURN_ON, "off": Action.TURN_OFF}
    pulses: ClassVar[bool] = False
    off_at: ClassVar[tuple[str, Value] | None] = None
    """A dial, and the value of it that turns the device off."""
    waking: ClassVar[frozenset[str]] = frozenset()
    """The dials that turn the device on when they are set."""

    def actions(self, entity: Entity) -> list[Action]:
        own = super().actions(entity)
        both = all(action in own for action in POWER)
        return own + ([Action.TOGGLE] if both else []) + ([Action.PULSE] if both and self.pulses else [])

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        is_step = action is Action.SET and values.get("relative")
        return IS_OFF if is_step and entity.state == "off" else None

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        if action is not Action.PULSE:
            return super().spell(entity, action, values)
        # There and back, so that a pulse leaves the device as it found it.
        there, back = reversed(POWER) if entity.state == "on" else POWER
        ending = (replace(move, after_seconds=PULSE_SECONDS) for move in self.moves(entity, back, {}))
        return Command(Change(Action.PULSE, implies=frozenset(POWER)), (*self.moves(entity, there, {}), *ending))

    def turns_off(self, values: Values) -> bool:
        return self.off_at is not None and values.get(self.off_at[0]) == self.off_at[1]

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        if self.turns_off(values):
            rest = {name: value for name, value in values.items() if name not in self.waking}
            return super().change(entity, Action.TURN_OFF, rest)
        if action in (Action.SET, Action.TURN_ON) and not self.waking.isdisjoint(values):
            other = frozenset({Action.SET, Action.TURN_ON} - {action})
            return Change(action, values, same_as=other, goal=self.goal(entity, Action.TURN_ON, values))
        return super().change(entity, action, values)

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        yield self.change(entity, action, values)
        if self.off_at and values.get(self.off_at[0]) == UNKNOWN_VALUE:
            yield replace(self.change(entity, Action.TURN_OFF, {}), goal=None)
