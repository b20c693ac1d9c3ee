"""The putting back of a request that had a `duration`. No tool makes it: the bridge does, as it sends that request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.approvals.schedule import WayBack
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.planning.changed_since import as_it_was_left, original_operation, still_to_put_back
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import ALREADY_SO, CHANGED_SINCE, Step
from ambient_bridge.control.planning.ways_back import steps_of
from ambient_bridge.errors import NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity

STILL_CLOSING = "It is closing already."
"""The putting back then waits, as an obstacle may yet reverse it."""

_SHUT = {"closed": ALREADY_SO, "closing": STILL_CLOSING}


class PutBackRequest(Request):
    tool: ClassVar[str] = "put_back"

    schedule_id: str

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        operation = await context.operations.by_schedule(self.schedule_id)
        if not operation or not operation.schedule:
            raise NotFound("There is nothing to put back.")
        sent = await original_operation(context, operation)
        return [step for way in operation.schedule.ways_back for step in _steps(context, way, sent)]

    def command_line(self) -> None:
        return None


def _steps(context: PlanContext, way: WayBack, sent: Operation | None) -> list[Step]:
    home = context.home.whole
    entity = home.entities.get(way.entity_id)
    if entity is None or not entity.available:
        named = entity or Entity(way.entity_id, name=way.entity_id)
        return [Step(Effect(named, Change(*way.actions[0])), skip=UNAVAILABLE)]
    rest = still_to_put_back(way, entity, sent, home.info)
    if rest is None:
        return [Step(Effect(entity, Change(*way.actions[0])), skip=CHANGED_SINCE)]
    steps = steps_of(rest, entity, home.info)
    # Many a gate has one pulse for both ways, so one that was seen to open and has closed again gets none.
    if (
        way.secures
        and steps[0].effect.change.action is Action.CLOSE
        and as_it_was_left(entity, sent)
        and entity.state in _SHUT
    ):
        return [replace(steps[0], futile=_SHUT[entity.state])]
    return steps
