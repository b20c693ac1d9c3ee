"""`ha_run_routine`: run, stop, enable or disable one scene, script, automation or button."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Name
from ambient_bridge.control.effects.goals import is_running, routine_change
from ambient_bridge.control.request import Request
from ambient_bridge.control.steps import UNAVAILABLE, Step
from ambient_bridge.control.survey import Survey
from ambient_bridge.control.targets import Order
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ROUTINES
from ambient_bridge.home.routines.model import DEFINED

_BUSY = "It is already running and takes no further run, so nothing was sent."


class RoutineRequest(Request):
    tool: ClassVar[str] = "ha_run_routine"

    routine: Name = Field(description="Exact entity ID, name or alias")
    action: Literal["run", "stop", "enable", "disable"] = "run"

    async def draft(self, survey: Survey) -> Sequence[Step]:
        home, action = survey.home, Action(self.action)

        def takes_it(entity: Entity) -> bool:
            return action in device_type(entity.domain).offers(entity, home.whole.info).actions

        entity = home.entity(self.routine, fits=lambda found: home.kind_of(found) in ROUTINES and takes_it(found))
        if entity.domain not in DEFINED:
            return Order(home, ROUTINES, action, {}).by_name([entity.id], None)
        if not takes_it(entity):
            offered = device_type(entity.domain).offers(entity, home.whole.info).actions
            raise Unsupported(f"{entity.id} does not take {action}.", f"It takes: {', '.join(offered)}.")
        return [routine_step(entity, action)]

    def command_line(self) -> str:
        return self.do_line([self.routine], "routine")


def routine_step(entity: Entity, action: Action) -> Step:
    """For a scene, a script or an automation."""
    change = routine_change(entity, action)
    effect, moves = Effect(entity, change), _moves(entity, change)
    if not entity.available:
        return Step(effect, moves, skip=UNAVAILABLE)
    return Step(effect, moves, skip=_BUSY if action is Action.RUN and _is_full(entity) else None)


def _moves(entity: Entity, change: Change) -> tuple[Move, ...]:
    if change.action is Action.RUN and entity.domain == "automation":
        return (Move(ServiceCall("automation.trigger", entity.id), change.goal, blocks=True),)
    service = "turn_on" if change.action in (Action.RUN, Action.ENABLE) else "turn_off"
    move = Move(ServiceCall(f"{entity.domain}.{service}", entity.id), change.goal)
    if change.action is Action.STOP and entity.domain == "automation" and entity.state == "on":
        # The hub stops an automation only by disabling it. After a pause, the enabling is sent come what may.
        goal = routine_change(entity, Action.ENABLE).goal if is_running(entity) else None
        return move, Move(ServiceCall("automation.turn_on", entity.id), goal, after_seconds=0.01)
    return (move,)


def _is_full(routine: Entity) -> bool:
    most = 1 if routine.text("mode") == "single" else routine.number("max")
    return routine.text("mode") != "restart" and bool(most) and (routine.number("current") or 0) >= (most or 0)
