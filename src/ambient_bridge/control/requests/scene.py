"""`ha_save_scene`: create or change a scene, from a definition or from how its members are now."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

from pydantic import Field, ModelWrapValidatorHandler, model_validator

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.control.editing.routines import scene_members
from ambient_bridge.control.editing.routines.scene_snapshots import notes_on_the_rest, snapshot_of
from ambient_bridge.control.editing.routines.scenes import SCENES
from ambient_bridge.control.editing.routines.slots import Slot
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
    """The arguments of `ha_save_scene`."""

    tool: ClassVar[str] = "ha_save_scene"
    domain: ClassVar[str] = "scene"

    scene: Name | None = Field(None, description="The one to replace")
    name: Name | None = None
    definition: str | None = Field(None, description="YAML: entities, with their states")
    snapshot: list[Name] | None = Field(None, description="Entities or areas, as they are now")

    @model_validator(mode="wrap")
    @classmethod
    def _members_as_a_list(cls, given: object, build: ModelWrapValidatorHandler[Self]) -> Self:
        """Take a list in `definition` as the scene's members. Any other argument that takes one value refuses one."""
        if isinstance(given, dict):
            members = given.get("definition")
            if isinstance(members, list) and len(members) > 1:
                given = given | {"definition": {"entities": members}}
        return build(given)

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the one step that saves the scene. An approval saves a snapshot as it was taken, not anew."""
        context.hub.require_admin("editing scenes")
        if not (self.definition or self.snapshot or (self.scene and self.name)):
            raise InvalidArgument("A scene needs its members.", "Give snapshot or definition.")
        given = _checked_keys(await self._unfolded(context)) if self.definition else {}
        if self.name:
            given["name"] = self.name
        slot = await SCENES.slot_for(context, self.scene, given)
        if self.snapshot:
            # What the definition says of an entity goes before its present state.
            given["entities"] = await snapshot_of(context, self.snapshot) | _members_of(given)
        step = await _saving(context, slot, given)
        if not self.snapshot:
            return [step]
        settled = {"scene": self.scene, "definition": json.dumps(given)}
        notes = notes_on_the_rest(context.home, self.snapshot, {id.strip().lower() for id in _members_of(given)})
        return [replace(step, settled_arguments=settled, notes=(*step.notes, *notes))]

    async def _unfolded(self, context: PlanContext) -> Definition:
        """Return the definition with the members that were left out of a long answer written out."""
        given = await self.submitted()
        if not self.scene or not any(folded_parts(given)):
            return given
        stored = (await SCENES.slot_for(context, self.scene, {})).stored or {}
        return unfolded(given, Viewer(context.home).look(stored, root=True))


def _checked_keys(definition: Definition) -> Definition:
    for key in definition:
        if key not in _KEYS:
            raise InvalidArgument(f"A scene has no key {key[:40]!r}.", "It has name, icon and entities.")
    if not isinstance(definition.get("entities", {}), dict):
        raise InvalidArgument("A scene's entities are a mapping, such as `light.desk: {state: on, brightness: 128}`.")
    return dict(definition)


def _members_of(definition: Definition) -> Definition:
    members = definition.get("entities")
    return members if isinstance(members, dict) else {}


async def _saving(context: PlanContext, slot: Slot, given: Definition) -> Step:
    """Return the step that saves the scene. What the client leaves out stays: the name, the icon or the members."""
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
    step = await SCENES.saving(context, slot, definition, for_the_owner)
    most = context.policy.max_entities
    if len(members.keys() - context.home.hidden) <= most:
        return step
    note = f"A client may be refused this scene: it has more than {most} entities, which is the policy's max_entities."
    return replace(step, detail=f"{step.detail}\n{note}", notes=(*step.notes, note))
