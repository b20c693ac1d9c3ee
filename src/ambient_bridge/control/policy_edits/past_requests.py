"""What a draft would have changed for the requests that were really made."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.audit.reading import Record
from ambient_bridge.control.analysis.recorded import judged_for
from ambient_bridge.control.analysis.replay import Replayed, decided_requests, replay_one
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.policy.rules import Policy, Rule
from ambient_bridge.store.database import Database


@dataclass(frozen=True, slots=True)
class PastRequests:
    """How many past requests were judged again, and those that a draft would have answered differently."""

    count: int
    differing: list[tuple[Replayed, Replayed]]
    """Each as the policy in force would answer it, and as the draft would. Equal requests share their answers."""


async def past_requests(context: PlanContext, draft: Policy, database: Database, since: float) -> PastRequests:
    """Judge the requests since this time under both policies. Dry runs are left out."""
    under_the_draft = replace(context, policy=draft)
    timed = [rule for rule in (*context.policy.rules, *draft.rules) if rule.between or rule.until]
    known: dict[Hashable, tuple[Replayed | None, Replayed | None]] = {}
    count = 0
    differing = []
    async for record in decided_requests(database, since):
        await give_way()
        if record.entry.event is AuditEvent.DRY_RUN:
            continue
        key = _equivalence_key(record, timed, context.home.whole.info.zone)
        if key not in known:
            known[key] = await replay_one(context, record), await replay_one(under_the_draft, record)
        before, after = known[key]
        if before and after:
            count += 1
            if _outcome(before) != _outcome(after):
                differing.append((before, after))
    return PastRequests(count, differing)


def _equivalence_key(record: Record, timed: Sequence[Rule], zone: tzinfo) -> Hashable:
    """Return a key that requests share when they are the same, and the same rules were in force for them."""
    entry = record.entry
    at = datetime.fromtimestamp(judged_for(record), zone)
    in_force = tuple((rule.between and at.time() in rule.between, rule.has_expired(at)) for rule in timed)
    comes_later = any("delay" in effect or "lateness" in effect for effect in entry.effects)
    moment = record.at if timed and comes_later else None
    asked = (entry.tool, bool(entry.request.get("targets")), repr(entry.effects))
    return entry.client, entry.scope, entry.decision, entry.approver, asked, in_force, moment


def _outcome(replayed: Replayed) -> object:
    return replayed.verdict.decision, replayed.now_sent, replayed.now_skipped
