"""What a routine's run came to, beyond what states show: the devices that the hub passes over, and errors."""

from contextlib import suppress

from ambient_bridge.control.planning.steps import UNAVAILABLE
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.home import Home
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.traces import list_runs

# The hub sends these only to a player that says it supports them.
_BY_FEATURE = frozenset({Action.TURN_ON, Action.TURN_OFF, Action.PAUSE, Action.STOP})


def passed_over(home: Home, effect: Effect) -> str | None:
    """Why the hub does not hand this step of a routine to the device, as with "turn off every media player"."""
    entity, change = effect.entity, effect.change
    if not entity.available and not home.entities.get(entity.id, entity).available:
        return UNAVAILABLE
    by_feature = entity.domain == "media_player" and change.action in _BY_FEATURE
    if by_feature and change.action not in device_type(entity.domain).offers(entity, home.info).actions:
        return f"It does not take {change.action}."
    return None


async def broke_off(hub: Hub, effect: Effect) -> bool:
    """Whether the run that has just been seen ended in an error. Only an administrator's token can tell."""
    if effect.change.action is Action.RUN and effect.entity.domain in ("script", "automation") and hub.is_admin:
        with suppress(BridgeError):
            return any(run.outcome == "error" for run in (await list_runs(hub, effect.entity))[:1])
    return False
