"""The answer that each action on an entity would get, from the same planner that a write goes through."""

from ambient_bridge.control.plan import make_plan, plan_steps
from ambient_bridge.control.request import Request, request_types
from ambient_bridge.control.steps import Step
from ambient_bridge.control.survey import Survey
from ambient_bridge.control.targets import leaves, tool_for
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind

_OTHER_TOOLS = {Kind.TODO: "ha_edit_todo", Kind.NOTIFICATION: "ha_send_notification"}


async def verdicts(survey: Survey, entity: Entity) -> dict[tuple[str, Action], Decision]:
    """By tool and action. For a group, those of its members: each tool reaches only the kinds that are its own."""
    reached: dict[tuple[str, Action], list[Entity]] = {}
    for member, _ in leaves(survey.home, entity):
        kind = survey.home.kind_of(member)
        if tool := tool_for(kind) or _OTHER_TOOLS.get(kind):
            for action in device_type(member.domain).offers(member, survey.home.whole.info).actions:
                if action is not Action.TOGGLE or tool == "ha_control":
                    reached.setdefault((tool, action), []).append(member)
    if survey.read_only or not survey.caller.scope.covers(Scope.CONTROL):
        return dict.fromkeys(reached, Decision.DENY)
    return {
        (tool, action): await _verdict(survey, tool, entity, action, some) for (tool, action), some in reached.items()
    }


async def _verdict(survey: Survey, tool: str, entity: Entity, action: Action, members: list[Entity]) -> Decision:
    named = {"routine": entity.id} if tool == "ha_run_routine" else {"targets": [entity.id]}
    try:
        if kind := request_types().get(tool):
            plan = await make_plan(survey, kind.parse({"action": action, **named}))
            if plan.active:
                return plan.decision
    except (InvalidArgument, Unsupported):
        pass
    # It takes a value, or is unavailable just now: the action is judged bare.
    bare = Action.TURN_ON if action is Action.TOGGLE else action
    return (await plan_steps(survey, Request(), [Step(Effect(member, Change(bare))) for member in members])).decision
