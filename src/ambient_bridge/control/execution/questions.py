"""Write the question that a pending request puts to the owner, as the console, the phone and the client show it."""

from ambient_bridge.approvals.change_table import title_of
from ambient_bridge.approvals.effect_words import with_rooms
from ambient_bridge.approvals.operation import Question
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.control.execution import request_wording
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.control.planning.plan import Plan
from ambient_bridge.control.trust_items.suspected_relays import WHAT_IT_WORKS
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.planner.judge import opens
from ambient_bridge.policy.matching import is_stand_in


def question(plan: Plan, for_owner: OperationReport, for_caller: OperationReport) -> Question:
    """Return what the owner is asked about a plan: a title, the warnings, and all that is to be read before a yes.

    It has a second title, made from the caller's report, for a prompt inside the client.
    """
    steps = [planned.step for planned in plan.active]
    home = plan.context.home
    openings = _openings(plan)
    stand_ins = _stand_ins(plan)
    schedule = for_owner.schedule
    headlines = []
    table = []
    warnings: list[str] = []
    for step in steps:
        if step.headline:
            headlines.append(step.headline)
        if step.row:
            table.append(step.row)
        warnings += step.warnings
    # What is new leads, and then what the owner is cautioned about, so that no skim of a long table can miss it.
    table.sort(key=lambda row: (not row.is_place, not row.cautions))
    if table:
        # An entity that gets a new ID reports its state anew, which may set an automation off.
        knock_ons = [effect for effect in for_owner.effects if effect.knock_on and effect.outcome is None]
        title = request_wording.opening_warning(knock_ons, openings, stand_ins)
        title += title_of(table, undoes=plan.request.tool == "ha_undo")
    else:
        effects = with_rooms(for_owner.effects, VisibleHome(home.whole))
        title = " ".join([*headlines, request_wording.question(effects, openings, stand_ins, schedule)])
    return Question(
        title=title,
        table=table,
        warnings=warnings,
        caller_title=request_wording.question(with_rooms(for_caller.effects, home), openings, stand_ins, schedule),
        codes=plan.missing_codes,
        # A prompt in the client could not show the owner what is hidden from that client.
        owner_only=any(step.owner_only for step in steps) or any(judged.hidden for judged in plan.all_effects),
        detail=detail_of(plan),
        outline=plan.outline,
    )


def detail_of(plan: Plan) -> str | None:
    """Return the text that the owner is to read in full, such as a diff or a message, or None if no step has any."""
    details = [planned.step.detail for planned in plan.active if planned.step.detail]
    return "\n".join(details) or None


def _openings(plan: Plan) -> request_wording.Openings:
    """Return the effects that open something guarded. Switching a gate's relay, say, counts as opening a gate."""
    judge = PolicyJudge(plan.context)
    openings: dict[tuple[str, str | None], Action] = {}
    for judged in plan.all_effects:
        effect = judged.effect
        if not opens(judge, effect):
            continue
        action = effect.change.action
        if action in (Action.OPEN, Action.TRIGGER):
            openings[effect.subject.id, action] = action
        else:
            openings[effect.subject.id, action] = OPENING[judge.kind_of(effect.subject)]
    return openings


def _stand_ins(plan: Plan) -> dict[str, str]:
    """Return what each relay in the plan works, such as `a door lock`, by the relay's entity ID."""
    stand_ins = {}
    for judged in plan.all_effects:
        subject = judged.effect.subject
        kind = plan.context.home.kind_of(subject)
        if is_stand_in(subject, kind):
            stand_ins[subject.id] = WHAT_IT_WORKS[kind]
    return stand_ins
