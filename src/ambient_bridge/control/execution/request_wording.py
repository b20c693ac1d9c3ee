"""Name a request in words."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ambient_bridge.approvals.effect_words import deeds
from ambient_bridge.contract.operations import EffectReport, Outcome, ScheduleReport
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.clock import moment_words
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.phrases import capital

Openings: TypeAlias = Mapping[tuple[str, str | None], Action]
"""By entity ID and action, the opening of a guarded device that an effect amounts to."""


def question(
    effects: Sequence[EffectReport],
    openings: Openings | None = None,
    stand_ins: Mapping[str, str] | None = None,
    schedule: ScheduleReport | None = None,
) -> str:
    """Return an approval's title, which names the request. An opening that follows from it comes first.

    For example: `Run Good Night?`, or `This will unlock Main Entrance. Run Good Morning?`.
    `stand_ins` says by entity ID what each relay works, such as `a door lock`.
    """
    asked = [effect for effect in effects if effect.decision is Decision.CONFIRM and effect.outcome is None]
    named = _named(asked, effects)
    back = [effect for effect in _only_the_way_back(asked) if not effect.via]
    title = f"{capital(deeds(named))}{when_words(schedule)}{f', and then {deeds(back)}' if back else ''}?"
    if any(effect.action in MANAGING for effect in named):
        return title
    others = [effect for effect in effects if effect.outcome is None and effect not in (*named, *back)]
    return opening_warning(others, openings or {}, stand_ins or {}) + title


def when_words(schedule: ScheduleReport | None) -> str:
    """Return the end of a sentence, such as ` on Fri 1 Jan at 10:00 for 2 hours`, or nothing for a plain request."""
    if schedule is None:
        return ""
    parts = [
        f" when {schedule.when}" if schedule.when else "",
        f" {moment_words(schedule.at)}" if schedule.at else "",
        f" for {schedule.duration}" if schedule.duration else "",
    ]
    return "".join(parts)


def schedule_title(effects: Sequence[EffectReport]) -> str:
    """Return the title of a request that waits for its time, such as `Unlock Main Entrance`."""
    return capital(request_words(effects))


def what_was_asked(decision: Decision, effects: Sequence[EffectReport], schedule: ScheduleReport | None = None) -> str:
    """Return the title of a request that was not sent, such as `Turn on Lamp, which may unlock Main Entrance`."""
    active = [effect for effect in effects if effect.outcome is not Outcome.SKIPPED]
    deciding = [effect for effect in active if effect.decision is decision]
    if decision is Decision.ALLOW or not deciding:
        return capital(request_words(effects)) + when_words(schedule)
    return capital(asking_words(deciding, effects, when_words(schedule)))


def request_words(effects: Sequence[EffectReport]) -> str:
    """Return what a request itself asks for, without all that may follow from it."""
    return deeds(_own_steps(effects) or [effect for effect in effects if not effect.put_back])


def _own_steps(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects that the request names, outright or through a group.

    The entry that stands for all that is hidden has no action, and a client cannot request it.
    """
    planned = (effect for effect in effects if effect.action and not (effect.unplanned or effect.put_back))
    active = [effect for effect in planned if effect.outcome is not Outcome.SKIPPED]
    seen = [effect for effect in active if effect.action != Action.RUN_UNSEEN and not effect.knock_on]
    acted_on = {effect.entity_id for effect in seen}
    own = [effect for effect in seen if acted_on.isdisjoint(effect.via)]
    return own or [effect for effect in active if not (effect.via or effect.knock_on)]


def _named(asked: Sequence[EffectReport], effects: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects by which to name a request: the part that asks, or all of it where what follows asks.

    Saving an automation unlocks nothing: its other effects are what it would do each time it runs.
    """
    if managing := [effect for effect in asked if effect.action in MANAGING]:
        return managing
    requested = _own_steps(effects)
    first = [effect for effect in asked if not effect.put_back]
    if first and (not requested or all(effect in requested for effect in first)):
        return first
    return requested


def _only_the_way_back(asked: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects that ask, if all of them put the request back. Otherwise that goes without saying."""
    return asked if all(effect.put_back for effect in asked) else []


def opening_warning(effects: Sequence[EffectReport], openings: Openings, stand_ins: Mapping[str, str]) -> str:
    """Return a sentence on the openings among these effects, or nothing if there is none."""
    found, is_sure = [], True
    for effect in effects:
        if opening := openings.get((effect.entity_id, effect.action)):
            name = effect.name
            if effect.entity_id in stand_ins:
                name = f"{stand_ins[effect.entity_id]} by way of {name or effect.entity_id}"
            found.append(effect.model_copy(update={"action": opening, "name": name}))
            is_sure = is_sure and opening == effect.action and _is_sure(effect)
    return f"This {'will' if is_sure else 'may'} {deeds(found)}. " if found else ""


def _is_sure(effect: EffectReport) -> bool:
    return not (effect.knock_on or effect.conditional or effect.action in (None, Action.RUN_UNSEEN))


def asking_words(asked: Sequence[EffectReport], effects: Sequence[EffectReport], when: str = "") -> str:
    """Name the request, and then whatever follows from it and asks."""
    named = _named(asked, effects)
    if any(effect.action in MANAGING for effect in named):
        return deeds(named)
    following = [effect for effect in asked if effect not in named and not effect.put_back]
    clauses = []
    if sure := deeds(effect for effect in following if _is_sure(effect)):
        clauses.append(f"would {sure}")
    if maybe := deeds(effect for effect in following if not _is_sure(effect)):
        clauses.append(f"may {maybe}")
    words = f"{deeds(named)}{when}, which {' and '.join(clauses)}" if clauses else deeds(named) + when
    back = deeds(_only_the_way_back(asked))
    return f"{words}, and then {back}" if back else words
