"""`ha_run_routine`: run, stop, enable or disable one scene, script, automation or button."""

import shlex
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import orjson
from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.routine_steps import routine_step, with_variables
from ambient_bridge.control.drafting.script_variables import bound_variables
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import SchedulableRequest
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ROUTINES
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.redaction import redact


class RoutineRequest(SchedulableRequest):
    """The arguments of `ha_run_routine`."""

    tool: ClassVar[str] = "ha_run_routine"

    routine: Name = Field(description="Entity ID or name")
    action: Literal["run", "stop", "enable", "disable"] = "run"
    variables: dict[str, Any] | None = Field(
        None, description="Values for a script's fields, which ha_get_routine lists"
    )

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the step for the action on the routine, with a script's variables checked against its fields."""
        home = context.home
        action = Action(self.action)

        def fits(entity: Entity) -> bool:
            if home.kind_of(entity) not in ROUTINES:
                return False
            return action in device_type(entity.domain).offers(entity, home.whole.info).actions

        entity = home.entity(self.routine, fits=fits)
        if self.variables is not None and entity.domain == "script" and action is Action.RUN:
            return [await self._run_with(self.variables, entity, context)]
        if self.variables and action is not Action.RUN:
            raise InvalidArgument(f"variables go only with run, not with {action}.", "Leave variables out.")
        if self.variables:
            raise InvalidArgument(f"Only a script takes variables, and {entity.id} is none.", "Leave variables out.")
        if entity.domain not in DEFINED:
            return TargetResolver(home, ROUTINES, action, {}).by_name([entity.id], None)
        return [routine_step(entity, action, home.whole.info)]

    def command_line(self) -> str | None:
        """Return the `do` command, or None where it would have to hold a secret."""
        line = self.do_line([self.routine], "routine", "variables")
        if self.variables is None:
            return line
        if redact(self.variables) != self.variables:
            return None
        words = shlex.split(line)
        flags_end = words.index("--") if "--" in words else len(words)
        words.insert(flags_end, f"--variables={orjson.dumps(self.variables).decode()}")
        return shlex.join(words)

    async def _run_with(self, given: dict[str, Any], script: Entity, context: PlanContext) -> Step:
        step = routine_step(script, Action.RUN, context.home.whole.info)
        routine = await context.definitions.read(script)
        variables = bound_variables(context.home, script, routine, given)
        if variables:
            return with_variables(step, variables)
        return step
