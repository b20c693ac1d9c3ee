"""Plan a request for the hour when it will be sent, together with the putting back that it asks for."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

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
    """A moment that has come while the request waited for the owner is judged as the present."""
    then = datetime.fromtimestamp(max(moment, context.now.timestamp()), context.now.tzinfo)
    return replace(context, now=then, is_ahead=True)


async def _with_the_way_back(plan: Plan, timing: Timing) -> Plan:
    """A device that was swept up is left out unless it can plainly be put back too, as is a member that cannot be."""
    context, earlier = plan.context, await outstanding_ways_back(plan.context)
    put_back_at = timing.put_back_at(context.now.timestamp())
    assert put_back_at is not None
    ways: dict[str, WayBack] = {}
    steps_back: list[Step] = []
    skipped: dict[str, str] = {}
    already_so = []
    for step in (planned.step for planned in plan.active):
        entity = step.effect.subject
        try:
            way = _way_back(context, step, earlier.get(entity.id), timing, put_back_at)
        except Unsupported as error:
            if not (step.swept or step.effect.within):
                raise
            skipped[entity.id] = error.message
            continue
        if way is None:
            already_so.append(entity.id)
        else:
            ways[entity.id] = way
            steps_back += foreseen_steps(context, step, way)

    back = await plan_steps(_ahead(context, put_back_at), plan.request, steps_back)
    for planned in back.steps:
        if planned.left_out:
            skipped[planned.step.effect.subject.id] = _WAY_BACK_NOT_ALLOWED
    if skipped:
        plan = await plan_steps(context, plan.request, _skipping(plan, skipped))
    kept = tuple(planned for planned in back.steps if planned.step.effect.subject.id not in skipped)
    cut_short = _cut_short(plan, [earlier[id] for id in ways if id in earlier], put_back_at)
    notes = (
        *plan.notes,
        *cut_short,
        *(note for note in back.notes if note not in plan.notes),
        *_notes(already_so, timing),
    )
    if not kept:
        return replace(plan, notes=notes)
    back = replace(back, steps=kept, ways=tuple(way for id, way in ways.items() if id not in skipped))
    _require_no_typed_code(back)
    return replace(plan, way_back=back, notes=notes, refusal=plan.refusal or back.refusal)


def _way_back(
    context: PlanContext, step: Step, earlier: Outstanding | None, timing: Timing, put_back_at: float
) -> WayBack | None:
    """A short change within a longer one undoes only itself. Any other takes the device back to before both."""
    way_from = partial(way_back_of, context, step, is_for_later=timing.is_for_later)
    if earlier and put_back_at < earlier.due_at and (own := way_from(None)):
        return own
    return way_from(earlier.way if earlier else None)


def _cut_short(plan: Plan, earlier: Sequence[Outstanding], put_back_at: float) -> list[str]:
    """Return a note for each earlier putting back that this request will not replace."""
    notes, context = [], plan.context
    for way, put_back, due_at in earlier:
        is_replaced = put_back.caller.id == context.caller.id and (
            plan.decision is Decision.CONFIRM or not put_back.approver
        )
        if not is_replaced and context.now.timestamp() < due_at < put_back_at:
            when = moment_words(context.home.whole.stamp(due_at))
            notes.append(f"An earlier request may put {way.entity_id} back sooner, {when}. The owner can cancel that.")
    return notes


def _skipping(plan: Plan, reasons: dict[str, str]) -> list[Step]:
    steps = (planned.step for planned in plan.steps)
    return [replace(step, skip=reasons.get(step.effect.subject.id, step.skip)) for step in steps]


def _notes(entity_ids: Sequence[str], timing: Timing) -> list[str]:
    if timing.is_for_later:
        return [_AS_IT_WILL_BE]
    if not entity_ids:
        return []
    return [
        f"{', '.join(entity_ids)} {'was' if len(entity_ids) == 1 else 'were'} already so, and will stay so afterwards. "
        "Ending that takes a request of its own, with a delay."
    ]


def _require_no_typed_code(plan: Plan) -> None:
    if plan.missing_codes and plan.decision is not Decision.DENY:
        raise Unsupported(
            f"{next(iter(plan.missing_codes))} needs a code, and the bridge keeps none that the owner types.",
            "Ask for each step when it is wanted, or have the owner store the code.",
        )
