"""Locks. `open` also draws the latch."""

from dataclasses import replace

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.controllable import Controllable, Verb
from ambient_bridge.home.devices.goals import in_state
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo

OPEN = 1


class Lock(Controllable):
    """A lock. Some can also draw the latch."""

    domains = ("lock",)
    kind = Kind.LOCK
    attributes = frozenset({"code_format"})
    verbs = {
        Action.LOCK: Verb("lock", in_state("locked", underway=["locking"], failed=["jammed"])),
        Action.UNLOCK: Verb(
            "unlock", in_state("unlocked", "open", underway=["unlocking", "opening"], failed=["jammed"])
        ),
        Action.OPEN: Verb("open", in_state("open", underway=["opening", "unlocking"], failed=["jammed"]), OPEN),
    }
    states = {
        **dict.fromkeys(("locked", "locking"), Action.LOCK),
        **dict.fromkeys(("unlocked", "unlocking"), Action.UNLOCK),
        **dict.fromkeys(("open", "opening"), Action.OPEN),
    }
    instead = {Action.TURN_ON: Action.LOCK, Action.TURN_OFF: Action.UNLOCK, Action.CLOSE: Action.LOCK}

    def change(self, entity: Entity, action: Action, values: Values) -> Change:
        """Make `open` imply `unlock`, so that a rule against unlocking holds for it."""
        change = super().change(entity, action, values)
        if action is Action.OPEN:
            return replace(change, implies=frozenset({Action.UNLOCK}))
        return change

    def needs_code(self, entity: Entity, service: str) -> bool:
        """Ask for a code for every service of a lock that has one."""
        return bool(entity.text("code_format"))

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Go back to locked or unlocked. Drawing the latch is an event, and not a state to go back to."""
        if before.state not in self.states:
            return []
        was_locked = self.states[before.state] is Action.LOCK
        is_locked = self.states.get(now.state) is Action.LOCK
        if now.state in self.states and was_locked == is_locked:
            return []
        return [(Action.LOCK if was_locked else Action.UNLOCK, {})]


TYPE = Lock()
