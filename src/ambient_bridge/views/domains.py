"""How many entities of a domain there are, and what they report."""

from collections import Counter

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import LOCATING_DOMAINS, present_state
from ambient_bridge.views.selection import domain_word, each

_MOST_STATES = 20


class DomainSummary(Answer):
    domain: str | None = None
    total: int
    available: int
    unavailable: int
    unknown: int
    states: dict[str, int]
    in_other_states: int | None = None
    domains: dict[str, int]


def domain_counts(home: VisibleHome) -> dict[str, int]:
    counts = {domain: len(home.ids("domain", domain)) for domain in sorted(home.whole.values("domain"))}
    return {domain: count for domain, count in counts.items() if count}


def domain_summary(home: VisibleHome, domain: str | None) -> DomainSummary:
    """For the whole home, or a domain with nothing in it, the answer lists the domains that there are."""
    domain = domain_word(domain) if domain else None
    seen = Counter(entity.state for entity in (each(home, home.ids("domain", domain)) if domain else home))
    if domain in LOCATING_DOMAINS:
        seen = Counter(present_state(home, entity) for entity in home.having("domain", domain))
    states: Counter[str] = Counter()
    for state, count in seen.items() if domain else ():
        states[home.conceal(state)] += count
    commonest = dict(sorted(states.items(), key=lambda item: (-item[1], item[0]))[:_MOST_STATES])
    return DomainSummary(
        domain=domain,
        total=seen.total(),
        available=seen.total() - seen[UNAVAILABLE],
        unavailable=seen[UNAVAILABLE],
        unknown=seen[UNKNOWN],
        states=commonest,
        in_other_states=states.total() - sum(commonest.values()) or None,
        domains={} if states else domain_counts(home),
    )
