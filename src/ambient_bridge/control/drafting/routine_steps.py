"""The step that runs, stops, enables or disables a scene, a script or an automation, whichever tool asks for it.

Running an automation runs its actions without its conditions. Running a routine that is running, and that takes no
further run, sends nothing and is `skipped`.
"""

from collections.abc import Mapping
from dataclasses import replace

import orjson

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Move, ServiceCall
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.routines.goals import is_running, routine_change
from ambient_bridge.redaction import Json

_BUSY = "It is already running and takes no further run, so nothing was sent."


def routine_step(entity: Entity, action: Action, info: HubInfo) -> Step:
    """Return the step for one action on a routine. Raises `Unsupported` if the routine does not take it."""
    offered = device_type(entity.domain).offers(entity, info).actions
    if action not in offered:
        raise Unsupported(f"{entity.id} does not take {action}.", f"It takes: {', '.join(offered)}.")
    change = routine_change(entity, action)
    futile = _BUSY if action is Action.RUN and _is_full(entity) else None
    return Step(Effect(entity, change), _moves(entity, change), futile=futile)


def with_variables(run: Step, variables: Mapping[str, Json]) -> Step:
    """Return the step that runs a script, with these variables sent and listed in full for the owner."""
    (move,) = run.moves
    call = replace(move.call, data={"variables": dict(variables)})
    lines = [f"{name}: {orjson.dumps(value).decode()}" for name, value in variables.items()]
    return replace(run, moves=(replace(move, call=call),), detail="\n".join(map(legible, lines)))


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
    """Tell whether the routine has as many runs under way as its `mode` lets it."""
    mode = routine.text("mode")
    most = 1 if mode == "single" else routine.number("max")
    if mode == "restart" or not most:
        return False
    return (routine.number("current") or 0) >= most
