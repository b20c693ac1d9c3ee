"""What can refer to an entity, how it does, and what of it could not be read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.walk import Mention, Role

ANY_ID = frozenset({""})
"""The stem with which every ID begins."""

ENTITY_DOMAINS = frozenset(
    {"ai_task", "air_quality", "alarm_control_panel", "alert", "assist_satellite", "automation", "binary_sensor"}
    | {"button", "calendar", "camera", "climate", "conversation", "counter", "cover", "date", "datetime"}
    | {"device_tracker", "event", "fan", "geo_location", "group", "humidifier", "image", "image_processing"}
    | {"input_boolean", "input_button", "input_datetime", "input_number", "input_select", "input_text", "lawn_mower"}
    | {"light", "lock", "media_player", "notify", "number", "person", "plant", "remote", "scene", "schedule", "script"}
    | {"select", "sensor", "siren", "stt", "sun", "switch", "text", "time", "timer", "todo", "tts", "update", "vacuum"}
    | {"valve", "wake_word", "water_heater", "weather", "zone"}
)
"""The domains of Home Assistant's own entities."""


class ReferrerType(StrEnum):
    """The sorts of thing that refer, in the order in which they are listed."""

    AUTOMATION = "automation"
    SCRIPT = "script"
    SCENE = "scene"
    GROUP = "group"
    HELPER = "helper"
    PERSON = "person"
    DASHBOARD = "dashboard"
    ENERGY = "energy"


class Reason(StrEnum):
    """Why something may refer to more than was found. Each is followed by the list of what it holds for."""

    NEEDS_ADMIN = "The bridge's Home Assistant token is not an administrator's, so these cannot be read"
    NOT_LOADED = "Home Assistant has not loaded a definition for"
    DISABLED = "What is disabled cannot be read"
    NOT_GIVEN = "Home Assistant does not give out the sources and actions of"
    FOREIGN_SCENE = "Another system keeps these scenes, and does not say what they set"
    UNKNOWN_STEP = "A step is not understood in"
    COMPUTED_READ = "A template works out which entity to read in"
    COMPUTED_CALL = "A template chooses an action or its target in"
    CARD_FILTER = "A card picks its entities by a filter in"
    BROKEN_DASHBOARD = "Home Assistant cannot load these dashboards"


@dataclass(frozen=True, slots=True)
class Gap:
    """A part of a referrer that could not be read."""

    reason: Reason
    stems: frozenset[str] = ANY_ID
    """How the IDs begin that it may refer to, such as `sensor.`."""

    def may_hide(self, ids: Iterable[str]) -> bool:
        """Tell whether a reference to one of these may lie in it."""
        return any(id.startswith(stem) for id in ids for stem in self.stems)


@dataclass(frozen=True, slots=True, eq=False)
class Referrer:
    """One thing that may refer to entities, with all that it names."""

    sort: ReferrerType
    id: str
    """Its entity ID, or the address of a dashboard."""
    name: str
    entity: Entity | None = None
    mentions: tuple[Mention, ...] = field(default=(), repr=False)
    needs: tuple[Mention, ...] = field(default=(), repr=False)
    """The devices, places and labels that it names without using their entities, as an exclusion does."""
    gaps: tuple[Gap, ...] = ()
    views: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Of a dashboard: each view's address or title, by its index."""

    @classmethod
    def of(
        cls, sort: ReferrerType, entity: Entity, found: Iterable[Mention | Gap], needs: Iterable[Mention] = ()
    ) -> "Referrer":
        """Return the referrer that an entity is, given what was found in it."""
        return cls(sort, entity.id, entity.name, entity, *split(found, needs))


def split(
    found: Iterable[Mention | Gap], needs: Iterable[Mention] = ()
) -> tuple[tuple[Mention, ...], tuple[Mention, ...], tuple[Gap, ...]]:
    """Return the `mentions`, `needs` and `gaps` of a referrer."""
    items = list(found)
    gaps = {item: None for item in items if isinstance(item, Gap)}
    return tuple(item for item in items if isinstance(item, Mention)), tuple(needs), tuple(gaps)


@dataclass(frozen=True, slots=True)
class EntityReference:
    """One place that refers to an entity. Its texts come from the hub: show them through `VisibleHome.conceal`."""

    referrer: Referrer
    role: Role
    by: str
    """`id`, `device`, `area`, `floor`, `label`, `all`, `template`, `group`, `wrapper`, or the routine that it runs:
    `script`, `scene` or `automation`."""
    path: str = ""
    """The path of a step, the name of a helper's option, or a JSON pointer into a dashboard."""
    via: tuple[str, ...] = ()
    service: str | None = None
    enabled: bool = True
    wildcard: bool = False
    """A template goes through many entities, and this is one of them."""
