"""Write the question that an approval puts to the owner."""

from ambient_bridge.approvals.change_table import title_of
from ambient_bridge.approvals.effect_words import with_rooms
from ambient_bridge.approvals.operation import Question
from ambient_bridge.contract.operations import (
    OperationReport,
)
from ambient_bridge.control.execution import request_wording
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.trust_items.suspected_relays import WHAT_IT_WORKS
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.planner.judge import opens
from ambient_bridge.policy.matching import is_stand_in


def question(plan: Plan, for_owner: OperationReport, for_caller: OperationReport) -> Question:
    steps = [planned.step for planned in plan.active]
    openings, home = _openings(plan), plan.context.home
    stand_ins, schedule = _stand_ins(plan), for_owner.schedule
    title = request_wording.question(
        with_rooms(for_owner.effects, VisibleHome(home.whole)), openings, stand_ins, schedule
    )
    title = " ".join([*(step.headline for step in steps if step.headline), title])
    # What is new leads, and then what the owner is cautioned about, so that no skim of a long table can miss it.
    table = sorted((step.row for step in steps if step.row), key=lambda row: (not row.is_place, not row.cautions))
    if table:
        # An entity that gets a new ID reports its state anew, which may set an automation off.
        following = [effect for effect in for_owner.effects if effect.knock_on and effect.outcome is None]
        title = request_wording.opening_warning(following, openings, stand_ins)
        title += title_of(table, undoes=plan.request.tool == "ha_undo")
    return Question(
        title=title,
        table=table,
        warnings=[warning for step in steps for warning in step.warnings],
        caller_title=request_wording.question(with_rooms(for_caller.effects, home), openings, stand_ins, schedule),
        codes=plan.missing_codes,
        # A prompt in the client could not show the owner what is hidden from that client.
        owner_only=any(step.owner_only for step in steps) or any(judged.hidden for judged in plan.all_effects),
        detail=detail_of(plan),
        outline=plan.outline,
    )


def detail_of(plan: Plan) -> str | None:
    """Return the text that the owner is to read in full."""
    return "\n".join(planned.step.detail for planned in plan.active if planned.step.detail) or None


def _openings(plan: Plan) -> request_wording.Openings:
    """Whatever works a stand-in, such as a gate's relay, amounts to the opening of its kind."""
    judge = PolicyJudge(plan.context)
    openings: dict[tuple[str, str | None], Action] = {}
    for effect in (judged.effect for judged in plan.all_effects):
        if opens(judge, effect):
            action = effect.change.action
            is_plain = action in (Action.OPEN, Action.TRIGGER)
            openings[effect.subject.id, action] = action if is_plain else OPENING[judge.kind_of(effect.subject)]
    return openings


def _stand_ins(plan: Plan) -> dict[str, str]:
    """Return what each relay in the plan works, in words."""
    found = {}
    for entity in (judged.effect.subject for judged in plan.all_effects):
        kind = plan.context.home.kind_of(entity)
        if is_stand_in(entity, kind):
            found[entity.id] = WHAT_IT_WORKS[kind]
    return found
