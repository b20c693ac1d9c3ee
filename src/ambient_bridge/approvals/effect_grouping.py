"""Gather the effects that an owner reads as one thing: a vacuum with its rooms, and one sound on several speakers."""

from collections.abc import Iterable, Sequence

from ambient_bridge.contract.operations import EffectReport
from ambient_bridge.home.actions import CLIENT_SOUNDS
from ambient_bridge.home.effects import strictest
from ambient_bridge.home.phrases import listed


def with_rooms_joined(effects: Iterable[EffectReport]) -> list[EffectReport]:
    """Return the effects with only one for each vacuum that is sent to some rooms, which has their strictest verdict.

    A plan has an effect for the cleaning as a whole, and one for the visit to each room.
    """
    effects = list(effects)
    visits: dict[str, list[EffectReport]] = {effect.entity_id: [] for effect in effects if _is_cleaning(effect)}
    for effect in effects:
        if "room" in effect.values and effect.entity_id in visits:
            visits[effect.entity_id].append(effect)
    joined = []
    for effect in effects:
        if _is_cleaning(effect):
            joined.append(_with_visits(effect, visits[effect.entity_id]))
        elif effect not in visits.get(effect.entity_id, ()):
            joined.append(effect)
    return joined


def by_sound(effects: Iterable[EffectReport]) -> list[list[EffectReport]]:
    """Return the effects in order, in groups of one. Only speakers that differ in nothing but their name share one."""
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
    """Return the cleaning with the strictest decision of it and its visits, and the rules and reasons behind that."""
    effects = (cleaning, *visits)
    decision = strictest(effect.decision for effect in effects if effect.decision)
    rules: list[str] = []
    reasons = []
    if cleaning.decision is not decision:
        rooms = [str(visit.values["room"]) for visit in visits if visit.decision is decision]
        reasons.append(f"this is because of {listed(rooms, 'and')}")
    for effect in effects:
        if effect.decision is decision:
            rules += effect.rules
            if effect.reason:
                reasons.append(effect.reason)
    reason = "; ".join(dict.fromkeys(reasons)) or None
    if cleaning.outcome:
        reason = cleaning.reason
    return cleaning.model_copy(update={"decision": decision, "rules": list(dict.fromkeys(rules)), "reason": reason})
