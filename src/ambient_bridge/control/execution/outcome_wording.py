"""Put the outcomes of a request into words."""

from collections import defaultdict
from collections.abc import Sequence

from ambient_bridge.approvals.effect_words import deeds
from ambient_bridge.approvals.endings import Ending, attempted, ending_from, is_left_open, ran_in_part, requested
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.phrases import capital

_OUTCOMES = {
    Outcome.STOPPED: "stopped by the guard",
    Outcome.FAILED: "failed",
    Outcome.UNKNOWN: "outcome unknown",
    Outcome.UNVERIFIED: "sent but not confirmed",
    Outcome.IN_PROGRESS: "still under way",
    Outcome.VERIFIED: "done",
    Outcome.UNCHANGED: "already so",
    Outcome.SKIPPED: "skipped",
}


def standing(effects: Sequence[EffectReport]) -> str:
    """Return how an operation that was carried out has ended, in a word or two."""
    if ending_from(effects) is Ending.PARTLY:
        return "partly done"
    return _OUTCOMES[next(iter(_by_outcome(requested(effects))), Outcome.UNVERIFIED)]


def what_happened(effects: Sequence[EffectReport]) -> str:
    """Return the title of an operation that was sent, to stand beside its ending.

    Where all went one way, the ending says which, as for `Unlock Main Entrance`. Otherwise this is the summary.
    """
    tried = attempted(effects) or requested(effects)
    groups = _by_outcome(tried)
    if len(groups) == 1 and Outcome.SKIPPED not in groups and not any(map(ran_in_part, tried)):
        return capital(deeds(*groups.values()))
    return outcome_words(tried).removesuffix(".")


def _by_outcome(effects: Sequence[EffectReport]) -> dict[Outcome, list[EffectReport]]:
    """Return the effects that have an outcome, the worst first."""
    done = {(effect.entity_id, effect.action) for effect in effects if effect.outcome is Outcome.VERIFIED}
    groups: dict[Outcome, list[EffectReport]] = {outcome: [] for outcome in _OUTCOMES}
    for effect in effects:
        # Where two branches do the same thing, the one that was not taken says nothing new.
        is_repeat = effect.outcome is Outcome.UNCHANGED and (effect.entity_id, effect.action) in done
        if effect.outcome and not is_repeat:
            groups[effect.outcome].append(effect)
    return {outcome: group for outcome, group in groups.items() if group}


def outcome_words(effects: Sequence[EffectReport]) -> str:
    groups = _by_outcome(effects)
    skips_matter = ending_from(effects) is Ending.FAILED or any(map(is_left_open, effects))
    if skips_matter and Outcome.SKIPPED in groups and Outcome.FAILED not in groups:
        groups = {Outcome.SKIPPED: groups[Outcome.SKIPPED], **groups}
    clauses: dict[str, list[EffectReport]] = defaultdict(list)
    for outcome, group in groups.items():
        for effect in group:
            clauses["only in part" if ran_in_part(effect) else _OUTCOMES[outcome]].append(effect)
    return capital("; ".join(f"{words}: {deeds(group)}" for words, group in clauses.items())) + "."


def unplanned_words(effects: Sequence[EffectReport]) -> str:
    """Return a sentence on what followed although it was neither allowed nor approved, or nothing."""
    unplanned = (effect for effect in effects if effect.unplanned and effect.outcome is not Outcome.STOPPED)
    doing = deeds(effect for effect in unplanned if effect.decision is not Decision.ALLOW)
    return f" It went on to {doing}, which was not in the plan." if doing else ""
