"""Edits of scenes.

Saving one makes Home Assistant reload all its scenes, which drops those that `scene.create` made.
"""

from ambient_bridge.control.editing.routines.routine_file import RoutineFile
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_scene
from ambient_bridge.redaction import Json


class Scenes(RoutineFile):
    """The scenes in `scenes.yaml`."""

    key = "scene"
    noun = "a scene"
    name_key = "name"
    why_saving_asks = "a scene acts with Home Assistant's own authority"
    why_deleting_asks = "deleting a scene always needs approval"

    def parse(self, definition: Definition) -> Routine:
        """Return the states that a scene sets as the planner reads them."""
        return parse_scene(definition)

    def id_of(self, entity: Entity) -> str | None:
        """Return a scene's ID in the file. That of another integration, such as a Hue scene, has none."""
        if entity.platform in (None, "homeassistant"):
            return entity.unique_id
        return None

    def comparable(self, version: Json) -> Json:
        """Return a version as it is, since the hub renews no spellings in a scene."""
        return version


SCENES = Scenes()
