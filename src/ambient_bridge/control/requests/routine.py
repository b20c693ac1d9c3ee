"""`ha_run_routine`: run, stop, enable or disable one scene, script, automation or button."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.drafting.routine_steps import routine_step
from ambient_bridge.control.drafting.targets import TargetResolver
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.timed_requests import SchedulableRequest
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ROUTINES
from ambient_bridge.home.routines.model import DEFINED


class RoutineRequest(SchedulableRequest):
    tool: ClassVar[str] = "ha_run_routine"

    routine: Name = Field(description="Exact entity ID, name or alias")
    action: Literal["run", "stop", "enable", "disable"] = "run"

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        home, action = context.home, Action(self.action)

        def takes_it(entity: Entity) -> bool:
            return action in device_type(entity.domain).offers(entity, home.whole.info).actions

        entity = home.entity(self.routine, fits=lambda found: home.kind_of(found) in ROUTINES and takes_it(found))
        if entity.domain not in DEFINED:
            return TargetResolver(home, ROUTINES, action, {}).by_name([entity.id], None)
        return [routine_step(entity, action, home.whole.info)]

    def command_line(self) -> str:
        return self.do_line([self.routine], "routine")
