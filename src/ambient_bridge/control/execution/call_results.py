"""Weigh the hub's reply to a call against what the states have shown, to give the call its outcome."""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.execution.verification import EffectResult, SentCall
from ambient_bridge.hub.receipts import Delivery

LINK_LOST = EffectResult(Outcome.UNKNOWN, "The link to Home Assistant was lost after sending.")

_BEST_TO_WORST: tuple[Outcome | None, ...] = (
    Outcome.UNCHANGED,
    Outcome.VERIFIED,
    Outcome.IN_PROGRESS,
    Outcome.UNVERIFIED,
    Outcome.FAILED,
    Outcome.UNKNOWN,
)


def result_of_call(call: SentCall, seen: EffectResult | None, *, is_link_lost: bool) -> EffectResult:
    """Return the result of one call. `seen` is what its watch shows, and outranks the reply to a call that was sent."""
    receipt, watch = call
    if receipt.delivery is Delivery.NOT_SENT:
        return EffectResult(Outcome.FAILED, f"It was not sent. {receipt.reason}")
    may_have_missed_news = is_link_lost and (watch is not None or receipt.delivery is Delivery.NO_REPLY)
    if may_have_missed_news and (seen is None or seen.provisional):
        return LINK_LOST
    if seen:
        return replace(seen, reason=seen.reason or receipt.reason)
    may_yet_show = watch is not None
    if receipt.delivery is Delivery.NO_REPLY:
        return EffectResult(Outcome.UNKNOWN, receipt.reason, provisional=may_yet_show)
    if receipt.delivery is Delivery.ERROR:
        outcome = Outcome.UNVERIFIED if watch and watch.has_changed else Outcome.FAILED
        return EffectResult(outcome, receipt.reason, provisional=may_yet_show)
    reason = "Home Assistant accepted it, and no state shows its result."
    if watch and not watch.settled.done():
        reason = "Home Assistant accepted it, but it has not been seen."
    return EffectResult(Outcome.UNVERIFIED, reason, provisional=may_yet_show)


def worst_result(results: Sequence[EffectResult]) -> EffectResult:
    """Return the result of a step from those of its calls. If one failed and another worked, it is done in part."""
    worst = max(results, key=lambda result: _BEST_TO_WORST.index(result.outcome))
    if worst.outcome is Outcome.FAILED and any(result.outcome is Outcome.VERIFIED for result in results):
        return replace(worst, outcome=Outcome.UNVERIFIED, reason=f"Only part of it was done. {worst.reason}")
    return worst
