"""Find the items that IDs stand for: in the review as it is now, or else in the recorded requests that named them.

So a narrow ID works only while the audit log holds its request, and the routines of that request are unedited.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ambient_bridge.audit.reading import Filters, Record, list_entries
from ambient_bridge.control.analysis.recorded import context_of, recorded_effects
from ambient_bridge.control.analysis.review import review_home
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.trust_items.asking import grant_in
from ambient_bridge.control.trust_items.grants import Grant
from ambient_bridge.control.trust_items.items import TrustItem, items_of, topic_id
from ambient_bridge.errors import NotFound
from ambient_bridge.home.effects import Decision
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.store.database import Database

_MOST_RECORDS = 200

ReadFingerprints: TypeAlias = Callable[[Iterable[str]], Awaitable[Mapping[str, str]]]
"""Gives the present fingerprints of these routines, by entity ID."""


@dataclass(frozen=True, slots=True)
class FoundItems:
    """What some IDs stand for just now."""

    untrusted: list[TrustItem]
    trusted: list[str]
    """The IDs of those that trust rules have ended already."""


async def find_items(
    context: PlanContext, database: Database, fingerprints: ReadFingerprints, item_ids: Sequence[str]
) -> FoundItems:
    """Return the items with these IDs. Raises `NotFound` if any of them is unknown or stale."""
    wanted = list(dict.fromkeys(item_id.strip().lower() for item_id in item_ids))
    rules = tuple(rule for rule in context.policy.rules if rule.type is not RuleType.TRUST)
    without_trust = replace(context, policy=replace(context.policy, rules=rules))

    untrusted = await _in_the_review(context, wanted)
    trusted = list(await _in_the_review(without_trust, [item_id for item_id in wanted if item_id not in untrusted]))
    for item_id in wanted:
        if item_id in untrusted or item_id in trusted:
            continue
        filters = Filters(client=context.caller.name, trust_item=item_id)
        records = (await list_entries(database, filters, limit=_MOST_RECORDS)).records
        item = await _on_record(context, records, fingerprints, item_id)
        if item:
            untrusted[item_id] = item
        elif await _on_record(without_trust, records, fingerprints, item_id):
            trusted.append(item_id)
        else:
            raise _not_found(item_id, was_offered=bool(records))
    return FoundItems([untrusted[item_id] for item_id in wanted if item_id in untrusted], trusted)


def clients_for(item: TrustItem, context: PlanContext) -> tuple[str, ...]:
    """Return whom the item's rules are for: the context's client, else those of the rule that asks. Empty means all."""
    if context.caller.name:
        return (context.caller.name,)
    for rule in context.policy.rules:
        if rule.type in (RuleType.CONFIRM, RuleType.LIMIT) and rule.name in item.topic.details and rule.clients:
            return rule.clients
    return ()


async def _in_the_review(context: PlanContext, item_ids: Sequence[str]) -> dict[str, TrustItem]:
    """Return those of the items that the review lists now, by ID. It lists no narrow item."""
    if all(map(_is_narrow, item_ids)):
        return {}
    review = await review_home(context)
    return {ranked.item.id: ranked.item for ranked in review.items if ranked.item.id in item_ids}


def _is_narrow(item_id: str) -> bool:
    """Return whether the ID is that of an item for one request, such as `3fa9c1-77b0`."""
    return "-" in item_id


async def _on_record(
    context: PlanContext, records: Sequence[Record], fingerprints: ReadFingerprints, item_id: str
) -> TrustItem | None:
    """Return the item with this ID as these recorded requests need it, or None if none does.

    A request on record counts for nothing once a routine that its rules would name has been edited.
    """
    grants: set[Grant] = set()
    for record in records:
        its_grants = _grants_of(record, context, item_id.partition("-")[0])
        versions = {grant.routine for grant in its_grants if grant.routine}
        present = await fingerprints(version.entity_id for version in versions)
        if all(present.get(version.entity_id) == version.fingerprint for version in versions):
            grants.update(its_grants)
    if not grants:
        return None
    return replace(items_of(grants, narrow=_is_narrow(item_id))[0], id=item_id)


def _grants_of(record: Record, context: PlanContext, wanted_topic: str) -> list[Grant]:
    """Return the grants on one topic that a recorded request would need under the context's policy."""
    then = context_of(record, context)
    grants = []
    for recorded in recorded_effects(record.entry):
        if recorded.decision is Decision.CONFIRM and not recorded.left_out:
            effect = recorded.in_home(context.home.whole)
            grant = grant_in(then, effect, then.decide(effect))
            if grant and topic_id(grant.topic) == wanted_topic:
                grants.append(grant)
    return grants


def _not_found(item_id: str, *, was_offered: bool) -> NotFound:
    if was_offered:
        return NotFound(
            f"The item {item_id!r} is stale: a routine or the policy has changed since. Nothing was written.",
            "Have the request made again, and use the ID in its answer.",
        )
    return NotFound(
        f"No item has the ID {item_id!r} now: it is mistyped, or what it stood for has changed. Nothing was written.",
        "`ambient-bridge policy review` lists the items. Give both commands the same --client, --at and --file.",
    )
