"""Edits of scenes."""

from ambient_bridge.control.editing.routines.routine_file import RoutineFile
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_scene
from ambient_bridge.redaction import Json


class Scenes(RoutineFile):
    key = "scene"
    noun = "a scene"
    name_key = "name"
    why_saving_asks = "a scene acts with Home Assistant's own authority"
    why_deleting_asks = "deleting a scene always needs approval"

    def parse(self, definition: Definition) -> Routine:
        return parse_scene(definition)

    def id_of(self, entity: Entity) -> str | None:
        return None if entity.platform not in (None, "homeassistant") else entity.unique_id

    def comparable(self, version: Json) -> Json:
        return version


SCENES = Scenes()
