"""Gather the effects that an owner reads as one thing: a vacuum with its rooms, and one sound on several speakers."""

from collections.abc import Iterable, Sequence

from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.home.actions import CLIENT_SOUNDS
from ambient_bridge.home.effects import strictest
from ambient_bridge.home.phrases import listed


def with_rooms_joined(effects: Iterable[EffectReport]) -> list[EffectReport]:
    """Return one effect for each vacuum that is sent to some rooms. It has the strictest verdict of them all."""
    effects = list(effects)
    sent = {effect.entity_id for effect in effects if _is_cleaning(effect)}
    visits = [effect for effect in effects if "room" in effect.values and effect.entity_id in sent]
    joined = []
    for effect in effects:
        if _is_cleaning(effect):
            joined.append(_with_visits(effect, [visit for visit in visits if visit.entity_id == effect.entity_id]))
        elif effect not in visits:
            joined.append(effect)
    return joined


def by_sound(effects: Iterable[EffectReport]) -> list[list[EffectReport]]:
    """Return the effects in order, each alone, but with the speakers together that play one thing and fare alike."""
    groups: dict[object, list[EffectReport]] = {}
    for position, effect in enumerate(effects):
        key: object = position
        if effect.action in CLIENT_SOUNDS:
            key = effect.model_dump_json(exclude={"entity_id", "name", "state"})
        groups.setdefault(key, []).append(effect)
    return list(groups.values())


def _is_cleaning(effect: EffectReport) -> bool:
    return effect.entity_id.startswith("vacuum.") and "rooms" in effect.values


def _with_visits(cleaning: EffectReport, visits: Sequence[EffectReport]) -> EffectReport:
    decision = strictest(effect.decision for effect in (cleaning, *visits) if effect.decision)
    deciding = [effect for effect in (cleaning, *visits) if effect.decision is decision]
    rules = dict.fromkeys(rule for effect in deciding for rule in effect.rules)
    reasons = [effect.reason for effect in deciding if effect.reason]
    if cleaning.decision is not decision:
        rooms = [str(visit.values["room"]) for visit in visits if visit.decision is decision]
        reasons.insert(0, f"this is because of {listed(rooms, 'and')}")
    reason = cleaning.reason if cleaning.outcome else "; ".join(dict.fromkeys(reasons)) or None
    return cleaning.model_copy(update={"decision": decision, "rules": list(rules), "reason": reason})
