"""Watch the mirror for the state that a call was meant to bring. Nothing is polled: a state is judged as it arrives.

A change that Home Assistant ascribes to someone else is not credited to a request that has been answered. A change
made by hand at the device has no such cause, and so cannot be told from a late response to the call.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ambient_bridge.contract.operations import Outcome
from ambient_bridge.home.changes import Goal
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import UNKNOWN, Context, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.receipts import Receipt
from ambient_bridge.redaction import Json

VERIFY_SECONDS = 3
"""How long the caller is kept waiting for a device to show the result of a call."""
_MOST_STATES = 50


@dataclass(frozen=True, slots=True)
class EffectResult:
    """What has become of one effect so far."""

    outcome: Outcome | None
    """None for a step behind a condition or a wait that has not happened, which is no fault."""
    reason: str | None = None
    provisional: bool = False
    """A later state may still change the outcome."""
    created: str | None = None
    """The ID of the entity that the step made."""


def goal_of(effect: Effect) -> Goal | None:
    """Return the state that shows an effect to have happened, as closely as its values are known, or None."""
    if effect.change.goal:
        return effect.change.goal
    if not isinstance(effect.subject, Entity):
        return None
    return device_type(effect.subject.domain).loose_goal(effect.subject, effect.change)


def has_a_cause(context: Context) -> bool:
    """Tell whether the hub ascribes a change to a user or an automation, and not to the device itself."""
    return bool(context.user_id or context.parent_id)


def state_and_attributes(subject: Subject) -> tuple[str, Mapping[str, Json]]:
    """Return the state and the attributes of an entity, or `unknown` and none for a subject that is no entity."""
    if isinstance(subject, Entity):
        return subject.state, subject.attributes
    return UNKNOWN, {}


def differs(before: Subject | None, now: Entity | None) -> bool:
    """Tell whether the state or any attribute has changed. If either side is missing, nothing counts as changed."""
    if before is None or now is None:
        return False
    return state_and_attributes(before) != state_and_attributes(now)


def _any_context(_: Context) -> bool:
    return True


class Watch:
    """Follows one entity towards one goal, starting from the state that it had just before its call."""

    def __init__(self, entity: Entity | None, goal: Goal) -> None:
        self._first = entity
        self._recent: deque[Entity | None] = deque(maxlen=_MOST_STATES)
        self.aim_at(goal)

    def aim_at(self, goal: Goal) -> None:
        """Judge the states seen so far, and those to come, by this goal."""
        self._goal = goal
        self._last = self._first
        self.was_already_so = bool(self._first and goal.reached(self._first))
        """The entity was at the goal before the call."""
        self._arrivals: set[Context] = set()
        """The contexts in which the entity reached the goal."""
        self._was_underway = False
        self._arrived_after_moving = False
        self.first_context: Context | None = None
        """The context of the entity's first change."""
        self.responses: set[Context] = set()
        """The contexts in which the entity set out for the goal, reached it or gave up."""
        self.settled: asyncio.Future[object] = asyncio.get_running_loop().create_future()
        """Done once the entity has reached the goal or given up."""
        if self.was_already_so:
            self.settled.set_result(None)
        for entity in self._recent:
            self._judge(entity)

    def see(self, entity: Entity | None) -> None:
        """Take the entity's next state. None means that it is gone."""
        self._recent.append(entity)
        self._judge(entity)

    def _judge(self, entity: Entity | None) -> None:
        before = self._last
        self._last = entity
        if entity is None:
            return
        goal = self._goal
        if self.first_context is None:
            self.first_context = entity.context
        arrives = self._is_an_arrival(before, entity)
        is_new_state = before is None or before.state != entity.state
        if arrives or (is_new_state and entity.state in goal.underway | goal.failed):
            self.responses.add(entity.context)
        if arrives:
            self._arrivals.add(entity.context)
            if self._was_underway:
                self._arrived_after_moving = True
        if entity.state in goal.underway:
            self._was_underway = True
        if self.settled.done() and not self._arrivals and not goal.reached(entity):
            # It was there at the start, and has to come back.
            self.settled = asyncio.get_running_loop().create_future()
        if (arrives or entity.state in goal.failed) and not self.settled.done():
            self.settled.set_result(None)

    def _is_an_arrival(self, before: Entity | None, now: Entity) -> bool:
        """Tell whether the entity reaches the goal with this change. A goal that repeats is reached by each one."""
        if not self._goal.reached(now):
            return False
        if before is None or not self._goal.reached(before):
            return True
        return self._goal.repeats and differs(before, now)

    @property
    def has_changed(self) -> bool:
        """Whether the entity now differs in any way from how it was before the call."""
        return differs(self._first, self._last)

    def seen(self, counts: Callable[[Context], bool] = _any_context) -> EffectResult | None:
        """Return the result that the states alone show, or None if they show nothing.

        `counts` tells whether a context is the request's own. An arrival in any other is taken only while it lasts,
        and only if the entity was seen on its way or nobody else is named as its cause. That is needed because the hub
        forgets a call's context after five seconds.
        """
        last = self._last
        goal = self._goal
        if last and last.state in goal.failed:
            return EffectResult(Outcome.FAILED, f"It reports {last.state}.")
        if any(counts(context) for context in self._arrivals):
            return EffectResult(Outcome.VERIFIED)
        if last is None:
            return None
        if goal.reached(last):
            arrived_by_itself = any(not has_a_cause(context) for context in self._arrivals)
            if self._arrived_after_moving or arrived_by_itself:
                return EffectResult(Outcome.VERIFIED)
            if self.was_already_so and not goal.partial:
                return EffectResult(Outcome.UNCHANGED)
            return None
        if last.state in goal.underway:
            return EffectResult(Outcome.IN_PROGRESS, provisional=True)
        if not self._was_underway:
            return None
        if last.available:
            return EffectResult(Outcome.FAILED, f"It did not get there, and reports {last.state}.", provisional=True)
        return EffectResult(Outcome.UNKNOWN, "It became unavailable on its way.", provisional=True)


class SentCall(NamedTuple):
    """The hub's reply to one call of a step, with the watch for its result if a state can show that."""

    receipt: Receipt
    watch: Watch | None = None


class WatchedEffect(NamedTuple):
    """An effect, with the watch for it if a state can show it."""

    effect: Effect
    watch: Watch | None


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
        """Hand an entity's changes to this watch from now on, and return the watch."""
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
        if entity is None:
            return
        for watch in self._watches.get(entity.id, ()):
            watch.see(after)
            self.changed.set()
