"""Put an entity together from its state, its registration, its device and its area."""

from collections.abc import Iterable
from typing import NamedTuple

from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import LENDS_ITS_KIND, STAND_IN_DOMAINS, Kind
from ambient_bridge.home.names import folded
from ambient_bridge.hub.registries import Registration
from ambient_bridge.hub.states import Reported, is_coordinate, visible_state


class Placement(NamedTuple):
    """The fields of an entity that come of its device and its area as well as of its own entry."""

    area_id: str | None
    floor_id: str | None
    labels: frozenset[str]
    inherits_area: bool


def placement(home: Home, device_id: str | None, own_area_id: str | None, own_labels: frozenset[str]) -> Placement:
    """Return where an entity with this entry is, and all the labels that it has."""
    device = home.devices.get(device_id or "")
    parent = home.devices.get(device.parent_id or "") if device else None
    area_id = own_area_id or (device.area_id if device else None)
    area = home.areas.get(area_id or "")
    inherited = [owner.labels for owner in (device, parent, area) if owner and owner.labels]
    labels = own_labels.union(*inherited) if inherited else own_labels
    return Placement(area_id, area.floor_id if area else None, labels, bool(area_id and not own_area_id))


def own_kind(entity_id: str, reported: Reported | None, entry: Registration) -> Kind:
    """Return the kind that an entity has by itself, before another entity of its device lends it one."""
    domain = entity_id.partition(".")[0]
    phone_location = entry.platform == "mobile_app" and "location" in (entry.unique_id or "")
    # A proximity sensor tells how far someone is from a zone.
    locates = phone_location or entry.platform == "proximity" or is_coordinate(entity_id)
    if domain == "sensor" and (locates or (reported and reported.located)):
        return Kind.TRACKER
    return device_type(domain).kind_of(domain, *_classes(reported, entry))


def _classes(reported: Reported | None, entry: Registration) -> tuple[str | None, str | None]:
    """The class in force and the integration's own. With no override, the state's class is the integration's."""
    stated = reported.device_class if reported else None
    original = entry.original_device_class or (None if entry.device_class else stated)
    return entry.device_class or stated or original, original


def assemble(home: Home, entity_id: str, reported: Reported, entry: Registration, beside: Iterable[Kind]) -> Entity:
    """Return the entity that a state and a registry entry make.

    `beside` holds the own kinds of what shares its device.
    """
    domain, _, object_id = entity_id.partition(".")
    place = placement(home, entry.device_id, entry.area_id, entry.labels)
    name = reported.name or entry.name or object_id.replace("_", " ")
    kind = own_kind(entity_id, reported, entry)
    if domain in STAND_IN_DOMAINS:
        neighbours = set(beside)
        kind = next((lent for lent in LENDS_ITS_KIND if lent in neighbours), kind)
    device_class, original_device_class = _classes(reported, entry)
    return Entity(
        id=entity_id,
        state=visible_state(entity_id, reported.attributes.get("mode"), reported.state),
        attributes=reported.attributes,
        changed_at=reported.changed_at,
        updated_at=reported.updated_at,
        context=reported.context,
        name=name,
        names=folded(name, entry.name, *entry.aliases),
        aliases=entry.aliases,
        kind=kind,
        device_class=device_class,
        original_device_class=original_device_class,
        area_id=place.area_id,
        floor_id=place.floor_id,
        device_id=entry.device_id,
        labels=place.labels,
        own_labels=entry.labels,
        members=tuple(dict.fromkeys(reported.listed + reported.grouped)),
        wraps=entry.wraps,
        inverted=entry.inverted,
        platform=entry.platform,
        unique_id=entry.unique_id,
        registry_id=entry.id,
        config_entry_id=entry.config_entry_id,
        category=entry.category,
        hidden_in_hub=entry.hidden,
        exposed=entry.exposed,
        joined=tuple(id for id in reported.joined if id != entity_id),
        precision=entry.precision,
        inherits_area=place.inherits_area,
        original_name=entry.original_name,
    )
