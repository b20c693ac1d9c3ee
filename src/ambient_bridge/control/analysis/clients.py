"""The clients that a policy tells apart, so that an answer about "any client" holds for every one of them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.names import fold
from ambient_bridge.home.phrases import listed
from ambient_bridge.policy.rules import OTHER_CLIENTS, Rule


@dataclass(frozen=True)
class ClientClass:
    """Clients for which the same rules hold."""

    names: tuple[str, ...]
    """As the policy spells them. `OTHER_CLIENTS` stands for all that no rule names."""
    context: PlanContext
    """A context whose caller is one of them."""

    @cached_property
    def rules(self) -> dict[int, Rule]:
        """Return the rules that name these clients, by their positions in the policy."""
        rules = {}
        for position, rule in enumerate(self.context.policy.rules):
            if rule.clients and rule.applies_to(self.names[0]):
                rules[position] = rule
        return rules


@dataclass(frozen=True, slots=True)
class ClientSubset:
    """The clients that get an answer, where some others get a stricter one."""

    names: frozenset[str]
    stricter: frozenset[str]

    def __str__(self) -> str:
        if OTHER_CLIENTS in self.names:
            return f"every client but {_listed(self.stricter)}"
        return _listed(self.names)

    def as_json(self) -> dict[str, list[str]]:
        """Return the clients as `only` some names, or as all `except` some."""
        if OTHER_CLIENTS in self.names:
            return {"except": sorted(self.stricter)}
        return {"only": sorted(self.names)}


def clients_named(rules: Iterable[Rule]) -> list[str]:
    """Return `OTHER_CLIENTS`, and then each client that these rules name, once."""
    spellings = {OTHER_CLIENTS: OTHER_CLIENTS}
    for rule in rules:
        for name in rule.client_names:
            spellings.setdefault(fold(name), name)
    return list(spellings.values())


def client_classes(context: PlanContext, without: Collection[str] = ()) -> list[ClientClass]:
    """Return a class for each set of rules that some client can have, those that no rule names first.

    Each has the scope of the context's caller. `without` are the names of clients that cannot write at all.
    """
    policy = context.policy
    left_out = set(map(fold, without))
    alike: dict[tuple[bool, ...], list[str]] = {}
    for name in clients_named(policy.rules):
        if name == OTHER_CLIENTS or fold(name) not in left_out:
            which_rules_apply = tuple(rule.applies_to(name) for rule in policy.rules)
            alike.setdefault(which_rules_apply, []).append(name)
    return [ClientClass(tuple(names), _as_client(context, names[0])) for names in alike.values()]


def looseness(decision: Decision) -> int:
    """Return a number that is higher for a decision that lets more through."""
    return -list(Decision).index(decision)


def client_subset(getting: Iterable[ClientClass], classes: Sequence[ClientClass]) -> ClientSubset | None:
    """Say which of all the classes get an answer. None means that they all do, as far as their presets let them.

    A guest's preset takes nearly everything away, so a client that only its preset holds back is not named.
    """
    getting = list(getting)
    names: set[str] = set()
    for clients in getting:
        names.update(clients.names)
    stricter: set[str] = set()
    for clients in classes:
        if clients.names[0] in names:
            continue
        if not any(_has_less_only_by_preset(clients, other) for other in getting):
            stricter.update(clients.names)
    if not stricter:
        return None
    return ClientSubset(frozenset(names), frozenset(stricter))


def union_of(answers: Iterable[ClientSubset | None]) -> ClientSubset | None:
    """Say which clients get at least one of these answers. None means that they all do."""
    names: frozenset[str] = frozenset()
    stricter: frozenset[str] = frozenset()
    for answer in answers:
        if answer is None:
            return None
        names |= answer.names
        stricter |= answer.stricter
    stricter -= names
    if not stricter:
        return None
    return ClientSubset(names, stricter)


def _has_less_only_by_preset(clients: ClientClass, other: ClientClass) -> bool:
    """Return whether these clients have every grant that the others have, and only a preset restricts them further."""
    for position, rule in other.rules.items():
        if rule.type.permits and position not in clients.rules:
            return False
    restrictions = []
    for position, rule in clients.rules.items():
        if not rule.type.permits and position not in other.rules:
            restrictions.append(rule)
    return bool(restrictions) and all(rule.is_preset for rule in restrictions)


def _as_client(context: PlanContext, name: str) -> PlanContext:
    caller = replace(context.caller, name=name)
    return replace(context, caller=caller, home=context.policy.view(context.home.whole, caller))


def _listed(names: Iterable[str]) -> str:
    return listed(sorted(names), "and")
