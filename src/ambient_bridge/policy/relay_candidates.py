"""Which entities could be a relay at all. A name can rule one out, and never speaks for one."""

import re

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.naming import counterparts


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})\b")


# Many languages join the word for a lamp to the one before it, as in "Garagenlicht".
_A_LAMP = _any_of(
    r"\w*lights? lighting \w*lamp(s|e|en|a)? leds? bulbs? \w*licht(er)? \w*leuchten? \w*beleuchtung \w*verlichting "
    r"\w*belysning \w*ljus lumieres? eclairage luz luces luce luci"
)
_SOMETHING_ELSE = _any_of(
    r"outlet socket plug \w*steckdose poe port heater heating fan pump charger camera screen bell doorbell chime "
    "sound beeper volume mute notify notifications? alerts? warning reminder auto automation enabled? disable "
    "detection motion child restart reboot identify update learn calibrate calibration "
    "window blinds? curtains? radiator fridge refrigerator freezer ice oven washer dryer dishwasher pet cat"
)
_CLASSES_OF_A_RELAY = (None, "switch")
_METERS = ("power", "energy", "current")
_PARTS_OF_A_RELAY_MODULE = ("switch", "button", "binary_sensor", "event", "update")
_READINGS_OF_ANY_DEVICE = ("signal_strength", "battery", "timestamp")


def is_a_control(entity: Entity) -> bool:
    """Return whether it is a single switch, button or light of its own, and no setting of a device."""
    is_single = not entity.is_group and not entity.wraps
    return entity.domain in ("switch", "button", "light") and is_single and not entity.category


def is_called_a_lamp(entity: Entity) -> bool:
    """Return whether its name says that it gives light."""
    return bool(_A_LAMP.search(_words(entity)))


def may_be_a_relay(home: Home, entity: Entity) -> bool:
    """Return whether it is a switch or a button of which nothing says that it is a lamp, an outlet or a setting."""
    if entity.domain == "light" or not is_a_control(entity) or entity.device_class not in _CLASSES_OF_A_RELAY:
        return False
    is_shown_as_another_type = bool(counterparts(home, entity))
    return not (is_shown_as_another_type or is_called_a_lamp(entity) or _SOMETHING_ELSE.search(_words(entity)))


def is_bare(home: Home, entity: Entity) -> bool:
    """Return whether its device does nothing but switch and sense a contact, unlike a metered plug or an appliance."""
    for neighbour_id in home.ids("device", entity.device_id or ""):
        neighbour = home.entities[neighbour_id]
        if neighbour.domain == "sensor" and neighbour.device_class in _METERS:
            return False
        if neighbour.category or neighbour.device_class in _READINGS_OF_ANY_DEVICE:
            continue
        if neighbour.domain not in _PARTS_OF_A_RELAY_MODULE:
            return False
    return True


def _words(entity: Entity) -> str:
    return fold(f"{entity.id.partition('.')[2]} {entity.name}")
