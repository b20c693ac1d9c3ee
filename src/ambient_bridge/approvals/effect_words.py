"""An effect in words for the owner. Names and values come from others, so nothing in them may be invisible."""

import re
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
    """Control, direction and zero-width characters spelt out, as `\\u202e`."""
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
    words = [f"“{values.pop(edit)}”" for edit in EDITS.get(effect.action, {}) if edit in values]
    if words and {"start", "end"} <= values.keys():
        words.append(span_words(str(values.pop("start")), str(values.pop("end"))))
    if words and "due" in values:
        words.append(f"due {time_words(str(values.pop('due')))}")
    if words and values.pop("occurrence", None):
        words.append("only this occurrence")
    if effect.action == Action.PLAY and str(values.get("media_type")) in _MEDIA:
        del values["media_type"]
    return words + value_words(values, effect.directions)


def value_words(values: Mapping[str, Json], directions: Mapping[str, int] | None = None) -> list[str]:
    """Such as `brightness 40%`, or `volume up` for a step from a level that is not known.

    Text is quoted, since the client may have written it.
    """
    degrees = f" °{unit}" if (unit := values.get("temperature_unit")) else ""
    words = []
    for key, value in values.items():
        if key == "temperature_unit":
            continue
        suffix = next((suffix for suffix in _UNITS if key.endswith(suffix)), "")
        label = key.removesuffix(suffix).replace("_", " ")
        if isinstance(value, int | float) and not isinstance(value, bool):
            unit = "%" if key in _PERCENTAGES else _UNITS.get(suffix, "")
            words.append(f"{label} {value:.12g}{degrees if key.startswith('temperature') else unit}")
        elif value == UNKNOWN_VALUE:
            words.append(f"{label} {_WAYS[(directions or {}).get(key, 0)]}")
        else:
            words.append(f"{label} “{value}”")
    return words


def deeds(effects: Iterable[EffectReport]) -> str:
    """Such as `unlock Main Entrance and turn on Porch Light, Shed Light`, or `close Skylight to 50%`."""
    by_verb: dict[str, dict[tuple[str, str], str]] = {}
    for effect in _without_twin_devices(list(effects)):
        if effect.unplanned and effect.step_service:
            by_verb.setdefault("call", {})[effect.step_service, ""] = effect.step_service
            continue
        names, setting = by_verb.setdefault(verb_of(effect).lower(), {}), _setting(effect)
        names[effect.entity_id, setting] = (effect.name or effect.entity_id) + setting
    phrases = []
    for doing, names in by_verb.items():
        phrases.append(f"{doing} {some_of(list(names.values()), _MOST_NAMED)}")
    return " and ".join(phrases)


def _without_twin_devices(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """A lamp and the device that it is named after are one thing to the owner."""
    entities = {(effect.name, effect.action) for effect in effects if not is_a_device(effect.entity_id)}
    return [one for one in effects if not is_a_device(one.entity_id) or (one.name, one.action) not in entities]


def is_a_device(id: str) -> bool:
    """Tell whether an effect's ID stands for a device in the registry. Such an ID means nothing to an owner."""
    return id.startswith("device.")


def _setting(effect: EffectReport) -> str:
    """Such as ` to 21 °C`, where the action alone would not say what is set."""
    values = {key: value for key, value in effect.values.items() if _may_stand_in_a_title(effect, key)}
    if effect.action in _ENDS_OF_TRAVEL:
        if values.get("position") == _ENDS_OF_TRAVEL[effect.action]:
            del values["position"]
    elif effect.action != Action.SET:
        return ""
    words = value_words(values, effect.directions)
    if len(words) == 1 and values.keys() <= {"temperature", "temperature_unit", "value", "position"}:
        words = [words[0].partition(" ")[2]]
    if not words:
        return ""
    return f" ({' and '.join(words)})" if effect.directions else f" to {' and '.join(words)}"


def _may_stand_in_a_title(effect: EffectReport, key: str) -> bool:
    """Of text, only a choice of one word may. The client could write anything else to sway the owner."""
    value = effect.values[key]
    if not isinstance(value, str):
        return type(value) in (int, float)
    is_choice = key in _CHOICES or effect.entity_id.startswith(("select.", "input_select."))
    return key == "temperature_unit" or key in effect.directions or bool(is_choice and _ONE_WORD.fullmatch(value))


def name_in(home: Home, entity_id: str) -> str:
    """Return what the owner is told an entity is called: `Lamp`, or `Lamp (Study)` where it has a namesake.

    The namesake may be hidden, so what a client can read takes `name_for_client`.
    """
    return name_for_client(VisibleHome(home), entity_id)


def name_for_client(home: VisibleHome, entity_id: str) -> str:
    """Return an entity's name, with its room only if this client can see both the room and a namesake."""
    entity = home.get(entity_id)
    if is_a_device(entity_id):
        device = home.whole.devices.get(entity_id.removeprefix("device."))
        return device.name if device else "a device that is gone"
    if entity is None:
        return (
            f"the new {entity_id.partition('.')[0].replace('_', ' ')}" if entity_id.endswith(NEW_SUFFIX) else entity_id
        )
    return entity.name + _room_if_needed(home, entity)


def with_rooms(effects: Iterable[EffectReport], home: VisibleHome) -> list[EffectReport]:
    """Return the effects for a title or a sentence, in which each namesake has its room after its name."""
    named = []
    for effect in effects:
        entity = home.get(effect.entity_id)
        room = _room_if_needed(home, entity) if entity and effect.name else ""
        named.append(effect.model_copy(update={"name": f"{effect.name}{room}"}) if room else effect)
    return named


def _room_if_needed(home: VisibleHome, entity: Entity) -> str:
    """Such as ` (Study)`, if another entity of its domain has its name."""
    room, name = home.area_name(entity), fold(entity.name)
    if room is None:
        return ""
    for other in map(home.get, home.whole.ids("name", name)):
        if other and other.id != entity.id and other.domain == entity.domain and fold(other.name) == name:
            return f" ({room})"
    return ""


def with_names(text: str, home: Home) -> str:
    """Return a reason or a note for the owner, with each entity's name in the place of its ID.

    A service keeps its own.
    """

    def named(found: re.Match[str]) -> str:
        entity = home.entities.get(found[0])
        return f"“{name_in(home, entity.id)}”" if entity and entity.name else found[0]

    seen = VisibleHome(home)
    for described in seen.among(_ENTITY_ID.findall(text)):
        text = text.replace(seen.describe(described), described.id)  # or its name would stand there twice
    return _ENTITY_ID.sub(named, text)


def effect_line(effect: EffectReport, home: Home | VisibleHome, others: Sequence[EffectReport] = ()) -> str:
    """Such as `Unlock Main Entrance, through Good Morning → Let In`. For a client, give the home as it sees it.

    `others` do the same to other entities.
    """
    seen = VisibleHome(home) if isinstance(home, Home) else home
    names = [one.name or one.entity_id for one in with_rooms([effect, *others], seen)]
    parts = [f"{verb_of(effect)} {listed(names, 'and')}", *values_of(effect)]
    if effect.via:
        parts.append(f"through {' → '.join(name_for_client(seen, step) for step in effect.via)}")
    return legible(", ".join(parts) + (", to put it back" if effect.put_back else ""))


def effect_lines(effects: Iterable[EffectReport], home: Home | VisibleHome) -> list[str]:
    """Return a line for each effect, but only one for all the speakers that say the same."""
    return [effect_line(first, home, others) for first, *others in by_sound(effects)]
