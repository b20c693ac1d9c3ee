"""Put the outcomes of a request that was sent into words, as in `Failed: lock Back Door; done: turn off Hallway.`"""

from collections import defaultdict
from collections.abc import Sequence

from ambient_bridge.approvals.effect_words import deeds
from ambient_bridge.approvals.endings import Ending, attempted, ending_from, is_left_open, ran_in_part, requested
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.phrases import capital

_OUTCOME_WORDS = {
    Outcome.STOPPED: "stopped by the guard",
    Outcome.FAILED: "failed",
    Outcome.UNKNOWN: "outcome unknown",
    Outcome.UNVERIFIED: "sent but not confirmed",
    Outcome.IN_PROGRESS: "still under way",
    Outcome.VERIFIED: "done",
    Outcome.UNCHANGED: "already so",
    Outcome.SKIPPED: "skipped",
}
"""In the order in which a summary lists them, the worst first."""


def standing(effects: Sequence[EffectReport]) -> str:
    """Return how an operation that was sent has ended, in a word or two."""
    if ending_from(effects) is Ending.PARTLY:
        return "partly done"
    outcomes = list(_by_outcome(requested(effects)))
    if not outcomes:
        return _OUTCOME_WORDS[Outcome.UNVERIFIED]
    return _OUTCOME_WORDS[outcomes[0]]


def what_happened(effects: Sequence[EffectReport]) -> str:
    """Return the title of an operation that was sent, to stand beside its ending.

    Where all went one way, the ending says which, as for `Unlock Main Entrance`. Otherwise this is the summary.
    """
    tried = attempted(effects) or requested(effects)
    groups = _by_outcome(tried)
    if len(groups) == 1 and Outcome.SKIPPED not in groups and not any(map(ran_in_part, tried)):
        (only_group,) = groups.values()
        return capital(deeds(only_group))
    return outcome_words(tried).removesuffix(".")


def outcome_words(effects: Sequence[EffectReport]) -> str:
    """Return one sentence that lists these effects by their outcomes, the worst first.

    What was skipped leads if it is why the request fell short, as when a lock was left out.
    """
    groups = _by_outcome(effects)
    skips_matter = ending_from(effects) is Ending.FAILED or any(map(is_left_open, effects))
    if skips_matter and Outcome.SKIPPED in groups and Outcome.FAILED not in groups:
        groups = {Outcome.SKIPPED: groups[Outcome.SKIPPED], **groups}
    clauses: dict[str, list[EffectReport]] = defaultdict(list)
    for outcome, group in groups.items():
        for effect in group:
            label = "only in part" if ran_in_part(effect) else _OUTCOME_WORDS[outcome]
            clauses[label].append(effect)
    return capital("; ".join(f"{label}: {deeds(group)}" for label, group in clauses.items())) + "."


def unplanned_words(effects: Sequence[EffectReport]) -> str:
    """Return a sentence on what followed although it was neither allowed nor approved, or nothing."""
    unplanned = []
    for effect in effects:
        if effect.unplanned and effect.outcome is not Outcome.STOPPED and effect.decision is not Decision.ALLOW:
            unplanned.append(effect)
    doing = deeds(unplanned)
    if not doing:
        return ""
    return f" It went on to {doing}, which was not in the plan."


def _by_outcome(effects: Sequence[EffectReport]) -> dict[Outcome, list[EffectReport]]:
    """Return the effects that have an outcome, grouped by it, the worst first."""
    done = {(effect.entity_id, effect.action) for effect in effects if effect.outcome is Outcome.VERIFIED}
    groups: dict[Outcome, list[EffectReport]] = defaultdict(list)
    for effect in effects:
        # Where two branches do the same thing, the one that was not taken says nothing new.
        is_repeat = effect.outcome is Outcome.UNCHANGED and (effect.entity_id, effect.action) in done
        if effect.outcome and not is_repeat:
            groups[effect.outcome].append(effect)
    return {outcome: groups[outcome] for outcome in _OUTCOME_WORDS if outcome in groups}
