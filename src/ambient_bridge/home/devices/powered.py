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
    """A type of device that is on or off. It has the verbs for that already."""

    verbs: ClassVar[Mapping[Action, Verb]] = {
        Action.TURN_ON: Verb("turn_on", ON),
        Action.TURN_OFF: Verb("turn_off", OFF),
    }
    services: ClassVar[Mapping[str, Service]] = {"toggle": Service(POWER)}
    states: ClassVar[Mapping[str, Action]] = {"on": Action.TURN_ON, "off": Action.TURN_OFF}
    pulses: ClassVar[bool] = False
    """Whether it offers `pulse`, which switches it and then switches it back."""
    off_at: ClassVar[tuple[str, Value] | None] = None
    """A dial, and the value of it that turns the device off."""
    waking: ClassVar[frozenset[str]] = frozenset()
    """The dials that turn the device on when they are set."""

    def actions(self, entity: Entity) -> list[Action]:
        """Add `toggle`, and `pulse` if the type has it, for a device that can be turned both on and off."""
        actions = super().actions(entity)
        if Action.TURN_ON in actions and Action.TURN_OFF in actions:
            actions.append(Action.TOGGLE)
            if self.pulses:
                actions.append(Action.PULSE)
        return actions

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        """Leave a device that is off out of a relative step, so that dimming a room turns no lamp on."""
        is_step = action is Action.SET and values.get("relative")
        return IS_OFF if is_step and entity.state == "off" else None

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        """Spell a pulse as two calls, there and back, so that it leaves the device as it found it."""
        if action is not Action.PULSE:
            return super().spell(entity, action, values)
        there, back = reversed(POWER) if entity.state == "on" else POWER
        moves = list(self.moves(entity, there, {}))
        for move in self.moves(entity, back, {}):
            moves.append(replace(move, after_seconds=PULSE_SECONDS))
        return Command(Change(Action.PULSE, implies=frozenset(POWER)), tuple(moves))

    def turns_off(self, values: Values) -> bool:
        """Tell whether these values turn the device off, as a brightness of 0 does."""
        if self.off_at is None:
            return False
        name, off_value = self.off_at
        return values.get(name) == off_value

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Judge a value that turns the device off as `turn_off`, and one that turns it on as `set` and `turn_on`."""
        if self.turns_off(values):
            rest = {name: value for name, value in values.items() if name not in self.waking}
            return super().change(entity, Action.TURN_OFF, rest)
        if action in (Action.SET, Action.TURN_ON) and not self.waking.isdisjoint(values):
            other = frozenset({Action.SET, Action.TURN_ON} - {action})
            return Change(action, values, same_as=other, goal=self.goal(entity, Action.TURN_ON, values))
        return super().change(entity, action, values)

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        """Add `turn_off` where a value that is not known may be the one that turns the device off."""
        yield self.change(entity, action, values)
        if self.off_at and values.get(self.off_at[0]) == UNKNOWN_VALUE:
            yield replace(self.change(entity, Action.TURN_OFF, {}), goal=None)
