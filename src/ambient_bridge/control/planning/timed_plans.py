"""Plan a request for the hour when it will be sent, together with the putting back that it asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ambient_bridge.approvals.schedule import Timing, WayBack
from ambient_bridge.control.planning.changed_since import Outstanding, outstanding_ways_back
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.making import make_plan, plan_steps
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.ways_back import foreseen_steps, way_back_of
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.clock import moment_words
from ambient_bridge.home.effects import Decision

_WAY_BACK_NOT_ALLOWED = "Putting it back is not plainly allowed: ask for it by name."
_ALREADY_HOLDS = "That is so already. The message is sent the next time that it comes to be so."
_AS_IT_WILL_BE = "Afterwards it goes back to how it was just before it was sent."
_RELATIVE = "The step is taken from the value that it has then."


async def make_timed_plan(context: PlanContext, request: Request, timing: Timing | None) -> Plan:
    """Plan a request with these times. Without any, this is `make_plan`."""
    if timing is None:
        return await make_plan(context, request)
    if timing.due_at is not None:
        context = _ahead(context, timing.due_at)
    plan = await make_plan(context, request)
    if timing.duration is not None and plan.decision is not Decision.DENY:
        plan = await _with_the_way_back(plan, timing)
    if timing.is_for_later:
        _require_no_typed_code(plan)
    if timing.due_at is not None and request.arguments().get("relative") and plan.decision is Decision.ALLOW:
        plan = replace(plan, notes=(*plan.notes, _RELATIVE))
    if timing.watch and timing.watch.holds:
        plan = replace(plan, notes=(*plan.notes, _ALREADY_HOLDS))
    return replace(plan, timing=timing)


def _ahead(context: PlanContext, moment: float) -> PlanContext:
    """Return the context for planning at a later moment. One that has passed meanwhile is judged as the present."""
    then = datetime.fromtimestamp(max(moment, context.now.timestamp()), context.now.tzinfo)
    return replace(context, now=then, is_ahead=True)


@dataclass(slots=True)
class _WaysBack:
    """How the devices of one plan would be put back. The keys are entity IDs."""

    ways: dict[str, WayBack] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    """The steps that take all those ways."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The devices that are left out of the request because they cannot be put back, each with the reason."""
    already_so: list[str] = field(default_factory=list)
    """The devices that the request does not change, and that need no way back."""


async def _with_the_way_back(plan: Plan, timing: Timing) -> Plan:
    """Return the plan with its `way_back`.

    A device that a place or a kind swept up is left out of both, unless putting it back is plainly allowed too. So is
    a member of a group that cannot be put back.
    """
    context = plan.context
    earlier = await outstanding_ways_back(context)
    put_back_at = timing.put_back_at(context.now.timestamp())
    assert put_back_at is not None
    draft = _draft_ways_back(plan, earlier, timing, put_back_at)

    back = await plan_steps(_ahead(context, put_back_at), plan.request, draft.steps)
    for planned in back.steps:
        if planned.left_out:
            draft.skipped[planned.step.effect.subject.id] = _WAY_BACK_NOT_ALLOWED
    if draft.skipped:
        plan = await plan_steps(context, plan.request, _steps_with_skips(plan, draft.skipped))

    overlapping = [earlier[entity_id] for entity_id in draft.ways if entity_id in earlier]
    notes = (
        *plan.notes,
        *_notes_on_earlier_put_backs(plan, overlapping, put_back_at),
        *(note for note in back.notes if note not in plan.notes),
        *_notes_on_the_state_afterwards(draft.already_so, timing),
    )
    steps = tuple(planned for planned in back.steps if planned.step.effect.subject.id not in draft.skipped)
    if not steps:
        return replace(plan, notes=notes)
    ways = tuple(way for entity_id, way in draft.ways.items() if entity_id not in draft.skipped)
    back = replace(back, steps=steps, ways=ways)
    _require_no_typed_code(back)
    return replace(plan, way_back=back, notes=notes, refusal=plan.refusal or back.refusal)


def _draft_ways_back(plan: Plan, earlier: Mapping[str, Outstanding], timing: Timing, put_back_at: float) -> _WaysBack:
    """Work out each device's way back. Raises `Unsupported` if one that the caller named has none."""
    draft = _WaysBack()
    for planned in plan.active:
        step = planned.step
        entity_id = step.effect.subject.id
        try:
            way = _way_back(plan.context, step, earlier.get(entity_id), timing, put_back_at)
        except Unsupported as error:
            if not (step.swept or step.effect.within):
                raise
            draft.skipped[entity_id] = error.message
            continue
        if way is None:
            draft.already_so.append(entity_id)
        else:
            draft.ways[entity_id] = way
            draft.steps += foreseen_steps(plan.context, step, way)
    return draft


def _way_back(
    context: PlanContext, step: Step, earlier: Outstanding | None, timing: Timing, put_back_at: float
) -> WayBack | None:
    """Return how one step is put back, where an `earlier` request may still be waiting to put the device back.

    A short change within a longer one undoes only itself. Any other takes the device back to before both.
    """
    if earlier is None:
        return way_back_of(context, step, None, is_for_later=timing.is_for_later)
    if put_back_at < earlier.due_at:
        way = way_back_of(context, step, None, is_for_later=timing.is_for_later)
        if way:
            return way
    return way_back_of(context, step, earlier.way, is_for_later=timing.is_for_later)


def _notes_on_earlier_put_backs(plan: Plan, earlier: Sequence[Outstanding], put_back_at: float) -> list[str]:
    """Return a note for each earlier putting back that this request will not replace."""
    context = plan.context
    notes = []
    for way, put_back, due_at in earlier:
        is_the_callers = put_back.caller.id == context.caller.id
        # What the owner approved gives way only to a request that the owner approves too.
        is_replaced = is_the_callers and (plan.decision is Decision.CONFIRM or not put_back.approver)
        if not is_replaced and context.now.timestamp() < due_at < put_back_at:
            when = moment_words(context.home.whole.stamp(due_at))
            notes.append(f"An earlier request may put {way.entity_id} back sooner, {when}. The owner can cancel that.")
    return notes


def _steps_with_skips(plan: Plan, reasons: Mapping[str, str]) -> list[Step]:
    """Return the plan's steps, with those on the entities in `reasons` skipped."""
    steps = []
    for planned in plan.steps:
        step = planned.step
        steps.append(replace(step, skip=reasons.get(step.effect.subject.id, step.skip)))
    return steps


def _notes_on_the_state_afterwards(already_so: Sequence[str], timing: Timing) -> list[str]:
    if timing.is_for_later:
        return [_AS_IT_WILL_BE]
    if not already_so:
        return []
    verb = "was" if len(already_so) == 1 else "were"
    return [
        f"{', '.join(already_so)} {verb} already so, and will stay so afterwards. "
        "Ending that takes a request of its own, with a delay."
    ]


def _require_no_typed_code(plan: Plan) -> None:
    """Raise if a plan for later needs a code that the owner would type, since no such code is stored."""
    if plan.missing_codes and plan.decision is not Decision.DENY:
        raise Unsupported(
            f"{next(iter(plan.missing_codes))} needs a code, and the bridge keeps none that the owner types.",
            "Ask for each step when it is wanted, or have the owner store the code.",
        )
