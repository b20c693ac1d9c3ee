"""The answer that each action on an entity would get, from the same planner that a write goes through."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from ambient_bridge.control.analysis.attempts import any_tool_for
from ambient_bridge.control.analysis.speaker_steps import is_speaking_notifier, speaker_steps
from ambient_bridge.control.drafting.targets import leaves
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
from ambient_bridge.home.subjects import is_available
from ambient_bridge.planner.expand import leads_nowhere
from ambient_bridge.policy.matching import covers, tells_actions_apart

_NO_REQUEST = Request()
# These need no code, open nothing, and are not judged by the conditions that read them, as a helper is.
_PLAIN_KINDS = frozenset({Kind.LIGHT, Kind.FAN, Kind.SWITCH})


async def verdicts(context: PlanContext, entity: Entity) -> dict[tuple[str, Action], Decision]:
    """Return the decision that each action on the entity would get, by tool and action.

    For a group, those are the actions of its members: each tool reaches only the kinds that are its own.
    """
    reached: dict[tuple[str, Action], list[Entity]] = {}
    sounds: dict[tuple[str, Action], list[Step]] = {}
    for member, path in leaves(context.home, entity):
        for its_tool, step in speaker_steps(context.home, member, path):
            sounds.setdefault((its_tool, step.effect.change.action), []).append(step)
        kind = context.home.kind_of(member)
        tool = any_tool_for(kind)
        if tool and not is_speaking_notifier(member):
            for action in device_type(member.domain).offers(member, context.home.whole.info).actions:
                if action is not Action.TOGGLE or tool == "ha_control":
                    reached.setdefault((tool, action), []).append(member)
    if context.read_only or not context.caller.scope.covers(Scope.CONTROL):
        return dict.fromkeys([*reached, *sounds], Decision.DENY)
    if reached:
        common = await _common_verdict(context, entity)
        if common:
            return dict.fromkeys(reached, common)
    return await _plan_each(replace(context, shows_names=False), entity, reached, sounds)


async def _plan_each(
    context: PlanContext,
    entity: Entity,
    reached: Mapping[tuple[str, Action], list[Entity]],
    sounds: Mapping[tuple[str, Action], list[Step]],
) -> dict[tuple[str, Action], Decision]:
    """Plan each tool and action. `reached` has the members that each reaches, and `sounds` has its steps ready."""
    by_changes: dict[str, Decision] = {}
    decisions = {}
    for (tool, action), members in reached.items():
        steps = await _steps(context, tool, entity, action, members)
        # A toggle comes to the same steps as one of the other actions.
        changes = str(
            [(step.effect.subject.id, step.effect.change.action, step.effect.change.values) for step in steps]
        )
        if changes not in by_changes:
            by_changes[changes] = (await plan_steps(context, _NO_REQUEST, steps)).decision
        decisions[tool, action] = by_changes[changes]
    for key, steps in sounds.items():
        decisions[key] = (await plan_steps(context, _NO_REQUEST, steps)).decision
    return decisions


async def _common_verdict(context: PlanContext, entity: Entity) -> Decision | None:
    """Return the one decision that serves for every action on a plain device, or None if each must be planned.

    One serves where no rule tells the actions apart, and nothing follows from any change at all.
    """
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
    """Return the steps that the tool would draft for this action."""
    target = {"routine": entity.id} if tool == "ha_run_routine" else {"targets": [entity.id]}
    request_type = request_types().get(tool)
    if request_type and action is not Action.SET:
        with suppress(InvalidArgument, Unsupported):
            drafted = await request_type.parse({"action": action, **target}).draft(context)
            steps = [step for step in drafted if not step.skip]
            if any(is_available(step.effect.subject) for step in steps):
                return steps
    # It takes a value, or is unavailable just now, so the action is judged by itself.
    judged_as = Action.TURN_ON if action is Action.TOGGLE else action
    return [Step(Effect(member, Change(judged_as))) for member in members]
