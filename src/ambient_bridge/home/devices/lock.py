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
        change = super().change(entity, action, values)
        return replace(change, implies=frozenset({Action.UNLOCK})) if action is Action.OPEN else change

    def needs_code(self, entity: Entity, service: str) -> bool:
        return bool(entity.text("code_format"))

    def restore(self, before: Entity, now: Entity, info: HubInfo) -> list[tuple[Action, Values]]:
        """Drawing the latch is an event, not a state to go back to."""
        was, is_now = (self.states.get(entity.state) for entity in (before, now))
        if was is None or (is_now is not None and (was is Action.LOCK) == (is_now is Action.LOCK)):
            return []
        return [(Action.LOCK if was is Action.LOCK else Action.UNLOCK, {})]


TYPE = Lock()
