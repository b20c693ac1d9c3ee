"""What thermostats and water heaters have in common: the state is the mode, and the mode `off` is off."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Values
from ambient_bridge.home.changes import Change, Move
from ambient_bridge.home.devices.goals import out_of_state
from ambient_bridge.home.devices.powered import Powered
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

RUNNING = out_of_state("off")


class Heating(Powered):
    """A type of device whose state is its mode. A subclass has a dial called `mode`."""

    modes: ClassVar[str]
    """The attribute that lists its modes."""
    states: ClassVar[Mapping[str, Action]] = {}
    off_at = ("mode", "off")
    waking = frozenset({"mode"})

    def moves(self, entity: Entity, action: Action, values: Values) -> Iterable[Move]:
        """Send a mode in place of `turn_on` where one is given, or where the device is in one already."""
        if action is Action.TURN_ON and "mode" not in values and self._is_running(entity):
            # The hub's `turn_on` picks a mode of its own, even for one that is already in another.
            return super().moves(entity, Action.SET, values or {"mode": entity.state})
        return super().moves(entity, Action.SET if "mode" in values else action, values)

    def _is_running(self, entity: Entity) -> bool:
        is_in_a_mode = entity.state != "off" and entity.state in entity.options(self.modes)
        return is_in_a_mode and self.dials["mode"].fitted(entity)

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Give a plain `turn_on` the mode that the device may pick, so that a limit on modes still holds."""
        modes = [mode for mode in entity.options(self.modes) if mode != "off"]
        if action is not Action.TURN_ON or "mode" in values or not modes:
            return super().change(entity, action, values)
        mode = modes[0] if len(modes) == 1 else UNKNOWN_VALUE
        picked = super().change(entity, action, {**values, "mode": mode})
        return replace(picked, goal=self.goal(entity, action, values))

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Use `turn_off` for one that was off and has no mode `off`."""
        if before.state == "off" and now.state != "off" and "off" not in now.options(self.modes):
            return [(Action.TURN_OFF, {})]
        return super().restore(before, now, info)
