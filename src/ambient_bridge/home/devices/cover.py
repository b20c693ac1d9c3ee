"""Covers. One is a blind only when both its own class and the owner's override say so; any other is a gate."""

from collections.abc import Mapping
from dataclasses import dataclass

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change, Command
from ambient_bridge.home.devices.controllable import Service, Verb
from ambient_bridge.home.devices.dials import Amount
from ambient_bridge.home.devices.travelling import (
    AT_REST,
    CLOSE,
    CLOSED,
    EITHER_WAY,
    OPEN,
    OPENED,
    SET_POSITION,
    STOP,
    Position,
    Travelling,
)
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.redaction import Json

OPEN_TILT, CLOSE_TILT, STOP_TILT, SET_TILT = 16, 32, 64, 128
BLIND_CLASSES = frozenset({"awning", "blind", "curtain", "shade", "shutter"})
_TILT_VERBS: Mapping[Action, tuple[str, int]] = {
    Action.OPEN: ("open_cover_tilt", OPEN_TILT),
    Action.CLOSE: ("close_cover_tilt", CLOSE_TILT),
    Action.STOP: ("stop_cover_tilt", STOP_TILT),
}


@dataclass(frozen=True, kw_only=True)
class Tilt(Amount):
    """The angle of a cover's slats."""

    def shows(self, entity: Entity, wanted: Value) -> bool:
        """Allow no tolerance to or from the shut angle. As for the hub, slats are shut only at the very end."""
        now = self.now(entity)
        shut = TYPE.shut_tilts(entity)
        if wanted in shut or now in shut:
            return now == wanted
        return super().shows(entity, wanted)


class Cover(Travelling):
    """A blind, a gate or a garage door. One that can only tilt is opened and closed by its slats."""

    domains = ("cover",)
    kind = Kind.GATE
    attributes = frozenset({"current_position", "current_tilt_position", "open_tilt_position", "closed_tilt_positions"})
    verbs = {
        Action.OPEN: Verb("open_cover", OPENED, OPEN | SET_POSITION),
        Action.CLOSE: Verb("close_cover", CLOSED, CLOSE | SET_POSITION),
        Action.STOP: Verb("stop_cover", AT_REST, STOP),
    }
    dials = {
        "position": Position("set_cover_position", "position", "current_position", SET_POSITION),
        "tilt": Tilt("set_cover_tilt_position", "tilt_position", "current_tilt_position", SET_TILT, tolerance=2),
    }
    services = {
        "toggle": Service((*EITHER_WAY, Action.STOP)),
        "toggle_cover_tilt": Service(sets={"tilt": UNKNOWN_VALUE}),
        "stop_cover_tilt": Service((Action.STOP,)),
    }

    def kind_of(self, domain: str, device_class: str | None, original_device_class: str | None) -> Kind:
        """Return `blind` only if both device classes are a blind's, and otherwise the guarded kind `gate`."""
        return Kind.BLIND if {device_class, original_device_class} <= BLIND_CLASSES else Kind.GATE

    def actions(self, entity: Entity) -> list[Action]:
        """Go by the tilt features for a cover that can only tilt."""
        if _only_tilts(entity):
            return [action for action, (_, feature) in _TILT_VERBS.items() if entity.supports(feature)]
        return super().actions(entity)

    def spell(self, entity: Entity, action: Action, values: Values) -> Command:
        """Use the tilt services to open, close or stop a cover that can only tilt."""
        if values or not _only_tilts(entity):
            return super().spell(entity, action, values)
        change = self._tilting(entity, action) if action in EITHER_WAY else self.change(entity, action, {})
        return Command(change, (self.move(entity, _TILT_VERBS[action][0], {}, change.goal),))

    def interpret(
        self, entity: Entity, service: str, data: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...] | None:
        """Take `open_cover_tilt` and `close_cover_tilt` as setting the tilt to its open or its shut angle."""
        for way in EITHER_WAY:
            tilt_service, _ = _TILT_VERBS[way]
            if service == tilt_service:
                return (self._tilting(entity, way),)
        return super().interpret(entity, service, data, info)

    def _tilting(self, entity: Entity, way: Action) -> Change:
        return next(iter(self.changes(entity, way, {"tilt": self._tilt_for(entity, way)})))

    def _tilt_for(self, entity: Entity, way: Action) -> float:
        return self.open_tilt(entity) if way is Action.OPEN else self.shut_tilts(entity)[0]

    def towards(
        self, entity: Entity, state: str | None, attributes: Mapping[str, Json], info: HubInfo
    ) -> tuple[Change, ...]:
        """Let a scene's position beat its state. The state decides whichever of position and tilt is not held."""
        way = self.states.get(state or "")
        if state is None or way is None:
            return super().towards(entity, state, attributes, info)
        values = {}
        for name, value in self.held(entity, state, attributes).items():
            if value in (0, 100, UNKNOWN_VALUE) or self.dials[name].fitted(entity):
                values[name] = value
        if entity.supports(OPEN_TILT | CLOSE_TILT | SET_TILT):
            values.setdefault("tilt", self._tilt_for(entity, way))
        else:
            values.pop("tilt", None)
        if _only_tilts(entity):
            values.pop("position", None)
        elif values:
            values.setdefault("position", 100.0 if way is Action.OPEN else 0.0)
        changes = tuple(self.changes(entity, way, values))
        if entity.supports(SET_POSITION) or any(change.action is way for change in changes):
            return changes
        # One that has no way to the held position follows the state instead.
        return (*changes, Change(way))


def _only_tilts(entity: Entity) -> bool:
    return not entity.supports(OPEN | CLOSE | SET_POSITION) and entity.supports(OPEN_TILT | CLOSE_TILT | SET_TILT)


TYPE = Cover()
