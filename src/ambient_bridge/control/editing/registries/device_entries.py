"""Edits of a device's name, area and labels. Its entities take all three from it, so each of them is judged too."""

from dataclasses import replace

from ambient_bridge.control.editing.registries.entry_fields import Entries, fields_of, table_row_step
from ambient_bridge.control.editing.revising.editable import Revision
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Edit
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.registry_changes import DeviceUpdate
from ambient_bridge.home.subjects import RegistryItem, Subject
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.registry_rows import stored_device


def entities_on(home: Home, device_id: str) -> list[Entity]:
    """Return the entities of a device and of its parts, hidden and disabled ones included."""
    device_ids = {device.id for device in home.devices.values() if device.parent_id == device_id} | {device_id}
    entities = []
    for id in device_ids:
        for entity_id in home.ids("device", id):
            entities.append(home.entities[entity_id])
    entities += [entity for entity in home.disabled.values() if entity.device_id in device_ids]
    return sorted(entities, key=lambda entity: entity.id)


class DeviceEntries(Entries):
    """The entries of the device registry."""

    key = "device"
    is_shown_in_table = True

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return the name that the owner gave a device, its area and its labels."""
        return await stored_device(context.hub, id)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        """Return a device as something of the kind `other`, in its area, with its own labels and the area's."""
        home = context.home.whole
        subject = RegistryItem.of("device", revision.id, "a device that is gone")
        device = home.devices.get(revision.id)
        if device is None:
            return subject
        subject = replace(subject, name=device.name, area_id=device.area_id, labels=device.labels)
        area = home.areas.get(device.area_id or "")
        if area is None:
            return subject
        return replace(subject, floor_id=area.floor_id, labels=device.labels | area.labels)

    def is_hidden(self, context: PlanContext, revision: Revision) -> bool:
        """Tell whether a device has entities, and all of them are hidden from the caller."""
        entities = entities_on(context.home.whole, revision.id)
        return bool(entities) and all(entity.id in context.home.hidden for entity in entities)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return the step for a row of the table, which entails the same change to each of the device's entities."""
        step = table_row_step(self.subject(context, revision), Action.CHANGE)
        entails = []
        for entity in entities_on(context.home.whole, revision.id):
            effect = Effect(entity, step.effect.change, via=(step.effect.subject.id,))
            # The owner is asked in any case, and reads of hidden ones in the table. The caller need not learn of them.
            if entity.id not in context.home.hidden or context.decide(effect).decision is Decision.DENY:
                entails.append(effect)
        return replace(step, entails=tuple(entails))

    def edit(self, revision: Revision) -> Edit:
        """Return the command that updates the fields which change."""
        return edits.update_device(revision.id, revision.after or {})

    def registry_change(self, revision: Revision) -> DeviceUpdate:
        """Return the update, for the comparison of the policy before and after it."""
        return DeviceUpdate(revision.id, **fields_of(revision.after or {}))


DEVICES = DeviceEntries()
