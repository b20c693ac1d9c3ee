"""Turn what really came of an operation into outcomes and incidents, and keep them on record."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.control.execution import caller_reports, reports
from ambient_bridge.control.execution.amending import amend
from ambient_bridge.control.execution.verification import EffectResult, Watch, goal_of
from ambient_bridge.control.following.aftermath import Aftermath, ObservedEffect
from ambient_bridge.control.following.causes import route_to
from ambient_bridge.control.following.incidents import PolicyIncident, raise_incident
from ambient_bridge.control.following.ruling import Ruling, Violation, opens_or_is_denied
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge
from ambient_bridge.store.database import Database
from ambient_bridge.tasks import cancel_and_wait

_GATHER_SECONDS = 0.25
"""How long news is gathered before it is written, so that one run makes one row in the audit log."""
_ON_CLOSING_SECONDS = 2


class FollowedStep(NamedTuple):
    """One step of an operation, and what a call that descends from it is judged by."""

    aftermath: Aftermath
    step: EffectReport
    graph: Graph
    judge: Judge


class Recorder:
    """Adds the calls that the follower has judged to their operations. `view` gives what a caller may see."""

    def __init__(self, database: Database, hub: Hub, view: Callable[[Caller], VisibleHome]) -> None:
        self._database = database
        self._hub = hub
        self._view = view
        self._open: dict[str, list[tuple[Aftermath, ObservedEffect]]] = defaultdict(list)
        """By entity ID, the observed effects whose outcome a later state may change."""
        self._unwritten: set[Aftermath] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        hub.home.watch(self._changed)

    def came(
        self, followed: FollowedStep, ruling: Ruling, context_id: str, since: Sequence[tuple[Entity, Entity]]
    ) -> None:
        """Take note of a call that was made. `since` are the changes of state that the mirror has had since then."""
        aftermath = followed.aftermath
        judge = followed.judge
        verdicts = {}
        incidents = []
        for violation in ruling.violations:
            if violation.effect.inside == ruling.chain.inside:
                verdicts[violation.effect.subject.id] = violation.verdict
                if opens_or_is_denied(judge, violation.effect):
                    incidents.append(violation)
        for effect in ruling.own:
            verdict = verdicts.get(effect.subject.id)
            position = None
            if verdict is None:
                position = aftermath.clearance.position_of(effect, ruling.path)
                if not _adds_to_the_report(aftermath, effect, position):
                    continue
            observed = ObservedEffect(position, _reported(judge, effect, verdict), context_id=context_id)
            self._start_watching(observed, effect, since)
            self._add(aftermath, observed)
        self._raise_incident(followed, incidents, stopped=False)

    def moved(self, followed: FollowedStep, violation: Violation) -> None:
        """Take note of a change of state that no call accounts for."""
        reported = _reported(followed.judge, violation.effect, violation.verdict)
        self._add(followed.aftermath, ObservedEffect(None, reported, EffectResult(Outcome.VERIFIED)))
        self._raise_incident(followed, [violation], stopped=False)

    def stopped(self, followed: FollowedStep, ruling: Ruling, why: str) -> None:
        """Take note of a call that the guard refused. All its effects are stopped, the harmless ones too."""
        aftermath = followed.aftermath
        effects: list[tuple[Effect, Verdict | None]] = list(_worth_reporting(ruling.violations))
        at_fault = {violation.effect.subject.id for violation in ruling.violations}
        for effect in ruling.own:
            if effect.subject.id not in at_fault:
                effects.append((effect, None))
        for effect, verdict in effects:
            position = aftermath.clearance.position_if_stopped(effect, ruling.path, is_at_fault=verdict is not None)
            reported = _reported(followed.judge, effect, verdict)
            self._add(aftermath, ObservedEffect(position, reported, EffectResult(Outcome.STOPPED, why)))
        self._raise_incident(followed, ruling.violations, stopped=True)

    def write_soon(self, aftermath: Aftermath) -> None:
        """Bring the operation on record up to date, unless its sender is about to."""
        if aftermath.observed and not aftermath.is_being_sent and aftermath not in self._unwritten:
            self._unwritten.add(aftermath)
            self._start(self._write(aftermath))

    async def close(self) -> None:
        """Give what is still to be written a moment, and then stop."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_ON_CLOSING_SECONDS)
        await cancel_and_wait(self._tasks, insist=True)

    def _start_watching(self, observed: ObservedEffect, effect: Effect, since: Sequence[tuple[Entity, Entity]]) -> None:
        """Give an observed effect a watch, if a state can show it, that has seen the changes `since` its call."""
        if effect.unseen is not None:
            return
        home = self._hub.home
        goal = goal_of(effect)
        if goal is None or is_assumed(home, effect.subject):
            return
        changes = [(before, after) for before, after in since if after.id == effect.subject.id]
        at_the_call = home.entities.get(effect.subject.id)
        if changes:
            at_the_call, _ = changes[0]
        observed.watch = Watch(at_the_call, goal)
        for _, after in changes:
            observed.watch.see(after)
        observed.look()

    def _add(self, aftermath: Aftermath, observed: ObservedEffect) -> None:
        if not aftermath.add(observed):
            return
        if observed.is_open:
            self._drop_closed(observed.effect.entity_id)
            self._open[observed.effect.entity_id].append((aftermath, observed))
        self.write_soon(aftermath)

    def _changed(self, before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        if entity and entity.id in self._open:
            for aftermath, observed in self._open[entity.id]:
                observed.see(after)
                self.write_soon(aftermath)
            self._drop_closed(entity.id)

    def _drop_closed(self, entity_id: str) -> None:
        for aftermath, observed in self._open.pop(entity_id, []):
            if observed.is_open:
                self._open[entity_id].append((aftermath, observed))

    def _raise_incident(self, followed: FollowedStep, violations: Sequence[Violation], *, stopped: bool) -> None:
        """Raise one incident for those of these violations that the operation has had none for."""
        aftermath = followed.aftermath
        judge = followed.judge
        new = []
        for violation in violations:
            if aftermath.claim_incident(_reported(judge, violation.effect, violation.verdict)):
                new.append(violation)
        if not new:
            return
        changes = [entity for step, entity in aftermath.changes if step is followed.step]
        planned = aftermath.clearance.planned
        routes = [route_to(followed.graph, effect, followed.step, planned, changes) for effect, _ in new]
        effects = [_reported(judge, effect, verdict) for effect, verdict in _worth_reporting(new)]
        incident = PolicyIncident(aftermath.operation, followed.step, effects, routes, stopped)
        aftermath.incidents.append(incident)
        task = self._start(raise_incident(self._database, self._hub, incident, aftermath.incidents))
        aftermath.recording.add(task)
        task.add_done_callback(aftermath.recording.discard)

    async def _write(self, aftermath: Aftermath) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        self._unwritten.discard(aftermath)
        await amend(self._database, aftermath.operation, partial(self._with_observed, aftermath))

    def _with_observed(self, aftermath: Aftermath, operation: Operation) -> Operation:
        for_owner = aftermath.add_to(operation.owner_report, self._hub.home)
        if for_owner == operation.owner_report:
            return operation
        for_caller = caller_reports.without_hidden(for_owner, self._view(operation.caller))
        return replace(operation, owner_report=for_owner, report=for_caller)

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _adds_to_the_report(aftermath: Aftermath, effect: Effect, position: int | None) -> bool:
    """Tell whether an allowed effect is worth listing. `position` is its place in the report, if the plan has it."""
    if effect.unseen is not None or effect.subject.domain in DEFINED:
        return False
    if position is None:
        return not aftermath.clearance.names(effect.subject.id)
    # The step's own observer has every planned effect but the knock-ons.
    return bool(aftermath.operation.owner_report.effects[position].knock_on)


def _worth_reporting(violations: Sequence[Violation]) -> list[Violation]:
    """Return the violations, less one for an entity's unseen actions where another names a change to that entity.

    That a template lock has actions of its own adds nothing to saying that it was to unlock.
    """
    named = {effect.subject.id for effect, _ in violations if effect.unseen is None}
    worth_it = []
    for violation in violations:
        if violation.effect.unseen is None or violation.effect.subject.id not in named:
            worth_it.append(violation)
    return worth_it


def _reported(judge: Judge, effect: Effect, verdict: Verdict | None) -> EffectReport:
    """Return an effect as a report lists it if the plan lacks it.

    `verdict` is given for a violation. Any other effect is listed as allowed, even if only its plan's approval let it
    pass.
    """
    if verdict is None:
        verdict = judge.decide(effect)
        if verdict.decision is not Decision.ALLOW:
            verdict = Verdict(Decision.ALLOW)
    return reports.of_effect(effect, verdict).model_copy(update={"unplanned": True, "conditional": None})
