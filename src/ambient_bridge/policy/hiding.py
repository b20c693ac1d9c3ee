"""What the `hide` rules take away from each client."""

from collections.abc import Iterable, Sequence, Set

from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.phones import phones_without_entity
from ambient_bridge.home.subjects import Subject
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.related import equivalent_ids, known
from ambient_bridge.policy.rules import OTHER_CLIENTS, Concealment, Policy, Rule, RuleType


def hidden_by_client(policy: Policy, home: Home) -> dict[str, Set[str]]:
    """`policy` has its rules bound already."""
    return _covered_by_client([rule for rule in policy.of_type(RuleType.HIDE) if not rule.history], policy, home)


def concealments_by_client(policy: Policy, home: Home) -> dict[str, Concealment]:
    """Return the rest of what the `hide` rules mean for each client. `policy` has its `hidden` already."""
    hides = policy.of_type(RuleType.HIDE)
    of_the_present = [rule for rule in hides if not rule.history]
    past = _covered_by_client([rule for rule in hides if rule.history], policy, home)
    asking = policy.hidden
    if any(rule.spares_knock_ons for rule in of_the_present):
        asking = _covered_by_client([rule for rule in of_the_present if not rule.spares_knock_ons], policy, home)
    return {
        client: Concealment(asking[client], past[client], _only_areas(of_the_present, client))
        for client in policy.hidden
    }


def would_hide(policy: Policy, entity: Subject, client: str) -> bool:
    """Tell whether a `hide` of the bound policy covers a subject that the home does not hold, such as a dashboard."""
    hides = (rule for rule in policy.of_type(RuleType.HIDE) if not rule.history and rule.applies_to(client))
    return any(covers(rule, entity, policy.kind_of(entity)) for rule in hides)


def _covered_by_client(rules: Sequence[Rule], policy: Policy, home: Home) -> dict[str, Set[str]]:
    """Return what these rules hide, for each client that any `hide` of the policy names and for all others."""
    phones = list(phones_without_entity(home)) if rules else []
    hides = [
        (rule, covered_by(rule, policy, home) | {phone.id for phone in phones if covers(rule, phone, phone.kind)})
        for rule in rules
    ]
    named = (fold(client) for rule in policy.of_type(RuleType.HIDE) for client in rule.client_names)
    return {
        client: _with_mirrors(home, (id for rule, ids in hides if rule.applies_to(client) for id in ids))
        for client in {OTHER_CLIENTS, *named}
    }


def _only_areas(hides: Sequence[Rule], client: str) -> Set[str] | None:
    """A rule that hides everything outside some areas hides the other areas themselves."""
    kept_to = [
        set(rule.reach.excepted_areas)
        for rule in hides
        if rule.excepted_areas and not rule.picks_things and rule.applies_to(client)
    ]
    return set.intersection(*kept_to) if kept_to else None


def covered_by(rule: Rule, policy: Policy, home: Home) -> set[str]:
    """The IDs of all that a bound rule is about, disabled entities included."""
    entities = filter(None, (known(home, id) for id in {*_candidates(rule, policy, home), *home.disabled}))
    return {entity.id for entity in entities if covers(rule, entity, policy.kind_of(entity))}


def _candidates(rule: Rule, policy: Policy, home: Home) -> Iterable[str]:
    """From an index where the rule has a key for one, so that a large home is not scanned."""
    reach = rule.reach
    if rule.entities:
        return reach.entities
    if rule.labels:
        return set(reach.labelled).union(*(home.ids("label", id) for id in reach.labels))
    if rule.areas:
        return set[str]().union(*(home.ids("area", id) for id in reach.areas))
    if rule.kinds:
        return set(policy.treat_as).union(*(home.ids("kind", kind) for kind in rule.kinds))
    return home.entities


def _with_mirrors(home: Home, entity_ids: Iterable[str]) -> frozenset[str]:
    """Adds what would only repeat a hidden state: a switch shown as another type, the energy dashboard's sensor for a
    meter's cost, and a group with no other member."""
    hidden = set(entity_ids)
    for cost in [f"{id}_{ending}" for id in hidden for ending in ("cost", "compensation")]:
        if cost in home.entities and home.entities[cost].platform == "energy":
            hidden.add(cost)
    for switch in home.values("wraps"):
        if not hidden.isdisjoint(same := equivalent_ids(home, switch)):
            hidden |= same
    fresh: Set[str] = hidden
    while fresh:
        groups = {group for id in fresh & home.values("member") for group in home.ids("member", id)} - hidden
        fresh = {id for id in groups if home.entities[id].is_group and hidden.issuperset(home.entities[id].members)}
        hidden |= fresh
    return frozenset(hidden)
