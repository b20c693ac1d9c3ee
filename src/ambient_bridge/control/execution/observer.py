"""Tell what has become of one step that was sent, and of all that follows from it.

States say whether a device moved. A routine's trace says which of its steps ran and how it ended. What was seen
outranks what the hub replied, since a reply can fail after the device has moved.
"""

import asyncio
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any, TypeAlias

from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution import routine_results
from ambient_bridge.control.execution.runs import RunTraces, is_run, passed_over
from ambient_bridge.control.execution.traced_calls import (
    is_against_its_group,
    is_other_way,
    is_set_by_a_scene,
    real_goal,
)
from ambient_bridge.control.execution.verification import EffectResult, Watch, has_a_cause
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.receipts import Delivery, Receipt
from ambient_bridge.hub.traces import RUNNING

SentCall: TypeAlias = tuple[Receipt, Watch | None]

_WORST_LAST: tuple[Outcome | None, ...] = (
    *(Outcome.UNCHANGED, Outcome.VERIFIED, Outcome.IN_PROGRESS),
    *(Outcome.UNVERIFIED, Outcome.FAILED, Outcome.UNKNOWN),
)
_LINK_LOST = EffectResult(Outcome.UNKNOWN, "The link to Home Assistant was lost after sending.")
_ACCEPTED = Receipt(Delivery.ACCEPTED)
_NOT_SEEN_THROUGH = "The bridge cannot see what came of these steps."
_JUDGED_ONE_BY_ONE = "The guard has each of its calls judged as it comes."
_NOT_REACHED = "The run ended early, before this step."


class StepObserver:
    def __init__(
        self, hub: Hub, own: Effect, sent: Sequence[SentCall], following: Sequence[tuple[Effect, Watch | None]]
    ) -> None:
        self._hub, self._sent = hub, sent
        self.effects = [own, *(effect for effect, _ in following)]
        self._watches = [sent[-1][1] if sent else None, *(watch for _, watch in following)]
        self._receipt = next((r for r, _ in sent if r.delivery is not Delivery.ACCEPTED), _ACCEPTED)
        self._traces = RunTraces(hub, [receipt for receipt, _ in sent])
        self._is_late = self._is_cut_off = False
        self.results = [EffectResult(None, provisional=True)] * len(self.effects)
        """One for each effect, in order. One that is not provisional stays as it is."""

    async def look(self, seconds: float, lost: "asyncio.Future[Any]", *, late: bool = False) -> None:
        """Bring the results up to date, after waiting up to so many seconds for the states that are due.

        A look is `late` once the caller has its answer. By then a person may have done what the step did not.
        """
        deadline = asyncio.get_running_loop().time() + seconds
        self._is_late = late
        if any(receipt.delivery is not Delivery.NOT_SENT for receipt, _ in self._sent):
            await _wait_for([] if late else [watch for _, watch in self._sent if watch], deadline, lost)
            await self._read_traces()
            if due := self._due():
                await _wait_for(due, deadline, lost)
                await self._read_traces()
        self._is_cut_off = lost.done()
        if late:
            self.yield_to_another(self._moved_by_others())
        if not (late and self._is_cut_off):
            self._judge()

    def yield_to_another(self, entity_ids: Set[str]) -> None:
        """Take note that someone else acts on these entities. One that had not set out will now move for them."""
        for position, (effect, result) in enumerate(zip(self.effects, self.results, strict=True)):
            if effect.subject.id in entity_ids and result.outcome not in (None, Outcome.IN_PROGRESS):
                self.results[position] = replace(result, provisional=False)

    @property
    def is_running(self) -> bool:
        """Whether one of its routines has still to end."""
        pairs = zip(self.effects, self.results, strict=True)
        return any(is_run(effect) and result.outcome is Outcome.IN_PROGRESS for effect, result in pairs)

    async def _read_traces(self) -> None:
        routines = {}
        for effect, watch in zip(self.effects, self._watches, strict=True):
            if is_run(effect) and (watch is None or watch.first_context or effect is self.effects[0]):
                routines[effect.subject.id] = effect.subject
        for routine in routines.values():
            await self._traces.read(as_entity(routine))
        for effect, watch in zip(self.effects, self._watches, strict=True):
            if watch and UNKNOWN_VALUE in effect.change.values.values():
                step = self._traces.step_behind(effect)
                if step and (goal := real_goal(step, effect, self._hub.home.info)):
                    watch.aim_at(goal)

    def _moved_by_others(self) -> set[str]:
        moved = set()
        for effect, watch in zip(self.effects, self._watches, strict=True):
            if watch and any(has_a_cause(one) and not self._traces.owns(one) for one in watch.responses):
                moved.add(effect.subject.id)
        return moved

    def _due(self) -> list[Watch]:
        """Return the watches on devices whose call has been made, and which have not been given up on yet."""
        due = []
        for position, (effect, watch) in enumerate(zip(self.effects, self._watches, strict=True)):
            if position == 0 or self.results[position].outcome or watch is None or watch.settled.done():
                continue
            is_taken = self._was_called(effect, watch) and not self._is_untaken(effect, watch)
            if is_taken and not passed_over(self._hub.home, effect):
                due.append(watch)
        return due

    def _judge(self) -> None:
        """A routine is judged after its steps, which follow it in the list."""
        positions = range(len(self.effects))
        for position in sorted(positions, key=lambda position: (_is_routine(self.effects[position]), -position)):
            if self.results[position].provisional:
                effect = self.effects[position]
                result = self._followed(effect, self._watches[position]) if position else self._own()
                self.results[position] = self._of_routine(effect, result) if _is_routine(effect) else result
        is_running = self.is_running
        for position, result in enumerate(self.results):
            if result.outcome is None:
                self.results[position] = replace(result, provisional=result.provisional and is_running)

    def _own(self) -> EffectResult:
        goal = self.effects[0].change.goal
        if goal and not goal.shows_failure and self._receipt.delivery is Delivery.ERROR:
            return EffectResult(Outcome.FAILED, self._receipt.reason)
        telling = [(r, watch) for r, watch in self._sent if watch or r.delivery is not Delivery.ACCEPTED]
        results = [self._of_call(receipt, watch) for receipt, watch in telling or [(self._receipt, None)]]
        worst = max(results, key=lambda result: _WORST_LAST.index(result.outcome))
        if worst.outcome is Outcome.FAILED and any(result.outcome is Outcome.VERIFIED for result in results):
            return replace(worst, outcome=Outcome.UNVERIFIED, reason=f"Only part of it was done. {worst.reason}")
        return worst

    def _followed(self, effect: Effect, watch: Watch | None) -> EffectResult:
        if self._receipt.delivery is Delivery.NOT_SENT:
            return self._of_call(self._receipt, watch)
        if not self._was_called(effect, watch):
            return self._of_uncalled(effect, watch)
        if self._is_untaken(effect, watch):
            return EffectResult(None, "Its step could go either way, and did not go this way.", provisional=True)
        step, receipt = self._traces.step_behind(effect), self._receipt
        if step:
            receipt = Receipt(Delivery.ERROR, reason="Its step gave an error.") if step.error else _ACCEPTED
        result = self._of_call(receipt, watch)
        if result.outcome is Outcome.UNVERIFIED and (why := passed_over(self._hub.home, effect)):
            return EffectResult(Outcome.SKIPPED, why)
        if result.outcome is Outcome.UNCHANGED:
            # A step that has not shown yet may still take the entity away from here.
            is_open = any(w and not w.settled.done() and self._was_called(one, w) for one, w in self._rivals(effect))
            return replace(result, provisional=is_open)
        return result

    def _rivals(self, effect: Effect) -> list[tuple[Effect, Watch | None]]:
        """Return the other ways in which the step may change an effect's entity."""
        pairs = () if effect.lasting else zip(self.effects, self._watches, strict=True)
        return [(one, watch) for one, watch in pairs if one is not effect and one.subject.id == effect.subject.id]

    def _is_untaken(self, effect: Effect, watch: Watch | None) -> bool:
        """Tell whether one call could have gone several ways, as a toggle can, and did not go this one."""
        if effect.certain or effect.lasting:
            return False
        source = self._source(effect)
        others = [(one, other) for one, other in self._rivals(effect) if self._source(one) == source]
        if effect.change.values and any(one.change.values == effect.change.values for one, _ in others) and watch:
            return is_other_way(effect, self._hub.home.info)
        if not others or (watch and watch.responses):
            return False
        if watch is None:
            return is_set_by_a_scene(effect) or any(other for _, other in others)
        if is_against_its_group(effect):
            return True
        return watch.was_already_so or any(other and other.responses for _, other in others)

    def _source(self, effect: Effect) -> object:
        """Return what is equal for the effects of one call."""
        return effect.via, effect.step_service, self._traces.step_behind(effect)

    def _was_called(self, effect: Effect, watch: Watch | None) -> bool:
        """Tell whether the hub is known to have made the call behind an effect that follows from the step."""
        if effect.change.action is Action.RUN_UNSEEN:
            return effect.certain
        if watch and any(self._traces.owns(context) for context in watch.responses):
            return True
        if self._traces.step_behind(effect):
            return True
        runs = [trace for routine_id in effect.via for trace in self._traces.of(routine_id)]
        return effect.certain and not any(trace.gave_up or trace.run.outcome == RUNNING for trace in runs)

    def _of_uncalled(self, effect: Effect, watch: Watch | None) -> EffectResult:
        if effect.change.action is Action.RUN_UNSEEN:
            return EffectResult(None, _JUDGED_ONE_BY_ONE if effect.deferrable else _NOT_SEEN_THROUGH)
        if self._is_cut_off and watch:
            return _LINK_LOST
        gave_up = any(trace.gave_up for routine_id in effect.via for trace in self._traces.of(routine_id))
        if gave_up:
            return EffectResult(Outcome.FAILED if effect.certain else Outcome.SKIPPED, _NOT_REACHED)
        reason = "It depends on a condition or a wait, and has not been seen to happen."
        return EffectResult(None, reason, provisional=True)

    def _of_call(self, receipt: Receipt, watch: Watch | None) -> EffectResult:
        if receipt.delivery is Delivery.NOT_SENT:
            return EffectResult(Outcome.FAILED, f"It was not sent. {receipt.reason}")
        seen = None
        if watch:
            seen = watch.seen(self._traces.owns) if self._is_late else watch.seen()
        is_cut_off = self._is_cut_off and (watch is not None or receipt.delivery is Delivery.NO_REPLY)
        if seen and not (is_cut_off and seen.provisional):
            return replace(seen, reason=seen.reason or receipt.reason)
        if is_cut_off:
            return _LINK_LOST
        may_follow = watch is not None
        if receipt.delivery is Delivery.NO_REPLY:
            return EffectResult(Outcome.UNKNOWN, receipt.reason, may_follow)
        if receipt.delivery is Delivery.ERROR:
            outcome = Outcome.UNVERIFIED if watch and watch.has_changed else Outcome.FAILED
            return EffectResult(outcome, receipt.reason, may_follow)
        if watch and not watch.settled.done():
            return EffectResult(Outcome.UNVERIFIED, "Home Assistant accepted it, but it has not been seen.", True)
        return EffectResult(
            Outcome.UNVERIFIED, "Home Assistant accepted it, and no state shows its result.", may_follow
        )

    def _of_routine(self, effect: Effect, by_state: EffectResult) -> EffectResult:
        home = self._hub.home
        routine = home.entities.get(effect.subject.id, effect.subject)
        results = list(zip(self.effects, self.results, strict=True))
        if routine.domain == "scene":
            return routine_results.of_scene(home, as_entity(routine), by_state, results)
        if self._is_cut_off and by_state.outcome is not Outcome.VERIFIED:
            return by_state
        return routine_results.of_run(home, as_entity(routine), by_state, self._traces.of(routine.id), results)


def _is_routine(effect: Effect) -> bool:
    return effect.change.action is Action.RUN and effect.subject.domain in DEFINED


async def _wait_for(watches: Sequence[Watch], deadline: float, lost: "asyncio.Future[Any]") -> None:
    loop = asyncio.get_running_loop()
    while (unsettled := [watch.settled for watch in watches if not watch.settled.done()]) and not lost.done():
        if (left := deadline - loop.time()) <= 0:
            return
        await asyncio.wait([*unsettled, lost], timeout=left, return_when=asyncio.FIRST_COMPLETED)
