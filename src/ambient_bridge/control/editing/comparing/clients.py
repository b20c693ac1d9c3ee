"""Everyone whom a policy tells apart, at each time that it tells apart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, time

from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.names import fold
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.rules import OTHER_CLIENTS, Policy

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
        rules = (rule for position, rule in enumerate(policy.rules) if position not in self.ended)
        return replace(policy, rules=tuple(replace(rule, until=None) for rule in rules))

    def decide(self, its_policy: Policy, effect: Effect) -> Verdict:
        """Judge an effect by what `its_policy` has returned."""
        return decide(its_policy, effect, self.caller, self.now, read_only=False)


def callers_of(policy: Policy) -> list[Caller]:
    """Return a caller for all whom no rule names, and then one for each client that some rule does."""
    names = {OTHER_CLIENTS: OTHER_CLIENTS} | {fold(name): name for rule in policy.rules for name in rule.client_names}
    return [Caller(name, name, Scope.MANAGE) for name in names.values()]


def clients_over_time(policy: Policy, callers: Iterable[Caller], now: datetime) -> list[ClientAtTime]:
    """Return each caller at each hour when a rule for it starts or ends, both now and after each trust has ended."""
    found = []
    for caller in callers:
        rules = {position: rule for position, rule in enumerate(policy.rules) if rule.applies_to(caller.name)}
        edges = {edge for rule in rules.values() if rule.between for edge in (rule.between.start, rule.between.end)}
        ends = [rule.until.replace(tzinfo=rule.until.tzinfo or now.tzinfo) for rule in rules.values() if rule.until]
        moments = [now, *(end for end in ends if end > now)]
        endings = (frozenset(n for n, rule in rules.items() if rule.has_expired(moment)) for moment in moments)
        for ended in dict.fromkeys(endings):
            for at in sorted(edges) or [_NOON]:
                found.append(ClientAtTime(caller, datetime.combine(now, at, now.tzinfo), ended))
    return found


def is_looser(after: Decision, before: Decision) -> bool:
    """Tell whether a decision lets more through than another."""
    order = list(Decision)
    return order.index(after) < order.index(before)


def loosening_in_words(what: str, before: Decision, after: Decision) -> str:
    """Say that the decision on something would get looser."""
    was = "is denied" if before is Decision.DENY else "needs approval"
    would = "be allowed" if after is Decision.ALLOW else "only need approval"
    return f"for some client, {what} {was} now and would {would}"
