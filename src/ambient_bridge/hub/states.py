"""The hub's compressed states, taken in through the attribute allowlist and the redactor."""

import re
import sys
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ambient_bridge.home.devices.person import AWAY, TRACKERS, ZONE
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Context, Entity
from ambient_bridge.home.whereabouts import NOT_HOME
from ambient_bridge.redaction import REDACTED, Json, redact, redact_text

_SCALARS = (str, int, float)
_EVERYONE_KEEPS = frozenset({"unit_of_measurement", "state_class", "supported_features", "assumed_state", "restored"})
_LOCATING = frozenset({"latitude", "longitude", "Location", "Latitude", "Longitude", "gps_accuracy"})
_COORDINATE_ID = re.compile(r"[._](?:latitude|longitude)(?:_\d+)?$")
_SHAPING = frozenset({"friendly_name", "device_class", "entity_id", "group_entities", "group_members"}) | _LOCATING


class _ZoneName(str):
    """Where someone is stays out of an entity's `repr`, and so out of logs and tracebacks."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(REDACTED)


@dataclass(slots=True)
class Reported:
    """What the hub last said of one entity."""

    state: str = UNKNOWN
    attributes: dict[str, Json] = field(default_factory=dict)
    changed_at: float = 0.0
    updated_at: float = 0.0
    context: Context = field(default_factory=Context)
    name: str | None = None
    device_class: str | None = None
    listed: tuple[str, ...] = ()
    grouped: tuple[str, ...] = ()
    located: bool = False
    """It has carried coordinates. This sticks: a phone that is briefly unavailable is still a tracker."""
    joined: tuple[str, ...] = ()

    def apply(self, domain: str, added: dict[str, Any], removed: list[str]) -> bool:
        """Merge a whole state or a diff, and tell whether more than the state and plain attributes changed."""
        if "s" in added:
            self.state = sys.intern(str(added["s"]))
        if "lc" in added:
            self.changed_at = self.updated_at = _moment(added["lc"])
        if "lu" in added:
            self.updated_at = _moment(added["lu"])
        if isinstance(context := added.get("c"), str):
            self.context = Context(context, self.context.user_id, self.context.parent_id)
        elif isinstance(context, dict):
            self.context = self.context._replace(**{key: context[key] for key in Context._fields if key in context})
        given = added.get("a")
        attributes = (given if isinstance(given, dict) else {}) | dict.fromkeys(removed)
        if kept := attributes.keys() & allowed_attributes(domain):
            merged = self.attributes | {sys.intern(key): _safe(attributes[key]) for key in sorted(kept)}
            stale = device_type(domain).stale.get(self.state, ())
            self.attributes = {key: value for key, value in merged.items() if value is not None and key not in stale}
        if domain == "person":
            self._locate(attributes.get(TRACKERS, self.attributes.get(TRACKERS)))
        return not _SHAPING.isdisjoint(attributes) and self._reshape(domain, attributes)

    def _locate(self, trackers: object) -> None:
        merged = self.attributes | {ZONE: _zone_name(self.state), TRACKERS: _safe(trackers)}
        self.attributes = {key: value for key, value in merged.items() if value is not None}

    def _reshape(self, domain: str, attributes: dict[str, Any]) -> bool:
        before = self._shape()
        if "friendly_name" in attributes:
            self.name = text_or_none(attributes["friendly_name"])
        if "device_class" in attributes:
            self.device_class = text_or_none(attributes["device_class"])
        if "entity_id" in attributes:
            self.listed = _members(domain, attributes["entity_id"])
        if "group_entities" in attributes:
            self.grouped = _members(domain, attributes["group_entities"])
        if "group_members" in attributes and domain == "media_player":
            self.joined = _members(domain, attributes["group_members"])
        self.located = self.located or any(attributes.get(key) is not None for key in _LOCATING)
        return before != self._shape()

    def _shape(self) -> tuple[object, ...]:
        return (self.name, self.device_class, self.listed, self.grouped, self.joined, self.located)


def shown_state(entity: Entity, raw: object) -> str:
    """Return a state of this entity, now or in the past, as it may leave the hub package."""
    return visible_state(entity.id, entity.attributes.get("mode"), str(raw))


def zone_of(entity: Entity, raw: object) -> str | None:
    """Return the zone that a person's state names, which `shown_state` leaves out. Show only `permitted_state`."""
    return _zone_name(str(raw)) if entity.domain == "person" else None


def _zone_name(state: str) -> str | None:
    return None if state in ("", "home", NOT_HOME, UNAVAILABLE, UNKNOWN) else _ZoneName(text_or_none(state))


def is_coordinate(entity_id: str) -> bool:
    """Tell whether an entity's ID marks it as a latitude or a longitude.

    Cars and satellite dishes report each half of their position as a sensor, and no device class marks it.
    """
    return "itude" in entity_id and _COORDINATE_ID.search(entity_id) is not None


def visible_state(entity_id: str, mode: Json, state: str) -> str:
    """Return a state as it may be shown: a person is only home or away, and secrets and coordinates are redacted."""
    if state in (UNAVAILABLE, UNKNOWN):
        return state
    if entity_id.startswith("person."):
        return "home" if state == "home" else AWAY
    return REDACTED if mode == "password" or is_coordinate(entity_id) else redact_text(state[:1000])


def text_or_none(value: object) -> str | None:
    """Return a plain value as redacted text of at most 255 characters, or None for any other value."""
    return sys.intern(redact_text(str(value)[:1000])[:255]) if isinstance(value, _SCALARS) else None


@cache
def allowed_attributes(domain: str) -> frozenset[str]:
    """Return the names of the only attributes that may be shown, now or in the past."""
    return _EVERYONE_KEEPS | device_type(domain).attributes | ({"mode"} if domain in ("text", "input_text") else set())


def _safe(value: object) -> Json:
    safe = redact(value, depth=2, items=500, length=255)
    return sys.intern(safe) if isinstance(safe, str) else safe


def _moment(value: object) -> float:
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**35 else 0.0


def _members(domain: str, value: object) -> tuple[str, ...]:
    """A group of one domain holds only that domain: any other list of entities is just an attribute."""
    ids = [item.lower() for item in value if isinstance(item, str)] if isinstance(value, list) else []
    return tuple(id for id in ids if domain in ("group", "scene") or id.startswith(f"{domain}."))
