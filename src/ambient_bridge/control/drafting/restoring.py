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
    """Return the steps that undo what an operation did to one entity, or none if it left nothing to undo.

    Where the entity cannot be put back, one skipped step says why.
    """
    now = context.home.get(memento.entity_id)
    info = context.home.whole.info
    if not now or now.is_group or memento.action in _LEAVES_NOTHING:
        return []
    if memento.action in _OPPOSITE:
        return _switching_back(now, memento, info)
    if now.domain in ("automation", "script"):
        return []
    return _restoring_a_device(now, memento, info)


def _switching_back(automation: Entity, memento: Memento, info: HubInfo) -> list[Step]:
    """Return the step that disables an automation that was enabled, or the reverse."""
    step = routine_step(automation, _OPPOSITE[memento.action], info)
    if memento.state_before == memento.state_after:
        return []
    if automation.state != memento.state_after:
        return [replace(step, skip=CHANGED_SINCE)]
    return [step]


def _restoring_a_device(now: Entity, memento: Memento, info: HubInfo) -> list[Step]:
    device = device_type(now.domain)
    before = replace(now, state=memento.state_before, attributes=memento.attributes_before)
    after = replace(now, state=memento.state_after, attributes=memento.attributes_after)
    requests = device.restore(before, now, info)

    # A step that sends nothing is still listed, under the first action that would have put the device back.
    way_back = requests or device.restore(before, after, info)
    listed = Effect(now, Change(way_back[0][0] if way_back else Action.SET))
    if not now.available:
        return [Step(listed, skip=UNAVAILABLE)]
    if not _is_as_left(memento, before, after, now, info):
        return [Step(listed, skip=CHANGED_SINCE)]
    try:
        commands = [device.command(now, action, values, info) for action, values in requests]
    except (Unsupported, InvalidArgument) as error:
        return [Step(listed, skip=error.message)]
    if commands:
        return [Step(Effect(now, command.change), command.moves) for command in commands]
    if _reads_alike(now, before):
        return [Step(listed, futile=ALREADY_SO)]
    return [Step(listed, skip="No action leads back to how it was.")]


def _reads_alike(first: Entity, second: Entity) -> bool:
    """Tell whether two snapshots of a device have the same state and the same values that a tool can set."""
    device = device_type(first.domain)
    return (first.state, device.reading(first)) == (second.state, device.reading(second))


def _is_as_left(memento: Memento, before: Entity, after: Entity, now: Entity, info: HubInfo) -> bool:
    """Tell whether nobody has changed the device since the operation."""
    if _reads_alike(now, after):
        return True
    # A slow device was still on its way when the operation ended.
    values = {name: value for name, value in memento.values.items() if isinstance(value, str | int | float)}
    try:
        goal = device_type(now.domain).command(before, Action(memento.action), values, info).change.goal
    except (Unsupported, InvalidArgument):
        return False
    if goal is None or goal.reached(after):
        return False
    is_still_on_its_way = now.state == after.state and now.state in goal.underway
    return goal.reached(now) or is_still_on_its_way
