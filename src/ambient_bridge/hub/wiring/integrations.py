"""The integrations whose entities follow or drive other entities, and where each says which.

Left out on purpose are those that do neither (`manual`, `random`, `tod`, `otp`, `schedule` and the `input_*` helpers),
`switch_as_x`, which is in `Entity.wraps`, and those that only export states, such as `emulated_hue` and `homekit`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY

UNKNOWN_PLATFORM = "(unknown)"
"""The platform of an entity with no unique ID, on a hub that does not say which it has."""

EVERYTHING = frozenset({ANY})
ON_OR_OFF = frozenset({"switch", "input_boolean", "fan", "light", "group", "humidifier", "siren", "remote"})
"""The domains whose entities a helper can turn on and off, and then see that it did."""

_HELPERS = frozenset(
    {"input_boolean", "input_button", "input_datetime", "input_number", "input_select", "input_text"}
    | {"counter", "timer"}
)
_NUMERIC = frozenset(
    {"sensor", "number", "input_number", "counter", "zone", "select", "input_select", "text", "input_text"}
)
_TRACKERS = frozenset({"person", "device_tracker"})
_ROOM_SENSORS = _NUMERIC | {"binary_sensor", "input_boolean", "weather"}
_PARTS_OF_A_PLAYER = _HELPERS | {"media_player", "remote", "switch", "select", "number", "sensor", "binary_sensor"}
_TURNING_ON = frozenset({"turn_on", "toggle"})
_TURNING_OFF = frozenset({"turn_off", "toggle"})
_TAKE_NO_COMMANDS = frozenset({"sensor", "binary_sensor", "event", "image", "weather", "device_tracker"})


@dataclass(frozen=True, slots=True)
class HelperIntegration:
    """What is known of the entities of one integration before anything is read."""

    follows: frozenset[str] = frozenset()
    """The domains that an entity may follow, for as long as its sources are not read."""
    passes_on: frozenset[str] = frozenset()
    """Its services that it may pass on, for as long as what it drives is not read."""
    attributes: tuple[str, ...] = ()
    """The attributes, at any depth, that name its sources."""
    has_options: bool = False
    """Opening its options flow changes nothing, and the first form shows what it is made from."""
    drives: str | None = None
    """The attribute or option that names what it drives. These entities are sources too."""
    also_follows: frozenset[str] = frozenset()
    """The domains that it may follow besides what is read."""
    domains: frozenset[str] = EVERYTHING
    """The domains of its entities that this describes."""
    needs_yaml: bool = False
    """It holds only for an entry that was imported from YAML."""


def _only(*domains: str) -> frozenset[str]:
    return frozenset(domains)


# A template in YAML may read anything. Taking it so would make every request ask, so it is taken to read helpers.
_TEMPLATE = HelperIntegration(_HELPERS, EVERYTHING)
_CUSTOM_THERMOSTAT = HelperIntegration(
    _ROOM_SENSORS | ON_OR_OFF | {"climate", "valve"}, EVERYTHING, domains=_only("climate")
)
_TIMED_COVER = HelperIntegration(_only("cover", "switch", "input_boolean", "binary_sensor"), EVERYTHING)

_INTEGRATIONS: Mapping[str, HelperIntegration] = {
    "alert": HelperIntegration(EVERYTHING),
    "bayesian": HelperIntegration(_HELPERS, attributes=("observations",), also_follows=_HELPERS),
    "compensation": HelperIntegration(EVERYTHING, attributes=("source",), has_options=True),
    "derivative": HelperIntegration(_NUMERIC, attributes=("source",), has_options=True),
    "energy": HelperIntegration(_NUMERIC),
    "filter": HelperIntegration(_NUMERIC | {"binary_sensor"}, attributes=("entity_id",), has_options=True),
    "flux": HelperIntegration(passes_on=_TURNING_ON),
    "generic_hygrostat": HelperIntegration(_NUMERIC | ON_OR_OFF, EVERYTHING, has_options=True, drives="humidifier"),
    "generic_thermostat": HelperIntegration(_NUMERIC | ON_OR_OFF, EVERYTHING, has_options=True, drives="heater"),
    "history_stats": HelperIntegration(EVERYTHING, has_options=True),
    "integration": HelperIntegration(_NUMERIC, attributes=("source",), has_options=True),
    "min_max": HelperIntegration(_NUMERIC, attributes=("entity_id",), has_options=True),
    "mold_indicator": HelperIntegration(_NUMERIC, has_options=True),
    "panasonic_viera": HelperIntegration(passes_on=_TURNING_ON, needs_yaml=True),
    "person": HelperIntegration(_only("device_tracker")),
    "plant": HelperIntegration(_NUMERIC, attributes=("sensors",)),
    "proximity": HelperIntegration(_TRACKERS),
    "statistics": HelperIntegration(_NUMERIC | {"binary_sensor"}, has_options=True),
    "switch": HelperIntegration(_only("switch"), EVERYTHING, domains=_only("light")),
    "template": HelperIntegration(_HELPERS, EVERYTHING, has_options=True),
    "threshold": HelperIntegration(_NUMERIC, attributes=("entity_id",), has_options=True),
    "trend": HelperIntegration(EVERYTHING, attributes=("entity_id",), has_options=True),
    "universal": HelperIntegration(_PARTS_OF_A_PLAYER, EVERYTHING),
    "utility_meter": HelperIntegration(_NUMERIC, has_options=True, domains=_only("sensor")),
    "wake_on_lan": HelperIntegration(passes_on=_TURNING_OFF, domains=_only("switch")),
    "zone": HelperIntegration(_TRACKERS),
    UNKNOWN_PLATFORM: _TEMPLATE,
    # Custom integrations. Their options flows are never opened.
    "alarmo": HelperIntegration(_only("binary_sensor"), EVERYTHING, domains=_only("alarm_control_panel")),
    "better_thermostat": _CUSTOM_THERMOSTAT,
    "climate_template": _TEMPLATE,
    "cover_rf_time_based": _TIMED_COVER,
    "cover_time_based": _TIMED_COVER,
    "cover_time_based_synced": _TIMED_COVER,
    "dual_smart_thermostat": _CUSTOM_THERMOSTAT,
    "magic_areas": HelperIntegration(EVERYTHING, EVERYTHING, domains=_only("binary_sensor", "sensor", "switch")),
    "media_player_template": _TEMPLATE,
    "nodered": HelperIntegration(passes_on=EVERYTHING),
    "powercalc": HelperIntegration(
        EVERYTHING, attributes=("source_entity", "entities", "source"), domains=_only("sensor")
    ),
    "presence_simulation": HelperIntegration(passes_on=EVERYTHING),
    "scheduler": HelperIntegration(passes_on=_TURNING_ON, domains=_only("switch")),
    "smart_thermostat": _CUSTOM_THERMOSTAT,
    "versatile_thermostat": HelperIntegration(
        _CUSTOM_THERMOSTAT.follows,
        EVERYTHING,
        attributes=("underlying_entities",),
        drives="underlying_entities",
        also_follows=_ROOM_SENSORS,
        domains=_only("climate"),
    ),
}
_SENSOR_GROUP = HelperIntegration(_NUMERIC, attributes=("entity_id",), has_options=True)

PLATFORMS = frozenset({*_INTEGRATIONS, "group"})
WITH_OPTIONS = frozenset({"group", *(name for name, known in _INTEGRATIONS.items() if known.has_options)})
"""The only integrations whose options flow may be opened."""
FOLLOW_A_NEW_ID = frozenset(
    {"compensation", "derivative", "filter", "generic_hygrostat", "generic_thermostat", "history_stats", "integration"}
    | {"mold_indicator", "statistics", "switch_as_x", "threshold", "trend", "utility_meter"}
)
"""When a source's entity ID changes, Home Assistant rewrites these helpers, if they were made in the UI."""


def integration_of(entity: Entity, platform: str | None) -> HelperIntegration | None:
    """Return what describes this entity, or None if it needs no wiring."""
    if platform == "group":
        return _group(entity)
    integration = _INTEGRATIONS.get(platform or "")
    if integration and not integration.domains.isdisjoint({ANY, entity.domain}):
        return integration
    return None


def takes_commands(entity: Entity) -> bool:
    """Tell whether a service can act on the entity."""
    return entity.domain not in _TAKE_NO_COMMANDS


def _group(group: Entity) -> HelperIntegration | None:
    """`Entity.members` lacks the numbers in a sensor group, and every member of a group that is unavailable."""
    if group.domain == "sensor":
        return _SENSOR_GROUP
    if group.members or group.domain == "group":
        return None
    return HelperIntegration(_only(group.domain), EVERYTHING, has_options=True, drives="entities")
