"""The states and attributes that an entity can take, whatever it has at present."""

import math
from functools import lru_cache

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.templates.members import NONE, UNDEFINED, UNKNOWN, Abstract, Printed
from ambient_bridge.home.templates.tally import Environment
from ambient_bridge.home.templates.values import between, constant, join, list_within, one_of, record, scalar
from ambient_bridge.redaction import REDACTED, SHORTENED

DESCRIBING_ATTRIBUTES = frozenset({"options", "min", "max", "minimum", "maximum"})
"""Results rest on these attributes, on what raises `Home.shape`, and on nothing else in the home."""

_NO_VALUE = ("unknown", "unavailable")
_ON_OR_OFF = (
    "automation binary_sensor calendar fan humidifier input_boolean light remote schedule script siren switch update"
)
_STATE_WORDS = dict.fromkeys(_ON_OR_OFF.split(), "on off") | {
    "alarm_control_panel": (
        "disarmed armed_home armed_away armed_night armed_vacation armed_custom_bypass pending arming disarming"
        " triggered"
    ),
    "alert": "on off idle",
    "assist_satellite": "idle listening processing responding",
    "camera": "idle recording streaming",
    "climate": "off heat cool heat_cool auto dry fan_only",
    "cover": "open opening closed closing",
    "lock": "locked locking unlocked unlocking open opening jammed",
    "media_player": "off on idle playing paused standby buffering",
    "sun": "above_horizon below_horizon",
    "timer": "idle active paused",
    "vacuum": "cleaning docked idle paused returning error",
    "valve": "open opening closed closing",
}
_STATES = {domain: one_of((*words.split(), *_NO_VALUE)) for domain, words in _STATE_WORDS.items()}
_PERCENT = join(between(0, 100), NONE, UNDEFINED)
_BOUNDED_ATTRIBUTES: dict[str, dict[str, Abstract]] = {
    "cover": {"current_position": _PERCENT, "current_tilt_position": _PERCENT},
    "fan": {"percentage": _PERCENT},
    "light": {"brightness": join(between(0, 255), NONE, UNDEFINED)},
    "media_player": {"volume_level": join(between(0, 1), NONE, UNDEFINED)},
    "valve": {"current_position": _PERCENT},
}


def state_of(entity_id: str, environment: Environment) -> Abstract:
    """Return the state that is assumed for an entity, or else any that it can take."""
    assumed = environment.assumed.get(entity_id)
    return possible_states(environment.home, entity_id) if assumed is None else assumed


def possible_states(home: Home, entity_id: str) -> Abstract:
    """Return any state that an entity can take. It is UNKNOWN for free text and for what is not in the home."""
    entity = home.entities.get(entity_id)
    if entity is None:
        return UNKNOWN
    domain = entity.domain
    if domain in ("input_select", "select") or (domain == "sensor" and entity.original_device_class == "enum"):
        options = _options(entity)
        return one_of((*options, *_NO_VALUE)) if options else UNKNOWN
    if domain in ("input_number", "number"):
        return _numeric(entity.number("min"), entity.number("max"), whole=False)
    if domain == "counter":
        return _numeric(entity.number("minimum"), entity.number("maximum"), whole=True)
    return _STATES.get(domain, UNKNOWN)


def attributes_of(home: Home, entity_id: str) -> Abstract:
    """Return the mapping of an entity's attributes. Any of them may be absent, as while it is unavailable."""
    entity = home.entities.get(entity_id)
    if entity is None:
        return record({}, complete=False)
    domain = entity.domain
    options = _options(entity) if domain in ("input_select", "select") else ()
    limits = (entity.number("min"), entity.number("max")) if domain in ("input_number", "number") else (None, None)
    return _attributes(domain, entity.device_class, listed_members(entity), options, limits)


def listed_members(entity: Entity) -> tuple[str, ...] | None:
    """Return the members of one of Home Assistant's own groups, if the home has all of them."""
    if entity.domain == "group":
        return entity.members
    # The home keeps only the members in a group's own domain, and a sensor group may also hold numbers.
    return entity.members if entity.platform == "group" and entity.members and entity.domain != "sensor" else None


def is_withheld(text: str) -> bool:
    """Tell whether the home holds only a redacted or shortened form of a text."""
    return REDACTED in text or SHORTENED in text or len(text) >= 255


@lru_cache(maxsize=1024)
def _attributes(
    domain: str,
    device_class: str | None,
    group: tuple[str, ...] | None,
    options: tuple[str, ...],
    limits: tuple[float | None, float | None],
) -> Abstract:
    known = dict(_BOUNDED_ATTRIBUTES.get(domain, {}))
    if device_class is None:
        known["device_class"] = UNDEFINED
    elif not is_withheld(device_class):
        known["device_class"] = join(scalar(device_class), UNDEFINED)
    if group is not None:
        member = one_of(group)
        known["entity_id"] = join(list_within(member), list_within(member, "tuple"), UNDEFINED)
    if options:
        known["options"] = join(constant(list(options)), UNDEFINED)
    for name, limit in zip(("min", "max"), limits, strict=True):
        if limit is not None:
            known[name] = join(between(limit, limit), UNDEFINED)
    return record(known, complete=False)


def _options(entity: Entity) -> tuple[str, ...]:
    options, given = entity.options("options"), entity.attributes.get("options")
    is_whole = isinstance(given, list) and len(given) == len(options) and not any(map(is_withheld, options))
    return options if is_whole else ()


def _numeric(low: float | None, high: float | None, *, whole: bool) -> Abstract:
    if not whole and (low is None or high is None):
        return UNKNOWN
    numbers = between(-math.inf if low is None else low, math.inf if high is None else high, whole=whole)
    return join(Printed(numbers), one_of(_NO_VALUE)) if numbers.low <= numbers.high else UNKNOWN
