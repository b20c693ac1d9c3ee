"""The automations that a search has set off, nearest first, each once."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ambient_bridge.control.effects.leads import Lead, Start, Trail, Unseen
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.routines.index import Index, Listener

MOST_DEPTH = 5


@dataclass(slots=True)
class KnockOns:
    home: Home
    enabled: set[str]
    """Those that the request itself enables."""
    _waiting: deque[Start] = field(default_factory=deque)
    _taken: set[str] = field(default_factory=set)
    _dormant: dict[str, Start] = field(default_factory=dict)
    """Those that would have been set off, were they enabled."""

    @property
    def dormant(self) -> frozenset[str]:
        return frozenset(self._dormant)

    def set_off(self, cause: Trail, index: Index, listeners: Iterable[Listener]) -> None:
        for id, _, waiting in listeners:
            entity = self.home.entities.get(id)
            if not entity or id in self._taken or (waiting and not is_running(entity)):
                continue
            start = Start(replace(cause, depth=cause.depth + 1, certain=False), entity, index.routines[id])
            if waiting or entity.state == "on" or id in self.enabled:
                self._take(start)
            else:
                self._dormant.setdefault(id, start)

    def enable(self, automation_id: str) -> None:
        """The order of the steps is not relied on: a change before the enabling counts too."""
        self.enabled.add(automation_id)
        if start := self._dormant.pop(automation_id, None):
            self._take(start)

    def next(self, already_run: set[str]) -> Lead | None:
        while self._waiting:
            start = self._waiting.popleft()
            if start.entity.id in already_run:
                continue
            if start.trail.depth <= MOST_DEPTH:
                return start
            return Unseen(start.trail.into(start.entity), f"lies more than {MOST_DEPTH} automations deep")
        return None

    def _take(self, start: Start) -> None:
        self._taken.add(start.entity.id)
        self._waiting.append(start)
