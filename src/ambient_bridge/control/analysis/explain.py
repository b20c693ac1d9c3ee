"""Plan a request that the owner describes in a few words, to see its verdict. Nothing is sent or recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.control.analysis import service_attempts
from ambient_bridge.control.analysis.attempts import Attempt
from ambient_bridge.control.analysis.clients import ClientClass, Whose, looseness, whose
from ambient_bridge.control.analysis.places import place_meant
from ambient_bridge.control.drafting.targets import leaves, tool_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.making import make_plan, plan_steps
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.actions import CLIENT_SOUNDS, MANAGING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.policy.table import as_word

# Their tools take a text or a definition, on which no rule depends.
_JUDGED_BARE = MANAGING | CLIENT_SOUNDS | {Action.NOTE, Action.NOTIFY, Action.EDIT_TODO, Action.EDIT_CALENDAR}


class _Bare(Request):
    def command_line(self) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Trial:
    """The loosest answer to a request."""

    plan: Plan
    clients: Whose | None
    """Who gets it, where some clients get a stricter one."""


async def try_for_clients(
    classes: Sequence[ClientClass], action: str, targets: Sequence[str], area: str | None, values: Mapping[str, str]
) -> Trial:
    """Return the plan of the client that is let do the most. One that cannot see the target is let do nothing."""
    plans: list[tuple[Plan, ClientClass]] = []
    errors: list[Exception] = []
    for each in classes:
        try:
            plans.append((await try_request(each.context, action, targets, area, values), each))
        except (NotFound, Unsupported) as error:
            errors.append(error)
        await give_way()
    if not plans:
        raise errors[0]
    loosest = max((plan for plan, _ in plans), key=_looseness)
    getting = [each for plan, each in plans if _looseness(plan) == _looseness(loosest)]
    return Trial(loosest, None if loosest.decision is Decision.DENY else whose(getting, classes))


async def try_request(
    context: PlanContext, action: str, targets: Sequence[str], area: str | None, values: Mapping[str, str]
) -> Plan:
    """Return the plan of the usual tool, or that of `ha_call_action` where a granted service gets a looser answer."""
    if not targets and not area:
        raise InvalidArgument("There is nothing to act on.", "Name an entity or an area.")
    action = as_word(action)
    place = {"area": area} if area else place_meant(context.home, action, targets)
    if place and (not area or not targets):
        return await make_plan(context, request_types()["ha_control"].parse({**values, "action": action, **place}))
    entities = [context.home.entity(target, within=context.home.place(area, None)) for target in targets]
    if action in _JUDGED_BARE:
        return await plan_steps(context, _Bare(), [Step(Effect(found, Change(Action(action)))) for found in entities])
    tool, ids = _tool(context, action, entities), [entity.id for entity in entities]
    if tool == "ha_run_routine" and len(ids) > 1:
        raise InvalidArgument("A request runs one routine.", "Name one at a time.")
    named = {"routine": ids[0]} if tool == "ha_run_routine" else {"targets": ids}
    arguments = _with_fields_as_variables(values) if tool == "ha_run_routine" else values
    plan = await make_plan(context, request_types()[tool].parse({**arguments, "action": action, **named}))
    if values or plan.decision is Decision.ALLOW:
        return plan
    others = await _through_services(context, action, entities)
    return max([plan, *others], key=lambda each: looseness(each.decision))


def _with_fields_as_variables(values: Mapping[str, str]) -> Mapping[str, object]:
    """A value that is no argument of the tool is one for a script's field."""
    own = request_types()["ha_run_routine"].model_fields
    fields = {name: value for name, value in values.items() if name not in own}
    if not fields or "variables" in values:
        return values
    return {**{name: value for name, value in values.items() if name in own}, "variables": fields}


async def _through_services(context: PlanContext, action: str, entities: Sequence[Entity]) -> list[Plan]:
    """The plan for each granted service that can do this to all the entities."""
    plans = []
    for service in await service_attempts.granted_services(context):
        calls = [await service_attempts.aimed_at(context, service, entity) for entity in entities]
        if len(entities) == 1 and service.name == entities[0].id:
            calls = [await service_attempts.with_no_target(context, service)]
        doing = [next((call for call in possible if _may_do(call, action)), None) for possible in calls]
        if all(doing):
            plan = await plan_steps(context, _Bare(), [step for call in doing if call for step in call.steps])
            note = f"This is through ha_call_action, with {service.name}. The usual tool gets a stricter answer."
            plans.append(replace(plan, notes=(note, *plan.notes)))
    return plans


def _may_do(call: Attempt, action: str) -> bool:
    changes = (step.effect.change for step in call.steps)
    return any(action in (change.action, *change.same_as, *change.implies) for change in changes)


def _looseness(plan: Plan) -> tuple[int, int]:
    """A request to a room is allowed even where most of it is skipped."""
    return looseness(plan.decision), len(plan.active)


def _tool(context: PlanContext, action: str, entities: Sequence[Entity]) -> str:
    """Where the members of a mixed group both take the action, the tool that reaches the guarded ones."""
    home = context.home
    members = [member for entity in entities for member, _ in leaves(home, entity)]
    taking = [found for found in members if action in device_type(found.domain).offers(found, home.whole.info).actions]
    tools = {tool_for(home.kind_of(member)) for member in taking or members}
    if tools == {None}:
        raise Unsupported(f"{entities[0].id} cannot be controlled.", "Name a device, a group or a routine.")
    return next((tool for tool in ("ha_control_access", "ha_run_routine") if tool in tools), "ha_control")
