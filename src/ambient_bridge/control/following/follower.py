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

from ambient_bridge.control.following.recorder import Recorder, Setting
from ambient_bridge.control.following.roots import Root, Roots
from ambient_bridge.control.following.ruling import CallJudge, has_actions
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.changes import Change
from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.home.remembered import RememberedRoutes
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.guard import GuardAnswer, GuardQuestion
from ambient_bridge.hub.guard_link import GuardLink
from ambient_bridge.hub.lineage import Lineage, RealCall
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import is_denied_by_a_rule, opens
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
    work: Callable[["_Job"], Awaitable[None]]
    changes_before: int
    """How many changes of state had been kept when it came."""


class Follower:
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
        """`identity` names the bridge and this process. One that never sends, or tries a draft, `answers` nothing."""
        self._hub, self.roots, self.recorder, self._context_for = hub, roots, recorder, context_for
        self.guard = GuardLink(hub, *identity, self._hear_question if answers else None)
        self._jobs: deque[_Job] = deque()
        self._changes: list[tuple[Entity, Entity]] = []
        """Those since the oldest job that waits. The mirror runs ahead of the jobs."""
        self._woken, self._idle = asyncio.Event(), asyncio.Event()
        self._idle.set()
        if answers:
            self._lineage = Lineage(hub, self._hear_call)
            hub.home.watch(self._hear_change)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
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
        if self.roots.claim(context, service, data.get("entity_id")):
            return
        if self.guard.was_active or (context.user_id != self._hub.user_id and not context.parent_id):
            return
        descent = self._lineage.descent_of(context)
        if tag := self.roots.tag_of(descent.root_id):
            call = RealCall(service, data, context.id, descent.automations, descent.knock_on, descent.enclosing)
            self._queue(partial(self._take_call, tag, call))

    def _hear_change(self, before: Entity | None, after: Entity | None) -> None:
        if before is None or after is None:
            return
        if self._jobs:
            self._changes.append((before, after))
        context = after.context
        if not context.parent_id and context.user_id != self._hub.user_id:
            return
        if not self._hub.is_admin:
            self.roots.claim(context, None, after.id)
        descent = self._lineage.descent_of(context)
        self.roots.stir(descent.root_id, after)
        actions = _ACTION_BY_STATE.get(after.domain) or ({} if self._hub.is_admin else _SWITCHED)
        action = actions.get(after.state)
        is_move = action is not actions.get(before.state) and before.available and before.state != "unknown"
        if action and is_move and not after.is_group and (tag := self.roots.tag_of(descent.root_id)):
            way = RealCall("", {}, context.id, descent.automations, descent.knock_on, descent.enclosing)
            self._queue(partial(self._take_move, tag, way, after, action))

    def _queue(self, work: Callable[[_Job], Awaitable[None]]) -> None:
        if len(self._jobs) >= _MOST_WAITING:
            log.warning("More follows from a request than the bridge can keep up with")
            return
        self._jobs.append(_Job(work, len(self._changes)))
        self._idle.clear()
        self._woken.set()

    async def _work(self) -> None:
        while True:
            await self._woken.wait()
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
            self._woken.clear()
            self._idle.set()

    async def _answer(self, question: GuardQuestion, job: _Job) -> None:
        try:
            setting, judge = await self._setting(await self.roots.find(question.tag))
            ruling = judge.rule_on(question.call, {})
            answer = GuardAnswer.STOP if ruling.objections else GuardAnswer.PASS
            if ruling.objections and judge.run_secures_something_else(ruling):
                answer = GuardAnswer.SKIP
        except Exception:
            if question.number is not None:
                with suppress(BridgeError):
                    await self.guard.answer(question.number, GuardAnswer.UNSURE)
            raise
        if question.number is None:
            self.recorder.stopped(setting, ruling, _NO_ANSWER)
        elif not await self.guard.answer(question.number, answer):
            return  # the guard has decided by itself, and says so if it refused
        elif answer is GuardAnswer.PASS:
            self.recorder.came(setting, ruling, question.call.context_id, self._changes[job.changes_before :])
        else:
            self.recorder.stopped(setting, ruling, _NOT_APPROVED)

    async def _take_call(self, tag: str, call: RealCall, job: _Job) -> None:
        setting, judge = await self._setting(await self.roots.find(tag))
        since, told = self._changes[job.changes_before :], setting.aftermath.called
        own_step = [] if call.automations else _with_actions(setting.graph, [setting.step.entity_id])
        call = replace(call, called_earlier=(*own_step, *told.get(call.context_id, ())))
        ruling = judge.rule_on(call, {after.id: before for before, after in reversed(since)})
        self.recorder.came(setting, ruling, call.context_id, since)
        if more := _with_actions(setting.graph, [effect.subject.id for effect in ruling.own]):
            told[call.context_id] = list(dict.fromkeys([*told.get(call.context_id, ()), *more]))

    async def _take_move(self, tag: str, way: RealCall, entity: Entity, action: Action, _: _Job) -> None:
        setting, judge = await self._setting(await self.roots.find(tag))
        aftermath = setting.aftermath
        if aftermath.clearance.names(entity.id) or aftermath.has_seen(entity.id):
            return
        chain, path = judge.way_of(way)
        effect = chain.as_knock_on().effect(entity, Change(action))
        # A template lock or cover may only show the state of a device whose opening was approved.
        mirrors = entity.id in setting.graph.configuration.wiring
        if mirrors and aftermath.clearance.has_opening(setting.judge, self._hub.home):
            return
        is_grave = opens(setting.judge, effect) or is_denied_by_a_rule(setting.judge, effect)
        if is_grave and (objection := judge.objection_to(effect, path)):
            self.recorder.moved(setting, objection)

    async def _setting(self, root: Root) -> tuple[Setting, CallJudge]:
        aftermath, step = root.aftermath, root.aftermath.operation.owner_report.effects[root.step]
        aftermath.activity += 1
        context = await self._context_for(aftermath.operation.caller)
        graph = await context.definitions.graph()
        judge = PolicyJudge(replace(context, remembered=_without_calls(context.remembered)))
        entity = graph.home.entities.get(step.entity_id) or Entity(step.entity_id, name=step.name or step.entity_id)
        return Setting(aftermath, step, graph, judge), CallJudge(graph, judge, aftermath.clearance, entity)


def _with_actions(graph: Graph, entity_ids: Sequence[str]) -> list[str]:
    entities = (graph.home.entities[id] for id in entity_ids if id in graph.home.entities)
    return [entity.id for entity in entities if entity.domain == "scene" or has_actions(graph, entity)]


def _without_calls(remembered: RememberedRoutes) -> RememberedRoutes:
    """Return the routes that end in no call. The call at the end of any other is judged when it comes."""
    kept = {entry: [route for route in routes if not route.step_service] for entry, routes in remembered.items()}
    return {entry: routes for entry, routes in kept.items() if routes}
