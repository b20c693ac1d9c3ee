"""Plan a request that the owner describes in a few words, to see its verdict. Nothing is sent or recorded."""

from collections.abc import Mapping, Sequence

from ambient_bridge.control.drafting.targets import leaves, tool_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.plan import Plan, make_plan, plan_steps
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.policy.table import as_word

# Their tools take a text or a definition, on which no rule depends.
_JUDGED_BARE = MANAGING | {Action.NOTE, Action.NOTIFY, Action.EDIT_TODO}


class _Bare(Request):
    def command_line(self) -> None:
        return None


async def try_request(
    context: PlanContext, action: str, targets: Sequence[str], area: str | None, values: Mapping[str, str]
) -> Plan:
    if not targets and not area:
        raise InvalidArgument("There is nothing to act on.", "Name an entity or an area.")
    action, within = as_word(action), context.home.place(area, None)
    entities = [context.home.entity(target, within=within) for target in targets]
    if action in _JUDGED_BARE and entities:
        return await plan_steps(context, _Bare(), [Step(Effect(found, Change(Action(action)))) for found in entities])
    tool, ids = _tool(context, action, entities), [entity.id for entity in entities]
    if tool == "ha_run_routine" and len(ids) > 1:
        raise InvalidArgument("A request runs one routine.", "Name one at a time.")
    named = {"routine": ids[0]} if tool == "ha_run_routine" else {"targets": ids} if ids else {"area": area}
    return await make_plan(context, request_types()[tool].parse({**values, "action": action, **named}))


def _tool(context: PlanContext, action: str, entities: Sequence[Entity]) -> str:
    """Where the members of a mixed group both take the action, the tool that reaches the guarded ones."""
    home = context.home
    members = [member for entity in entities for member, _ in leaves(home, entity)]
    taking = [found for found in members if action in device_type(found.domain).offers(found, home.whole.info).actions]
    tools = {tool_for(home.kind_of(member)) for member in taking or members}
    if tools == {None}:
        raise Unsupported(f"{entities[0].id} cannot be controlled.", "Name a device, a group or a routine.")
    return next((tool for tool in ("ha_control_access", "ha_run_routine") if tool in tools), "ha_control")
