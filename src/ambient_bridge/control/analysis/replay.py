"""Judge past requests again under a draft policy.

A replay uses the effects and times that were recorded, with today's areas and labels.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.audit.reading import Filters, Record, all_entries
from ambient_bridge.control.analysis.recorded import RecordedEffect, context_of, recorded_effects
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.store.database import Database

_DECIDED = (AuditEvent.DRY_RUN, AuditEvent.DENIED, AuditEvent.PENDING, AuditEvent.SENDING)


@dataclass(frozen=True, slots=True)
class Replayed:
    """A past request, with the verdict that it would get under the draft."""

    record: Record
    verdict: Verdict
    now_skipped: tuple[str, ...] = ()
    """For a request on a place, the entities that it reached and would now leave out."""
    now_sent: tuple[str, ...] = ()
    """For a request on a place, the entities that it left out and would now reach."""

    @property
    def differs(self) -> bool:
        """Return whether the request would get another decision, or reach other entities."""
        return self.verdict.decision != self.record.entry.decision or bool(self.now_skipped or self.now_sent)


async def replay(context: PlanContext, database: Database, since: float | None) -> AsyncIterator[Replayed]:
    """Yield each decided request, oldest first, judged again as its own client and at its own hour."""
    async for record in decided_requests(database, since):
        replayed = await replay_one(context, record)
        if replayed:
            yield replayed


def decided_requests(database: Database, since: float | None) -> AsyncIterator[Record]:
    """Yield the entries in which the policy decided on a request, oldest first."""
    return all_entries(database, Filters(events=_DECIDED, since=since))


async def replay_one(context: PlanContext, record: Record) -> Replayed | None:
    """Judge one request again, or return None if there is nothing to judge."""
    entry = record.entry
    # An approved request was counted when it asked. What the policy never got to judge has nothing to replay.
    recorded = [
        effect for effect in recorded_effects(entry) if not effect.left_out or effect.decision != Decision.ALLOW
    ]
    if not recorded or entry.approver:
        return None
    then = context_of(record, context)
    if entry.tool == "ha_control" and not entry.request.get("targets"):
        return await _on_a_place(then, record, recorded)
    return _by_name(then, record, recorded)


def _by_name(context: PlanContext, record: Record, recorded: list[RecordedEffect]) -> Replayed:
    """Judge again a request that named its targets."""
    active = [effect for effect in recorded if not effect.left_out]
    if not active:
        return Replayed(record, Verdict(Decision(record.entry.decision or Decision.DENY)))
    if any(not effect.via and effect.entity_id in context.home.hidden for effect in active):
        return Replayed(record, Verdict(Decision.DENY, reason="it would be hidden from that client"))
    return Replayed(record, _verdict(context, [effect.in_home(context.home.whole) for effect in active]))


async def _on_a_place(context: PlanContext, record: Record, recorded: list[RecordedEffect]) -> Replayed:
    """Judge again a request on an area or a floor, which leaves out each member that is not plainly allowed.

    What follows from a member that was left out is not on record, so each member is expanded afresh.
    """
    members: dict[str, RecordedEffect] = {}
    for effect in reversed(recorded):  # so that an entity's first effect is the one that stays
        if not effect.via and effect.action is not Action.RUN_UNSEEN:
            members[effect.entity_id] = effect

    sent_ids: set[str] = set()
    sent_effects: list[Effect] = []
    for entity_id, member in members.items():
        direct = member.in_home(context.home.whole)
        expansion = await expand(context, Step(direct, swept=True))
        effects = [direct, *expansion.effects]
        has_the_same_kind = context.home.kind_of(direct.subject) is member.kind
        if has_the_same_kind and _verdict(context, effects).decision is Decision.ALLOW:
            sent_ids.add(entity_id)
            sent_effects += effects
    if not sent_ids:
        return Replayed(record, Verdict(Decision.DENY, reason="nothing there would be plainly allowed"))

    verdict = _verdict(context, sent_effects)
    if verdict.decision != record.entry.decision or verdict.decision is Decision.DENY:
        return Replayed(record, verdict)
    sent_before = {entity_id for entity_id, member in members.items() if not member.left_out}
    return Replayed(record, verdict, tuple(sorted(sent_before - sent_ids)), tuple(sorted(sent_ids - sent_before)))


def _verdict(context: PlanContext, effects: list[Effect]) -> Verdict:
    """Return the first of the strictest verdicts on these effects, or a denial if they are too many."""
    counted = {effect.subject.id for effect in effects if not effect.knock_on and context.policy.counts(effect)}
    if len(counted) > context.policy.max_entities:
        return Verdict(Decision.DENY, reason="it is more than max_entities")
    verdicts = [context.decide(effect) for effect in effects]
    decision = strictest(verdict.decision for verdict in verdicts)
    return next(verdict for verdict in verdicts if verdict.decision is decision)
