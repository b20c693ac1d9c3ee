"""From a request to its plan. Planning reads from the hub and changes nothing.

The request drafts its steps. For each step, `expand.py` has the planner find what follows from it, and `judging.py`
has the policy judge all that. Last come the checks on the plan as a whole.
"""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.judging import judge_step, why_futile
from ambient_bridge.control.planning.naming import require_whole_names, resolution_notes
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.planning.plan import Judged, Plan, PlannedStep
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Verdict
from ambient_bridge.policy.rules import RuleType


async def make_plan(context: PlanContext, request: Request) -> Plan:
    """Return the plan for a request. Raises a `BridgeError` if the request makes no sense in this home."""
    await give_way()
    # A context may serve several requests, and each keeps its own record of what its names were taken to mean.
    context = replace(context, home=replace(context.home, resolutions=[]))
    steps = await request.draft(context)
    return await plan_steps(context, request, steps)


async def plan_steps(context: PlanContext, request: Request, steps: Sequence[Step]) -> Plan:
    """Return the plan for steps that are drafted already.

    All steps are sent at once, so an automation that one step enables may be set off by any other. The steps are
    therefore planned again with such automations enabled, until no more turn up.
    """
    enabled: frozenset[str] = frozenset()
    while True:
        plan = await _plan_once(context, request, steps, enabled)
        set_off = plan.dormant & _automations_enabled_by(plan)
        if set_off <= enabled:
            return _with_names_checked(plan)
        enabled |= set_off


def too_many(most: int, subject: str = "It") -> str:
    """Return the sentence that refuses a request or a batch for passing `max_entities`."""
    return f"{subject} would change more than {most} entities, which is the policy's max_entities."


async def _plan_once(context: PlanContext, request: Request, steps: Sequence[Step], enabled: frozenset[str]) -> Plan:
    """Expand and judge each step, taking the automations in `enabled` to be on."""
    planned_steps: list[PlannedStep] = []
    notes: list[str] = []
    dormant: frozenset[str] = frozenset()
    counted: set[str] = set()
    for step in steps:
        if step.skip:
            listed_only = Judged(step.effect, Verdict(Decision.ALLOW), left_out=step.skip)
            planned_steps.append(PlannedStep(step, (listed_only,)))
            continue
        expansion = await expand(context, step, enabled)
        planned = await judge_step(context, step, expansion.effects)
        planned_steps.append(planned)
        notes.extend(expansion.notes)
        dormant |= expansion.dormant
        counted |= planned.counted_ids(context)
        if len(counted) > context.policy.max_entities:
            break  # The plan is refused, whatever the other steps do.

    distinct_notes = tuple(dict.fromkeys(notes))
    refusal = _refusal(context, planned_steps, len(counted))
    return Plan(context, request, tuple(planned_steps), distinct_notes, refusal, dormant)


def _automations_enabled_by(plan: Plan) -> set[str]:
    ids = set()
    for planned in plan.active:
        for judged in planned.effects:
            if judged.effect.change.action is Action.ENABLE:
                ids.add(judged.effect.subject.id)
    return ids


def _with_names_checked(plan: Plan) -> Plan:
    """Raise if a name was too loose for what it led to. Otherwise note what each loose name was taken to mean.

    The names are on record in the context, so this holds for the plan that puts the request back too.
    """
    context = plan.context
    resolutions = context.home.resolutions
    if not resolutions:
        return plan
    for planned in plan.active:
        effects = [judged.effect for judged in planned.effects if not judged.left_out]
        require_whole_names(context, resolutions, effects)
    return replace(plan, notes=(*resolution_notes(context.home, resolutions), *plan.notes))


def _refusal(context: PlanContext, steps: Sequence[PlannedStep], entity_count: int) -> str | None:
    """Return why the request is denied as a whole, or None if the verdicts on its effects decide."""
    policy = context.policy
    if policy.missing:
        # The policy names something that the home lacks. Saying what could give away a name that is hidden.
        if _hides_by_name(context):
            return "No write is made until the owner has repaired the policy."
        return f"No write is made until the policy is fixed: {'; '.join(policy.missing)}"
    if entity_count > policy.max_entities:
        return too_many(policy.max_entities)
    if not steps:
        return "Nothing there can do that."
    if all(_is_passed_over(planned) for planned in steps):
        return "Nothing there is plainly allowed to do that."
    return None


def _hides_by_name(context: PlanContext) -> bool:
    """Tell whether a `hide` rule for this client names entities, areas, floors or labels."""
    for rule in context.policy.of_type(RuleType.HIDE):
        names_something = rule.entities or rule.areas or rule.floors or rule.labels or rule.excepted_areas
        if rule.applies_to(context.caller.name) and names_something:
            return True
    return False


def _is_passed_over(planned: PlannedStep) -> bool:
    """Tell whether a place, a kind or a group led to this step, and it is left out because it may not be sent.

    A step that would merely do nothing, as on a device that is unavailable, does not count.
    """
    step = planned.step
    if planned.left_out is None or planned.left_out == why_futile(step):
        return False
    return step.swept or bool(step.effect.within)
