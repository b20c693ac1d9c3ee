"""Entities that are one device: a switch and what shows it as another type, a relay and the door that it works."""

from collections.abc import Iterator
from dataclasses import replace

from ambient_bridge.control.effects.leads import Touch, Trail
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import LENDS_ITS_KIND, STAND_IN_DOMAINS
from ambient_bridge.home.routines.naming import counterparts, groups_of
from ambient_bridge.home.routines.targets import Selected, members_of

_ON = frozenset({Action.TURN_ON, Action.OPEN, Action.UNLOCK})
_OFF = frozenset({Action.TURN_OFF, Action.CLOSE, Action.LOCK})
_SWITCHING = ("turn_off", "turn_on")
_INVERTIBLE = {
    "lock": ("lock", "unlock"),
    "cover": ("close_cover", "open_cover"),
    "valve": ("close_valve", "open_valve"),
}


def mirrored(home: Home, touch: Touch) -> Iterator[Touch]:
    entity = touch.entity
    # A group of switches can be shown as another type too, and then follows its members.
    for shown in (entity, *(groups_of(home, entity) if entity.domain == "switch" else ())):
        for twin in counterparts(home, shown):
            if twin.id not in touch.trail.via:
                trail = touch.trail.into(entity).unless(shown is not entity)
                yield from _as_twin(home, trail, touch.change, shown if shown.wraps else twin, twin)
    if entity.domain in STAND_IN_DOMAINS and entity.kind in LENDS_ITS_KIND:
        trail = touch.trail.into(entity).unless(True)
        for door in _beside(home, entity):
            if door.kind in LENDS_ITS_KIND and door.domain not in STAND_IN_DOMAINS and not door.wraps:
                opened = trail.touch(Selected(door), Change(OPENING[door.kind]))
                yield replace(opened, incidental=True, beside=touch.effect)


def _as_twin(home: Home, trail: Trail, change: Change, wrapper: Entity, twin: Entity) -> Iterator[Touch]:
    inverted = wrapper.inverted and wrapper.domain in _INVERTIBLE
    ways = _ways(change)
    for on in ways:
        service = _INVERTIBLE.get(twin.domain, _SWITCHING)[on != inverted]
        for found in members_of(home, Selected(twin)):
            for meant in device_type(twin.domain).interpret(found.entity, service, {}, home.info) or ():
                yield trail.unless(len(ways) > 1).touch(found, meant, service)


def _ways(change: Change) -> tuple[bool, ...]:
    words = {change.action, *change.same_as}
    return (True,) if words & _ON else (False,) if words & _OFF else (True, False)


def _beside(home: Home, entity: Entity) -> list[Entity]:
    device = home.devices.get(entity.device_id or "")
    devices = filter(None, (entity.device_id, device.parent_id if device else None))
    return [home.entities[id] for device_id in devices for id in sorted(home.ids("device", device_id))]
