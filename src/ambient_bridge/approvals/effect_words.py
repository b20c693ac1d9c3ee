"""An effect in words for the owner. Names and values come from others, so nothing in them may be invisible.

These functions take reports, which are stored and so hold only the ID of an effect's subject. What sort of subject it
was is read from the spelling of that ID, such as `device.abc` or `script.(new)`, which `home/subjects.py` fixes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ambient_bridge.approvals.effect_grouping import by_sound
from ambient_bridge.approvals.time_words import span_words, time_words
from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.phrases import listed, some_of
from ambient_bridge.home.subjects import NEW_SUFFIX
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.logs import printable
from ambient_bridge.redaction import Json

_ENTITY_ID = re.compile(r"(?<!calls )\b[a-z_]+\.[a-z0-9_]+")

_VERBS: Mapping[str, str] = {
    Action.NEXT: "Skip forward on",
    Action.PREVIOUS: "Skip back on",
    Action.ANNOUNCE: "Announce on",
    Action.PLAY_ADDRESS: "Play an address on",
    Action.ARM_HOME: "Arm (home)",
    Action.ARM_AWAY: "Arm (away)",
    Action.ARM_NIGHT: "Arm (night)",
    Action.TRIGGER: "Set off",
    Action.RUN_UNSEEN: "Run steps that the bridge cannot see in",
    Action.NOTE: "Add a note to",
    Action.EDIT_TODO: "Edit",
    Action.EDIT_CALENDAR: "Edit",
}
EDITS: Mapping[str | None, Mapping[str, str]] = {
    Action.EDIT_CALENDAR: {"add": "Add an event to", "remove": "Remove an event from"},
    Action.EDIT_TODO: {"add": "Add an item to", "complete": "Tick off an item on", "remove": "Remove an item from"},
}
"""By action, the edits that it stands for. An effect has its edit's name as the key of the event or the item."""
_MEDIA = {
    "album": "an album",
    "artist": "an artist",
    "episode": "an episode",
    "tv_show": "a show",
    **{name: f"a {name}" for name in ("track", "playlist", "podcast", "channel", "movie")},
}
_STATES = {
    "armed_away": "armed (away)",
    "armed_home": "armed (home)",
    "armed_night": "armed (night)",
    "armed_vacation": "armed (vacation)",
    "armed_custom_bypass": "armed (custom)",
    "not_home": "away",
    "heat_cool": "heat or cool",
}
_PLACES = {"console": "You, in the console", "phone": "You, on your phone", "cli": "You, in a terminal"}
_MACHINE_WORD = re.compile(r"[a-z]+(_[a-z]+)+")
_UNITS = {"_percent": "%", "_kelvin": " K"}
_MOST_NAMED = 3
_ENDS_OF_TRAVEL: Mapping[str | None, float] = {Action.OPEN: 100, Action.CLOSE: 0}
_WAYS = {1: "up", -1: "down", 0: "not known in advance"}
_CHOICES = frozenset({"mode", "preset", "fan_mode", "source", "effect", "color"})
_ONE_WORD = re.compile(r"\w{1,20}")
_PERCENTAGES = frozenset({"position", "tilt"})


def legible(text: str) -> str:
    """Return the text with its control, direction and zero-width characters spelt out, as in `\\u202e`."""
    return printable(text)


def state_words(state: str) -> str:
    """Return a state or a mode as an owner says it: `armed (away)` for `armed_away`. Free text is left as it is."""
    if _MACHINE_WORD.fullmatch(state):
        return _STATES.get(state, state.replace("_", " "))
    return state


def who_acted(actor: str) -> str:
    """Return who answered or changed something. Where no name was recorded, it is the owner and the place."""
    if actor.startswith("prompt in "):
        return f"You, at a {actor}"
    return _PLACES.get(actor, actor)


def verb(action: str | None) -> str:
    """Return an action as the start of a sentence: `Turn on` for `turn_on`."""
    return _VERBS.get(action or "") or (action or "change").replace("_", " ").capitalize()


def verb_of(effect: EffectReport) -> str:
    """Return what an effect does, as far as its values tell: `Add an event to`, or `Play an album on`."""
    if effect.action == Action.PLAY and "media_type" in effect.values:
        return f"Play {_MEDIA.get(str(effect.values['media_type']), 'media')} on"
    for edit, words in EDITS.get(effect.action, {}).items():
        if edit in effect.values:
            return words
    return verb(effect.action)


def values_of(effect: EffectReport) -> list[str]:
    """Return an effect's values in words. An event or an item comes first, and then its times as people write them."""
    values = dict(effect.values)
    words = []
    for edit in EDITS.get(effect.action, {}):
        if edit in values:
            words.append(f"“{values.pop(edit)}”")
    is_event_or_item = bool(words)
    if is_event_or_item:
        if "start" in values and "end" in values:
            words.append(span_words(str(values.pop("start")), str(values.pop("end"))))
        if "due" in values:
            words.append(f"due {time_words(str(values.pop('due')))}")
        if values.pop("occurrence", None):
            words.append("only this occurrence")
    if effect.action == Action.PLAY and str(values.get("media_type")) in _MEDIA:
        del values["media_type"]  # the verb says it
    return words + value_words(values, effect.directions)


def value_words(values: Mapping[str, Json], directions: Mapping[str, int] | None = None) -> list[str]:
    """Return each value in words, such as `brightness 40%`, or `volume up` for a step from a level that is not known.

    Text is quoted, since the client may have written it.
    """
    directions = directions or {}
    words = []
    for key, value in values.items():
        if key == "temperature_unit":
            continue
        label, unit = _label_and_unit(key, values.get("temperature_unit"))
        if _is_number(value):
            words.append(f"{label} {value:.12g}{unit}")
        elif value == UNKNOWN_VALUE:
            words.append(f"{label} {_WAYS[directions.get(key, 0)]}")
        else:
            words.append(f"{label} “{value}”")
    return words


def _label_and_unit(key: str, temperature_unit: Json) -> tuple[str, str]:
    """Return what a value is called and what follows its number: `brightness` and `%` for `brightness_percent`."""
    name = key
    unit = ""
    for suffix, symbol in _UNITS.items():
        if key.endswith(suffix):
            name = key.removesuffix(suffix)
            unit = symbol
    if key.startswith("temperature"):
        unit = f" °{temperature_unit}" if temperature_unit else ""
    elif key in _PERCENTAGES:
        unit = "%"
    return name.replace("_", " "), unit


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def deeds(effects: Iterable[EffectReport]) -> str:
    """Return what the effects do as one phrase, such as `unlock Main Entrance and close Skylight to 50%`."""
    by_verb: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for effect in _without_twin_devices(list(effects)):
        if effect.unplanned and effect.step_service:
            by_verb["call"][effect.step_service, ""] = effect.step_service
            continue
        setting = _setting(effect)
        name = effect.name or effect.entity_id
        by_verb[verb_of(effect).lower()][effect.entity_id, setting] = name + setting
    phrases = []
    for doing, names in by_verb.items():
        phrases.append(f"{doing} {some_of(list(names.values()), _MOST_NAMED)}")
    return " and ".join(phrases)


def _without_twin_devices(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Leave out a device that has the name and the action of an entity. To the owner, the two are one thing."""
    on_entities = {(effect.name, effect.action) for effect in effects if not is_a_device(effect.entity_id)}
    distinct = []
    for effect in effects:
        is_twin = is_a_device(effect.entity_id) and (effect.name, effect.action) in on_entities
        if not is_twin:
            distinct.append(effect)
    return distinct


def is_a_device(id: str) -> bool:
    """Tell whether an effect's ID stands for a device in the registry. Such an ID means nothing to an owner."""
    return id.startswith("device.")


def _setting(effect: EffectReport) -> str:
    """Return what follows the name in a title, such as ` to 21 °C`, where the action alone does not say what is set."""
    values = {key: value for key, value in effect.values.items() if _may_stand_in_a_title(effect, key)}
    if effect.action in _ENDS_OF_TRAVEL:
        if values.get("position") == _ENDS_OF_TRAVEL[effect.action]:
            del values["position"]
    elif effect.action != Action.SET:
        return ""
    words = value_words(values, effect.directions)
    if len(words) == 1 and values.keys() <= {"temperature", "temperature_unit", "value", "position"}:
        words = [words[0].partition(" ")[2]]  # the value needs no label
    if not words:
        return ""
    if effect.directions:
        return f" ({' and '.join(words)})"
    return f" to {' and '.join(words)}"


def _may_stand_in_a_title(effect: EffectReport, key: str) -> bool:
    """Tell whether a value is a number or a choice of one word. A client could write other text to sway the owner."""
    value = effect.values[key]
    if not isinstance(value, str):
        return _is_number(value)
    if key == "temperature_unit" or key in effect.directions:
        return True
    is_choice = key in _CHOICES or effect.entity_id.startswith(("select.", "input_select."))
    return is_choice and _ONE_WORD.fullmatch(value) is not None


def name_in(home: Home, entity_id: str) -> str:
    """Return what the owner is told an entity is called: `Lamp`, or `Lamp (Study)` where it has a namesake.

    The namesake may be hidden, so what a client can read takes `name_for_client`.
    """
    return name_for_client(VisibleHome(home), entity_id)


def name_for_client(home: VisibleHome, entity_id: str) -> str:
    """Return an entity's name, with its room only if this client can see both the room and a namesake."""
    if is_a_device(entity_id):
        device = home.whole.devices.get(entity_id.removeprefix("device."))
        return device.name if device else "a device that is gone"
    entity = home.get(entity_id)
    if entity is not None:
        return entity.name + _room_if_needed(home, entity)
    if entity_id.endswith(NEW_SUFFIX):
        domain = entity_id.partition(".")[0]
        return f"the new {domain.replace('_', ' ')}"
    return entity_id


def with_rooms(effects: Iterable[EffectReport], home: VisibleHome) -> list[EffectReport]:
    """Return the effects for a title or a sentence, in which each namesake has its room after its name."""
    named = []
    for effect in effects:
        entity = home.get(effect.entity_id)
        if entity and effect.name:
            room = _room_if_needed(home, entity)
            if room:
                effect = effect.model_copy(update={"name": f"{effect.name}{room}"})
        named.append(effect)
    return named


def _room_if_needed(home: VisibleHome, entity: Entity) -> str:
    """Return the entity's room, such as ` (Study)`, if another entity of its domain has its name."""
    room = home.area_name(entity)
    if room is None:
        return ""
    name = fold(entity.name)
    for other in map(home.get, home.whole.ids("name", name)):
        if other and other.id != entity.id and other.domain == entity.domain and fold(other.name) == name:
            return f" ({room})"
    return ""


def with_names(text: str, home: Home) -> str:
    """Return a reason or a note for the owner, with each entity's name in the place of its ID.

    The name of a service, which follows the word `calls`, is left as it is.
    """

    def name_for(match: re.Match[str]) -> str:
        entity = home.entities.get(match[0])
        if entity and entity.name:
            return f"“{name_in(home, entity.id)}”"
        return match[0]

    visible = VisibleHome(home)
    for described in visible.among(_ENTITY_ID.findall(text)):
        text = text.replace(visible.describe(described), described.id)  # or its name would stand there twice
    return _ENTITY_ID.sub(name_for, text)


def effect_line(effect: EffectReport, home: Home | VisibleHome, others: Sequence[EffectReport] = ()) -> str:
    """Return an effect as a line, such as `Unlock Main Entrance, through Good Morning → Let In`.

    For a client, give the home as that client sees it. `others` are effects that do the same to other entities.
    """
    if isinstance(home, Home):
        home = VisibleHome(home)
    names = [named.name or named.entity_id for named in with_rooms([effect, *others], home)]
    parts = [f"{verb_of(effect)} {listed(names, 'and')}", *values_of(effect)]
    if effect.via:
        route = [name_for_client(home, entity_id) for entity_id in effect.via]
        parts.append(f"through {' → '.join(route)}")
    if effect.put_back:
        parts.append("to put it back")
    return legible(", ".join(parts))


def effect_lines(effects: Iterable[EffectReport], home: Home | VisibleHome) -> list[str]:
    """Return a line for each effect, but only one for all the speakers that say the same."""
    return [effect_line(first, home, others) for first, *others in by_sound(effects)]
