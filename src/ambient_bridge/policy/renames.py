"""Follow the entities that a policy names when they get a new ID, for as long as the bridge runs.

Reads go on while a name is gone, so without this a hidden entity would be visible under its new ID.
"""

from collections.abc import Mapping
from dataclasses import replace

from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.policy.related import known
from ambient_bridge.policy.rules import Policy, RuleType


class Renames:
    """Remembers the registry ID of each entity that a policy names, to find it again under a new entity ID."""

    def __init__(self) -> None:
        self._registry_ids: dict[str, str] = {}

    def of(self, policy: Policy, home: Home) -> dict[str, str]:
        """Return the new ID of each entity that the policy names by one that it no longer has."""
        named = list(policy.treat_as)
        for rule in policy.rules:
            named += rule.entities or ()
            named += rule.excepted

        new_ids = {}
        for entity_id in set(named):
            entity = known(home, entity_id)
            if entity:
                self._registry_ids[entity_id] = entity.registry_id or entity_id
                continue
            new_id = entity_id_of(home, self._registry_ids.get(entity_id, entity_id))
            if known(home, new_id):
                new_ids[entity_id] = new_id
        return new_ids


def hiding_new_ids(policy: Policy, new_ids: Mapping[str, str]) -> Policy:
    """Return the policy with each `hide` also naming the new IDs of its entities."""
    rules = []
    for rule in policy.rules:
        if rule.type is RuleType.HIDE and rule.entities:
            renamed = [new_ids[entity_id] for entity_id in rule.entities if entity_id in new_ids]
            rules.append(replace(rule, entities=(*rule.entities, *renamed)))
        else:
            rules.append(rule)
    return replace(policy, rules=tuple(rules))
