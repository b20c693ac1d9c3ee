"""Send a plan's calls, each once, and wait a few seconds to see what becomes of every effect.

The steps of a plan are sent side by side, and the calls of one step in order.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ambient_bridge.approvals.operation import Memento
from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution.call_tracker import CallTracker
from ambient_bridge.control.execution.effect_keys import (
    EffectKey,
    Results,
    active_steps,
    effects_of_step,
    keyed_as_released,
)
from ambient_bridge.control.execution.observer import ObservedStep, StepObserver
from ambient_bridge.control.execution.records import memento_of
from ambient_bridge.control.execution.reports import report_positions
from ambient_bridge.control.execution.traced_calls import is_set_by_a_scene
from ambient_bridge.control.execution.verification import (
    VERIFY_SECONDS,
    EffectResult,
    SentCall,
    StateWatcher,
    Watch,
    WatchedEffect,
    differs,
    goal_of,
)
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import Goal, Move
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.hub import writer
from ambient_bridge.hub.receipts import CODE_REFUSED, Delivery, Receipt

_NO_ANSWER = "Home Assistant has not answered yet."
_CHANGED_MEANWHILE = "It was changed in Home Assistant meanwhile, and is left as it is."
_NEEDS_ANOTHER = "It depends on another change of this request, which was not seen to succeed."
_EDITS_AT_ONCE = 20
"""How many rows of a table of edits are sent at a time. A small hub would not verify two hundred in time."""
_AFTER_A_REFUSAL_SECONDS = 0.2
"""How long a device that has refused its code is watched, in case it moves all the same."""
_MAY_IGNORE_A_CODE = "Some devices ignore a wrong code without saying so."


@dataclass(slots=True)
class Execution:
    """What came of sending a plan, up to the moment at which the caller is answered."""

    results: dict[int, EffectResult] = field(default_factory=dict)
    """A copy of `results_by_key` for programs written for release 0.1.0. The bridge does not read it."""
    contexts: list[str] = field(default_factory=list)
    """The IDs of the contexts that Home Assistant gave the calls."""
    mementos: list[Memento] = field(default_factory=list)
    """What `ha_undo` needs, for each subject that has changed."""
    results_by_key: dict[EffectKey, EffectResult] = field(default_factory=dict)
    """The result of each effect that was to happen now."""
    observed_steps: list[ObservedStep] = field(default_factory=list)
    """The steps that this try has taken, whose observers can go on watching."""
    refused_codes: set[str] = field(default_factory=set)
    """The IDs of the entities that refused their code, and did not move."""


class Executor:
    """Sends one plan that is allowed or approved, and that is already on record as being sent.

    `codes` has the codes of locks and alarms by entity ID. `tell` reports progress to the client: it is given how many
    effects have a result, and how many there are.
    """

    def __init__(
        self,
        plan: Plan,
        codes: Mapping[str, str],
        tell: Callable[[int, int], Awaitable[None]],
        tracker: CallTracker | None = None,
    ) -> None:
        self._plan = plan
        self._codes = codes
        self._report_progress = tell
        self._tracker = tracker
        self.positions = report_positions(plan)
        """The position of each effect in the owner's report."""
        self._hub = plan.context.hub
        self._link_lost = self._hub.link_lost()
        self.watcher = StateWatcher(self._hub.home)
        self._execution = Execution()
        self._effect_count = sum(judged.happens_now for judged in plan.effects)
        self._edit_slots = asyncio.Semaphore(_EDITS_AT_ONCE)
        self._step_ended: dict[int, asyncio.Event] = {}
        self._step_by_subject: dict[str, int] = {}
        for index, planned in active_steps(plan).items():
            self._step_ended[index] = asyncio.Event()
            self._step_by_subject[planned.step.effect.subject.id] = index

    async def run(self, earlier: Results | None = None) -> Execution:
        """Send the steps and return what came of them. A step with a result from an `earlier` try is not sent again."""
        execution = self._execution
        if earlier:
            execution.results_by_key.update(earlier)
        before = {entity_id: self._hub.home.entities.get(entity_id) for entity_id in self._plan.moved}
        steps = active_steps(self._plan)
        with self.watcher.listening():
            sendings = [self._run_step_when_ready(index) for index in steps]
            await asyncio.gather(*sendings, self._report_progress(0, self._effect_count))
            if self._tracker:
                await self._tracker.settle()
        for index in steps:
            execution.mementos += self._mementos_of_step(index, before)
        execution.results = keyed_as_released(self._plan, execution.results_by_key)
        return execution

    def _effects_now(self, index: int) -> dict[EffectKey, Judged]:
        """Return the effects of a step that are to happen now, its own first."""
        return {key: judged for key, judged in effects_of_step(self._plan, index).items() if judged.happens_now}

    def _mementos_of_step(self, index: int, before: Mapping[str, Entity | None]) -> list[Memento]:
        """Return an undo record for each entity that a step has changed, and for its edit unless that has failed."""
        mementos = []
        for key, judged in self._effects_now(index).items():
            subject = judged.effect.subject
            outcome = self._execution.results_by_key[key].outcome
            old = before[subject.id] or subject
            new = self._hub.home.entities.get(subject.id)
            undo_data = None
            if key.effect == 0:
                undo_data = self._plan.steps[index].step.undo_data
            may_be_edited = undo_data is not None and outcome is not Outcome.FAILED
            if differs(old, new) or may_be_edited:
                mementos.append(memento_of(judged.effect.change, old, new or old, undo_data))
        return mementos

    async def _run_step_when_ready(self, index: int) -> None:
        """Run a step once all the steps that it needs have ended."""
        step = self._plan.steps[index].step
        try:
            needs_are_met = True
            for entity_id in step.needs:
                if not await self._is_verified(entity_id):
                    needs_are_met = False
            if step.row:
                async with self._edit_slots:
                    await self._run_step(index, needs_are_met)
            else:
                await self._run_step(index, needs_are_met)
        finally:
            self._step_ended[index].set()

    async def _is_verified(self, entity_id: str) -> bool:
        """Wait for the step on this entity to end, and tell whether it was seen to succeed."""
        index = self._step_by_subject.get(entity_id)
        if index is None:
            return False
        await self._step_ended[index].wait()
        result = self._execution.results_by_key.get(EffectKey(index, 0))
        return result is not None and result.outcome is Outcome.VERIFIED

    async def _run_step(self, index: int, needs_are_met: bool) -> None:
        """Send one step, observe it for a few seconds, and store the results of its effects."""
        step = self._plan.steps[index].step
        results = self._execution.results_by_key
        effects = self._effects_now(index)
        own_key, *following_keys = effects
        if own_key in results:
            return  # an earlier try has sent it
        # The watches start before the call leaves, so that no state is missed.
        following = [self._watch_following(effects[key].effect) for key in following_keys]
        positions = [self.positions[key] for key in effects]
        sent = await self._send(step, positions[0], needs_are_met)
        observer = StepObserver(self._hub, effects[own_key].effect, sent, following)
        await self._observe(step, sent, observer)
        self._execution.observed_steps.append(ObservedStep(observer, positions))
        results.update(zip(effects, observer.results, strict=True))
        await self._report_progress(len(results), self._effect_count)

    async def _observe(self, step: Step, sent: Sequence[SentCall], observer: StepObserver) -> None:
        """Have the observer judge a step, and correct its own result by the step's check and by its code."""
        seconds: float = VERIFY_SECONDS
        if any(call.receipt.reason == CODE_REFUSED for call in sent):
            seconds = _AFTER_A_REFUSAL_SECONDS
        await observer.look(seconds, self._link_lost)
        if step.check and all(call.receipt.delivery is not Delivery.NOT_SENT for call in sent):
            checked = await _result_of_check(step, sent)
            if checked:
                observer.results[0] = checked
        if any(move.needs_code for move in step.moves):
            observer.results[0] = self._result_with_code(step, sent[0].receipt, observer.results[0])

    def _result_with_code(self, step: Step, receipt: Receipt, result: EffectResult) -> EffectResult:
        """Return the result of a step that took a code, saying so if the code was refused or may have been ignored."""
        if receipt.reason == CODE_REFUSED and result.outcome is Outcome.FAILED:
            self._execution.refused_codes.add(step.effect.subject.id)
            return EffectResult(Outcome.FAILED, CODE_REFUSED)
        if receipt.delivery is Delivery.ACCEPTED and result.outcome is Outcome.UNVERIFIED:
            return replace(result, reason=f"{result.reason} {_MAY_IGNORE_A_CODE}")
        return result

    def _watch_following(self, effect: Effect) -> WatchedEffect:
        """Start to watch for an effect that follows from a step, such as what a script does."""
        goal = effect.change.goal if is_set_by_a_scene(effect) else goal_of(effect)
        return WatchedEffect(effect, self._watch(effect, goal))

    def _watch(self, effect: Effect, goal: Goal | None) -> Watch | None:
        """Start to watch the effect's entity, or return None if no state of it would prove anything."""
        if goal is None or is_assumed(self._hub.home, effect.subject):
            return None
        return self.watcher.watch(effect.subject.id, goal)

    async def _send(self, step: Step, position: int, needs_are_met: bool) -> list[SentCall]:
        """Send the calls of a step in order. The list ends with the first that was held back, if one was."""
        if not needs_are_met:
            return [_not_sent(_NEEDS_ANOTHER)]
        reason = await _failed_precondition(step)
        if reason:
            return [_not_sent(reason)]
        goals = [move.goal for move in step.moves]
        if goals and not any(goals):
            goals[-1] = goal_of(step.effect)
        sent: list[SentCall] = []
        for move, goal in zip(step.moves, goals, strict=True):
            if sent and not _may_follow(sent[-1].receipt, move):
                sent.append(_not_sent("The call before it did not succeed."))
                break
            if move.after_seconds:
                await asyncio.sleep(move.after_seconds)
            watch = self._watch(step.effect, goal)
            receipt = await self._send_one(step, position, move, watch)
            sent.append(SentCall(receipt, watch))
        return sent

    async def _send_one(self, step: Step, position: int, move: Move, watch: Watch | None) -> Receipt:
        """Send one call and return the hub's reply. A code is added only here, so that no plan ever holds one."""
        call = move.call
        if move.needs_code:
            call = replace(call, private={**call.private, "code": self._codes[step.effect.subject.id]})
        if self._tracker:
            call = self._tracker.expect(position, call)
        try:
            async with asyncio.timeout(VERIFY_SECONDS if move.blocks else None):
                receipt = await writer.send(self._hub, call)
        except TimeoutError:
            # The hub replies to such a call only when the whole run has ended. A run that has begun was accepted.
            if watch and watch.has_changed:
                receipt = Receipt(Delivery.ACCEPTED)
            else:
                receipt = Receipt(Delivery.NO_REPLY, reason=_NO_ANSWER)
        if self._tracker:
            self._tracker.sent(position, receipt.context_id)
        if move.blocks and not receipt.context_id and watch and watch.first_context:
            # Only a good reply names the call's context. The start of the run shows it too.
            start = watch.first_context
            receipt = replace(receipt, context_id=start.parent_id or start.id)
        if receipt.context_id:
            self._execution.contexts.append(receipt.context_id)
        return receipt


def _not_sent(reason: str) -> SentCall:
    return SentCall(Receipt(Delivery.NOT_SENT, reason=reason))


def _may_follow(previous: Receipt, move: Move) -> bool:
    """Tell whether a call may go after one with this reply. The end of a pulse goes whenever its start has left."""
    if move.after_seconds:
        return previous.delivery is not Delivery.NOT_SENT
    return previous.delivery is Delivery.ACCEPTED


async def _failed_precondition(step: Step) -> str | None:
    """Return why a step's precondition keeps it from being sent, or None. One that cannot be checked has failed."""
    try:
        if step.precondition is None or await step.precondition():
            return None
    except BridgeError as error:
        return error.message
    return _CHANGED_MEANWHILE


async def _result_of_check(step: Step, sent: Sequence[SentCall]) -> EffectResult | None:
    """Return what the step's own check shows, or None where the hub's reply or a state says more."""
    assert step.check
    with suppress(TimeoutError, BridgeError):
        async with asyncio.timeout(VERIFY_SECONDS):
            if await step.check():
                created = step.created() if step.created else None
                return EffectResult(Outcome.VERIFIED, created=created)
    if all(call.receipt.delivery is Delivery.ACCEPTED and call.watch is None for call in sent):
        return EffectResult(Outcome.UNVERIFIED, "Home Assistant accepted it, but does not show it yet.")
    return None
