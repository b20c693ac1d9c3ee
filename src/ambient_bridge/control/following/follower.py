"""Find the calls and the changes that descend from the bridge's writes, and have each judged, in the order they came.

With the guard, a call comes as a question before it runs. Without it, the bridge hears of it as it is made.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

import structlog

from ambient_bridge.control.following.recorder import FollowedStep, Recorder
from ambient_bridge.control.following.roots import Roots
from ambient_bridge.control.following.ruling import CallJudge, has_actions, opens_or_is_denied
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.changes import Change
from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.home.remembered import RememberedRoutes
from ambient_bridge.home.subjects import RecordedSubject
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.guard import GuardAnswer, GuardQuestion
from ambient_bridge.hub.guard_link import GuardLink
from ambient_bridge.hub.lineage import Lineage, RealCall
from ambient_bridge.planner.graph import Graph
from ambient_bridge.redaction import Json
from ambient_bridge.tasks import cancel_and_wait

_NOT_APPROVED = "The guard stopped it, as it was neither allowed nor approved."
_NO_ANSWER = "The guard stopped it, as the bridge did not answer in time."
_MOST_WAITING = 10_000
_OPENED = {"opening": Action.OPEN, "open": Action.OPEN}
_ACTION_BY_STATE: Mapping[str, Mapping[str, Action]] = {
    "lock": {"unlocking": Action.UNLOCK, "unlocked": Action.UNLOCK, **_OPENED},
    "alarm_control_panel": {"disarming": Action.DISARM, "disarmed": Action.DISARM},
    **dict.fromkeys(("cover", "valve"), _OPENED),
    "siren": {"on": Action.TURN_ON},
}
# Without an administrator's token no call is heard, so a relay or a denied plug shows only by its state.
_SWITCHED = {"on": Action.TURN_ON, "off": Action.TURN_OFF}

log = structlog.get_logger()


@dataclass(slots=True)
class _Job:
    """One question, call or change of state that waits to be judged."""

    work: Callable[["_Job"], Awaitable[None]]
    changes_before: int
    """How many changes of state had been kept when it came."""


class Follower:
    """Listens to the guard and to the hub's events, and judges what descends from a write, one job at a time.

    `identity` is the name of the bridge and that of this process. `answers` is false for a process that never sends
    or only tries a draft of the policy, and such a one follows nothing.
    """

    def __init__(
        self,
        hub: Hub,
        roots: Roots,
        recorder: Recorder,
        context_for: Callable[[Caller], Awaitable[PlanContext]],
        identity: tuple[str, str],
        *,
        answers: bool,
    ) -> None:
        self._hub = hub
        self.roots = roots
        self.recorder = recorder
        self._context_for = context_for
        self.guard = GuardLink(hub, *identity, self._hear_question if answers else None)
        self._jobs: deque[_Job] = deque()
        self._changes: list[tuple[Entity, Entity]] = []
        """Each entity before and after a change, since the oldest job that waits. The mirror runs ahead of the jobs."""
        self._has_jobs = asyncio.Event()
        self._idle = asyncio.Event()
        self._idle.set()
        if answers:
            self._lineage = Lineage(hub, self._hear_call)
            hub.home.watch(self._hear_change)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Judge what is heard until the block ends."""
        working = asyncio.create_task(self._work())
        try:
            yield
        finally:
            await cancel_and_wait([working])
            await self.recorder.close()

    async def caught_up(self) -> None:
        """Wait until all that has been heard so far has been judged."""
        await self._idle.wait()

    def _hear_question(self, question: GuardQuestion) -> None:
        self._queue(partial(self._answer, question))

    def _hear_call(self, service: str, data: Mapping[str, Json], context: Context) -> None:
        """Take a `call_service` event. It is judged only if there is no guard, which would have asked about it."""
        if self.roots.claim(context, service, data.get("entity_id")):
            return
        if self.guard.was_active or not self._may_descend_from_a_write(context):
            return
        descent = self._lineage.descent_of(context)
        tag = self.roots.tag_of(descent.root_id)
        if tag:
            call = RealCall(service, data, context.id, descent.automations, descent.knock_on, descent.enclosing)
            self._queue(partial(self._take_call, tag, call))

    def _hear_change(self, before: Entity | None, after: Entity | None) -> None:
        """Take a change of state. One that shows a device to have opened is judged, in case its call was missed."""
        if before is None or after is None:
            return
        if self._jobs:
            self._changes.append((before, after))
        context = after.context
        if not self._may_descend_from_a_write(context):
            return
        if not self._hub.is_admin:
            self.roots.claim(context, None, after.id)
        descent = self._lineage.descent_of(context)
        self.roots.note_change(descent.root_id, after)
        action = self._action_shown_by(before, after)
        if action is None:
            return
        tag = self.roots.tag_of(descent.root_id)
        if tag:
            # No service is known. The call only carries the way by which the change came.
            call = RealCall("", {}, context.id, descent.automations, descent.knock_on, descent.enclosing)
            self._queue(partial(self._take_move, tag, call, after, action))

    def _may_descend_from_a_write(self, context: Context) -> bool:
        return bool(context.parent_id) or context.user_id == self._hub.user_id

    def _action_shown_by(self, before: Entity, after: Entity) -> Action | None:
        """Return the action worth judging that a change of state shows, such as `unlock`, or None."""
        if after.is_group or not before.available or before.state == "unknown":
            return None
        actions = _ACTION_BY_STATE.get(after.domain)
        if actions is None:
            if self._hub.is_admin:
                return None
            actions = _SWITCHED
        action = actions.get(after.state)
        if action is actions.get(before.state):
            return None  # as from `unlocking` to `unlocked`
        return action

    def _queue(self, work: Callable[[_Job], Awaitable[None]]) -> None:
        if len(self._jobs) >= _MOST_WAITING:
            log.warning("More follows from a request than the bridge can keep up with")
            return
        self._jobs.append(_Job(work, len(self._changes)))
        self._idle.clear()
        self._has_jobs.set()

    async def _work(self) -> None:
        while True:
            await self._has_jobs.wait()
            while self._jobs:
                job = self._jobs[0]
                try:
                    await job.work(job)
                except BridgeError as error:
                    log.debug("What followed from a request could not be judged", problem=error.message)
                except Exception:  # the next question must still be answered
                    log.exception("What followed from a request could not be judged")
                self._jobs.popleft()
            self._changes.clear()
            self._has_jobs.clear()
            self._idle.set()

    async def _answer(self, question: GuardQuestion, job: _Job) -> None:
        """Answer the guard about one call, and record what became of that call."""
        try:
            followed, judge = await self._prepare(question.tag)
            ruling = judge.rule_on(question.call, {})
            if not ruling.violations:
                answer = GuardAnswer.PASS
            elif judge.run_secures_something_else(ruling):
                answer = GuardAnswer.SKIP
            else:
                answer = GuardAnswer.STOP
        except Exception:
            if question.number is not None:
                with suppress(BridgeError):
                    await self.guard.answer(question.number, GuardAnswer.UNSURE)
            raise
        if question.number is None:  # the guard has already refused the call, for want of an answer
            self.recorder.stopped(followed, ruling, _NO_ANSWER)
        elif not await self.guard.answer(question.number, answer):
            return  # the guard has decided by itself, and says so if it refused
        elif answer is GuardAnswer.PASS:
            self.recorder.came(followed, ruling, question.call.context_id, self._changes[job.changes_before :])
        else:
            self.recorder.stopped(followed, ruling, _NOT_APPROVED)

    async def _take_call(self, tag: str, call: RealCall, job: _Job) -> None:
        """Judge and record a call that the hub has made with no guard to ask first."""
        followed, judge = await self._prepare(tag)
        since = self._changes[job.changes_before :]
        called = followed.aftermath.called
        in_this_context = called.get(call.context_id, [])
        own_step = []
        if not call.automations:
            own_step = _making_further_calls(followed.graph, [followed.step.entity_id])
        call = replace(call, called_earlier=(*own_step, *in_this_context))
        as_they_were: dict[str, Entity] = {}
        for before, after in since:
            as_they_were.setdefault(after.id, before)
        ruling = judge.rule_on(call, as_they_were)
        self.recorder.came(followed, ruling, call.context_id, since)
        called_now = _making_further_calls(followed.graph, [effect.subject.id for effect in ruling.own])
        if called_now:
            called[call.context_id] = list(dict.fromkeys([*in_this_context, *called_now]))

    async def _take_move(self, tag: str, call: RealCall, entity: Entity, action: Action, _: _Job) -> None:
        """Judge and record a change of state that neither the plan nor any call accounts for."""
        followed, judge = await self._prepare(tag)
        aftermath = followed.aftermath
        if aftermath.clearance.names(entity.id) or aftermath.has_seen(entity.id):
            return
        chain, path = judge.chain_and_path(call)
        effect = chain.as_knock_on().effect(entity, Change(action))
        # A template lock or cover may only show the state of a device whose opening was approved.
        mirrors = entity.id in followed.graph.configuration.wiring
        if mirrors and aftermath.clearance.has_opening(followed.judge, self._hub.home):
            return
        if opens_or_is_denied(followed.judge, effect):
            violation = judge.violation_by(effect, path)
            if violation:
                self.recorder.moved(followed, violation)

    async def _prepare(self, tag: str) -> tuple[FollowedStep, CallJudge]:
        """Return the step that has this tag, and a judge for what descends from it under the policy as it is now."""
        root = await self.roots.find(tag)
        aftermath = root.aftermath
        step = aftermath.operation.owner_report.effects[root.step]
        aftermath.activity += 1
        context = await self._context_for(aftermath.operation.caller)
        graph = await context.definitions.graph()
        judge = PolicyJudge(replace(context, remembered=_without_calls(context.remembered)))
        entity = graph.home.entities.get(step.entity_id)
        subject = entity or RecordedSubject(step.entity_id, name=step.name or step.entity_id)
        return FollowedStep(aftermath, step, graph, judge), CallJudge(graph, judge, aftermath.clearance, subject)


def _making_further_calls(graph: Graph, entity_ids: Sequence[str]) -> list[str]:
    """Return those of these IDs that are of scenes, or of entities with actions of their own."""
    making_calls = []
    for entity_id in entity_ids:
        entity = graph.home.entities.get(entity_id)
        if entity and (entity.domain == "scene" or has_actions(graph, entity)):
            making_calls.append(entity.id)
    return making_calls


def _without_calls(remembered: RememberedRoutes) -> RememberedRoutes:
    """Return the routes that end in no call. The call at the end of any other is judged when it comes."""
    remaining = {}
    for entry, routes in remembered.items():
        without_a_call = [route for route in routes if not route.step_service]
        if without_a_call:
            remaining[entry] = without_a_call
    return remaining
