"""English words for the things in a home. Assistants write English whatever the home speaks, so these always count."""

from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.naming.sorts import NO_CLASS, KindWord, Sort

ARTICLES = frozenset({"the", "my", "our"})
LINKS = frozenset({"in", "on", "at", "of", "for"})
QUANTIFIERS = frozenset({"all", "both"})
ANY_PLACE = frozenset({"room", "area", "floor"})
REVERSING = frozenset({"not", "no", "non", "off", "out", "disable", "cancel", "stop", "end", "undo", "except"})
"""Without one of these, the name of a routine or a helper says the opposite."""
SWITCHING = frozenset({"power", "relay", "output", "channel", "socket", "on", "off", "state"})
"""A switch with only such words in its name works its whole device."""

_LIGHT, _CLIMATE, _PLAYER = Sort("light"), Sort("climate"), Sort("media_player")
_WINDOW_COVERS = (*(Sort("cover", name) for name in ("blind", "shade", "shutter")), Sort("cover", NO_CLASS, Kind.BLIND))
_DOORS = (Sort("cover", "door"), Sort("cover", "garage"), Sort(None, "garage_door"), Sort("binary_sensor", "door"))

_WORDS = {
    "light, lighting": KindWord((_LIGHT,)),
    "lamp, bulb, light bulb": KindWord(near=(_LIGHT,)),
    "switch": KindWord((Sort("switch"),), near=(Sort("input_boolean"),)),
    "plug, smart plug, outlet, socket": KindWord((Sort("switch", "outlet"),), near=(Sort("switch", NO_CLASS),)),
    "fan": KindWord((Sort("fan"),)),
    "cover": KindWord((Sort("cover"),)),
    "blind, shade": KindWord(_WINDOW_COVERS, near=(*_WINDOW_COVERS, Sort("cover", "curtain"))),
    "curtain, drape": KindWord((Sort("cover", "curtain"),), near=_WINDOW_COVERS),
    "shutter": KindWord((Sort("cover", "shutter"),), near=_WINDOW_COVERS),
    "awning": KindWord((Sort("cover", "awning"),)),
    "window": KindWord((Sort(None, "window"),)),
    "door": KindWord(_DOORS, near=(Sort("lock"),)),
    "garage door": KindWord((Sort("cover", "garage"), Sort(None, "garage_door"))),
    "gate": KindWord((Sort("cover", "gate"),)),
    "lock, smart lock, door lock": KindWord((Sort("lock"),)),
    "alarm, alarm system, alarm panel": KindWord((Sort("alarm_control_panel"),)),
    "valve": KindWord((Sort("valve"),)),
    "siren": KindWord((Sort("siren"),)),
    "thermostat, climate, heating": KindWord((_CLIMATE,)),
    "temperature": KindWord((Sort("sensor", "temperature"),), near=(_CLIMATE,)),
    "thermometer": KindWord((Sort("sensor", "temperature"),)),
    "water heater": KindWord((Sort("water_heater"),)),
    "humidifier": KindWord((Sort("humidifier", "humidifier"), Sort("humidifier", NO_CLASS))),
    "player, media player, media, music": KindWord((_PLAYER,)),
    "speaker": KindWord((Sort("media_player", "speaker"), Sort("media_player", NO_CLASS))),
    "tv, television": KindWord((Sort("media_player", "tv"),)),
    "tvs": KindWord((Sort("media_player", "tv"),), is_plural=True),
    "vacuum, vacuum cleaner, robot vacuum": KindWord((Sort("vacuum"),)),
    "mower, lawn mower, lawnmower": KindWord((Sort("lawn_mower"),)),
    "scene": KindWord((Sort("scene"),)),
    "script": KindWord((Sort("script"),)),
    "automation": KindWord((Sort("automation"),)),
    "routine": KindWord((Sort("scene"), Sort("script"), Sort("automation"))),
    "button": KindWord((Sort("button"), Sort("input_button"))),
    "list, todo list, to do list": KindWord((Sort("todo"),)),
    "calendar": KindWord((Sort("calendar"),)),
    "timer": KindWord((Sort("timer"),)),
    "camera": KindWord((Sort("camera"),)),
    "weather": KindWord((Sort("weather"),)),
    "sensor": KindWord((Sort("sensor"), Sort("binary_sensor"))),
}
KIND_WORDS = {word: meaning for words, meaning in _WORDS.items() for word in words.split(", ")}

NAMED_DOMAINS = sorted({sort.domain for word in _WORDS.values() for sort in word.sorts if sort.domain})
"""The domains whose names the hub is asked for in other languages."""


def is_english(language: str) -> bool:
    """Tell whether this is the code of any variety of English."""
    return language.partition("-")[0] == "en"
