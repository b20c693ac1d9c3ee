"""Watch the mirror for what a call was meant to do. Nothing is polled: a state is judged as it arrives."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ambient_bridge.contract.operations import Outcome
from ambient_bridge.home.changes import Goal
from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.home.home import Home

VERIFY_SECONDS = 3
_MOST_STATES = 50


@dataclass(frozen=True, slots=True)
class EffectResult:
    outcome: Outcome | None
    """None for a step behind a condition or a wait that has not happened, which is no fault."""
    reason: str | None = None
    provisional: bool = False
    """A later state may still change the outcome."""
    created: str | None = None
    """The ID of the entity that the step made."""


def has_a_cause(context: Context) -> bool:
    """Tell whether the hub ascribes a change to a user or an automation, and not to the device itself."""
    return bool(context.user_id or context.parent_id)


def differs(before: Entity | None, now: Entity | None) -> bool:
    """Tell whether an entity's state or any of its attributes has changed."""
    return bool(before and now and (before.state, before.attributes) != (now.state, now.attributes))


def _any_context(_: Context) -> bool:
    return True


class Watch:
    """One goal on one entity, from just before its call."""

    def __init__(self, entity: Entity | None, goal: Goal) -> None:
        self._first = entity
        self._recent: deque[Entity | None] = deque(maxlen=_MOST_STATES)
        self.aim_at(goal)

    def aim_at(self, goal: Goal) -> None:
        """Judge the states seen so far, and those to come, by this goal."""
        self._goal, self._last = goal, self._first
        self.was_already_so = bool(self._first and goal.reached(self._first))
        self._arrivals: set[Context] = set()
        self._was_underway = self._travelled = False
        self.first_context: Context | None = None
        """The context of the entity's first change."""
        self.responses: set[Context] = set()
        """The contexts in which the entity set out for the goal, reached it or gave up."""
        self.settled: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        if self.was_already_so:
            self.settled.set_result(None)
        for entity in self._recent:
            self._judge(entity)

    def see(self, entity: Entity | None) -> None:
        """Take the entity's next state. None means that it is gone."""
        self._recent.append(entity)
        self._judge(entity)

    def _judge(self, entity: Entity | None) -> None:
        before, self._last = self._last, entity
        if entity is None:
            return
        goal = self._goal
        self.first_context = self.first_context or entity.context
        was_there = before and goal.reached(before) and not (goal.repeats and differs(before, entity))
        arrives = goal.reached(entity) and not was_there
        is_new_state = before is None or before.state != entity.state
        if arrives or (is_new_state and entity.state in goal.underway | goal.failed):
            self.responses.add(entity.context)
        if arrives:
            self._arrivals.add(entity.context)
            self._travelled = self._travelled or self._was_underway
        self._was_underway = self._was_underway or entity.state in goal.underway
        if self.settled.done() and not self._arrivals and not goal.reached(entity):
            # It was there at the start, and has to come back.
            self.settled = asyncio.get_running_loop().create_future()
        if (arrives or entity.state in goal.failed) and not self.settled.done():
            self.settled.set_result(None)

    @property
    def has_changed(self) -> bool:
        """Whether the entity now differs in any way from how it was."""
        return differs(self._first, self._last)

    def seen(self, counts: Callable[[Context], bool] = _any_context) -> EffectResult | None:
        """Return what the states alone show, if anything.

        An arrival in a context that does not count is taken only while it lasts, and only if the entity was seen on
        its way or nobody else is named as its cause. The hub forgets a call's context after five seconds.
        """
        last, goal = self._last, self._goal
        if last and last.state in goal.failed:
            return EffectResult(Outcome.FAILED, f"It reports {last.state}.")
        if any(counts(context) for context in self._arrivals):
            return EffectResult(Outcome.VERIFIED)
        if last is None:
            return None
        if goal.reached(last):
            if self._travelled or not all(has_a_cause(context) for context in self._arrivals):
                return EffectResult(Outcome.VERIFIED)
            return EffectResult(Outcome.UNCHANGED) if self.was_already_so and not goal.partial else None
        if last.state in goal.underway:
            return EffectResult(Outcome.IN_PROGRESS, provisional=True)
        if not self._was_underway:
            return None
        if last.available:
            return EffectResult(Outcome.FAILED, f"It did not get there, and reports {last.state}.", provisional=True)
        return EffectResult(Outcome.UNKNOWN, "It became unavailable on its way.", provisional=True)


class StateWatcher:
    """Hands the mirror's changes to the watches of one operation."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._watches: dict[str, list[Watch]] = defaultdict(list)
        self.changed = asyncio.Event()
        """Set whenever a watched entity changes."""

    def watch(self, entity_id: str, goal: Goal) -> Watch:
        """Start to watch an entity, from the state that it has now."""
        return self.add(entity_id, Watch(self._home.entities.get(entity_id), goal))

    def add(self, entity_id: str, watch: Watch) -> Watch:
        """Hand an entity's changes to this watch from now on."""
        self._watches[entity_id].append(watch)
        return watch

    @contextmanager
    def listening(self) -> Iterator["StateWatcher"]:
        """Listen to the mirror until the block ends."""
        stop = self._home.watch(self._changed)
        try:
            yield self
        finally:
            stop()

    def _changed(self, before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        for watch in self._watches.get(entity.id, ()) if entity else ():
            watch.see(after)
            self.changed.set()
