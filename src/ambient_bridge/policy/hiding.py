"""Work out what the `hide` rules take away from each client.

A `hide` with `except_areas` and no other key on things also hides the other areas and floors, the integrations of which
its client sees nothing, repairs, and the text of scripts. An external statistic that no rule names counts as an
unexposed sensor in no area. It is also hidden with an entity that its name mentions, and with any entity of its
integration, unless the rules that hide those have it in `except`.
"""

from collections.abc import Iterable, Sequence, Set

from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.phones import phones_without_entity
from ambient_bridge.home.subjects import Subject
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.related import equivalent_ids, known
from ambient_bridge.policy.rules import OTHER_CLIENTS, Concealment, Policy, Rule, RuleType


def hidden_by_client(policy: Policy, home: Home) -> dict[str, Set[str]]:
    """Return the IDs that each client may not see, for `Policy.hidden`. `policy` has its rules bound already."""
    return _covered_by_client(_hides_of_the_present(policy), policy, home)


def concealments_by_client(policy: Policy, home: Home) -> dict[str, Concealment]:
    """Return the rest of what the `hide` rules mean for each client. `policy` has its `hidden` already."""
    history_hides = [rule for rule in policy.of_type(RuleType.HIDE) if rule.history]
    past = _covered_by_client(history_hides, policy, home)

    hides = _hides_of_the_present(policy)
    hides_for_knock_ons = [rule for rule in hides if not rule.spares_knock_ons]
    asking_as_knock_ons = policy.hidden
    if len(hides_for_knock_ons) < len(hides):
        asking_as_knock_ons = _covered_by_client(hides_for_knock_ons, policy, home)

    concealments = {}
    for client in policy.hidden:
        concealments[client] = Concealment(asking_as_knock_ons[client], past[client], _only_areas(hides, client))
    return concealments


def would_hide(policy: Policy, subject: Subject, client: str) -> bool:
    """Tell whether a `hide` of the bound policy covers a subject that the home does not hold, such as a dashboard."""
    for rule in _hides_of_the_present(policy):
        if rule.applies_to(client) and covers(rule, subject, policy.kind_of(subject)):
            return True
    return False


def _hides_of_the_present(policy: Policy) -> list[Rule]:
    """Return the `hide` rules that hide things altogether, and not only their history."""
    return [rule for rule in policy.of_type(RuleType.HIDE) if not rule.history]


def _covered_by_client(rules: Sequence[Rule], policy: Policy, home: Home) -> dict[str, Set[str]]:
    """Return what these rules hide, for each client that any `hide` of the policy names and for all others."""
    clients = {OTHER_CLIENTS}
    for rule in policy.of_type(RuleType.HIDE):
        clients.update(map(fold, rule.client_names))

    phones = list(phones_without_entity(home)) if rules else []
    covered: dict[str, set[str]] = {client: set() for client in clients}
    for rule in rules:
        ids = covered_by(rule, policy, home)
        for phone in phones:
            if covers(rule, phone, phone.kind):
                ids.add(phone.id)
        for client in clients:
            if rule.applies_to(client):
                covered[client] |= ids
    return {client: _with_derived_entities(home, ids) for client, ids in covered.items()}


def _only_areas(hides: Sequence[Rule], client: str) -> Set[str] | None:
    """Return the IDs of the only areas that the client may see, or None if no rule hides all but some areas."""
    spared_by_each_rule = []
    for rule in hides:
        if rule.excepted_areas and not rule.picks_things and rule.applies_to(client):
            spared_by_each_rule.append(set(rule.reach.excepted_areas))
    if not spared_by_each_rule:
        return None
    return set.intersection(*spared_by_each_rule)


def covered_by(rule: Rule, policy: Policy, home: Home) -> set[str]:
    """Return the IDs of all the entities that a bound rule is about, disabled ones included."""
    covered = set()
    for entity_id in {*_candidates(rule, policy, home), *home.disabled}:
        entity = known(home, entity_id)
        if entity and covers(rule, entity, policy.kind_of(entity)):
            covered.add(entity.id)
    return covered


def _candidates(rule: Rule, policy: Policy, home: Home) -> Iterable[str]:
    """Return the IDs that the rule may cover. Where it can, it uses an index, so that a large home is not scanned."""
    if rule.entities:
        return rule.reach.entities
    ids: set[str] = set()
    if rule.labels:
        ids.update(rule.reach.labelled)
        for label_id in rule.reach.labels:
            ids.update(home.ids("label", label_id))
    elif rule.areas:
        for area_id in rule.reach.areas:
            ids.update(home.ids("area", area_id))
    elif rule.kinds:
        ids.update(policy.treat_as)
        for kind in rule.kinds:
            ids.update(home.ids("kind", kind))
    else:
        return home.entities
    return ids


def _with_derived_entities(home: Home, entity_ids: Set[str]) -> frozenset[str]:
    """Return these hidden IDs, with those of the entities that would only repeat a hidden state."""
    hidden = set(entity_ids)

    # The energy dashboard makes sensors for what a meter costs and earns.
    for entity_id in entity_ids:
        for sensor_id in (f"{entity_id}_cost", f"{entity_id}_compensation"):
            if sensor_id in home.entities and home.entities[sensor_id].platform == "energy":
                hidden.add(sensor_id)

    # A switch may be shown as another type.
    for switch_id in home.values("wraps"):
        equivalents = equivalent_ids(home, switch_id)
        if not hidden.isdisjoint(equivalents):
            hidden |= equivalents

    # A group may have none but hidden members, and may itself be the last visible member of another group.
    newly_hidden = hidden
    while newly_hidden:
        holder_ids: set[str] = set()
        for member_id in newly_hidden & home.values("member"):
            holder_ids.update(home.ids("member", member_id))
        newly_hidden = set()
        for holder_id in holder_ids - hidden:
            holder = home.entities[holder_id]
            if holder.is_group and hidden.issuperset(holder.members):
                newly_hidden.add(holder_id)
        hidden |= newly_hidden
    return frozenset(hidden)
