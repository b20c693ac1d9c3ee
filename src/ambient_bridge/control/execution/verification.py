"""Watch the mirror for what a call was meant to do. Nothing is polled: a state is judged as it arrives."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ambient_bridge.contract.operations import Outcome
from ambient_bridge.home.changes import Goal
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home

VERIFY_SECONDS = 3


@dataclass(frozen=True, slots=True)
class EffectResult:
    outcome: Outcome | None
    """None for a step behind a condition or a wait that has not happened, which is no fault."""
    reason: str | None = None


class Watch:
    """One goal on one entity, from just before its call."""

    def __init__(self, entity: Entity | None, goal: Goal) -> None:
        self._goal, self._first, self._last = goal, entity, entity
        self._already = bool(entity and goal.reached(entity))
        self._arrived = False
        self.settled: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        if self._already:
            self.settled.set_result(None)

    def see(self, entity: Entity | None) -> None:
        was_there = self._last is not None and self._goal.reached(self._last)
        self._last = entity
        if entity is None:
            return
        self._arrived = self._arrived or (self._goal.reached(entity) and not was_there)
        if (self._arrived or entity.state in self._goal.failed) and not self.settled.done():
            self.settled.set_result(None)

    @property
    def stirred(self) -> bool:
        first, last = self._first, self._last
        return bool(first and last and (first.state, first.attributes) != (last.state, last.attributes))

    def seen(self) -> EffectResult | None:
        """What the states alone show, if anything."""
        last = self._last
        if last and last.state in self._goal.failed:
            return EffectResult(Outcome.FAILED, f"It reports {last.state}.")
        if self._arrived:
            return EffectResult(Outcome.VERIFIED)
        if last and self._already and self._goal.reached(last):
            return EffectResult(Outcome.UNCHANGED)
        if last and last.state in self._goal.underway:
            return EffectResult(Outcome.IN_PROGRESS)
        return None


class StateWatcher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._watches: dict[str, list[Watch]] = defaultdict(list)

    def watch(self, entity_id: str, goal: Goal) -> Watch:
        watch = Watch(self._home.entities.get(entity_id), goal)
        self._watches[entity_id].append(watch)
        return watch

    @contextmanager
    def posted(self) -> Iterator["StateWatcher"]:
        stop = self._home.watch(self._changed)
        try:
            yield self
        finally:
            stop()

    def _changed(self, before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        for watch in self._watches.get(entity.id, ()) if entity else ():
            watch.see(after)
