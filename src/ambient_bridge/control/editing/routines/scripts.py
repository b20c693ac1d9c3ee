"""Edits of scripts."""

from collections.abc import Sequence

from ambient_bridge.control.editing.routines.own_id import OwnId
from ambient_bridge.control.editing.routines.routine_file import RoutineFile
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.naming import script_key
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.policy.related import known


class Scripts(RoutineFile):
    """The scripts in `scripts.yaml`. A script's ID is the key above its definition."""

    key = "script"
    noun = "a script"
    id_prefix = ""
    holds_its_id = False
    why_saving_asks = "a script acts with Home Assistant's own authority"
    why_deleting_asks = "deleting a script always needs approval"

    def parse(self, definition: Definition) -> Routine:
        """Return a script's sequence as the planner reads it."""
        return parse_script(definition)

    def id_of(self, entity: Entity) -> str:
        """Return a script's key, which stays when its entity ID is changed."""
        return script_key(entity)

    async def is_taken(self, context: PlanContext, id: str) -> bool:
        """Tell whether a key is in use, also as an entity ID or as the name of an action such as `script.reload`."""
        name = f"script.{id}"
        home = context.home.whole
        if name in home.entities or name in home.disabled or await context.definitions.has_service(name):
            return True
        return await super().is_taken(context, id)

    async def own_id(self, context: PlanContext, name: str, id: str, passed_over: Sequence[str] = ()) -> OwnId:
        """Return the entity ID of a new script, which is made of its key and not of its name."""
        for key in passed_over:
            if self._seems_free(context.home, key):
                return OwnId(expected=f"script.{key}", real=f"script.{id}")
        return OwnId(expected=f"script.{id}", real=f"script.{id}")

    def _seems_free(self, home: VisibleHome, key: str) -> bool:
        """Tell whether a key is taken only by what is hidden."""
        holders = (self.entity_with(home.whole, key), known(home.whole, f"script.{key}"))
        ids = {holder.id for holder in holders if holder}
        return bool(ids) and ids <= home.hidden


SCRIPTS = Scripts()
