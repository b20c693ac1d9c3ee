"""Send a plan's calls, each once, and wait a few seconds to see what becomes of every effect."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

from ambient_bridge.approvals.operation import Memento
from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution.call_tracker import CallTracker
from ambient_bridge.control.execution.observer import SentCall, StepObserver
from ambient_bridge.control.execution.records import memento_of
from ambient_bridge.control.execution.reports import listed_effects
from ambient_bridge.control.execution.traced_calls import is_set_by_a_scene
from ambient_bridge.control.execution.verification import VERIFY_SECONDS, EffectResult, StateWatcher, Watch, differs
from ambient_bridge.control.planning.plan import Judged, Plan, PlannedStep
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import Goal, Move
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.hub import writer
from ambient_bridge.hub.receipts import CODE_REFUSED, Delivery, Receipt

_NO_ANSWER = "Home Assistant has not answered yet."
_CHANGED_MEANWHILE = "It was changed in Home Assistant meanwhile, and is left as it is."
_NEEDS_ANOTHER = "It depends on another change of this request, which was not seen to succeed."
_ROWS_AT_ONCE = 20
"""A small hub would not verify two hundred edits at once in time."""
_AFTER_A_REFUSAL_SECONDS = 0.2
_MAY_IGNORE_A_CODE = "Some devices ignore a wrong code without saying so."


@dataclass(slots=True)
class Execution:
    results: dict[int, EffectResult] = field(default_factory=dict)
    """By the `id()` of each judged effect that was to happen now."""
    contexts: list[str] = field(default_factory=list)
    mementos: list[Memento] = field(default_factory=list)
    observers: list[tuple[StepObserver, Sequence[Judged]]] = field(default_factory=list)
    """Each step's observer, with the effects that its results belong to."""
    refused_codes: set[str] = field(default_factory=set)
    """The entities that turned their step down for its code, and did not move."""


class Executor:
    def __init__(
        self,
        plan: Plan,
        codes: Mapping[str, str],
        tell: Callable[[int, int], Awaitable[None]],
        tracker: CallTracker | None = None,
    ) -> None:
        self._plan, self._codes, self._tell, self._tracker = plan, codes, tell, tracker
        self.positions = {id(judged): position for position, judged in enumerate(listed_effects(plan))}
        """By the `id()` of each judged effect, its position in the owner's report."""
        self._hub = plan.context.hub
        self._lost = self._hub.link_lost()
        self.watcher = StateWatcher(self._hub.home)
        self._execution = Execution()
        self._total = sum(judged.happens_now for judged in plan.effects)
        self._ended = {id(planned): asyncio.Event() for planned in plan.active}
        self._by_entity = {planned.step.effect.subject.id: planned for planned in plan.active}
        self._rows = asyncio.Semaphore(_ROWS_AT_ONCE)

    async def run(self, earlier: Mapping[int, EffectResult] | None = None) -> Execution:
        """Send every step but those that have `earlier` results, which are by the `id()` of each judged effect."""
        self._execution.results |= earlier or {}
        before = {id: self._hub.home.entities.get(id) for id in self._plan.moved}
        with self.watcher.listening():
            await asyncio.gather(*map(self._take_in_turn, self._plan.active), self._tell(0, self._total))
            if self._tracker:
                await self._tracker.settle()
        for planned in self._plan.active:
            for judged in (judged for judged in planned.effects if judged.happens_now):
                effect, outcome = judged.effect, self._execution.results[id(judged)].outcome
                old, new = before[effect.subject.id] or effect.subject, self._hub.home.entities.get(effect.subject.id)
                undo_data = planned.step.undo_data if judged is planned.effects[0] else None
                if differs(as_entity(old), new) or (undo_data is not None and outcome is not Outcome.FAILED):
                    self._execution.mementos.append(
                        memento_of(effect.change, as_entity(old), as_entity(new or old), undo_data)
                    )
        return self._execution

    async def _take_in_turn(self, planned: PlannedStep) -> None:
        try:
            is_ready = all([await self._is_verified(entity_id) for entity_id in planned.step.needs])
            async with self._rows if planned.step.row else nullcontext():
                await self._take(planned, is_ready)
        finally:
            self._ended[id(planned)].set()

    async def _is_verified(self, entity_id: str) -> bool:
        """Wait for the step on this entity to end, and tell whether it was seen to succeed."""
        if (planned := self._by_entity.get(entity_id)) is None:
            return False
        await self._ended[id(planned)].wait()
        result = self._execution.results.get(id(planned.effects[0]))
        return result is not None and result.outcome is Outcome.VERIFIED

    async def _take(self, planned: PlannedStep, is_ready: bool) -> None:
        step, now = planned.step, [judged for judged in planned.effects if judged.happens_now]
        if id(now[0]) in self._execution.results:
            return
        following = [(judged.effect, self._watch(judged)) for judged in now[1:]]
        sent = await self._send(step, self.positions[id(now[0])], is_ready)
        observer = StepObserver(self._hub, now[0].effect, sent, following)
        is_refused = any(receipt.reason == CODE_REFUSED for receipt, _ in sent)
        await observer.look(_AFTER_A_REFUSAL_SECONDS if is_refused else VERIFY_SECONDS, self._lost)
        if step.check and all(receipt.delivery is not Delivery.NOT_SENT for receipt, _ in sent):
            observer.results[0] = await self._checked(step, sent) or observer.results[0]
        if any(move.needs_code for move in step.moves):
            observer.results[0] = self._with_a_code(step, sent, observer.results[0])
        self._execution.observers.append((observer, now))
        self._execution.results |= {id(judged): result for judged, result in zip(now, observer.results, strict=True)}
        await self._tell(len(self._execution.results), self._total)

    def _with_a_code(self, step: Step, sent: Sequence[SentCall], result: EffectResult) -> EffectResult:
        receipt, _ = sent[0]
        if receipt.reason == CODE_REFUSED and result.outcome is Outcome.FAILED:
            self._execution.refused_codes.add(step.effect.subject.id)
            return EffectResult(Outcome.FAILED, CODE_REFUSED)
        if receipt.delivery is Delivery.ACCEPTED and result.outcome is Outcome.UNVERIFIED:
            return replace(result, reason=f"{result.reason} {_MAY_IGNORE_A_CODE}")
        return result

    async def _checked(self, step: Step, sent: Sequence[SentCall]) -> EffectResult | None:
        """Return what the step's own check shows, or None where the hub's reply says more."""
        assert step.check
        with suppress(TimeoutError, BridgeError):
            async with asyncio.timeout(VERIFY_SECONDS):
                if await step.check():
                    return EffectResult(Outcome.VERIFIED, created=step.created() if step.created else None)
        if all(receipt.delivery is Delivery.ACCEPTED and not watch for receipt, watch in sent):
            return EffectResult(Outcome.UNVERIFIED, "Home Assistant accepted it, but does not show it yet.")
        return None

    def _watch(self, judged: Judged) -> Watch | None:
        effect = judged.effect
        return self._watch_for(effect, effect.change.goal if is_set_by_a_scene(effect) else goal_of(effect))

    def _watch_for(self, effect: Effect, goal: Goal | None) -> Watch | None:
        """An assumed state only repeats what it was told, so it is not watched."""
        if goal is None or is_assumed(self._hub.home, as_entity(effect.subject)):
            return None
        return self.watcher.watch(effect.subject.id, goal)

    async def _send(self, step: Step, position: int, is_ready: bool) -> list[SentCall]:
        if reason := await _why_not_now(step) if is_ready else _NEEDS_ANOTHER:
            return [(Receipt(Delivery.NOT_SENT, reason=reason), None)]
        goals = [move.goal for move in step.moves]
        if goals and not any(goals):
            goals[-1] = goal_of(step.effect)
        sent: list[SentCall] = []
        for move, goal in zip(step.moves, goals, strict=True):
            last = sent[-1][0].delivery if sent else Delivery.ACCEPTED
            if last is Delivery.NOT_SENT or (last is not Delivery.ACCEPTED and not move.after_seconds):
                sent.append((Receipt(Delivery.NOT_SENT, reason="The call before it did not succeed."), None))
                break
            if move.after_seconds:
                await asyncio.sleep(move.after_seconds)
            watch = self._watch_for(step.effect, goal)
            sent.append((await self._send_one(step, position, move, watch), watch))
        return sent

    async def _send_one(self, step: Step, position: int, move: Move, watch: Watch | None) -> Receipt:
        call = move.call
        if move.needs_code:
            call = replace(call, private={**call.private, "code": self._codes[step.effect.subject.id]})
        if self._tracker:
            call = self._tracker.expect(position, call)
        try:
            async with asyncio.timeout(VERIFY_SECONDS if move.blocks else None):
                receipt = await writer.send(self._hub, call)
        except TimeoutError:
            began = watch is not None and watch.has_changed
            receipt = Receipt(Delivery.ACCEPTED) if began else Receipt(Delivery.NO_REPLY, reason=_NO_ANSWER)
        if self._tracker:
            self._tracker.sent(position, receipt.context_id)
        if move.blocks and not receipt.context_id and watch and (start := watch.first_context):
            # Only a good reply names the call's context. The start of the run shows it too.
            receipt = replace(receipt, context_id=start.parent_id or start.id)
        if receipt.context_id:
            self._execution.contexts.append(receipt.context_id)
        return receipt


async def _why_not_now(step: Step) -> str | None:
    """Return why a step's precondition keeps it from being sent. One that cannot be checked does not hold."""
    try:
        return None if step.precondition is None or await step.precondition() else _CHANGED_MEANWHILE
    except BridgeError as error:
        return error.message


def goal_of(effect: Effect) -> Goal | None:
    """Return how to see that an effect has come, as closely as its values are known."""
    return effect.change.goal or device_type(effect.subject.domain).loose_goal(as_entity(effect.subject), effect.change)
