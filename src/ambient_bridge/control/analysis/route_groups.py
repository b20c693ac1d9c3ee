"""Fold the routes to one device until they fit a screen. What is allowed comes first, and is never lumped together."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ambient_bridge.control.analysis.routes import Route
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.home import Home

MOST_GROUPS = 16
_MOST_NAMED = 2
_MOST_DOMAINS = 3
_PLURALS = {"switch": "switches", "climate": "thermostats"}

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

    def describe_entries(self, home: Home, name: Callable[[str], str] = str) -> str:
        """Name the entries if they are few, and otherwise count them, as in `any of 61 lights, 2 scripts`."""
        entries = self.entries
        if len(entries) <= _MOST_NAMED:
            return " or ".join(map(name, entries))
        domains = Counter(home.entities[entry].domain if entry in home.entities else "area" for entry in entries)
        counts = [f"{count} {_noun(domain, count)}" for domain, count in domains.most_common(_MOST_DOMAINS)]
        others = len(entries) - sum(count for _, count in domains.most_common(_MOST_DOMAINS))
        return f"any of {', '.join(counts)}" + (f" and {others} more" if others else "")


def grouped(routes: Sequence[Route]) -> list[RouteGroup]:
    """Group the routes to one device no more coarsely than it takes to have at most `MOST_GROUPS`."""
    allowed = _coarse_enough([route for route in routes if route.decision is Decision.ALLOW], MOST_GROUPS // 2)
    room = max(MOST_GROUPS - len(allowed), MOST_GROUPS // 2)
    held = _coarse_enough([route for route in routes if route.decision is not Decision.ALLOW], room)
    if len(held) <= room:
        return [*allowed, *held]
    held.sort(key=lambda group: (not group.first.direct, -len(group.routes)))
    # The smallest are lumped together by their answer, of which there are three.
    shown, rest = held[: room - 3], held[room - 3 :]
    return [*allowed, *shown, *_group_by([route for group in rest for route in group.routes], lambda _: None)]


def _coarse_enough(routes: Sequence[Route], most: int) -> list[RouteGroup]:
    for likeness in (_entry_and_path, _path, _last_step):
        groups = _group_by(routes, likeness)
        if len(groups) <= most:
            break
    return groups


def _group_by(routes: Sequence[Route], likeness: _Likeness) -> list[RouteGroup]:
    groups: dict[object, list[Route]] = {}
    for route in routes:
        # An allowed unlocking must never pass for one more way to lock.
        does = route.does if route.decision is Decision.ALLOW and not route.direct else None
        groups.setdefault((route.decision, route.skipped, route.direct, does, likeness(route)), []).append(route)
    return [RouteGroup(tuple(members)) for members in groups.values()]


def _entry_and_path(route: Route) -> object:
    return route.entry, route.via, route.rules or route.reason


def _path(route: Route) -> object:
    return route.via, route.rules


def _last_step(route: Route) -> object:
    return route.via[-1:]


def _noun(domain: str, count: int) -> str:
    noun = domain.replace("_", " ")
    return noun if count == 1 else _PLURALS.get(domain, f"{noun}s")
