"""What a client may know of a script's field. What it may not know, it can neither pass nor have passed for it."""

from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.routines.spelling import entity_ids_in
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json, redact_text

_HOLD_NO_SECRET = ("boolean", "color_rgb", "color_temp", "date", "datetime", "duration", "time")


def shown_options(home: VisibleHome, field: ScriptField) -> dict[str, str]:
    """Return the options of a `select` with their labels, without those that name an entity which the client lacks."""
    shown = {}
    for value, label in field.options.items():
        if all(map(home.get, entity_ids_in(value))) and redact_text(home.conceal(value)) == value:
            shown[value] = label
    return shown


def shown_default(home: VisibleHome, field: ScriptField) -> Json:
    """Return a field's default, or None if it has none or any part of it may be secret or hidden."""
    return field.default if not field.is_secret and _may_be_shown(home, field, field.selector, field.default) else None


def _may_be_shown(home: VisibleHome, field: ScriptField, selector: str | None, value: Json) -> bool:
    if selector in _HOLD_NO_SECRET or (selector == "number" and "unit_of_measurement" in field.settings):
        return True
    if isinstance(value, list):
        return all(_may_be_shown(home, field, selector, item) for item in value)
    if selector == "target" and isinstance(value, dict):
        return all(_may_be_shown(home, field, key.removesuffix("_id"), item) for key, item in value.items())
    if selector == "select":
        return home.only_areas is None and value in list(shown_options(home, field))
    if selector == "entity":
        return home.get(str(value)) is not None
    if selector == "device":
        return bool(home.ids("device", str(value)))
    places = {"area": home.areas.keys(), "floor": home.floors.keys(), "label": home.labels.keys()}
    if selector in places:
        return str(value) in places[selector]
    as_written = {"data": {"default": value}}
    return redact_definition(as_written, home) == as_written
