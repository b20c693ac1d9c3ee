"""Robot lawn mowers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.home.actions import ON_OTHER, Action, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.controllable import Controllable, Verb
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

START_MOWING, PAUSE, DOCK, STOP = 1, 2, 4, 8


class LawnMower(Controllable):
    """A lawn mower, which is started, paused, stopped or sent back to its dock."""

    domains = ("lawn_mower",)
    kind = Kind.LAWN_MOWER
    verbs = {
        Action.START: Verb("start_mowing", in_state("mowing", failed=["error"]), START_MOWING),
        Action.PAUSE: Verb("pause", in_state("paused", "idle", "docked", failed=["error"]), PAUSE),
        Action.STOP: Verb("stop", in_state("idle", "docked", underway=["returning"], failed=["error"]), STOP),
        Action.DOCK: Verb("dock", in_state("docked", underway=["returning"], failed=["error"]), DOCK),
    }
    states = {
        "mowing": Action.START,
        "paused": Action.PAUSE,
        "idle": Action.STOP,
        **dict.fromkeys(("docked", "returning"), Action.DOCK),
    }
    instead = {Action.TURN_ON: Action.START, Action.TURN_OFF: Action.DOCK}

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Imply the actions by which a rule about the kind `other` catches a mower. See `ALSO_OTHER`."""
        return replace(super().change(entity, action, values), implies=ON_OTHER)

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        """Leave a mower that is at rest out of a pause or a stop."""
        is_at_rest = entity.state in ("docked", "idle")
        return "It is not mowing." if is_at_rest and action in (Action.PAUSE, Action.STOP) else None

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """Return no change, as a scene does nothing to a mower."""
        return ()


TYPE = LawnMower()
