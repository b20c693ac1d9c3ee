"""Fold the routes to one device until they fit a screen.

The ways to secure it are folded first. An allowed way to do anything else is never lumped together with another, and
the routines that may open it are named.
"""

from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from typing import TypeAlias

from ambient_bridge.control.analysis.clients import Whose, joined
from ambient_bridge.control.analysis.routes import UNSEEN, Route
from ambient_bridge.home.actions import SECURING
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import counted
from ambient_bridge.home.routines.model import DEFINED

MOST_GROUPS = 16
_MOST_SECURING = 3
_MOST_NAMED = 2
_MOST_ROUTINES = 30
_MOST_UNSEEN_ROUTINES = 6
_MOST_DOMAINS = 3
_NOUNS = {"climate": "thermostat", "input_boolean": "toggle"}

_Likeness: TypeAlias = Callable[[Route], object]


@dataclass(frozen=True, slots=True)
class RouteGroup:
    """Routes to one device that get the same answer."""

    routes: tuple[Route, ...]

    @property
    def first(self) -> Route:
        """Return the route that stands for the group's device and answer."""
        return self.routes[0]

    @property
    def entries(self) -> list[str]:
        """Return all that a client may name to take one of these routes."""
        return list(dict.fromkeys(route.entry for route in self.routes))

    @property
    def actions(self) -> list[str]:
        """Return all that a client may ask of those entries."""
        return list(dict.fromkeys(route.action for route in self.routes))

    @property
    def via(self) -> tuple[str, ...]:
        """Return the last stretch of the path, as far back as all the routes share it."""
        shared = self.first.via
        for route in self.routes:
            while shared and route.via[-len(shared) :] != shared:
                shared = shared[1:]
        return shared

    @property
    def has_one_path(self) -> bool:
        """Return whether `via` is the whole path of each route."""
        return all(route.via == self.first.via for route in self.routes)

    @property
    def rules(self) -> list[str]:
        """Return the rules that decide any of the routes."""
        return sorted({rule for route in self.routes for rule in route.rules})

    @property
    def reason(self) -> str | None:
        """Return the reason for the answer, if all the routes have the same one."""
        reasons = {route.reason for route in self.routes}
        return reasons.pop() if len(reasons) == 1 else None

    @property
    def services(self) -> list[str]:
        """Return the services that these routes call through `ha_call_action`, if they go that way."""
        return sorted({route.service for route in self.routes if route.service})

    @property
    def clients(self) -> Whose | None:
        """Return who gets the answer on any of the routes, unless that is every client."""
        return joined(route.clients for route in self.routes)

    def describe_entries(self, home: Home, name: Callable[[str], str] = str) -> str:
        """Name the entries if they are few. Otherwise name the routines that matter and count the others."""
        entries, place = self.entries, "service" if self.services else "area"
        if len(entries) <= _MOST_NAMED:
            return " or ".join(name(entry) if entry in home.entities else f"the {place} {entry}" for entry in entries)
        named = self._worth_naming(entries)
        domains = [_domain(entry) if entry in home.entities else place for entry in entries if entry not in named]
        parts = [*map(name, named), *_counts(domains, set(map(_domain, named)))]
        return f"any of {', '.join(parts)}"

    def describe_middle(self, name: Callable[[str], str] = str) -> str | None:
        """Say what lies between the entries and `via`, which is None if all the routes have one path."""
        if self.has_one_path:
            return None
        last_steps = [] if self.via else [route.via[-1] for route in self.routes if route.via]
        named_entries = self._worth_naming(self.entries)
        unnamed = [step for step in dict.fromkeys(last_steps) if step not in named_entries]
        named = self._worth_naming(unnamed)
        if not named:
            return "…"
        more = ", …" if len(named) < len(unnamed) else ""
        return f"(by way of {', '.join(map(name, named))}{more})"

    def _worth_naming(self, entity_ids: Sequence[str]) -> list[str]:
        """The owner must be able to look up each routine that may open a door."""
        if all(map(_secures, self.routes)):
            return []
        most = _MOST_UNSEEN_ROUTINES if self.first.device is UNSEEN else _MOST_ROUTINES
        return [id for id in entity_ids if _domain(id) in DEFINED][:most]


def grouped(routes: Sequence[Route]) -> list[RouteGroup]:
    """Group the routes to one device no more coarsely than it takes to have at most `MOST_GROUPS`.

    What is allowed comes first, and the indirect ways to secure the device last.
    """
    securing = _securing_groups([route for route in routes if _secures(route)])
    others = [route for route in routes if not _secures(route)]
    allowed = _coarse_enough([route for route in others if route.decision is Decision.ALLOW], MOST_GROUPS // 2)
    room = max(MOST_GROUPS - len(allowed) - len(securing), MOST_GROUPS // 2)
    held = _coarse_enough([route for route in others if route.decision is not Decision.ALLOW], room)
    if len(held) <= room:
        return [*allowed, *held, *securing]
    held.sort(key=lambda group: (not group.first.direct, -len(group.routes)))
    # The smallest are lumped together by their answer, of which there are three.
    shown, rest = held[: room - 3], held[room - 3 :]
    return [*allowed, *shown, *_by_answer([route for group in rest for route in group.routes]), *securing]


def _secures(route: Route) -> bool:
    return route.does in SECURING and not route.direct and not route.skipped


def _securing_groups(routes: Sequence[Route]) -> list[RouteGroup]:
    groups = _coarse_enough(routes, _MOST_SECURING)
    if len(groups) > _MOST_SECURING:
        groups = _by_answer(routes)
    return sorted(groups, key=lambda group: group.first.decision is not Decision.ALLOW)


def _coarse_enough(routes: Sequence[Route], most: int) -> list[RouteGroup]:
    for likeness in (_entry_and_path, _path, _last_step):
        groups = _group_by(routes, likeness)
        if len(groups) <= most:
            break
    return groups


def _by_answer(routes: Sequence[Route]) -> list[RouteGroup]:
    return _group_by(routes, lambda _: None)


def _group_by(routes: Sequence[Route], likeness: _Likeness) -> list[RouteGroup]:
    groups: dict[object, list[Route]] = {}
    for route in routes:
        # An allowed unlocking must never pass for one more way to lock.
        does = route.does if route.decision is Decision.ALLOW and not route.direct else None
        whose = route.clients if route.decision is Decision.ALLOW else None
        answer = (route.decision, route.skipped, route.deferred, whose)
        groups.setdefault((answer, route.direct, bool(route.service), does, likeness(route)), []).append(route)
    return [RouteGroup(tuple(members)) for members in groups.values()]


def _entry_and_path(route: Route) -> object:
    return route.entry, route.via, route.rules or route.reason, route.clients


def _path(route: Route) -> object:
    return route.via, route.rules


def _last_step(route: Route) -> object:
    return route.via[-1:]


def _domain(entry: str) -> str:
    return entry.partition(".")[0]


def _counts(domains: Sequence[str], named_domains: Set[str]) -> list[str]:
    """Count the entries of the commonest domains, as in `61 lights`, and then all the rest."""
    commonest = Counter(domains).most_common(_MOST_DOMAINS)
    counts = []
    for domain, count in commonest:
        noun = ("more " if domain in named_domains else "") + _NOUNS.get(domain, domain.replace("_", " "))
        counts.append(f"{count} {noun}es" if count > 1 and domain == "switch" else counted(count, noun))
    if others := len(domains) - sum(count for _, count in commonest):
        counts.append(counted(others, "other"))
    return counts
