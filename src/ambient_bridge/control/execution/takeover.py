"""Take over the watching of an operation whose process has ended, such as a command that answered an approval.

Its plan is gone, so what each effect was to reach is worked out again from the owner's report.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.approvals.endings import requested
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.control.execution.follow_up import Observation
from ambient_bridge.control.execution.observer import StepObserver
from ambient_bridge.control.execution.runs import is_run
from ambient_bridge.control.execution.verification import EffectResult, StateWatcher, Watch
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.devices.table import goal_of_command
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.receipts import Delivery, Receipt

_HAS_ENDED = Goal(lambda routine: routine.available and not is_running(routine), underway=frozenset({"on"}))


def observation_of(operation: Operation, contexts: Sequence[str], hub: Hub, home: VisibleHome) -> Observation:
    """Return what is to be watched for an operation on record. `contexts` are those of its calls."""
    reported, watcher = operation.owner_report.effects, StateWatcher(hub.home)
    receipts = [(Receipt(Delivery.ACCEPTED, context), None) for context in contexts]
    steps = []
    for positions in _by_step(reported):
        if set(positions).isdisjoint(operation.watched):
            continue
        watched: list[tuple[Effect, Watch | None]] = []
        for position in positions:
            effect = _effect(hub.home, reported[position], reported)
            watch = _watch(hub.home, effect, reported[position], operation.sent_at or 0)
            watched.append((effect, watcher.add(effect.subject.id, watch) if watch else None))
        (own, own_watch), *following = watched
        observer = StepObserver(hub, own, [*receipts, (_receipt(reported[positions[0]]), own_watch)], following)
        observer.results = [
            EffectResult(reported[position].outcome, reported[position].reason, position in operation.watched)
            for position in positions
        ]
        steps.append((observer, positions))
    watcher.changed.set()
    return Observation(hub, home, watcher, steps)


def _receipt(own: EffectReport) -> Receipt:
    """A step that has failed stays failed, unless its device is yet seen to move."""
    return Receipt(Delivery.ERROR, reason=own.reason) if own.outcome is Outcome.FAILED else Receipt(Delivery.ACCEPTED)


def _by_step(effects: Sequence[EffectReport]) -> list[list[int]]:
    """Return the positions of each step's effects, those with the shortest path first."""
    sent = {effect.entity_id for effect in requested(effects) if effect.outcome}
    steps: dict[object, list[int]] = defaultdict(list)
    for position, effect in sorted(enumerate(effects), key=lambda pair: len(pair[1].via)):
        if effect.knock_on or effect.unplanned:
            continue
        first = next((entity_id for entity_id in effect.via if entity_id in sent), None)
        # Two steps may have one entity, as when a mode and a temperature are put back.
        is_second_step = first is None and effect.entity_id in steps
        steps[position if is_second_step else first or effect.entity_id].append(position)
    return list(steps.values())


def _effect(home: Home, reported: EffectReport, others: Sequence[EffectReport]) -> Effect:
    entity = home.entities.get(reported.entity_id) or Entity(reported.entity_id)
    ways = {
        (e.action, repr(e.values))
        for e in others
        if e.entity_id == reported.entity_id and not (e.knock_on or e.unplanned)
    }
    action = Action(reported.action or Action.RUN_UNSEEN)
    is_certain = not reported.conditional and action is not Action.RUN_UNSEEN
    values = {name: value for name, value in reported.values.items() if isinstance(value, str | int | float)}
    return Effect(entity, Change(action, values), tuple(reported.via), certain=is_certain, lasting=len(ways) == 1)


def _watch(home: Home, effect: Effect, reported: EffectReport, sent_at: float) -> Watch | None:
    """Return a watch that has seen what the report says, and then the entity as it is now."""
    entity = as_entity(effect.subject)
    goal = _HAS_ENDED if is_run(effect) else goal_of_command(entity, effect.change, home.info)
    if goal is None or is_assumed(home, entity):
        return None
    if entity.updated_at < sent_at and reported.outcome is not Outcome.IN_PROGRESS:
        # Had "already so" been true of an effect with an outcome, the report would say that.
        return Watch(entity, replace(goal, partial=reported.outcome is not None))
    watch = Watch(None, goal)
    # If it is now neither there nor on its way, it may have got there and been moved back.
    if reported.outcome is Outcome.IN_PROGRESS and reported.state and goal.reached(entity):
        watch.see(replace(entity, state=reported.state))
    watch.see(entity)
    return watch
