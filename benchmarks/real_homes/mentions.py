"""Find the entities that a configuration mentions, with none of the bridge's code."""

import re
from collections import defaultdict

HELPERS = (
    "input_boolean", "input_button", "input_number", "input_select", "input_text", "input_datetime", "counter", "timer",
    "schedule",
)  # fmt: skip
DEVICES = (
    "light", "switch", "fan", "cover", "lock", "climate", "media_player", "vacuum", "humidifier", "water_heater",
    "valve", "siren", "button", "select", "number", "text", "remote", "alarm_control_panel", "sensor", "binary_sensor",
)  # fmt: skip
_OTHER_DOMAINS = (
    "person", "device_tracker", "camera", "weather", "calendar", "todo", "sun", "zone", "update", "event", "image",
    "plant", "tts", "assist_satellite", "group",
)  # fmt: skip
_ENTITY_ID = rf"(?:{'|'.join(HELPERS + DEVICES + _OTHER_DOMAINS)})\.[a-z0-9](?:[a-z0-9_]*[a-z0-9])?"
_IN_TEMPLATE = re.compile(
    rf"['\"]({_ENTITY_ID})['\"]|\bstates\.({_ENTITY_ID})\b|(?:%}}|^)\s*({_ENTITY_ID})\s*(?={{%|$)"
)
_SERVICE_NAME = re.compile(
    r"(turn_(on|off)|toggle|lock|unlock|open|close|press|start|stop|pause|cancel|finish(ed)?|reload|increment|decrement"
    r"|reset|set|speak|see|return_to_base|send_command|play_media|join|unjoin|(set|select|media|volume|alarm)_"
    r"(value|option|options|temperature|hvac_mode|preset_mode|percentage|datetime|next|previous|source|play|pause|stop"
    r"|play_pause|up|down|set|mute|disarm|arm_\w+|\w+_track|cover_position)|(open|close|stop)_(cover|valve))"
)
_SERVICE_KEYS = {"action", "service", "service_template"}
_NOT_ENTITY_KEYS = {
    "action",
    "service",
    "trigger",
    "platform",
    "condition",
    "event_type",
    "event",
    "description",
    "alias",
}


def listed(value):
    """Return a list for a value that may be a list, one item or nothing."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def mappings(value):
    """Yield every mapping at any depth. One may be changed as it is yielded."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from mappings(inner)


def strings(value, key=""):
    """Yield every text at any depth with the key that it stands under, and every key with an empty one."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield "", str(inner_key)
            yield from strings(inner, str(inner_key))
    elif isinstance(value, list):
        for inner in value:
            yield from strings(inner, key)
    elif isinstance(value, str):
        yield key, value


def entity_ids(config):
    """Return the IDs that are written out in the configuration, in its templates too."""
    found = set()
    for key, text in strings(config):
        for candidate in _candidates(key, text):
            if re.fullmatch(_ENTITY_ID, candidate) and not _SERVICE_NAME.fullmatch(candidate.split(".")[1]):
                found.add(candidate)
    return found


def likely_options(config):
    """Return, by entity ID, the states and options that are written beside it."""
    options = defaultdict(list)
    for mapping in mappings(config):
        fields = dict(mapping)
        for key in ("target", "data", "data_template"):
            if isinstance(mapping.get(key), dict):
                fields |= mapping[key]
        words = [word for key in ("to", "from", "state", "option") for word in listed(fields.get(key))]
        for entity_id in map(str, listed(fields.get("entity_id"))):
            options[entity_id] = list(dict.fromkeys([*options[entity_id], *filter(_is_option, words)]))
    return options


def _is_option(word):
    return isinstance(word, str) and "{" not in word and word not in ("unknown", "unavailable")


def _candidates(key, text):
    if "{{" in text or "{%" in text:
        return [] if key in _SERVICE_KEYS else ["".join(groups) for groups in _IN_TEMPLATE.findall(text)]
    return [] if key in _NOT_ENTITY_KEYS else [part.strip() for part in text.lower().split(",")]
