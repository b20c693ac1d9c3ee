"""Group the routes to one device until they fit a screen.

The ways to secure it, such as locking it, are merged first. An allowed way to do anything else is never merged with
another, and the routines that may open it are named.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence, Set
from dataclasses import dataclass
from typing import TypeAlias

from ambient_bridge.control.analysis.clients import ClientSubset, union_of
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

_GroupKey: TypeAlias = Callable[[Route], Hashable]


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
        names: set[str] = set()
        for route in self.routes:
            names.update(route.rules)
        return sorted(names)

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
    def clients(self) -> ClientSubset | None:
        """Return who gets the answer on any of the routes, unless that is every client."""
        return union_of(route.clients for route in self.routes)

    def describe_entries(self, home: Home, name: Callable[[str], str] = str) -> str:
        """Name the entries if they are few. Otherwise name the routines that matter and count the others."""
        entries = self.entries
        # This is what an entry is if it is no entity.
        noun = "service" if self.services else "area"
        if len(entries) <= _MOST_NAMED:
            return " or ".join(name(entry) if entry in home.entities else f"the {noun} {entry}" for entry in entries)
        named = self._worth_naming(entries)
        unnamed_domains = []
        for entry in entries:
            if entry not in named:
                unnamed_domains.append(_domain(entry) if entry in home.entities else noun)
        parts = [*map(name, named), *_counts(unnamed_domains, set(map(_domain, named)))]
        return f"any of {', '.join(parts)}"

    def describe_middle(self, name: Callable[[str], str] = str) -> str | None:
        """Say what lies between the entries and `via`, which is None if all the routes have one path."""
        if self.has_one_path:
            return None
        if self.via:
            return "…"
        named_entries = self._worth_naming(self.entries)
        last_steps = dict.fromkeys(route.via[-1] for route in self.routes if route.via)
        further_steps = [step for step in last_steps if step not in named_entries]
        named = self._worth_naming(further_steps)
        if not named:
            return "…"
        names = list(map(name, named))
        if len(named) < len(further_steps):
            names.append("…")
        return f"(by way of {', '.join(names)})"

    def _worth_naming(self, entity_ids: Sequence[str]) -> list[str]:
        """Return the routines among these IDs, since the owner must be able to look up each that may open a door."""
        if all(map(_secures, self.routes)):
            return []
        most = _MOST_UNSEEN_ROUTINES if self.first.device is UNSEEN else _MOST_ROUTINES
        return [id for id in entity_ids if _domain(id) in DEFINED][:most]


def grouped(routes: Sequence[Route]) -> list[RouteGroup]:
    """Group the routes to one device no more coarsely than it takes to have at most `MOST_GROUPS`.

    What is allowed comes first, and the indirect ways to secure the device last.
    """
    securing_routes = []
    allowed_routes = []
    held_routes = []
    for route in routes:
        if _secures(route):
            securing_routes.append(route)
        elif route.decision is Decision.ALLOW:
            allowed_routes.append(route)
        else:
            held_routes.append(route)
    securing = _securing_groups(securing_routes)
    allowed = _coarse_enough(allowed_routes, MOST_GROUPS // 2)
    room = max(MOST_GROUPS - len(allowed) - len(securing), MOST_GROUPS // 2)
    return allowed + _held_groups(held_routes, room) + securing


def _held_groups(routes: Sequence[Route], most: int) -> list[RouteGroup]:
    """Group the routes that ask, are denied or are skipped."""
    groups = _coarse_enough(routes, most)
    if len(groups) <= most:
        return groups
    groups.sort(key=lambda group: (not group.first.direct, -len(group.routes)))
    # The smallest are merged by their answer, of which there are three.
    shown = most - 3
    remaining_routes: list[Route] = []
    for group in groups[shown:]:
        remaining_routes += group.routes
    return groups[:shown] + _by_answer(remaining_routes)


def _secures(route: Route) -> bool:
    """Return whether the route is an indirect way to lock, close or arm the device."""
    return route.does in SECURING and not route.direct and not route.skipped


def _securing_groups(routes: Sequence[Route]) -> list[RouteGroup]:
    groups = _coarse_enough(routes, _MOST_SECURING)
    if len(groups) > _MOST_SECURING:
        groups = _by_answer(routes)
    return sorted(groups, key=lambda group: group.first.decision is not Decision.ALLOW)


def _coarse_enough(routes: Sequence[Route], most: int) -> list[RouteGroup]:
    """Return the finest of three groupings that has at most this many groups, or else the coarsest."""
    for key in (_entry_and_path, _path, _last_step):
        groups = _group_by(routes, key)
        if len(groups) <= most:
            break
    return groups


def _by_answer(routes: Sequence[Route]) -> list[RouteGroup]:
    return _group_by(routes, lambda _: None)


def _group_by(routes: Sequence[Route], key: _GroupKey) -> list[RouteGroup]:
    """Group the routes that have the same answer and the same key."""
    groups: dict[Hashable, list[Route]] = {}
    for route in routes:
        groups.setdefault((_answer(route), key(route)), []).append(route)
    return [RouteGroup(tuple(members)) for members in groups.values()]


def _answer(route: Route) -> Hashable:
    """Return what two routes must share to be in one group, however coarse."""
    answer = (route.decision, route.skipped, route.deferred, route.direct, bool(route.service))
    if route.decision is not Decision.ALLOW:
        return answer
    if route.direct:
        return answer, route.clients
    # An allowed unlocking must never pass for one more way to lock.
    return answer, route.clients, route.does


def _entry_and_path(route: Route) -> Hashable:
    return route.entry, route.via, route.rules or route.reason, route.clients


def _path(route: Route) -> Hashable:
    return route.via, route.rules


def _last_step(route: Route) -> Hashable:
    return route.via[-1:]


def _domain(entry: str) -> str:
    return entry.partition(".")[0]


def _counts(domains: Sequence[str], named_domains: Set[str]) -> list[str]:
    """Count the entries of the commonest domains, as in `61 lights`, and then all the rest."""
    commonest = Counter(domains).most_common(_MOST_DOMAINS)
    counts = []
    others = len(domains)
    for domain, count in commonest:
        noun = _NOUNS.get(domain, domain.replace("_", " "))
        if domain in named_domains:
            noun = f"more {noun}"
        if domain == "switch" and count > 1:
            counts.append(f"{count} {noun}es")
        else:
            counts.append(counted(count, noun))
        others -= count
    if others:
        counts.append(counted(others, "other"))
    return counts
