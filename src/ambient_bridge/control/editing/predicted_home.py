"""The home as it would be after some changes to the registries. No I/O."""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.control.editing.registry_changes import (
    KEEP,
    AreaCreation,
    DeviceUpdate,
    EntityUpdate,
    LabelCreation,
    RegistryChange,
)
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import folded
from ambient_bridge.home.registries import Area, Label
from ambient_bridge.hub.entities import placement


def home_after(home: Home, changes: Sequence[RegistryChange]) -> Home:
    """Return a copy of the home with these changes made."""
    after = home.copier()()
    updates = {change.entity_id: change for change in changes if isinstance(change, EntityUpdate)}
    for change in changes:
        if isinstance(change, AreaCreation):
            after.areas[change.id] = Area(change.id, change.name, folded(change.name, change.id))
        elif isinstance(change, LabelCreation):
            after.labels[change.id] = Label(change.id, change.name, folded(change.name, change.id))
        elif isinstance(change, DeviceUpdate) and (device := after.devices.get(change.device_id)):
            area_id = device.area_id if change.area_id is KEEP else change.area_id
            labels = device.labels if change.labels is KEEP else change.labels
            after.devices[device.id] = replace(device, area_id=area_id, labels=labels)
    for entity in home.entities.values():
        update = updates.get(entity.id, EntityUpdate(entity.id))
        area_id = entity.own_area_id if update.area_id is KEEP else update.area_id
        labels = entity.own_labels if update.labels is KEEP else update.labels
        after.put(replace(entity, own_labels=labels, **placement(after, entity.device_id, area_id, labels)._asdict()))
    return after
