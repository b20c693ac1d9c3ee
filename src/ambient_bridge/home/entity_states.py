"""The states that an entity has in Home Assistant, which are not always the words that people, or our answers, use."""

import re
from dataclasses import dataclass

from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.templates.inspection import options
from ambient_bridge.home.templates.states import is_withheld, possible_states
from ambient_bridge.home.visible import VisibleHome

_NO_VALUE = (UNAVAILABLE, UNKNOWN)
_PRESENCE = ("home", "not_home")
_MOWER = ("mowing", "docked", "paused", "returning", "idle", "error")
_WEATHER = """clear-night cloudy exceptional fog hail lightning lightning-rainy partlycloudy pouring rainy snowy
    snowy-rainy sunny windy windy-variant"""
_OF_GROUPS = (("on", "off"), _PRESENCE, ("open", "closed"), ("locked", "unlocked"), ("ok", "problem"))
_NUMBERS_OR_TIMES = frozenset(
    {"number", "input_number", "counter", "todo", "zone", "button", "input_button", "event", "scene"}
    | {"date", "time", "datetime", "input_datetime"}
)
# These hold only where `on` and `off` are all there is: a thermostat that is away or dry is not off.
_SHOWN_FOR = {
    "on": """open opened detected motion occupied wet unlocked home present connected plugged_in low problem unsafe
        running charging active""",
    "off": "closed clear dry locked away not_home disconnected unplugged normal ok safe inactive",
}
# The first that fits is taken, so a lock that is on is unlocked, though it can be open too.
_MISTAKEN_FOR = {
    "on": "true yes enabled",
    "off": "false no disabled",
    "home": "on true present at_home zone.home",
    "not_home": "away off false absent out",
    "locked": "off closed lock",
    "unlocked": "on unlock",
    "open": "on opened",
    "closed": "off close shut",
    "armed_away": "away arm_away",
    "armed_home": "home arm_home",
    "armed_night": "night arm_night",
    "disarmed": "off disarm",
    "above_horizon": "up day rise sunrise",
    "below_horizon": "down night set sunset",
    "rainy": "rain raining showers drizzle",
    "pouring": "heavy_rain",
    "snowy": "snow snowing",
    "snowy-rainy": "sleet",
    "sunny": "sun",
    "windy": "wind",
    "fog": "foggy mist",
    "cloudy": "clouds overcast",
    "partlycloudy": "partly_cloudy",
    "lightning-rainy": "storm stormy thunderstorm",
}


@dataclass(frozen=True, slots=True)
class States:
    """What is known of the states of one entity."""

    words: tuple[str, ...] = ()
    is_complete: bool = False
    """Otherwise it may have any other state too, and only a mistaken form of one of the words is ruled out."""
    is_numeric: bool = False
    """Each is a number or a time."""
    other_names: tuple[tuple[str, str], ...] = ()
    """Pairs of a folded name that is no state, such as a zone's ID, and the state that it stands for."""
    unnamed: frozenset[str] = frozenset()
    """Further states, which the caller may not be told."""

    def may_be(self, state: str) -> bool:
        """Tell whether the entity may ever have this state."""
        if state in (*self.words, *_NO_VALUE) or state in self.unnamed or is_withheld(state):
            return True
        if self.is_numeric:
            return re.match(r"-?[0-9]", state) is not None and self.meant_by(state) is None
        return not self.is_complete and self.meant_by(state) is None

    def meant_by(self, state: str) -> str | None:
        """Return the state for which this one was probably mistaken."""
        typed = fold(state)
        if self.words or self.is_numeric:
            for word in (*self.words, *_NO_VALUE):
                if fold(word) == typed:
                    return word
        for name, word in self.other_names:
            if name == typed:
                return word
        mistakes = list(_MISTAKEN_FOR.items())
        if set(self.words) == _SHOWN_FOR.keys():
            mistakes += _SHOWN_FOR.items()
        for word, others in mistakes:
            if word in self.words and typed.replace(" ", "_") in others.split():
                return word
        return None

    def resembling(self, state: str) -> list[str]:
        """Return the states that this one plainly stands for: `armed` for each armed state, `heating` for `heat`."""
        meant = self.meant_by(state)
        if meant:
            return [meant]
        return [word for word in self.words if word.startswith(f"{state}_") or state == f"{word}ing"]


def states_of(home: VisibleHome, entity: Entity, named: str) -> States:
    """Return what is known of an entity's states, as far as it bears on the state that is `named`."""
    domain = entity.domain
    if domain in ("person", "device_tracker"):
        return _whereabouts(home, entity)
    if domain == "input_number" and re.fullmatch(r"-?[0-9]{1,14}", named):
        return States(is_numeric=True, other_names=((named, f"{named}.0"),))
    present = frozenset([entity.state])
    if domain in _NUMBERS_OR_TIMES or (domain == "sensor" and entity.unit):
        return States(is_numeric=True, unnamed=present)
    if domain == "lawn_mower":
        return States(_MOWER, is_complete=True, unnamed=present)
    if domain == "weather":
        # An integration that reports a condition of its own may have more of them.
        conditions = tuple(_WEATHER.split())
        return States(conditions, is_complete=entity.state in (*conditions, *_NO_VALUE), unnamed=present)
    if domain == "water_heater":
        return States(entity.options("operation_list"), unnamed=present | {"on", "off"})
    if domain == "group":
        return _states_of_group(entity)
    every = options(possible_states(home.whole, entity.id))
    words = sorted(state for state in every or () if isinstance(state, str) and state not in _NO_VALUE)
    return States(tuple(words or entity.options("options")), is_complete=bool(words), unnamed=present)


def _states_of_group(group: Entity) -> States:
    """Return the pair of states that a group's present state is one of."""
    for pair in _OF_GROUPS:
        if group.state in pair:
            return States(pair)
    return States()


def _whereabouts(home: VisibleHome, entity: Entity) -> States:
    """Return the states of a person or a tracker.

    In any zone but the home's, the state is the zone's name. Some trackers also name places of their own.
    """
    zones = [zone for zone in home.whole.in_domains("zone") if zone.id != "zone.home"]
    words = list(_PRESENCE)
    other_names = []
    unnamed = set()
    sees_every_zone = True
    for zone in zones:
        unnamed.add(zone.name)
        if home.get(zone.id):
            words.append(zone.name)
            other_names.append((fold(zone.id), zone.name))
            other_names.append((fold(zone.id.removeprefix("zone.")), zone.name))
        else:
            sees_every_zone = False
    home_zone = home.get("zone.home")
    if home_zone:
        other_names.append((fold(home_zone.name), "home"))
    if entity.domain == "device_tracker":
        trackers = [home.whole.entities[entity.id]]
        # A person's state here is the bridge's word, but a tracker's is the hub's.
        unnamed.add(entity.state)
    else:
        trackers = home.whole.in_domains("device_tracker")
    # Refusing all but a hidden zone's name would let a caller guess it.
    is_complete = sees_every_zone and all(map(_knows_only_zones, trackers))
    return States(tuple(words), is_complete, other_names=tuple(other_names), unnamed=frozenset(unnamed))


def _knows_only_zones(tracker: Entity) -> bool:
    return tracker.platform == "mobile_app" or (tracker.text("source_type") == "router" and tracker.state in _PRESENCE)
