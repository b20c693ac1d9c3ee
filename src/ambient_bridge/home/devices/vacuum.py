"""Robot vacuums. `fan_mode` is the suction."""

from collections.abc import Sequence

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Command
from ambient_bridge.home.devices.controllable import Controllable, Service, Verb
from ambient_bridge.home.devices.dials import Choice
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo

PAUSE, STOP, RETURN_HOME, FAN_SPEED, START, CLEAN_AREA = 4, 8, 16, 32, 8192, 16384


class Vacuum(Controllable):
    """A vacuum, which is started, paused, stopped or sent back to its dock."""

    domains = ("vacuum",)
    kind = Kind.VACUUM
    attributes = frozenset({"fan_speed", "fan_speed_list", "battery_level"})
    verbs = {
        Action.START: Verb("start", in_state("cleaning", failed=["error"]), START),
        Action.PAUSE: Verb("pause", in_state("paused", "idle", "docked", failed=["error"]), PAUSE),
        Action.STOP: Verb("stop", in_state("idle", "docked", underway=["returning"], failed=["error"]), STOP),
        Action.DOCK: Verb("return_to_base", in_state("docked", underway=["returning"], failed=["error"]), RETURN_HOME),
    }
    dials = {"fan_mode": Choice("set_fan_speed", "fan_speed", "fan_speed", FAN_SPEED, among="fan_speed_list")}
    with_values = frozenset({Action.START})
    # `send_command` carries anything that the maker's protocol has, so it is in the table of services.
    services = {**dict.fromkeys(("clean_spot", "clean_area"), Service((Action.START,))), "locate": Service()}
    states = {
        "cleaning": Action.START,
        "paused": Action.PAUSE,
        "idle": Action.STOP,
        **dict.fromkeys(("docked", "returning"), Action.DOCK),
    }
    instead = {Action.TURN_ON: Action.START, Action.TURN_OFF: Action.DOCK}

    def command(self, entity: Entity, action: Action, values: Values, info: HubInfo) -> Command:
        """Pass over `rooms`, so that a start which is on record with them is seen as any other is."""
        return super().command(entity, action, {name: values[name] for name in values if name != "rooms"}, info)

    def left_alone(self, entity: Entity, action: Action, values: Values, peers: Sequence[Entity]) -> str | None:
        """Leave a vacuum that is at rest out of a pause or a stop."""
        is_at_rest = entity.state in ("docked", "idle")
        return "It is not cleaning." if is_at_rest and action in (Action.PAUSE, Action.STOP) else None

    def scene_actions(self, state: str, values: Values) -> tuple[Action, ...]:
        """Add `set` for the suction, which a scene sets along with the state."""
        if state not in self.states:
            return ()
        if values:
            return (self.states[state], Action.SET)
        return (self.states[state],)


TYPE = Vacuum()
