"""Judge past requests again under a draft policy. Their effects are as recorded; the home is as it is now."""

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
    record: Record
    verdict: Verdict
    now_skipped: tuple[str, ...] = ()
    """Of a request on a place: what was sent to, and would be left out."""
    now_sent: tuple[str, ...] = ()
    """The reverse."""

    @property
    def differs(self) -> bool:
        return self.verdict.decision != self.record.entry.decision or bool(self.now_skipped or self.now_sent)


async def replay(context: PlanContext, database: Database, since: float | None) -> AsyncIterator[Replayed]:
    """Each decided request, oldest first, under the context's policy, as its own client and at its own hour."""
    async for record in decided_requests(database, since):
        if replayed := await replay_one(context, record):
            yield replayed


def decided_requests(database: Database, since: float | None) -> AsyncIterator[Record]:
    """Yield the entries in which the policy decided on a request, oldest first."""
    return all_entries(database, Filters(events=_DECIDED, since=since))


async def replay_one(context: PlanContext, record: Record) -> Replayed | None:
    """Judge one request again, or return None if there is nothing to judge."""
    entry = record.entry
    # An approved request was counted when it asked. What the policy never got to judge has nothing to replay.
    recorded = [e for e in recorded_effects(entry) if not e.left_out or e.decision != Decision.ALLOW]
    if not recorded or entry.approver:
        return None
    swept = entry.tool == "ha_control" and not entry.request.get("targets")
    return await (_on_a_place if swept else _by_name)(context_of(record, context), record, recorded)


async def _by_name(context: PlanContext, record: Record, recorded: list[RecordedEffect]) -> Replayed:
    active = [effect for effect in recorded if not effect.left_out]
    if not active:
        return Replayed(record, Verdict(Decision(record.entry.decision or Decision.DENY)))
    if any(not effect.via and effect.entity_id in context.home.hidden for effect in active):
        return Replayed(record, Verdict(Decision.DENY, reason="it would be hidden from that client"))
    return Replayed(record, _verdict(context, [effect.in_home(context.home.whole) for effect in active]))


async def _on_a_place(context: PlanContext, record: Record, recorded: list[RecordedEffect]) -> Replayed:
    """What follows from a member that was left out is not on record, so each member is expanded afresh."""
    members = {e.entity_id: e for e in reversed(recorded) if not e.via and e.action is not Action.RUN_UNSEEN}
    sent: dict[str, list[Effect]] = {}
    for id, member in members.items():
        own = member.in_home(context.home.whole)
        effects = [own, *(await expand(context, Step(own, swept=True))).effects]
        if context.home.kind_of(own.subject) is member.kind and _verdict(context, effects).decision is Decision.ALLOW:
            sent[id] = effects
    if not sent:
        return Replayed(record, Verdict(Decision.DENY, reason="nothing there would be plainly allowed"))
    verdict = _verdict(context, [effect for effects in sent.values() for effect in effects])
    if verdict.decision != record.entry.decision or verdict.decision is Decision.DENY:
        return Replayed(record, verdict)
    before = {id for id, member in members.items() if not member.left_out}
    return Replayed(record, verdict, tuple(sorted(before - sent.keys())), tuple(sorted(sent.keys() - before)))


def _verdict(context: PlanContext, effects: list[Effect]) -> Verdict:
    counted = {effect.subject.id for effect in effects if not effect.knock_on and context.policy.counts(effect)}
    if len(counted) > context.policy.max_entities:
        return Verdict(Decision.DENY, reason="it is more than max_entities")
    verdicts = [context.decide(effect) for effect in effects]
    decision = strictest(verdict.decision for verdict in verdicts)
    return next(verdict for verdict in verdicts if verdict.decision is decision)
