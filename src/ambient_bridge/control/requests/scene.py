"""`ha_save_scene`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.revising.revisions import require_as_read
from ambient_bridge.control.editing.routines import scene_members
from ambient_bridge.control.editing.routines.routine_file import Slot
from ambient_bridge.control.editing.routines.scene_snapshots import snapshot_of
from ambient_bridge.control.editing.routines.scenes import SCENES
from ambient_bridge.control.editing.withholding.viewer import Viewer
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.definition import DefinitionRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.folding import folded_parts, unfolded
from ambient_bridge.hub.edits import Definition

_KEYS = ("id", "name", "icon", "entities", "metadata")
_ICON = re.compile(r"[\w-]+:[\w-]+")


class SaveSceneRequest(DefinitionRequest):
    tool: ClassVar[str] = "ha_save_scene"

    scene: Name | None = Field(None, description="The one to replace")
    name: Name | None = None
    definition: str | None = Field(None, description="YAML: entities, with their states")
    snapshot: list[Name] | None = Field(None, description="Entities or areas, as they are now")

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        context.hub.require_admin("editing scenes")
        if not (self.definition or self.snapshot or (self.scene and self.name)):
            raise InvalidArgument("A scene needs its members.", "Give snapshot or definition.")
        given = _in_full(await self._unfolded(context)) if self.definition else {}
        given |= {"name": self.name} if self.name else {}
        slot = await self._slot(context, given)
        if self.snapshot:
            # What the definition says of an entity goes before its present state.
            given["entities"] = await snapshot_of(context, self.snapshot) | _members_of(given)
        step = await _saving(context, slot, given)
        settled = {"scene": self.scene, "definition": json.dumps(given)}
        return [replace(step, settled_arguments=settled) if self.snapshot else step]

    async def _unfolded(self, context: PlanContext) -> Definition:
        """Return the definition with the members that were left out of a long answer written out."""
        given = await self.submitted()
        if not self.scene or not any(folded_parts(given)):
            return given
        stored = (await self._slot(context, {})).stored or {}
        return unfolded(given, Viewer(context.home).look(stored, root=True))

    async def _slot(self, context: PlanContext, given: Definition) -> Slot:
        slot = await (
            SCENES.slot_of(context, self.scene) if self.scene else SCENES.free_slot(context, given.get("name"))
        )
        if "id" in given and (not slot.entity or str(given["id"]) != slot.id):
            raise InvalidArgument(
                "The definition's id is not this scene's, and saving it could overwrite another.",
                "Leave id out. To replace a scene, name it in `scene`.",
            )
        if slot.entity:
            require_as_read(context, SCENES, slot.id, slot.stored, slot.entity.id)
        return slot


def _in_full(definition: Definition) -> Definition:
    """A definition may be just its members."""
    if definition and all("." in key for key in definition):
        return {"entities": definition}
    if unknown := [key for key in definition if key not in _KEYS]:
        raise InvalidArgument(f"A scene has no key {unknown[0][:40]!r}.", "It has name, icon and entities.")
    if not isinstance(definition.get("entities", {}), dict):
        raise InvalidArgument("A scene's entities are a mapping, such as `light.desk: {state: on, brightness: 128}`.")
    return dict(definition)


def _members_of(definition: Definition) -> Definition:
    members = definition.get("entities")
    return members if isinstance(members, dict) else {}


async def _saving(context: PlanContext, slot: Slot, given: Definition) -> Step:
    """What the client leaves out stays as it is saved: the name, the icon, or all the members."""
    saved = slot.stored or {}
    shown = SCENES.redacted(saved)
    assert isinstance(shown, dict)
    written = {key: given[key] for key in ("name", "icon") if key in given and given[key] != shown.get(key)}
    for key, value in written.items():
        if not isinstance(value, str) or not value.strip() or (key == "icon" and not _ICON.fullmatch(value)):
            raise InvalidArgument(f"The scene's {key} is not valid.", "A name is text, and an icon is like mdi:sofa.")
        require_plain(key, value)

    members = before = _members_of(saved)
    if "entities" in given:
        members = scene_members.completed(context.home, _members_of(given), before)
    if not members:
        raise InvalidArgument("The scene has no entities.", "To remove a scene, use ha_delete_routine.")
    definition = saved | written | {"entities": members}
    for_the_owner = shown | written | {"entities": scene_members.for_the_owner(members, before)}
    return await SCENES.saving(context, slot, definition, for_the_owner)
