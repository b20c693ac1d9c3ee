"""The clients that a policy tells apart, each at every time of day that the policy tells apart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time

from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.names import fold
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.rules import OTHER_CLIENTS, Policy, Rule

_NOON = time(12)


@dataclass(frozen=True, slots=True)
class ClientAtTime:
    """A client with every scope, at one time of day, with control on."""

    caller: Caller
    now: datetime
    ended: frozenset[int]
    """The positions of the trusts that have reached their `until`."""

    def its_policy(self, policy: Policy) -> Policy:
        """Return the policy without the trusts that have ended, and with the others lasting."""
        if not any(rule.until for rule in policy.rules):
            return policy
        rules = []
        for position, rule in enumerate(policy.rules):
            if position not in self.ended:
                rules.append(replace(rule, until=None))
        return replace(policy, rules=tuple(rules))

    def decide(self, its_policy: Policy, effect: Effect) -> Verdict:
        """Judge an effect for this client at this time, by a policy that `its_policy` has returned."""
        return decide(its_policy, effect, self.caller, self.now, read_only=False)


def callers_of(policy: Policy) -> list[Caller]:
    """Return a caller for all whom no rule names, and then one for each client that some rule does."""
    names = {OTHER_CLIENTS: OTHER_CLIENTS}
    for rule in policy.rules:
        for name in rule.client_names:
            names[fold(name)] = name
    return [Caller(name, name, Scope.MANAGE) for name in names.values()]


def clients_over_time(policy: Policy, callers: Iterable[Caller], now: datetime) -> list[ClientAtTime]:
    """Return each caller at each hour when a rule for it starts or ends, both now and after each trust has ended."""
    clients = []
    for caller in callers:
        rules = {position: rule for position, rule in enumerate(policy.rules) if rule.applies_to(caller.name)}
        for ended in _ended_over_time(rules, now):
            for at in _times_of_day(rules.values()):
                clients.append(ClientAtTime(caller, datetime.combine(now, at, now.tzinfo), ended))
    return clients


def _ended_over_time(rules: Mapping[int, Rule], now: datetime) -> list[frozenset[int]]:
    """Return the positions of the rules that have ended by now, and then of those that have by each later end."""
    moments = [now]
    for rule in rules.values():
        if rule.until:
            end = rule.until.replace(tzinfo=rule.until.tzinfo or now.tzinfo)
            if end > now:
                moments.append(end)
    distinct = []
    for moment in moments:
        ended = frozenset(position for position, rule in rules.items() if rule.has_expired(moment))
        if ended not in distinct:
            distinct.append(ended)
    return distinct


def _times_of_day(rules: Iterable[Rule]) -> list[time]:
    """Return each time at which one of these rules starts or ends. If none has hours, any one time will do."""
    edges = set()
    for rule in rules:
        if rule.between:
            edges |= {rule.between.start, rule.between.end}
    return sorted(edges) or [_NOON]


def is_looser(after: Decision, before: Decision) -> bool:
    """Tell whether a decision lets more through than another."""
    order = list(Decision)
    return order.index(after) < order.index(before)


def loosening_in_words(what: str, before: Decision, after: Decision) -> str:
    """Say that the decision on something would get looser."""
    was = "is denied" if before is Decision.DENY else "needs approval"
    would = "be allowed" if after is Decision.ALLOW else "only need approval"
    return f"for some client, {what} {was} now and would {would}"
