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
from ambient_bridge.control.execution.observer import ObservedStep, StepObserver
from ambient_bridge.control.execution.runs import is_run
from ambient_bridge.control.execution.verification import EffectResult, SentCall, StateWatcher, Watch, WatchedEffect
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.devices.table import goal_of_command
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.receipts import Delivery, Receipt

_HAS_ENDED = Goal(lambda routine: routine.available and not is_running(routine), underway=frozenset({"on"}))


def observation_of(operation: Operation, contexts: Sequence[str], hub: Hub, home: VisibleHome) -> Observation:
    """Return what is to be watched for an operation on record. `contexts` are those of its calls."""
    reported = operation.owner_report.effects
    watcher = StateWatcher(hub.home)
    # The record does not say which call belongs to which step, so every step is given them all.
    calls = [SentCall(Receipt(Delivery.ACCEPTED, context)) for context in contexts]
    steps = []
    for positions in _positions_by_step(reported):
        if set(positions).isdisjoint(operation.watched):
            continue
        watched = []
        results = []
        for position in positions:
            effect = reported[position]
            watched.append(_watched_again(hub.home, watcher, effect, operation))
            results.append(EffectResult(effect.outcome, effect.reason, provisional=position in operation.watched))
        own, *following = watched
        own_call = SentCall(_receipt_of(reported[positions[0]]), own.watch)
        observer = StepObserver(hub, own.effect, [*calls, own_call], following)
        observer.results = results
        steps.append(ObservedStep(observer, positions))
    watcher.changed.set()
    return Observation(hub, home, watcher, steps)


def _receipt_of(own: EffectReport) -> Receipt:
    """Return the reply that a step must have had, so that one which failed stays failed unless its device moves."""
    if own.outcome is Outcome.FAILED:
        return Receipt(Delivery.ERROR, reason=own.reason)
    return Receipt(Delivery.ACCEPTED)


def _positions_by_step(effects: Sequence[EffectReport]) -> list[list[int]]:
    """Return the positions of each step's effects, those with the shortest path first."""
    sent = {effect.entity_id for effect in requested(effects) if effect.outcome}
    steps: dict[str | int, list[int]] = defaultdict(list)
    for position in sorted(range(len(effects)), key=lambda position: len(effects[position].via)):
        effect = effects[position]
        if effect.knock_on or effect.unplanned:
            continue
        sent_on_its_path = [entity_id for entity_id in effect.via if entity_id in sent]
        if sent_on_its_path:
            steps[sent_on_its_path[0]].append(position)
        elif effect.entity_id in steps:
            # Two steps may have one entity, as when a mode and a temperature are put back.
            steps[position].append(position)
        else:
            steps[effect.entity_id].append(position)
    return list(steps.values())


def _watched_again(home: Home, watcher: StateWatcher, reported: EffectReport, operation: Operation) -> WatchedEffect:
    """Rebuild an effect from its report, and start to watch for it if a state can show it."""
    # An entity that is missing now, as while the hub starts, may come back. Until then its state is unknown.
    entity = home.entities.get(reported.entity_id) or Entity(reported.entity_id)
    effect = _effect_of(entity, reported, operation.owner_report.effects)
    goal = _HAS_ENDED if is_run(effect) else goal_of_command(entity, effect.change, home.info)
    if goal is None or is_assumed(home, entity):
        return WatchedEffect(effect, None)
    watch = _resumed_watch(entity, goal, reported, operation.sent_at or 0)
    return WatchedEffect(effect, watcher.add(entity.id, watch))


def _effect_of(entity: Entity, reported: EffectReport, all_reported: Sequence[EffectReport]) -> Effect:
    changes_to_entity = set()
    for other in all_reported:
        if other.entity_id == reported.entity_id and not (other.knock_on or other.unplanned):
            changes_to_entity.add((other.action, repr(other.values)))
    action = Action(reported.action or Action.RUN_UNSEEN)
    values = {name: value for name, value in reported.values.items() if isinstance(value, str | int | float)}
    return Effect(
        entity,
        Change(action, values),
        tuple(reported.via),
        certain=not reported.conditional and action is not Action.RUN_UNSEEN,
        lasting=len(changes_to_entity) == 1,
    )


def _resumed_watch(entity: Entity, goal: Goal, reported: EffectReport, sent_at: float) -> Watch:
    """Return a watch that has seen what the report says, and then the entity as it is now."""
    if entity.updated_at < sent_at and reported.outcome is not Outcome.IN_PROGRESS:
        # Had "already so" been true of an effect with an outcome, the report would say that.
        return Watch(entity, replace(goal, partial=reported.outcome is not None))
    watch = Watch(None, goal)
    # If it is now neither there nor on its way, it may have got there and been moved back.
    if reported.outcome is Outcome.IN_PROGRESS and reported.state and goal.reached(entity):
        watch.see(replace(entity, state=reported.state))
    watch.see(entity)
    return watch
