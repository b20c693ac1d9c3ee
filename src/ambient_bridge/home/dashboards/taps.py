"""The calls that a person can make from a card: by its actions, its features, and the controls that it has by default.

A card that only opens an entity's dialog makes none, since that dialog goes by the entity's own name.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ambient_bridge.home.dashboards.parts import Config, DashboardPart, texts, type_of
from ambient_bridge.home.routines.model import TARGET_KEYS
from ambient_bridge.redaction import Json

ENTITY_ID = re.compile(r"[a-z_][a-z0-9_]*\.[a-z0-9_]+")

_ANY_VALUE = "{{ states(chosen) }}"
_SWITCHING = ("turn_on", "turn_off")
_TOGGLING: Mapping[str, tuple[str, ...]] = {
    **dict.fromkeys(("light", "switch", "fan", "input_boolean", "automation", "humidifier", "siren"), _SWITCHING),
    **dict.fromkeys(("script", "climate", "media_player", "remote", "water_heater"), _SWITCHING),
    **dict.fromkeys(("button", "input_button"), ("press",)),
    "lock": ("unlock", "lock"),
    "cover": ("open_cover", "close_cover"),
    "valve": ("open_valve", "close_valve"),
    "scene": ("turn_on",),
}
_OTHER_CONTROLS: Mapping[str, Mapping[str, Config]] = {
    **{domain: {"select_option": {"option": _ANY_VALUE}} for domain in ("select", "input_select")},
    **{domain: {"set_value": {"value": _ANY_VALUE}} for domain in ("number", "input_number", "text", "input_text")},
    "alarm_control_panel": {"alarm_disarm": {}, "alarm_arm_away": {}, "alarm_arm_home": {}},
    "counter": {"increment": {}, "decrement": {}, "reset": {}},
    "timer": {"start": {}, "cancel": {}, "finish": {}},
    "vacuum": {"start": {}, "return_to_base": {}},
    "lawn_mower": {"start_mowing": {}, "dock": {}},
}
_TOGGLED_BY_A_HEADER = frozenset(
    {"light", "switch", "fan", "input_boolean", "automation", "humidifier", "valve", "group"}
)
_TOGGLED_BY_AN_ICON = _TOGGLED_BY_A_HEADER | {"button", "input_button", "scene"}
_BUTTONS = ("button", "entity-button")
_WITH_CONTROLS = frozenset({"light", "alarm-panel", "humidifier", "thermostat", "media-control", "toggle-group"})
_WITH_ROWS = frozenset({"entities", "entity-filter"})
_ONLY_DRAWS = re.compile(r"graph|chart|gauge|history|logbook|plotly|config-template")
_WITHOUT_CONTROLS = frozenset({"custom:mushroom-entity-card", "custom:mushroom-entity-badge"})
_CONDITIONS = frozenset({"visibility", "conditions", "state_filter", "triggers_update", "exclude"})
_MAKES_NO_CALL = ("none", "more-info", "navigate", "assist")
_THE_CARDS_OWN = ("entity", "this.entity_id")
_FILLED_IN_LATER = re.compile(r"\[\[|\$\{")
_SENSORS = re.compile(r"(?:binary_)?sensor(?:\.[\w*]+)?")
_GESTURES = {
    "tap_action": "a tap",
    "hold_action": "a long press",
    "double_tap_action": "a double tap",
    "icon_tap_action": "a tap on its icon",
    "icon_hold_action": "a long press on its icon",
    "icon_double_tap_action": "a double tap on its icon",
}
_CONTROLS = "its controls"


@dataclass(frozen=True, slots=True)
class CardCall:
    """One call that a person can make from a card."""

    gesture: str
    """Such as `a long press`."""
    step: Config | None
    """The call as a step of a script, or None where the card does not say what it calls."""


def taps_of(part: DashboardPart, shared: list[Json]) -> list[CardCall]:
    """Return what can be done from a part itself. `shared` are the dashboard's templates that it is made from."""
    taps = list(_by_default(part))
    for keys in (part.own, *shared):
        taps += _actions(keys, "", _entity_of(part.own))
        if any("/api/webhook/" in text for _, text in texts(keys)):
            taps.append(CardCall(_GESTURES["tap_action"], None))
    return taps


def services_of(action: Config) -> list[str]:
    """Return the services that an action, a row or an element names. Which key counts differs from card to card."""
    if action.get("action") in (*_MAKES_NO_CALL, "toggle", "url"):
        return []
    services = []
    for key in ("perform_action", "service", "action"):
        name = action.get(key)
        if isinstance(name, str) and ("." in name or "{" in name or "[[" in name):
            services.append(name)
    return services


def _entity_of(keys: Config) -> str | None:
    entity = keys.get("entity")
    if isinstance(entity, str) and entity not in _THE_CARDS_OWN:
        return entity.strip().lower()
    return None


def _type_around(part: DashboardPart) -> str:
    """Return the type of what holds a part, looking past whatever is `conditional` or has no type."""
    for holder in part.lineage()[1:]:
        if holder.type not in ("conditional", ""):
            return holder.type
    return ""


def _by_default(part: DashboardPart) -> Iterator[CardCall]:
    """Yield the calls that a part offers by its type, with no action configured."""
    own, type = part.own, part.type
    entity = _entity_of(own) or ""
    within = _type_around(part)
    is_a_row = part.slot in ("entities", "row", "chips", "buttons")
    yield from _of_a_header(part)
    yield from _of_button_features(own, entity)
    if part.is_layout and "strategy" in own:
        yield CardCall(_CONTROLS, None)
    elif type.startswith("custom:") or (is_a_row and within.startswith("custom:")):
        if not part.is_layout and _may_have_controls(type, within):
            yield from _of_a_custom_card(own)
    elif type == "area":
        yield from _of_an_area(own)
    elif type in _WITH_CONTROLS or own.get("features") or (is_a_row and _has_controls(type, within)):
        yield from _controls(entity)
    elif (type in _BUTTONS or (is_a_row and within == "buttons")) and "tap_action" not in own:
        yield from _toggling(entity, _GESTURES["tap_action"])
    elif entity.partition(".")[0] in _TOGGLED_BY_AN_ICON:
        gesture = "icon_tap_action" if type == "tile" else "tap_action"
        if (type == "tile" or (is_a_row and within == "picture-glance")) and gesture not in own:
            yield from _toggling(entity, _GESTURES[gesture])


def _has_controls(row_type: str, card_type: str) -> bool:
    is_only_shown = row_type in ("simple-entity", "attribute", "conditional", "button")
    return (card_type in _WITH_ROWS and not is_only_shown) or card_type == "toggle-group"


def _may_have_controls(type: str, within: str) -> bool:
    """Tell whether a custom card, or a row within one, may do more than its actions say."""
    if type in _WITHOUT_CONTROLS or (type, within) == ("entity", "custom:mushroom-chips-card"):
        return False
    return not _ONLY_DRAWS.search(type if type.startswith("custom:") else within)


def _of_a_header(row: DashboardPart) -> Iterator[CardCall]:
    """Yield the calls that the switch in a card's header makes for a row that has no switch of its own."""
    card = row.parent
    entity = _entity_of(row.own) or ""
    if not card or row.slot != "entities" or card.type not in _WITH_ROWS or _has_controls(row.type, card.type):
        return
    keys = card.own
    for inner in card.children():
        if inner.slot == "card":  # An entity-filter has its header's settings there.
            keys = inner.own | keys
    if keys.get("show_header_toggle", keys.get("title")) and entity.partition(".")[0] in _TOGGLED_BY_A_HEADER:
        yield from _toggling(entity, "the switch in its card's header")


def _of_button_features(card: Config, entity: str) -> Iterator[CardCall]:
    """Yield the call of each button among a card's features, which hands its `data` to the card's script."""
    features = card.get("features")
    if not isinstance(features, list) or not entity.startswith("script."):
        return
    for feature in features:
        if isinstance(feature, dict) and feature.get("data"):
            data: Config = {"variables": feature["data"]}
            yield CardCall(_CONTROLS, {"action": "script.turn_on", "target": {"entity_id": entity}, "data": data})


def _of_a_custom_card(keys: Config) -> Iterator[CardCall]:
    """Yield the controls of each entity that a custom card names, since what it does cannot be known."""
    for path, text in texts(keys):
        is_in_an_action = any(str(step).endswith("_action") for step in path)
        if _CONDITIONS.isdisjoint(path) and not is_in_an_action and ENTITY_ID.fullmatch(text):
            yield from _controls(text)
    # A card such as auto-entities picks its own entities, and nobody can say which.
    filter = keys.get("filter")
    included = filter.get("include") if isinstance(filter, dict) else None
    if not isinstance(included, list):
        return
    for rule in included:
        if not _picks_only_sensors(rule):
            yield CardCall(_CONTROLS, None)


def _picks_only_sensors(rule: Json) -> bool:
    if not isinstance(rule, dict):
        return False
    attributes = rule.get("attributes")
    is_of_batteries = isinstance(attributes, dict) and attributes.get("device_class") == "battery"
    return is_of_batteries or _SENSORS.fullmatch(str(rule.get("domain") or rule.get("entity_id"))) is not None


def _of_an_area(card: Config) -> Iterator[CardCall]:
    """Yield an area card's calls for lights, switches and fans. Its feature has covers too, by default."""
    services = []
    for domain in ("light", "switch", "fan"):
        services += [f"{domain}.turn_on", f"{domain}.turn_off"]
    features = card.get("features")
    named = [text for _, text in texts(features)]
    has_all = isinstance(features, list) and any(map(_has_default_controls, features))
    if has_all or any(re.fullmatch(r"cover(?:-(?:garage|gate|door|window|damper))?", text) for text in named):
        services += ["cover.open_cover", "cover.close_cover"]
    for service in services:
        yield CardCall(_CONTROLS, {"action": service, "target": {"area_id": card.get("area")}})
    for entity in filter(ENTITY_ID.fullmatch, named):
        yield from _controls(entity)


def _has_default_controls(feature: Json) -> bool:
    return isinstance(feature, dict) and not feature.get("controls")


def _controls(entity: str) -> Iterator[CardCall]:
    """Yield all that the usual controls of an entity's domain can do."""
    domain = entity.partition(".")[0]
    if entity:
        yield from _toggling(entity, _CONTROLS)
    for name, data in _OTHER_CONTROLS.get(domain, {}).items():
        yield CardCall(_CONTROLS, {"action": f"{domain}.{name}", "target": {"entity_id": entity}, "data": data})


def _toggling(entity: str | None, gesture: str) -> Iterator[CardCall]:
    """Yield the calls that toggling an entity can make, or one unknown call if the entity is not known."""
    if entity is None or _FILLED_IN_LATER.search(entity) or "{" in entity:
        yield CardCall(gesture, None)
        return
    domain = entity.partition(".")[0]
    services = [f"{domain}.{name}" for name in _TOGGLING.get(domain, ())]
    if domain == "group":
        services = [f"homeassistant.{name}" for name in _SWITCHING]
    for service in services:
        yield CardCall(gesture, {"action": service, "target": {"entity_id": entity}})


def _actions(value: Json, key: str, entity: str | None, gesture: str = "a tap") -> Iterator[CardCall]:
    """Yield the calls of the actions at any depth, since custom cards keep them under keys of their own."""
    gesture = _GESTURES.get(key, gesture)
    if isinstance(value, list):
        for item in value:
            yield from _actions(item, key, entity, gesture)
    elif isinstance(value, str) and key.endswith("_action") and key != "perform_action":
        if value == "toggle":
            yield from _toggling(entity, gesture)
        elif _FILLED_IN_LATER.search(value):
            yield CardCall(gesture, None)
    elif isinstance(value, dict):
        # Home Assistant's cards toggle their own entity, and some custom ones take the action's.
        if key.endswith("_action") and value.get("action") == "toggle" and entity and _entity_of(value):
            yield from _toggling(entity, gesture)
        entity = _entity_of(value) or entity
        yield from _action(value, entity, gesture)
        if key and type_of(value):  # a card in a pop-up, or in a field of a custom card
            for part in DashboardPart(value, slot="card").walk():
                yield from _by_default(part)
        for inner, item in value.items():
            yield from _actions(item, inner, entity, gesture)


def _action(action: Config, entity: str | None, gesture: str) -> Iterator[CardCall]:
    if action.get("action") == "toggle":
        yield from _toggling(entity, gesture)
    for service in services_of(action):
        # The frontend drops whatever follows a second dot.
        name = ".".join(service.split(".")[:2]) if ENTITY_ID.match(service) else service
        for target, data in _arguments(action):
            step = {"action": name, "target": _aimed(target, entity), "data": _aimed(data, entity)}
            if _is_filled_in_later(step):
                yield CardCall(gesture, None)
            if not _is_filled_in_later([name, step["target"]]):
                yield CardCall(gesture, step)


def _is_filled_in_later(value: Json) -> bool:
    """Tell whether a value has a variable or a script that a custom card evaluates in the browser."""
    return any(_FILLED_IN_LATER.search(text) for _, text in texts(value))


def _arguments(action: Config) -> Iterator[tuple[Json, Json]]:
    """Yield each target and data that a card may send. A row that calls a service leaves out its `target`."""
    given = [action[key] for key in ("data", "service_data") if action.get(key)]
    for data in given or [{}]:
        yield action.get("target"), data
        if action.get("target") and isinstance(data, dict) and not TARGET_KEYS.keys().isdisjoint(data):
            yield None, data


def _aimed(keys: Json, entity: str | None) -> Json:
    """Return a target or data with the card's entity in the place of a word that stands for it."""
    if isinstance(keys, dict) and keys.get("entity_id") in _THE_CARDS_OWN:
        return keys | {"entity_id": entity or _ANY_VALUE}
    return keys or {}
