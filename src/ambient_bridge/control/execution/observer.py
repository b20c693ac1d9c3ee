"""Tell what has become of one step that was sent, and of all that follows from it.

States say whether a device moved. A routine's trace says which of its steps ran and how it ended. What was seen
outranks what the hub replied, since a reply can fail after the device has moved.
"""

import asyncio
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution import routine_results
from ambient_bridge.control.execution.call_results import LINK_LOST, result_of_call, worst_result
from ambient_bridge.control.execution.runs import RunTraces, is_run, passed_over
from ambient_bridge.control.execution.traced_calls import (
    is_against_its_group,
    is_other_way,
    is_set_by_a_scene,
    real_goal,
)
from ambient_bridge.control.execution.verification import EffectResult, SentCall, Watch, WatchedEffect, has_a_cause
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.receipts import Delivery, Receipt
from ambient_bridge.hub.traces import RUNNING

_ACCEPTED = Receipt(Delivery.ACCEPTED)
_NOT_SEEN_THROUGH = "The bridge cannot see what came of these steps."
_JUDGED_ONE_BY_ONE = "The guard has each of its calls judged as it comes."
_NOT_REACHED = "The run ended early, before this step."


class StepObserver:
    """Works out the result of a step's `own` effect, and of the effects `following` from it, as the news comes in."""

    def __init__(self, hub: Hub, own: Effect, sent: Sequence[SentCall], following: Sequence[WatchedEffect]) -> None:
        self._hub = hub
        self._sent = sent
        own_watch = sent[-1].watch if sent else None
        self._watched = [WatchedEffect(own, own_watch), *following]
        self.effects = [watched.effect for watched in self._watched]
        """The step's own effect, and then those that follow from it."""
        self._receipt = _receipt_of_step(sent)
        self._traces = RunTraces(hub, [call.receipt for call in sent])
        self._is_late = False
        self._is_link_lost = False
        self.results = [EffectResult(None, provisional=True)] * len(self.effects)
        """One for each effect, in order. One that is not provisional stays as it is."""

    async def look(self, seconds: float, link_lost: "asyncio.Future[Any]", *, late: bool = False) -> None:
        """Bring the results up to date, after waiting up to so many seconds for the states that are due.

        A look is `late` once the caller has its answer. By then a person may have done what the step did not.
        """
        deadline = asyncio.get_running_loop().time() + seconds
        self._is_late = late
        if any(call.receipt.delivery is not Delivery.NOT_SENT for call in self._sent):
            if not late:
                await _wait_for([call.watch for call in self._sent if call.watch], deadline, link_lost)
            await self._read_traces()
            due = self._due_watches()
            if due:
                await _wait_for(due, deadline, link_lost)
                await self._read_traces()
        self._is_link_lost = link_lost.done()
        if late:
            self.stop_crediting(self._moved_by_others())
            if self._is_link_lost:
                return
        self._judge()

    def stop_crediting(self, entity_ids: Set[str]) -> None:
        """Make the results on these entities final, because someone else now acts on them.

        A device that is on its way is still watched, and so is an effect that has no outcome yet.
        """
        for index, result in enumerate(self.results):
            if self.effects[index].subject.id in entity_ids and result.outcome not in (None, Outcome.IN_PROGRESS):
                self.results[index] = replace(result, provisional=False)

    @property
    def is_running(self) -> bool:
        """Whether one of the step's scripts or automations has still to end."""
        for effect, result in zip(self.effects, self.results, strict=True):
            if is_run(effect) and result.outcome is Outcome.IN_PROGRESS:
                return True
        return False

    async def _read_traces(self) -> None:
        """Read the traces of the routines that may have started, and watch for the values that their calls had."""
        routines: dict[str, Entity] = {}
        for index, (effect, watch) in enumerate(self._watched):
            may_have_started = index == 0 or watch is None or watch.first_context is not None
            # A service such as `script.reload` is run too, but only an entity has traces.
            if is_run(effect) and may_have_started and isinstance(effect.subject, Entity):
                routines[effect.subject.id] = effect.subject
        for routine in routines.values():
            await self._traces.read(routine)
        for effect, watch in self._watched:
            if watch is None or UNKNOWN_VALUE not in effect.change.values.values():
                continue
            step = self._traces.step_behind(effect)
            if step is None:
                continue
            goal = real_goal(step, effect, self._hub.home.info)
            if goal:
                watch.aim_at(goal)

    def _moved_by_others(self) -> set[str]:
        """Return the IDs of the entities that have moved for a user or an automation outside this step."""
        moved = set()
        for effect, watch in self._watched:
            if watch and any(self._is_someone_elses(context) for context in watch.responses):
                moved.add(effect.subject.id)
        return moved

    def _is_someone_elses(self, context: Context) -> bool:
        return has_a_cause(context) and not self._traces.owns(context)

    def _due_watches(self) -> list[Watch]:
        """Return the watches on following effects whose call has been made, and which have no outcome yet."""
        due = []
        for index, (effect, watch) in enumerate(self._watched):
            if index == 0 or self.results[index].outcome or watch is None or watch.settled.done():
                continue
            if not self._was_called(effect, watch) or self._went_another_way(effect, watch):
                continue
            if not passed_over(self._hub.home, effect):
                due.append(watch)
        return due

    def _judge(self) -> None:
        """Work out anew every result that is still provisional."""
        for index in self._judging_order():
            if not self.results[index].provisional:
                continue
            effect, watch = self._watched[index]
            result = self._own_result() if index == 0 else self._following_result(effect, watch)
            if _is_routine(effect):
                result = self._routine_result(effect, result)
            self.results[index] = result
        if self.is_running:
            return
        # With no routine left running, what has not happened by now never will.
        for index, result in enumerate(self.results):
            if result.outcome is None:
                self.results[index] = replace(result, provisional=False)

    def _judging_order(self) -> list[int]:
        """Return the indexes of the effects, with each routine after its steps, on which its result depends."""
        last_first = reversed(range(len(self.effects)))
        return sorted(last_first, key=lambda index: _is_routine(self.effects[index]))

    def _own_result(self) -> EffectResult:
        """Return the result of the step's own effect, which is that of its worst call."""
        goal = self.effects[0].change.goal
        if goal and not goal.shows_failure and self._receipt.delivery is Delivery.ERROR:
            return EffectResult(Outcome.FAILED, self._receipt.reason)
        results = []
        for receipt, watch in self._sent:
            # A call that was accepted and that no state can show says nothing either way.
            if watch or receipt.delivery is not Delivery.ACCEPTED:
                results.append(self._call_result(receipt, watch))
        if not results:
            return self._call_result(self._receipt, None)
        return worst_result(results)

    def _following_result(self, effect: Effect, watch: Watch | None) -> EffectResult:
        """Return the result of an effect that follows from the step, such as one action of a script."""
        if self._receipt.delivery is Delivery.NOT_SENT:
            return self._call_result(self._receipt, watch)
        if not self._was_called(effect, watch):
            return self._uncalled_result(effect, watch)
        if self._went_another_way(effect, watch):
            return EffectResult(None, "Its step could go either way, and did not go this way.", provisional=True)
        result = self._call_result(self._receipt_behind(effect), watch)
        if result.outcome is Outcome.UNVERIFIED:
            reason = passed_over(self._hub.home, effect)
            if reason:
                return EffectResult(Outcome.SKIPPED, reason)
        if result.outcome is Outcome.UNCHANGED:
            return replace(result, provisional=self._may_yet_be_moved(effect))
        return result

    def _receipt_behind(self, effect: Effect) -> Receipt:
        """Return how the call that makes an effect went: by the trace if that has it, or else as the step's did."""
        step = self._traces.step_behind(effect)
        if step is None:
            return self._receipt
        if step.error:
            return Receipt(Delivery.ERROR, reason="Its step gave an error.")
        return _ACCEPTED

    def _may_yet_be_moved(self, effect: Effect) -> bool:
        """Tell whether another call on the effect's entity has been made, and has still to show in its state."""
        for other, watch in self._others_on_its_entity(effect):
            if watch and not watch.settled.done() and self._was_called(other, watch):
                return True
        return False

    def _others_on_its_entity(self, effect: Effect) -> list[WatchedEffect]:
        """Return the other ways in which the step may change an effect's entity."""
        if effect.lasting:
            return []
        others = []
        for watched in self._watched:
            if watched.effect is not effect and watched.effect.subject.id == effect.subject.id:
                others.append(watched)
        return others

    def _went_another_way(self, effect: Effect, watch: Watch | None) -> bool:
        """Tell whether one call could have gone several ways, as a toggle can, and did not go this one."""
        if effect.certain or effect.lasting:
            return False
        alternatives = [other for other in self._others_on_its_entity(effect) if self._share_a_call(effect, other)]
        if not alternatives:
            return False
        other_watches = [other.watch for other in alternatives if other.watch]
        if watch is None:
            return is_set_by_a_scene(effect) or bool(other_watches)
        values = effect.change.values
        if values and any(other.effect.change.values == values for other in alternatives):
            return is_other_way(effect, self._hub.home.info)
        if watch.responses:
            return False
        if is_against_its_group(effect) or watch.was_already_so:
            return True
        return any(other_watch.responses for other_watch in other_watches)

    def _share_a_call(self, effect: Effect, other: WatchedEffect) -> bool:
        """Tell whether two effects come from one and the same call."""
        if effect.via != other.effect.via or effect.step_service != other.effect.step_service:
            return False
        return self._traces.step_behind(effect) == self._traces.step_behind(other.effect)

    def _was_called(self, effect: Effect, watch: Watch | None) -> bool:
        """Tell whether the hub is known to have made the call behind an effect that follows from the step."""
        if effect.change.action is Action.RUN_UNSEEN:
            return effect.certain
        if watch and any(self._traces.owns(context) for context in watch.responses):
            return True
        if self._traces.step_behind(effect):
            return True
        for trace in self._traces.leading_to(effect):
            if trace.gave_up or trace.run.outcome == RUNNING:
                return False
        return effect.certain

    def _uncalled_result(self, effect: Effect, watch: Watch | None) -> EffectResult:
        """Return the result of an effect whose call is not known to have been made."""
        if effect.change.action is Action.RUN_UNSEEN:
            return EffectResult(None, _JUDGED_ONE_BY_ONE if effect.deferrable else _NOT_SEEN_THROUGH)
        if self._is_link_lost and watch:
            return LINK_LOST
        if any(trace.gave_up for trace in self._traces.leading_to(effect)):
            return EffectResult(Outcome.FAILED if effect.certain else Outcome.SKIPPED, _NOT_REACHED)
        reason = "It depends on a condition or a wait, and has not been seen to happen."
        return EffectResult(None, reason, provisional=True)

    def _call_result(self, receipt: Receipt, watch: Watch | None) -> EffectResult:
        """Return the result of one call. In a late look, only the step's own contexts count as its doing."""
        seen = None
        if watch:
            seen = watch.seen(self._traces.owns) if self._is_late else watch.seen()
        return result_of_call(SentCall(receipt, watch), seen, is_link_lost=self._is_link_lost)

    def _routine_result(self, effect: Effect, by_state: EffectResult) -> EffectResult:
        """Return the result of a routine as a whole. `by_state` is what the routine's own state shows."""
        home = self._hub.home
        routine = home.entities.get(effect.subject.id, effect.subject)
        step_results = list(zip(self.effects, self.results, strict=True))
        if routine.domain == "scene":
            return routine_results.of_scene(home, routine, by_state, step_results)
        if self._is_link_lost and by_state.outcome is not Outcome.VERIFIED:
            return by_state
        return routine_results.of_run(home, routine, by_state, self._traces.of(routine.id), step_results)


class ObservedStep(NamedTuple):
    """A step's observer, with the position of each of its effects in the owner's report."""

    observer: StepObserver
    positions: Sequence[int]


def _receipt_of_step(sent: Sequence[SentCall]) -> Receipt:
    """Return the reply that stands for a whole step, which is the first that was not an acceptance."""
    for call in sent:
        if call.receipt.delivery is not Delivery.ACCEPTED:
            return call.receipt
    return _ACCEPTED


def _is_routine(effect: Effect) -> bool:
    return effect.change.action is Action.RUN and effect.subject.domain in DEFINED


async def _wait_for(watches: Sequence[Watch], deadline: float, link_lost: "asyncio.Future[Any]") -> None:
    """Wait until all the watches have settled, the link is lost, or the event loop's clock reaches the deadline."""
    loop = asyncio.get_running_loop()
    while not link_lost.done():
        unsettled = [watch.settled for watch in watches if not watch.settled.done()]
        seconds_left = deadline - loop.time()
        if not unsettled or seconds_left <= 0:
            return
        await asyncio.wait([*unsettled, link_lost], timeout=seconds_left, return_when=asyncio.FIRST_COMPLETED)
