"""The selectors that Home Assistant takes. No command of the hub's checks one without saving it."""

import re
from collections.abc import Mapping

from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.redaction import Json

_KNOWN_UP_TO = (2026, 12)
"""A later release may have types and keys that are not listed here."""

# A key that is required ends in `!`. Every selector also takes `read_only`.
_KEYS = {
    **dict.fromkeys(("action", "assist_pipeline", "backup_location", "boolean", "color_rgb", "condition"), ""),
    **dict.fromkeys(("date", "datetime", "template", "time", "trigger"), ""),
    **dict.fromkeys(("addon", "app"), "name slug"),
    **dict.fromkeys(("label", "statistic"), "multiple"),
    "area": "entity device multiple reorder",
    "attribute": "entity_id! hide_attributes",
    "automation_behavior": "mode! translation_key",
    "choose": "choices! translation_key",
    "color_temp": "unit min max max_mireds min_mireds",
    "config_entry": "integration",
    "constant": "value! label translation_key",
    "conversation_agent": "language",
    "country": "countries no_sort",
    "device": "filter multiple entity integration manufacturer model",
    "device_class": "domain! multiple",
    "duration": "enable_day enable_second enable_millisecond allow_negative mode",
    "entity": "filter multiple reorder exclude_entities include_entities integration domain device_class",
    "file": "accept!",
    "floor": "entity device multiple",
    "icon": "placeholder",
    "language": "languages native_name no_sort",
    "location": "radius icon",
    "media": "accept multiple image_upload",
    "number": "min max step unit_of_measurement mode translation_key",
    "numeric_threshold": "mode! unit_of_measurement number entity",
    "object": "fields multiple label_field description_field translation_key",
    "qr_code": "data! scale error_correction_level",
    "select": "options! multiple custom_value mode translation_key sort",
    "serial_port": "extra_recommended_domains",
    "state": "entity_id hide_states attribute multiple",
    "state_class": "multiple state_classes",
    "target": "entity device primary_entities_only",
    "text": "multiline prefix suffix type autocomplete multiple",
    "theme": "include_default",
    "unit_of_measurement": "device_classes state_classes context",
}
_SWITCHES = ("multiple", "reorder", "custom_value", "sort", "read_only", "enable_day", "allow_negative")
_CHOICES = {
    ("number", "mode"): "box slider",
    ("select", "mode"): "list dropdown",
    ("text", "type"): "color date datetime-local email month number password search tel text time url week",
}
_SMALLEST_STEP = 0.001


def is_boolean(value: Json) -> bool:
    """Tell whether the hub reads a setting as true or false."""
    words = ("1", "true", "yes", "on", "enable", "0", "false", "no", "off", "disable")
    return isinstance(value, int | float) or str(value).strip().lower() in words


def selector_fault(selector: Json, hub_version: str) -> str | None:
    """Return why the hub would refuse a field's selector, as the rest of a sentence about that field."""
    if not isinstance(selector, dict) or len(selector) != 1:
        return "needs a selector of one type, such as {text: {}}"
    [(type, written)] = selector.items()
    settings = {} if written is None else written
    if not isinstance(settings, dict):
        return f"needs a mapping under its selector's type, such as {{{type[:40]}: {{}}}}"
    release = tuple(map(int, re.findall(r"\d+", hub_version)[:2]))
    is_listed_in_full = release <= _KNOWN_UP_TO
    if type not in _KEYS:
        if is_listed_in_full:
            return f"has the selector {type[:40]!r}, and there is no such type"
        return None
    keys = {key.removesuffix("!"): key.endswith("!") for key in _KEYS[type].split()}
    unknown = sorted(settings.keys() - {*keys, "read_only"})
    if is_listed_in_full and unknown:
        return f"has a {type} selector, which has no key {unknown[0][:40]!r}. It has: {', '.join(keys) or 'none'}"
    for key, is_required in keys.items():
        if is_required and key not in settings:
            return f"has a {type} selector, which needs {key}"
    wanted = _wanted_instead(type, settings)
    return f"has a {type} selector, which needs {wanted}" if wanted else None


def _wanted_instead(type: str, settings: Mapping[str, Json]) -> str | None:
    for key, value in settings.items():
        if key in _SWITCHES and not is_boolean(value):
            return f"true or false as {key}"
        choices = _CHOICES.get((type, key), "").split()
        if choices and value not in choices:
            return f"as its {key} one of: {', '.join(choices)}"
        if key in ("filter", "entity", "device") and not all(isinstance(item, dict) for item in listed(value)):
            return f"a mapping as {key}, such as {{domain: light}}"
    if type == "number":
        return _wanted_of_a_number(settings)
    if type == "select" and not _are_options(settings["options"]):
        return "as its options a list of texts, with numbers in quotes, or a list of {value, label} with texts"
    return None


def _wanted_of_a_number(settings: Mapping[str, Json]) -> str | None:
    for key in ("min", "max"):
        if key in settings and _number(settings[key]) is None:
            return f"a number as {key}"
    step = settings.get("step", "any")
    if step != "any" and (_number(step) or 0) < _SMALLEST_STEP:
        return f"a step of at least {_SMALLEST_STEP}, or any"
    if settings.get("mode") == "slider" and not {"min", "max"} <= settings.keys():
        return "min and max for a slider"
    return None


def _are_options(options: Json) -> bool:
    if not isinstance(options, list):
        return False
    return all(isinstance(option, str) for option in options) or all(map(_is_pair, options))


def _is_pair(option: Json) -> bool:
    if not isinstance(option, dict) or option.keys() != {"value", "label"}:
        return False
    return all(isinstance(text, str) for text in option.values())


def _number(value: Json) -> float | None:
    try:
        return float(value) if isinstance(value, str | int | float) else None
    except ValueError:
        return None
