"""Edits of scripts."""

from ambient_bridge.control.editing.routines.routine_file import RoutineFile
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.naming import script_key
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_script


class Scripts(RoutineFile):
    key = "script"
    noun = "a script"
    id_prefix = ""
    holds_its_id = False
    why_saving_asks = "a script acts with Home Assistant's own authority"
    why_deleting_asks = "whatever runs the script will stop working"

    def parse(self, definition: Definition) -> Routine:
        return parse_script(definition)

    def id_of(self, entity: Entity) -> str:
        return script_key(entity)

    async def is_taken(self, context: PlanContext, id: str) -> bool:
        """A script's key is also its entity ID and the name of an action, such as `script.reload`."""
        name, home = f"script.{id}", context.home.whole
        if name in home.entities or name in home.disabled or await context.definitions.has_service(name):
            return True
        return await super().is_taken(context, id)


SCRIPTS = Scripts()
