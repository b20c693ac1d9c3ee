"""Alarm panels. Arming in a way that watches less than the present one is also a `disarm`."""

from collections.abc import Mapping

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.devices.controllable import Controllable, Verb
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

ARM_HOME, ARM_AWAY, ARM_NIGHT = 1, 2, 4
# The states from which each way of arming loses nothing. A ringing alarm is in none: arming may silence it.
_SAFE_FROM = {
    Action.ARM_HOME: {"disarmed", "armed_home"},
    Action.ARM_NIGHT: {"disarmed", "armed_home", "armed_night"},
    Action.ARM_AWAY: {"disarmed", "armed_home", "armed_night", "armed_away", "armed_custom_bypass", "arming"}
    | {"armed_vacation"},
}
_DISARMS = frozenset({Action.DISARM})
# The services that only a routine can call, each with the state that it leads to.
_UNOFFERED = {
    "alarm_arm_vacation": "armed_vacation",
    "alarm_arm_custom_bypass": "armed_custom_bypass",
    "alarm_trigger": "triggered",
}
_NEAREST_ACTION = {
    "armed_vacation": Action.ARM_AWAY,
    "armed_custom_bypass": Action.ARM_HOME,
    "triggered": Action.TRIGGER,
}


def _armed(state: str) -> Goal:
    """Return the goal of being armed in this way. Some panels call their exit delay `pending`."""
    return in_state(state, underway=["arming", "pending"], failed=["triggered"])


class Alarm(Controllable):
    """An alarm panel."""

    domains = ("alarm_control_panel",)
    kind = Kind.ALARM
    attributes = frozenset({"code_format", "code_arm_required"})
    verbs = {
        Action.ARM_HOME: Verb("alarm_arm_home", _armed("armed_home"), ARM_HOME),
        Action.ARM_AWAY: Verb("alarm_arm_away", _armed("armed_away"), ARM_AWAY),
        Action.ARM_NIGHT: Verb("alarm_arm_night", _armed("armed_night"), ARM_NIGHT),
        Action.DISARM: Verb("alarm_disarm", in_state("disarmed", underway=["disarming"])),
    }
    states = {
        "armed_home": Action.ARM_HOME,
        "armed_away": Action.ARM_AWAY,
        "armed_night": Action.ARM_NIGHT,
        "disarmed": Action.DISARM,
    }

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Add an implied `disarm` to an arming that watches less than the present one."""
        # The present state counts for routines too, or every bedtime script would ask as if it disarmed.
        weakens = action in _SAFE_FROM and entity.state not in _SAFE_FROM[action]
        return Change(action, implies=_DISARMS if weakens else frozenset(), goal=self.goal(entity, action, {}))

    def needs_code(self, entity: Entity, service: str) -> bool:
        """Go by `code_arm_required` for arming, and by whether the panel has a code for anything else."""
        return bool(entity.attributes.get("code_arm_required" if service.startswith("alarm_arm") else "code_format"))

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        """Also know the services that only a routine can call: vacation, custom bypass and trigger."""
        if service in _UNOFFERED:
            return self.towards(entity, _UNOFFERED[service], {}, info)
        return super().interpret(entity, service, data, info)

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """Judge a state that no tool asks for as the nearest action, and as a `disarm` too if it may watch less."""
        if state is None or state not in _NEAREST_ACTION:
            return super().towards(entity, state, attributes, info)
        action = _NEAREST_ACTION[state]
        # A bypass may leave out any zone, and many panels end a triggered alarm disarmed.
        safe_from = _SAFE_FROM[action] if action is Action.ARM_AWAY else {"disarmed", state}
        weakens = entity.state not in safe_from or state == "triggered"
        goal = None if entity.attributes.get("assumed_state") else in_state(state, underway=["arming", "pending"])
        # A rule about `turn_on` holds for setting the alarm off.
        same_as = frozenset({Action.TURN_ON} if action is Action.TRIGGER else ())
        return (Change(action, same_as=same_as, implies=_DISARMS if weakens else frozenset(), goal=goal),)


TYPE = Alarm()
