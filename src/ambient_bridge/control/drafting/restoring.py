"""The steps that put one device back as an operation found it. What has changed since is left alone."""

from dataclasses import replace

from ambient_bridge.approvals.operation import Memento
from ambient_bridge.contract.operations import UNAVAILABLE
from ambient_bridge.control.drafting.routine_steps import routine_step
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import ALREADY_SO, CHANGED_SINCE, Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

_LEAVES_NOTHING = MANAGING | {
    Action.RUN,
    Action.RUN_UNSEEN,
    Action.ANNOUNCE,
    Action.NOTIFY,
    Action.NOTE,
    Action.EDIT_TODO,
    Action.EDIT_CALENDAR,
}
_OPPOSITE: dict[str, Action] = {Action.ENABLE: Action.DISABLE, Action.DISABLE: Action.ENABLE}


def restoring(context: PlanContext, memento: Memento) -> list[Step]:
    now, info = context.home.get(memento.entity_id), context.home.whole.info
    if not now or now.is_group or memento.action in _LEAVES_NOTHING:
        return []
    if memento.action in _OPPOSITE:
        step = routine_step(now, _OPPOSITE[memento.action], info)
        changed = memento.state_before != memento.state_after
        return [step if now.state == memento.state_after else replace(step, skip=CHANGED_SINCE)] if changed else []
    if now.domain in ("automation", "script"):
        return []
    type = device_type(now.domain)
    before = replace(now, state=memento.state_before, attributes=memento.attributes_before)
    after = replace(now, state=memento.state_after, attributes=memento.attributes_after)
    requests = type.restore(before, now, info)
    listed = Effect(now, Change(next(iter(requests or type.restore(before, after, info)), (Action.SET,))[0]))
    if not now.available:
        return [Step(listed, skip=UNAVAILABLE)]
    if not _as_left(memento, before, after, now, info):
        return [Step(listed, skip=CHANGED_SINCE)]
    try:
        commands = [type.command(now, action, values, info) for action, values in requests]
    except (Unsupported, InvalidArgument) as error:
        return [Step(listed, skip=error.message)]
    steps = [Step(Effect(now, command.change), command.moves) for command in commands]
    if not steps and _reads_alike(now, before):
        return [Step(listed, futile=ALREADY_SO)]
    return steps or [Step(listed, skip="No action leads back to how it was.")]


def _reads_alike(one: Entity, other: Entity) -> bool:
    type = device_type(one.domain)
    return (one.state, type.reading(one)) == (other.state, type.reading(other))


def _as_left(memento: Memento, before: Entity, after: Entity, now: Entity, info: HubInfo) -> bool:
    type = device_type(now.domain)
    if _reads_alike(now, after):
        return True
    # A slow device was still on its way when the operation ended.
    values = {name: value for name, value in memento.values.items() if isinstance(value, str | int | float)}
    try:
        goal = type.command(before, Action(memento.action), values, info).change.goal
    except (Unsupported, InvalidArgument):
        return False
    return bool(goal and not goal.reached(after) and (goal.reached(now) or now.state == after.state in goal.underway))
