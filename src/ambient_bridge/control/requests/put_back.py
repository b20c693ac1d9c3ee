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
from ambient_bridge.home.subjects import RecordedSubject

STILL_CLOSING = "It is closing already."
"""Why a gate gets no command. The putting back then waits, as an obstacle may yet reverse the gate."""

_SHUT = {"closed": ALREADY_SO, "closing": STILL_CLOSING}


class PutBackRequest(Request):
    """The request that is planned when a `duration` ends. `schedule_id` finds the stored ways back."""

    tool: ClassVar[str] = "put_back"

    schedule_id: str

    async def draft(self, context: PlanContext) -> Sequence[Step]:
        """Return the steps that put each device back, as far as nobody has changed it since."""
        operation = await context.operations.by_schedule(self.schedule_id)
        if not operation or not operation.schedule:
            raise NotFound("There is nothing to put back.")
        sent = await original_operation(context, operation)
        steps = []
        for way in operation.schedule.ways_back:
            steps.extend(_steps(context, way, sent))
        return steps

    def command_line(self) -> str | None:
        """Return None, since no command makes this request."""
        return None


def _steps(context: PlanContext, way: WayBack, sent: Operation | None) -> list[Step]:
    home = context.home.whole
    entity = home.entities.get(way.entity_id)
    if entity is None or not entity.available:
        subject = entity or RecordedSubject(way.entity_id, name=way.entity_id)
        return [Step(Effect(subject, Change(*way.actions[0])), skip=UNAVAILABLE)]
    rest = still_to_put_back(way, entity, sent, home.info)
    if rest is None:
        return [Step(Effect(entity, Change(*way.actions[0])), skip=CHANGED_SINCE)]
    steps = steps_of(rest, entity, home.info)
    # Many a gate has one pulse for both ways, so one that was seen to open and has closed again gets none.
    closes_a_guarded_device = way.secures and steps[0].effect.change.action is Action.CLOSE
    if closes_a_guarded_device and as_it_was_left(entity, sent) and entity.state in _SHUT:
        return [replace(steps[0], futile=_SHUT[entity.state])]
    return steps
