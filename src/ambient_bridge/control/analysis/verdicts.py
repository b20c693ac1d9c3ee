"""The answer that each action on an entity would get, from the same planner that a write goes through."""

from contextlib import suppress
from dataclasses import replace

from ambient_bridge.control.analysis.speaker_steps import is_speaking_notifier, speaker_steps
from ambient_bridge.control.drafting.targets import leaves, tool_for
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.control.planning.making import plan_steps
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.planner.expand import leads_nowhere
from ambient_bridge.policy.matching import covers, tells_actions_apart

_NO_REQUEST = Request()
_OTHER_TOOLS = {Kind.TODO: "ha_edit_todo", Kind.CALENDAR: "ha_edit_calendar", Kind.NOTIFICATION: "ha_send_notification"}
# These need no code, open nothing, and are not judged by the conditions that read them, as a helper is.
_PLAIN_KINDS = frozenset({Kind.LIGHT, Kind.FAN, Kind.SWITCH})


async def verdicts(context: PlanContext, entity: Entity) -> dict[tuple[str, Action], Decision]:
    """By tool and action. For a group, those of its members: each tool reaches only the kinds that are its own."""
    reached: dict[tuple[str, Action], list[Entity]] = {}
    sounds: dict[tuple[str, Action], list[Step]] = {}
    for member, path in leaves(context.home, entity):
        for its_tool, step in speaker_steps(context.home, member, path):
            sounds.setdefault((its_tool, step.effect.change.action), []).append(step)
        kind = context.home.kind_of(member)
        tool = tool_for(kind) or _OTHER_TOOLS.get(kind)
        if tool and not is_speaking_notifier(member):
            for action in device_type(member.domain).offers(member, context.home.whole.info).actions:
                if action is not Action.TOGGLE or tool == "ha_control":
                    reached.setdefault((tool, action), []).append(member)
    if context.read_only or not context.caller.scope.covers(Scope.CONTROL):
        return dict.fromkeys([*reached, *sounds], Decision.DENY)
    if reached and (common := await _common_verdict(context, entity)):
        return dict.fromkeys(reached, common)
    context = replace(context, shows_names=False)
    decided: dict[str, Decision] = {}
    found = {}
    for (tool, action), members in reached.items():
        steps = await _steps(context, tool, entity, action, members)
        # A toggle comes to the same steps as one of the other actions.
        doing = str([(step.effect.subject.id, step.effect.change.action, step.effect.change.values) for step in steps])
        if doing not in decided:
            decided[doing] = (await plan_steps(context, _NO_REQUEST, steps)).decision
        found[tool, action] = decided[doing]
    for key, steps in sounds.items():
        found[key] = (await plan_steps(context, _NO_REQUEST, steps)).decision
    return found


async def _common_verdict(context: PlanContext, entity: Entity) -> Decision | None:
    """One verdict serves every action where no rule tells them apart, and nothing follows from any change at all."""
    kind = context.home.kind_of(entity)
    if context.policy.missing or entity.is_group or not {entity.kind, kind} <= _PLAIN_KINDS:
        return None
    for rule in context.policy.rules_for(kind, context.caller.name):
        if tells_actions_apart(rule) and covers(rule, entity, kind):
            return None
    graph = await context.definitions.graph(shows_names=False)
    if not leads_nowhere(graph, PolicyJudge(context), entity):
        return None
    return context.decide(Effect(entity, Change(Action.SET))).decision


async def _steps(context: PlanContext, tool: str, entity: Entity, action: Action, members: list[Entity]) -> list[Step]:
    named = {"routine": entity.id} if tool == "ha_run_routine" else {"targets": [entity.id]}
    if action is not Action.SET and (kind := request_types().get(tool)):
        with suppress(InvalidArgument, Unsupported):
            drafted = await kind.parse({"action": action, **named}).draft(context)
            if any(not step.skip and as_entity(step.effect.subject).available for step in drafted):
                return [step for step in drafted if not step.skip]
    # It takes a value, or is unavailable just now: the action is judged bare.
    return [Step(Effect(member, Change(Action.TURN_ON if action is Action.TOGGLE else action))) for member in members]
