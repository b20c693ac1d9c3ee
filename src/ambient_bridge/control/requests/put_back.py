"""The putting back of a request that had a `duration`. No tool makes it: the bridge does, as it sends that request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.approvals.schedule import WayBack
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting.restoring import CHANGED_SINCE
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.ways_back import is_as_left, is_closing, steps_of
from ambient_bridge.errors import NotFound
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect


class PutBackRequest(Request):
    tool: ClassVar[str] = "put_back"

    schedule_id: str

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        operation = await context.operations.by_schedule(self.schedule_id)
        if not operation or not operation.schedule:
            raise NotFound("There is nothing to put back.")
        return [step for way in operation.schedule.ways_back for step in _steps(context, way)]

    def command_line(self) -> None:
        return None


def _steps(context: PlanContext, way: WayBack) -> list[Step]:
    """What someone has changed since is left alone, but a guarded device is locked or closed whatever it reports."""
    home = context.home.whole
    entity = home.entities.get(way.entity_id)
    if entity is None:
        raise NotFound("What was to be put back is no longer in Home Assistant.")
    listed = Step(Effect(entity, Change(*way.actions[0])))
    if not entity.available:
        return [replace(listed, futile=UNAVAILABLE)]
    if way.secures and is_closing(steps := steps_of(way, entity, home.info)):
        return steps
    if not is_as_left(way, entity, home.info):
        return [replace(listed, skip=CHANGED_SINCE)]
    return steps_of(way, entity, home.info)
