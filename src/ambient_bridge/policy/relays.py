"""Find the everyday entities that probably work something guarded. The result is a suggestion and decides nothing.

The evidence is a guarded entity that drives it, a garage door's contact on its device, or a name that says what it
works. Where a thing is says nothing: a garage has lights and sockets too.
"""

import re
from collections.abc import Iterator, Mapping

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import By
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.walk import Role, mentions
from ambient_bridge.home.wiring import Wiring


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})\b".replace("_", " "))


_GATE = _any_of("gate barrier garage_door tor garagentor portail porton")
_DOOR = _any_of("door entrance entry intercom")
_WORKS_IT = _any_of("opener relay motor pulse trigger")
_RELEASES_IT = _any_of("strike buzzer release latch unlock")
_SAYS_IT_ALONE = (
    (Kind.LOCK, _any_of("electric_strike maglock magnetic_lock buzz_in turoffner")),
    (Kind.GATE, _any_of("garage_opener toroffner")),
    (Kind.ALARM, _any_of("disarm")),
    (Kind.SIREN, _any_of("siren sirene")),
    (Kind.VALVE, _any_of("valve sprinklers?_zone irrigation_zone")),
)
# An opener also has a lamp, a socket and settings, and a window or a radiator is not guarded.
_SOMETHING_ELSE = _any_of(
    "lights? lamp led outlet socket plug power poe port heater camera screen bell doorbell chime sound beeper "
    "volume mute notify notifications? alerts? warning reminder auto automation enabled? disable detection motion "
    "sensor status child restart reboot identify update learn calibrate calibration test "
    "window blinds? curtains? radiator trv heating fridge oven washer dishwasher pet cat"
)
_OPENING_SERVICES = ("unlock", "open", "open_cover", "open_valve", "alarm_disarm", "turn_on", "toggle")


def likely_relays(home: Home, wiring: Mapping[str, Wiring] | None = None) -> dict[str, Kind]:
    """Return the switches, buttons and lights that seem to be wired to something guarded, each with that kind."""
    driven = dict(_driven(home, wiring or {}))
    found = {}
    for entity_id in sorted(id for kind in (Kind.SWITCH, Kind.BUTTON, Kind.LIGHT) for id in home.ids("kind", kind)):
        entity = home.entities[entity_id]
        if not _may_be_a_relay(entity):
            continue
        kind = _by_its_name(entity)
        # A relay is often shown as a light, but so is the lamp that comes on with the door.
        if entity.kind is not Kind.LIGHT:
            kind = driven.get(entity_id) or kind or _by_its_device(home, entity)
        elif "relay" not in _words(entity).split():
            kind = None
        if kind:
            found[entity_id] = kind
    return found


def sounds_like_a_relay(entity: Entity) -> bool:
    """Return whether the name of something on a guarded device says that it is what works that device."""
    words = _words(entity)
    return bool(_WORKS_IT.search(words) or _RELEASES_IT.search(words) or _by_its_name(entity))


def _may_be_a_relay(entity: Entity) -> bool:
    is_a_control = entity.domain in ("switch", "button", "light") and not entity.category and not entity.is_group
    return is_a_control and not _SOMETHING_ELSE.search(_words(entity))


def _by_its_name(entity: Entity) -> Kind | None:
    words = _words(entity)
    # A button is named for what it does, where a switch called "door open" only reports it.
    says_open = entity.domain == "button" and "open" in words.split()
    if _GATE.search(words) and (_WORKS_IT.search(words) or _RELEASES_IT.search(words) or says_open):
        return Kind.GATE
    if _DOOR.search(words) and (_WORKS_IT.search(words) or _RELEASES_IT.search(words) or says_open):
        return Kind.LOCK
    return next((kind for kind, name in _SAYS_IT_ALONE if name.search(words)), None)


def _by_its_device(home: Home, entity: Entity) -> Kind | None:
    for neighbour_id in home.ids("device", entity.device_id or ""):
        if home.entities[neighbour_id].device_class == "garage_door":
            return Kind.GATE
    return None


def _driven(home: Home, wiring: Mapping[str, Wiring]) -> Iterator[tuple[str, Kind]]:
    """Yield what each guarded helper entity, such as a template cover, acts on when it opens."""
    for entity_id, wired in sorted(wiring.items()):
        entity = home.entities.get(entity_id)
        if entity is None or entity.kind not in GUARDED:
            continue
        routines = [routine for service in _OPENING_SERVICES for routine in wired.actions.get(service, ())]
        for routine in routines:
            for mention in mentions(routine):
                if mention.role is Role.ACTION and mention.name.by is By.ID:
                    yield entity_id_of(home, mention.name.value), entity.kind


def _words(entity: Entity) -> str:
    return fold(f"{entity.id.partition('.')[2]} {entity.name}")
