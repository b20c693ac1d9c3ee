"""Send a plan's calls, each once, and find out from the hub's states what became of every effect."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ambient_bridge.approvals.operation import Memento
from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution.runs import broke_off, passed_over
from ambient_bridge.control.execution.verification import VERIFY_SECONDS, EffectResult, StateWatcher, Watch
from ambient_bridge.control.planning.plan import Judged, Plan, PlannedStep
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import Move
from ambient_bridge.home.effects import Effect
from ambient_bridge.hub import writer
from ambient_bridge.hub.writer import Delivery, Receipt

_WORST_LAST: tuple[Outcome | None, ...] = (
    *(Outcome.UNCHANGED, Outcome.VERIFIED, Outcome.IN_PROGRESS),
    *(Outcome.UNVERIFIED, Outcome.FAILED, Outcome.UNKNOWN),
)
_NO_ANSWER = "Home Assistant has not answered yet."
_LINK_LOST = "The link to Home Assistant was lost after sending."


@dataclass(slots=True)
class Execution:
    results: dict[int, EffectResult] = field(default_factory=dict)
    """By the `id()` of each judged effect that was to happen now."""
    contexts: list[str] = field(default_factory=list)
    mementos: list[Memento] = field(default_factory=list)


class Executor:
    def __init__(self, plan: Plan, codes: Mapping[str, str], tell: Callable[[int, int], Awaitable[None]]) -> None:
        self._plan, self._codes, self._tell = plan, codes, tell
        self._hub = plan.context.hub
        self._lost = self._hub.link_lost()
        self._watcher = StateWatcher(self._hub.home)
        self._execution = Execution()
        self._total = sum(judged.happens_now for judged in plan.effects)

    async def run(self) -> Execution:
        before = {id: self._hub.home.entities.get(id) for id in self._plan.moved}
        with self._watcher.posted():
            await asyncio.gather(*(self._take(planned) for planned in self._plan.active), self._tell(0, self._total))
        for planned in self._plan.active:
            for judged in (judged for judged in planned.effects if judged.happens_now):
                effect, outcome = judged.effect, self._execution.results[id(judged)].outcome
                old, new = before[effect.entity.id] or effect.entity, self._hub.home.entities.get(effect.entity.id)
                undo_data = planned.step.undo_data if judged is planned.effects[0] else None
                differs = new and (old.state, old.attributes) != (new.state, new.attributes)
                if differs or (undo_data is not None and outcome is not Outcome.FAILED):
                    new = new or old
                    states = (old.state, dict(old.attributes), new.state, dict(new.attributes))
                    memento = Memento(old.id, effect.change.action, dict(effect.change.values), *states, undo_data)
                    self._execution.mementos.append(memento)
        return self._execution

    async def _take(self, planned: PlannedStep) -> None:
        own, *following = (judged for judged in planned.effects if judged.happens_now)
        watches = [self._watch(judged) for judged in following]
        sent = await self._send(planned.step)
        receipt = next((r for r, _ in sent if r.delivery is not Delivery.ACCEPTED), Receipt(Delivery.ACCEPTED))
        expected = [watch for _, watch in sent if watch]
        expected += [watch for j, watch in zip(following, watches, strict=True) if watch and self._is_due(j.effect)]
        if any(r.delivery is not Delivery.NOT_SENT for r, _ in sent):
            await self._wait_for(expected)
        results = [await self._own_result(planned.step, sent)]
        if results[0].outcome is Outcome.VERIFIED and await broke_off(self._hub, own.effect):
            results[0] = EffectResult(Outcome.FAILED, "A step gave an error, and the steps after it did not run.")
        results += [self._followed(receipt, watch, j.effect) for j, watch in zip(following, watches, strict=True)]
        if results[0].outcome is Outcome.FAILED and any(watch and watch.stirred for watch in watches):
            results[0] = EffectResult(Outcome.UNVERIFIED, f"It ran in part. {results[0].reason}")
        self._execution.results |= {id(j): result for j, result in zip((own, *following), results, strict=True)}
        await self._tell(len(self._execution.results), self._total)

    def _is_due(self, effect: Effect) -> bool:
        return effect.certain and effect.lasting and not passed_over(self._hub.home, effect)

    def _followed(self, receipt: Receipt, watch: Watch | None, effect: Effect) -> EffectResult:
        result = self._result(receipt, watch, effect.certain and effect.lasting)
        why = passed_over(self._hub.home, effect) if result.outcome in (None, Outcome.UNVERIFIED) else None
        if why:
            return EffectResult(Outcome.SKIPPED, why)
        overtaken = result.outcome is None and effect.certain
        return (
            EffectResult(None, "The request changes it in another way too, and this was not seen.")
            if overtaken
            else result
        )

    def _watch(self, judged: Judged) -> Watch | None:
        goal = judged.effect.change.goal
        return self._watcher.watch(judged.effect.entity.id, goal) if goal else None

    async def _send(self, step: Step) -> list[tuple[Receipt, Watch | None]]:
        goals = [move.goal for move in step.moves]
        if goals and not any(goals):
            goals[-1] = step.effect.change.goal
        sent: list[tuple[Receipt, Watch | None]] = []
        for move, goal in zip(step.moves, goals, strict=True):
            last = sent[-1][0].delivery if sent else Delivery.ACCEPTED
            if last is Delivery.NOT_SENT or (last is not Delivery.ACCEPTED and not move.after_seconds):
                sent.append((Receipt(Delivery.NOT_SENT, reason="The call before it did not succeed."), None))
                break
            if move.after_seconds:
                await asyncio.sleep(move.after_seconds)
            watch = self._watcher.watch(step.effect.entity.id, goal) if goal else None
            sent.append((await self._send_one(step, move, watch), watch))
        return sent

    async def _send_one(self, step: Step, move: Move, watch: Watch | None) -> Receipt:
        call = move.call
        if move.needs_code:
            call = replace(call, private={**call.private, "code": self._codes[step.effect.entity.id]})
        try:
            async with asyncio.timeout(VERIFY_SECONDS if move.blocks else None):
                receipt = await writer.send(self._hub, call)
        except TimeoutError:
            began = watch is not None and watch.settled.done()
            return Receipt(Delivery.ACCEPTED) if began else Receipt(Delivery.NO_REPLY, reason=_NO_ANSWER)
        if receipt.context_id:
            self._execution.contexts.append(receipt.context_id)
        return receipt

    async def _wait_for(self, watches: Sequence[Watch]) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + VERIFY_SECONDS
        while (open := [w.settled for w in watches if not w.settled.done()]) and not self._lost.done():
            if (left := deadline - loop.time()) <= 0:
                return
            await asyncio.wait([*open, self._lost], timeout=left, return_when=asyncio.FIRST_COMPLETED)

    async def _own_result(self, step: Step, sent: Sequence[tuple[Receipt, Watch | None]]) -> EffectResult:
        telling = [(receipt, watch) for receipt, watch in sent if watch or receipt.delivery is not Delivery.ACCEPTED]
        results = [self._result(receipt, watch, True) for receipt, watch in telling]
        if step.check and all(receipt.delivery is not Delivery.NOT_SENT for receipt, _ in sent):
            with suppress(TimeoutError, BridgeError):
                async with asyncio.timeout(VERIFY_SECONDS):
                    confirmed = await step.check()
                if confirmed:
                    return EffectResult(Outcome.VERIFIED)
            results = results or [
                EffectResult(Outcome.UNVERIFIED, "Home Assistant accepted it, but does not show it yet.")
            ]
        worst = max(results, key=lambda r: _WORST_LAST.index(r.outcome), default=None)
        if worst and worst.outcome is Outcome.FAILED and any(r.outcome is Outcome.VERIFIED for r in results):
            return EffectResult(Outcome.UNVERIFIED, f"Only part of it was done. {worst.reason}")
        return worst or self._result(Receipt(Delivery.ACCEPTED), None, True)

    def _result(self, receipt: Receipt, watch: Watch | None, certain: bool) -> EffectResult:
        """What was seen outranks what the hub said: a reply can fail after the device has moved."""
        if receipt.delivery is Delivery.NOT_SENT:
            return EffectResult(Outcome.FAILED, f"It was not sent. {receipt.reason}")
        seen = watch.seen() if watch else None
        cut_off = receipt.delivery is Delivery.NO_REPLY or (self._lost.done() and watch is not None)
        if seen and not (cut_off and seen.outcome is Outcome.IN_PROGRESS):
            return replace(seen, reason=seen.reason or receipt.reason)
        if cut_off:
            return EffectResult(Outcome.UNKNOWN, _LINK_LOST if self._lost.done() else receipt.reason)
        if receipt.delivery is Delivery.ERROR:
            return EffectResult(Outcome.UNVERIFIED if watch and watch.stirred else Outcome.FAILED, receipt.reason)
        if not certain:
            return EffectResult(None, "It depends on a condition or a wait, and has not been seen to happen.")
        if not watch:
            return EffectResult(Outcome.UNVERIFIED, "Home Assistant accepted it, and no state shows its result.")
        return EffectResult(
            Outcome.UNVERIFIED, f"Home Assistant accepted it, but it was not seen within {VERIFY_SECONDS} s."
        )
