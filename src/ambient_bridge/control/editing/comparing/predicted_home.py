"""The home and its configuration as they would be after some changes to the registries. No I/O.

An entity's display name is only the one that it was given: the hub may put its device's before it. Nothing is judged
by that name. An entity that is enabled has no state yet.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ambient_bridge.home.entity import DISABLED, UNKNOWN, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area, Device, Label
from ambient_bridge.home.registry_changes import (
    KEEP,
    AreaCreation,
    AreaDeletion,
    DeviceUpdate,
    EntityUpdate,
    Keep,
    LabelCreation,
    LabelDeletion,
    RegistryChange,
)
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.index import Index
from ambient_bridge.hub.entities import placement
from ambient_bridge.policy.related import known

T = TypeVar("T")


def home_after(home: Home, changes: Sequence[RegistryChange]) -> Home:
    """Return a new home in which these changes are made. An entity that they leave alone is the very same object."""
    after = Home()
    after.info = home.info
    after.floors = home.floors
    gone_areas = {change.id for change in changes if isinstance(change, AreaDeletion)}
    gone_labels = frozenset(change.id for change in changes if isinstance(change, LabelDeletion))
    after.labels = {id: label for id, label in home.labels.items() if id not in gone_labels}
    for id in home.areas.keys() - gone_areas:
        after.areas[id] = replace(home.areas[id], labels=home.areas[id].labels - gone_labels)
    devices = dict(home.devices)
    updates: dict[str, list[EntityUpdate]] = {}
    for change in changes:
        match change:
            case AreaCreation(id, name) if id not in gone_areas:
                after.areas.setdefault(id, Area(id, name, folded(name, id)))
            case LabelCreation(id, name) if id not in gone_labels:
                after.labels.setdefault(id, Label(id, name, folded(name, id)))
            case DeviceUpdate(id) if id in devices:
                devices[id] = _updated_device(devices[id], change)
            case EntityUpdate(id):
                updates.setdefault(id, []).append(change)
    after.devices = _placed_devices(devices, gone_areas, gone_labels)

    new_ids = new_ids_of(home, changes)
    for entity in (*home.entities.values(), *home.disabled.values()):
        is_disabled = entity.id in home.disabled
        for update in updates.get(entity.id, ()):
            is_disabled = _unless_kept(update.disabled, is_disabled)
            entity = _updated_entity(entity, update)
        own_area_id = None if entity.own_area_id in gone_areas else entity.own_area_id
        own_labels = entity.own_labels - gone_labels
        fields = placement(after, entity.device_id, own_area_id, own_labels)._asdict()
        fields["id"] = new_ids.get(entity.id, entity.id)
        # A switch that is shown as another type follows its switch to a new ID. A group does not follow its members.
        fields["wraps"] = new_ids.get(entity.wraps or "", entity.wraps)
        fields["own_labels"] = own_labels
        if any(getattr(entity, name) != value for name, value in fields.items()):
            entity = replace(entity, **fields)
        if is_disabled:
            after.put_disabled(entity)
        else:
            after.put(entity)
    return after


def new_ids_of(home: Home, changes: Sequence[RegistryChange]) -> dict[str, str]:
    """Return each new entity ID by the old one. The hub refuses an ID that another entity has."""
    wanted = {}
    for change in changes:
        if isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP and known(home, change.entity_id):
            wanted[change.entity_id] = change.new_entity_id
    new_ids: dict[str, str] = {}
    # One rename may free the ID that another wants, so go round until none succeeds.
    while wanted:
        count = len(new_ids)
        for old, new in list(wanted.items()):
            is_free = (new in new_ids or not known(home, new)) and new not in new_ids.values()
            if is_free:
                new_ids[old] = wanted.pop(old)
        if len(new_ids) == count:
            break
    return new_ids


def configuration_after(configuration: Configuration, new_ids: Mapping[str, str]) -> Configuration:
    """Return the configuration with each definition under its entity's new ID. What they name stays as it is written.

    Some helpers do follow their source to its new ID. Those are taken to lose it, which can only deny more.
    """
    if not new_ids:
        return configuration

    def moved(by_id: Mapping[str, T]) -> dict[str, T]:
        return {new_ids.get(id, id): value for id, value in by_id.items()}

    def moved_index(index: Index) -> Index:
        if new_ids.keys().isdisjoint({*index.routines, *index.unread}):
            return index
        return Index(moved(index.routines), moved(index.unread))

    return replace(
        configuration,
        automations=moved_index(configuration.automations),
        scripts=moved_index(configuration.scripts),
        scenes=moved_index(configuration.scenes),
        wiring=moved(configuration.wiring),
    )


def _unless_kept(value: T | Keep, present: T) -> T:
    return present if isinstance(value, Keep) else value


def _updated_device(device: Device, update: DeviceUpdate) -> Device:
    if update.name is not KEEP:
        name = update.name or device.original_name or device.id
        device = replace(device, name=name, names=folded(name))
    if update.area_id is not KEEP:
        device = replace(device, area_id=update.area_id, inherits_area=False)
    return replace(device, labels=_unless_kept(update.labels, device.labels))


def _placed_devices(
    devices: Mapping[str, Device], gone_areas: set[str], gone_labels: frozenset[str]
) -> dict[str, Device]:
    """Return the devices without what is deleted. One with no area of its own takes its parent's."""
    own_areas = {id: device.own_area_id for id, device in devices.items() if device.own_area_id not in gone_areas}
    placed = {}
    for id, device in devices.items():
        own_area_id = own_areas.get(id)
        area_id = own_area_id or own_areas.get(device.parent_id or "")
        inherits = bool(area_id and not own_area_id)
        labels = device.labels - gone_labels
        if (area_id, inherits, labels) != (device.area_id, device.inherits_area, device.labels):
            device = replace(device, area_id=area_id, inherits_area=inherits, labels=labels)
        placed[id] = device
    return placed


def _updated_entity(entity: Entity, update: EntityUpdate) -> Entity:
    if update.name is not KEEP or update.aliases is not KEEP:
        name = _unless_kept(update.name, entity.name) or entity.original_name or entity.id
        aliases = _unless_kept(update.aliases, entity.aliases)
        entity = replace(entity, name=name, names=folded(name, *aliases), aliases=aliases)
    if update.area_id is not KEEP:
        entity = replace(entity, area_id=update.area_id, inherits_area=False)
    if update.disabled is True:
        entity = replace(entity, state=DISABLED, attributes={}, members=())
    elif update.disabled is False and entity.state == DISABLED:
        entity = replace(entity, state=UNKNOWN)
    own_labels = _unless_kept(update.labels, entity.own_labels)
    hidden = _unless_kept(update.hidden, entity.hidden_in_hub)
    return replace(entity, own_labels=own_labels, hidden_in_hub=hidden)
