"""Edits of automations."""

from ambient_bridge.control.editing.routines.routine_file import RoutineFile
from ambient_bridge.home.actions import Action
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.routines import parse_automation


class Automations(RoutineFile):
    """The automations in `automations.yaml`."""

    key = "automation"
    noun = "an automation"
    why_saving_asks = "an automation acts with Home Assistant's own authority"
    implied_actions = frozenset({Action.DISABLE})

    def parse(self, definition: Definition) -> Routine:
        """Return an automation's triggers, conditions and actions as the planner reads them."""
        return parse_automation(definition)


AUTOMATIONS = Automations()
