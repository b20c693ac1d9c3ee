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
from ambient_bridge.control.execution.executor import goal_of
from ambient_bridge.control.execution.verification import EffectResult, Watch
from ambient_bridge.control.following.aftermath import Aftermath, Sighting
from ambient_bridge.control.following.causes import route_to
from ambient_bridge.control.following.incidents import Incident, raise_incident
from ambient_bridge.control.following.ruling import Objection, Ruling
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule, opens
from ambient_bridge.store.database import Database
from ambient_bridge.tasks import cancel_and_wait

_GATHER_SECONDS = 0.25
"""How long news is gathered before it is written, so that one run makes one row in the audit log."""
_ON_CLOSING_SECONDS = 2


class Setting(NamedTuple):
    """One step of an operation, and what a call that descends from it is judged by."""

    aftermath: Aftermath
    step: EffectReport
    graph: Graph
    judge: Judge


class Recorder:
    def __init__(self, database: Database, hub: Hub, view: Callable[[Caller], VisibleHome]) -> None:
        self._database, self._hub, self._view = database, hub, view
        self._open: dict[str, list[tuple[Aftermath, Sighting]]] = defaultdict(list)
        self._unwritten: set[Aftermath] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        hub.home.watch(self._changed)

    def came(self, setting: Setting, ruling: Ruling, context_id: str, since: Sequence[tuple[Entity, Entity]]) -> None:
        """Take note of a call that was made. `since` are the changes of state that the mirror has had since then."""
        aftermath, judge = setting.aftermath, setting.judge
        objections = [each for each in ruling.objections if each.effect.inside == ruling.chain.inside]
        grave = [each for each in objections if opens(judge, each.effect) or is_denied_by_a_rule(judge, each.effect)]
        objected_to = {each.effect.subject.id: each.verdict for each in objections}
        for effect in ruling.own:
            verdict = objected_to.get(effect.subject.id)
            position = None if verdict else aftermath.clearance.position_of(effect, ruling.path)
            if position is not None and not aftermath.operation.owner_report.effects[position].knock_on:
                continue  # the step's own observer has it
            is_news = position is not None or not aftermath.clearance.names(effect.subject.id)
            if verdict or (is_news and effect.unseen is None and effect.subject.domain not in DEFINED):
                sighting = Sighting(position, _reported(judge, effect, verdict), context_id=context_id)
                self._add(aftermath, self._watching(sighting, effect, since))
        self._raise(setting, grave, stopped=False)

    def moved(self, setting: Setting, objection: Objection) -> None:
        """Take note of a change of state that no call accounts for."""
        reported = _reported(setting.judge, *objection)
        self._add(setting.aftermath, Sighting(None, reported, EffectResult(Outcome.VERIFIED)))
        self._raise(setting, [objection], stopped=False)

    def stopped(self, setting: Setting, ruling: Ruling, why: str) -> None:
        """Take note of a call that the guard refused."""
        aftermath, judge = setting.aftermath, setting.judge
        objected_to = {each.effect.subject.id for each in ruling.objections}
        along = [(effect, None) for effect in ruling.own if effect.subject.id not in objected_to]
        for effect, verdict in (*_worth_telling(ruling.objections), *along):
            position = aftermath.clearance.position_if_stopped(effect, ruling.path, is_at_fault=verdict is not None)
            self._add(
                aftermath, Sighting(position, _reported(judge, effect, verdict), EffectResult(Outcome.STOPPED, why))
            )
        self._raise(setting, ruling.objections, stopped=True)

    def write_soon(self, aftermath: Aftermath) -> None:
        """Bring the operation on record up to date, unless its sender is about to."""
        if aftermath.sightings and not aftermath.is_being_sent and aftermath not in self._unwritten:
            self._unwritten.add(aftermath)
            self._start(self._write(aftermath))

    async def close(self) -> None:
        """Give what is still to be written a moment."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_ON_CLOSING_SECONDS)
        await cancel_and_wait(self._tasks, insist=True)

    def _watching(self, sighting: Sighting, effect: Effect, since: Sequence[tuple[Entity, Entity]]) -> Sighting:
        home, goal = self._hub.home, goal_of(effect) if effect.unseen is None else None
        if goal and not is_assumed(home, as_entity(effect.subject)):
            changes = [(before, after) for before, after in since if after.id == effect.subject.id]
            sighting.watch = Watch(changes[0][0] if changes else home.entities.get(effect.subject.id), goal)
            for _, after in changes:
                sighting.watch.see(after)
            sighting.look()
        return sighting

    def _add(self, aftermath: Aftermath, sighting: Sighting) -> None:
        if aftermath.add(sighting):
            if sighting.is_open:
                self._drop_closed(sighting.effect.entity_id)
                self._open[sighting.effect.entity_id].append((aftermath, sighting))
            self.write_soon(aftermath)

    def _changed(self, before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        if entity and entity.id in self._open:
            for aftermath, sighting in self._open[entity.id]:
                sighting.see(after)
                self.write_soon(aftermath)
            self._drop_closed(entity.id)

    def _drop_closed(self, entity_id: str) -> None:
        if still_open := [pair for pair in self._open.pop(entity_id, ()) if pair[1].is_open]:
            self._open[entity_id] = still_open

    def _raise(self, setting: Setting, objections: Sequence[Objection], *, stopped: bool) -> None:
        aftermath, judge = setting.aftermath, setting.judge
        if new := [each for each in objections if aftermath.is_new_incident(_reported(judge, *each))]:
            changes = [entity for step, entity in aftermath.changes if step is setting.step]
            planned = aftermath.clearance.planned
            routes = [route_to(setting.graph, effect, setting.step, planned, changes) for effect, _ in new]
            effects = [_reported(judge, *each) for each in _worth_telling(new)]
            incident = Incident(aftermath.operation, setting.step, effects, routes, stopped)
            aftermath.incidents.append(incident)
            task = self._start(raise_incident(self._database, self._hub, incident, aftermath.incidents))
            aftermath.recording.add(task)
            task.add_done_callback(aftermath.recording.discard)

    async def _write(self, aftermath: Aftermath) -> None:
        await asyncio.sleep(_GATHER_SECONDS)
        self._unwritten.discard(aftermath)
        await amend(self._database, aftermath.operation, partial(self._with_sightings, aftermath))

    def _with_sightings(self, aftermath: Aftermath, operation: Operation) -> Operation:
        for_owner = aftermath.add_to(operation.owner_report, self._hub.home)
        if for_owner == operation.owner_report:
            return operation
        return replace(
            operation,
            owner_report=for_owner,
            report=caller_reports.without_hidden(for_owner, self._view(operation.caller)),
        )

    def _start(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _worth_telling(objections: Sequence[Objection]) -> list[Objection]:
    """That a template lock has actions of its own adds nothing to saying that it was to unlock."""
    named = {each.effect.subject.id for each in objections if each.effect.unseen is None}
    return [each for each in objections if each.effect.unseen is None or each.effect.subject.id not in named]


def _reported(judge: Judge, effect: Effect, objection: Verdict | None) -> EffectReport:
    """Return an effect as it is listed if the plan lacks it. One that the plan has cleared counts as allowed."""
    verdict = objection or judge.decide(effect)
    if objection is None and verdict.decision is not Decision.ALLOW:
        verdict = Verdict(Decision.ALLOW)
    return reports.of_effect(effect, verdict).model_copy(update={"unplanned": True, "conditional": None})
