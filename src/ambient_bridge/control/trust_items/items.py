"""Gather grants into items, and give each item its ID and its rules.

An item of the review has the ID of its topic, such as `3fa9c1`, which stays the same whatever else is trusted. A narrow
item holds only what one request needs, and adds a digest of its rules, as in `3fa9c1-77b0`. So nothing that a client
asks for can widen an item of the review, and the longer ID never comes to mean more than it did.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import orjson

from ambient_bridge.control.trust_items.grants import AskingCause, Grant, Topic
from ambient_bridge.home.effects import RoutineVersion

RuleTable: TypeAlias = dict[str, object]
"""The keys and values of one `[[trust]]`."""


class _Conditions(NamedTuple):
    """When a grant holds: inside which routines, for which service, and whether only for knock-ons."""

    path: tuple[RoutineVersion, ...]
    service: str | None
    knock_on: bool


@dataclass(frozen=True, slots=True)
class TrustItem:
    """One yes-or-no question for the owner."""

    id: str
    topic: Topic
    grants: frozenset[Grant]
    narrow: bool = False
    """It is for one request, so it trusts an opaque service only in the routines where that request calls it."""

    @property
    def name(self) -> str:
        """Return the name of its rules."""
        return f"{self.topic.cause} ({self.id})"

    @property
    def entity_ids(self) -> set[str]:
        """Return the IDs of the entities that its grants are about."""
        return {grant.entity_id for grant in self.grants}

    def rules(self, clients: Sequence[str] = ()) -> list[RuleTable]:
        """Return the narrowest rules that say yes, for these clients or else for all."""
        rules = []
        for table in _tables(self.topic, self.grants, self.narrow):
            rule: RuleTable = {"name": self.name, **table}
            if clients:
                rule["clients"] = list(clients)
            rules.append(rule)
        return rules


def topic_id(topic: Topic) -> str:
    """Return the ID that the review gives to the item on this topic."""
    return _digest([topic.cause.name, topic.subject, topic.details])[:6]


def items_of(grants: Iterable[Grant], *, narrow: bool = False) -> list[TrustItem]:
    """Return one item for each topic. `narrow` says that these are the grants of one request."""
    by_topic: dict[Topic, set[Grant]] = {}
    for grant in grants:
        by_topic.setdefault(grant.topic, set()).add(grant)
    items = []
    for topic, members in sorted(by_topic.items()):
        item_id = topic_id(topic)
        if topic.can_grow and narrow:
            item_id += "-" + _digest(_tables(topic, members, narrow))[:4]
        items.append(TrustItem(item_id, topic, frozenset(members), narrow))
    return items


def _tables(topic: Topic, grants: Iterable[Grant], narrow: bool) -> list[RuleTable]:
    if topic.cause is AskingCause.SERVICES and not narrow:
        return [{"actions": ["run_unseen"], "services": sorted({grant.service or "" for grant in grants})}]
    return tables_for(grants)


def tables_for(grants: Iterable[Grant]) -> list[RuleTable]:
    """Return the keys of the rules that hold these grants.

    Entities share a rule only where they have the same actions, so that no rule covers a pair that was not met.
    """
    actions: dict[tuple[_Conditions, str], set[str]] = {}
    for grant in _without_covered(set(grants)):
        conditions = _Conditions(grant.path, grant.service, grant.knock_on)
        actions.setdefault((conditions, grant.entity_id), set()).add(grant.action.value)
    entities: dict[tuple[_Conditions, tuple[str, ...]], list[str]] = {}
    for (conditions, entity_id), its_actions in actions.items():
        entities.setdefault((conditions, tuple(sorted(its_actions))), []).append(entity_id)
    tables = [_table(conditions, shared, ids) for (conditions, shared), ids in entities.items()]
    return sorted(tables, key=orjson.dumps)


def _without_covered(grants: set[Grant]) -> Iterator[Grant]:
    """Yield the grants that are needed. One for any run of a routine covers the same one for knock-ons only."""
    for grant in grants:
        is_covered = grant.knock_on and replace(grant, knock_on=False) in grants
        if not is_covered:
            yield grant


def _table(conditions: _Conditions, actions: Sequence[str], entity_ids: Sequence[str]) -> RuleTable:
    table: RuleTable = {}
    if conditions.path:
        table["in"] = [conditions.path[0].entity_id]
        table["definitions"] = dict(conditions.path)
    table["actions"] = list(actions)
    table["entities"] = sorted(entity_ids)
    if conditions.service:
        table["services"] = [conditions.service]
    if conditions.knock_on:
        table["knock_ons"] = True
    return table


def _digest(value: object) -> str:
    return hashlib.sha256(orjson.dumps(value)).hexdigest()
