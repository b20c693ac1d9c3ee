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
from ambient_bridge.home.subjects import RegistryItem, Subject, as_entity
from ambient_bridge.hub import edits
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.registry_rows import stored_device


def entities_on(home: Home, device_id: str) -> list[Entity]:
    """Return the entities of a device and of its parts, hidden and disabled ones included."""
    family = {device_id, *(device.id for device in home.devices.values() if device.parent_id == device_id)}
    enabled = [home.entities[id] for member in family for id in home.ids("device", member)]
    disabled = [entity for entity in home.disabled.values() if entity.device_id in family]
    return sorted([*enabled, *disabled], key=lambda entity: entity.id)


class DeviceEntries(Entries):
    """The policy sees a device as something of the kind `other`, in its area and with its labels."""

    key = "device"
    is_shown_in_table = True

    async def read(self, context: PlanContext, id: str) -> Definition | None:
        return await stored_device(context.hub, id)

    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        home, subject = context.home.whole, RegistryItem.of("device", revision.id, "a device that is gone")
        if (device := home.devices.get(revision.id)) is None:
            return subject
        subject = replace(subject, name=device.name, area_id=device.area_id, labels=device.labels)
        area = home.areas.get(device.area_id or "")
        return replace(subject, floor_id=area.floor_id, labels=device.labels | area.labels) if area else subject

    def is_hidden(self, context: PlanContext, revision: Revision) -> bool:
        entities = entities_on(context.home.whole, revision.id)
        return bool(entities) and all(entity.id in context.home.hidden for entity in entities)

    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        step = table_row_step(as_entity(self.subject(context, revision)), Action.CHANGE)
        entails = []
        for entity in entities_on(context.home.whole, revision.id):
            effect = Effect(entity, step.effect.change, via=(step.effect.subject.id,))
            # The owner is asked in any case, and reads of hidden ones in the table. The caller need not learn of them.
            if entity.id not in context.home.hidden or context.decide(effect).decision is Decision.DENY:
                entails.append(effect)
        return replace(step, entails=tuple(entails))

    def edit(self, revision: Revision) -> Edit:
        return edits.update_device(revision.id, revision.after or {})

    def registry_change(self, revision: Revision) -> DeviceUpdate:
        return DeviceUpdate(revision.id, **fields_of(revision.after or {}))


DEVICES = DeviceEntries()
