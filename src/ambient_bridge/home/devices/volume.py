"""A player's volume. Many receivers and televisions can only be told to go up or down, by a step of their own."""

from dataclasses import dataclass

from ambient_bridge.errors import Unsupported
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Values
from ambient_bridge.home.changes import Change, Command, Goal, Move, ServiceCall
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.dials import Amount, as_number
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

VOLUME_SET, VOLUME_STEP = 4, 1024
_NAME = "volume_percent"


@dataclass(frozen=True, kw_only=True)
class Volume(Amount):
    """A player's volume, in percent."""

    def accepts(self, entity: Entity, info: HubInfo) -> Accepts | None:
        """Offer only a step for a player that takes no level."""
        if entity.supports(VOLUME_STEP) and not entity.supports(VOLUME_SET):
            return Accepts(unit="one step up or down, with `relative`")
        return super().accepts(entity, info)

    def needs_steps(self, entity: Entity, values: Values) -> bool:
        """Tell whether the volume in this request can be reached only through `volume_up` or `volume_down`."""
        if _NAME not in values or not entity.supports(VOLUME_STEP):
            return False
        has_no_level = self.now(entity) is None and entity.state != "off"
        return not entity.supports(VOLUME_SET) or (bool(values.get("relative")) and has_no_level)

    def one_step(self, entity: Entity, action: Action, values: Values) -> Command:
        """Return one press of the volume key. The player decides how far that goes, so only the direction is known."""
        step = as_number(values[_NAME])
        if action is not Action.SET or not step or values.keys() != {_NAME, "relative"} or not values["relative"]:
            raise Unsupported(
                f"The volume of {entity.id} can only go one step up or down.",
                f"Use `set` with `relative`, a {_NAME} above or below 0, and no other value.",
            )
        direction = 1 if step > 0 else -1
        goal = self._moved(entity, direction)
        change = Change(
            Action.SET,
            {_NAME: UNKNOWN_VALUE},
            goal=goal,
            possible={_NAME: (0.0, 100.0)},
            directions={_NAME: direction},
        )
        service = "media_player.volume_up" if step > 0 else "media_player.volume_down"
        return Command(change, (Move(ServiceCall(service, entity.id), goal),))

    def _moved(self, before: Entity, direction: int) -> Goal | None:
        start = as_number(self.now(before))
        if start is None or before.attributes.get("assumed_state"):
            return None

        def has_moved(entity: Entity) -> bool:
            level = as_number(self.now(entity))
            return level is not None and (level - start) * direction > 0

        return Goal(has_moved)
