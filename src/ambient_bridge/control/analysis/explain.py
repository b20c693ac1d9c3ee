"""Plan a request that the owner describes in a few words, to see its verdict. Nothing is sent or recorded.

Where a granted service gets a looser answer than the usual tool, it gives the looser one. The console and the command
line pass a context in which `READ_ONLY` is off, so the answer is that of the rules alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ambient_bridge.control.analysis import service_attempts
from ambient_bridge.control.analysis.attempts import Attempt
from ambient_bridge.control.analysis.clients import ClientClass, ClientSubset, client_subset, looseness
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
_ACTIONS_WITHOUT_VALUES = (
    MANAGING | CLIENT_SOUNDS | {Action.NOTE, Action.NOTIFY, Action.EDIT_TODO, Action.EDIT_CALENDAR}
)


class _UndraftedRequest(Request):
    """Stands for the request of a plan whose steps are made here, and not by a tool."""

    def command_line(self) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Trial:
    """The loosest answer to a request."""

    plan: Plan
    clients: ClientSubset | None
    """Who gets it, where some clients get a stricter one."""


async def try_for_clients(
    classes: Sequence[ClientClass], action: str, targets: Sequence[str], area: str | None, values: Mapping[str, str]
) -> Trial:
    """Return the plan of the client that may do the most. One that cannot see the target may do nothing."""
    plans: list[tuple[Plan, ClientClass]] = []
    errors: list[Exception] = []
    for client_class in classes:
        try:
            plans.append((await try_request(client_class.context, action, targets, area, values), client_class))
        except (NotFound, Unsupported) as error:
            errors.append(error)
        await give_way()
    if not plans:
        raise errors[0]
    loosest = max((plan for plan, _ in plans), key=_looseness)
    if loosest.decision is Decision.DENY:
        return Trial(loosest, None)
    getting = [client_class for plan, client_class in plans if _looseness(plan) == _looseness(loosest)]
    return Trial(loosest, client_subset(getting, classes))


async def try_request(
    context: PlanContext, action: str, targets: Sequence[str], area: str | None, values: Mapping[str, str]
) -> Plan:
    """Return the plan of the usual tool, or that of `ha_call_action` where a granted service gets a looser answer."""
    if not targets and not area:
        raise InvalidArgument("There is nothing to act on.", "Name an entity or an area.")
    action = as_word(action)
    place = {}
    if not area:
        place = place_meant(context.home, action, targets)
    elif not targets:
        place = {"area": area}
    if place:
        return await make_plan(context, request_types()["ha_control"].parse({**values, "action": action, **place}))

    entities = [context.home.entity(target, within=context.home.place(area, None)) for target in targets]
    if action in _ACTIONS_WITHOUT_VALUES:
        steps = [Step(Effect(entity, Change(Action(action)))) for entity in entities]
        return await plan_steps(context, _UndraftedRequest(), steps)
    plan = await make_plan(context, _usual_request(context, action, entities, values))
    if values or plan.decision is Decision.ALLOW:
        return plan
    others = await _through_services(context, action, entities)
    return max([plan, *others], key=lambda candidate: looseness(candidate.decision))


def _usual_request(context: PlanContext, action: str, entities: Sequence[Entity], values: Mapping[str, str]) -> Request:
    """Return the request that a client would make for this, of the tool that is meant for these entities."""
    tool = _tool(context, action, entities)
    ids = [entity.id for entity in entities]
    if tool != "ha_run_routine":
        return request_types()[tool].parse({**values, "action": action, "targets": ids})
    if len(ids) > 1:
        raise InvalidArgument("A request runs one routine.", "Name one at a time.")
    return request_types()[tool].parse({**_with_fields_as_variables(values), "action": action, "routine": ids[0]})


def _with_fields_as_variables(values: Mapping[str, str]) -> Mapping[str, object]:
    """Return the arguments for `ha_run_routine`. A value that is no argument of the tool is for a script's field."""
    parameters = request_types()["ha_run_routine"].model_fields
    arguments = {}
    variables = {}
    for name, value in values.items():
        if name in parameters:
            arguments[name] = value
        else:
            variables[name] = value
    if not variables or "variables" in values:
        return values
    return {**arguments, "variables": variables}


async def _through_services(context: PlanContext, action: str, entities: Sequence[Entity]) -> list[Plan]:
    """Return a plan for each granted service that can do this to all the entities."""
    plans = []
    for service in await service_attempts.granted_services(context):
        calls_by_entity = [await service_attempts.aimed_at(context, service, entity) for entity in entities]
        if len(entities) == 1 and service.name == entities[0].id:
            # A script is a service of its own.
            calls_by_entity = [await service_attempts.with_no_target(context, service)]
        steps = _steps_that_do(action, calls_by_entity)
        if steps is not None:
            plan = await plan_steps(context, _UndraftedRequest(), steps)
            note = f"This is through ha_call_action, with {service.name}. The usual tool gets a stricter answer."
            plans.append(replace(plan, notes=(note, *plan.notes)))
    return plans


def _steps_that_do(action: str, calls_by_entity: Sequence[Sequence[Attempt]]) -> list[Step] | None:
    """Return the steps of each entity's first call that may do the action, or None if some entity has no such call."""
    steps: list[Step] = []
    for calls in calls_by_entity:
        fitting = [call for call in calls if _may_do(call, action)]
        if not fitting:
            return None
        steps += fitting[0].steps
    return steps


def _may_do(call: Attempt, action: str) -> bool:
    for step in call.steps:
        change = step.effect.change
        if action in (change.action, *change.same_as, *change.implies):
            return True
    return False


def _looseness(plan: Plan) -> tuple[int, int]:
    """Rank a plan by its decision, and then by its steps: a room's is allowed even where most is skipped."""
    return looseness(plan.decision), len(plan.active)


def _tool(context: PlanContext, action: str, entities: Sequence[Entity]) -> str:
    """Return the tool for this action on these entities. For a mixed group, it is the one for the guarded members."""
    home = context.home
    all_tools = set()
    tools_with_the_action = set()
    for entity in entities:
        for member, _ in leaves(home, entity):
            tool = tool_for(home.kind_of(member))
            all_tools.add(tool)
            if action in device_type(member.domain).offers(member, home.whole.info).actions:
                tools_with_the_action.add(tool)
    tools = tools_with_the_action or all_tools
    if tools == {None}:
        raise Unsupported(f"{entities[0].id} cannot be controlled.", "Name a device, a group or a routine.")
    for tool in ("ha_control_access", "ha_run_routine"):
        if tool in tools:
            return tool
    return "ha_control"
