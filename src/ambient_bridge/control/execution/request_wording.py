"""Name a request in words, as in `unlock Main Entrance for 10 minutes`, for titles and summaries."""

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
    unsent = [effect for effect in effects if effect.outcome is None]
    asking = [effect for effect in unsent if effect.decision is Decision.CONFIRM]
    named = _effects_to_name(asking, effects)
    put_back = [effect for effect in _put_back_to_mention(asking) if not effect.via]
    title = capital(deeds(named)) + when_words(schedule)
    if put_back:
        title += f", and then {deeds(put_back)}"
    title += "?"
    if _has_an_edit(named):
        return title
    others = [effect for effect in unsent if effect not in named and effect not in put_back]
    return opening_warning(others, openings or {}, stand_ins or {}) + title


def opening_warning(effects: Sequence[EffectReport], openings: Openings, stand_ins: Mapping[str, str]) -> str:
    """Return a sentence such as `This may unlock Main Entrance. `, or nothing if none of these effects opens."""
    as_openings = []
    verb = "will"
    for effect in effects:
        opening = openings.get((effect.entity_id, effect.action))
        if not opening:
            continue
        name = effect.name
        if effect.entity_id in stand_ins:
            name = f"{stand_ins[effect.entity_id]} by way of {name or effect.entity_id}"
        as_openings.append(effect.model_copy(update={"action": opening, "name": name}))
        if opening != effect.action or _is_uncertain(effect):
            verb = "may"
    if not as_openings:
        return ""
    return f"This {verb} {deeds(as_openings)}. "


def schedule_title(effects: Sequence[EffectReport]) -> str:
    """Return the title of a request that waits for its time, such as `Unlock Main Entrance`."""
    return capital(request_words(effects))


def what_was_asked(decision: Decision, effects: Sequence[EffectReport], schedule: ScheduleReport | None = None) -> str:
    """Return the title of a request that was not sent, such as `Turn on Lamp, which may unlock Main Entrance`."""
    deciding = deciding_effects(effects, decision)
    if decision is Decision.ALLOW or not deciding:
        return capital(request_words(effects)) + when_words(schedule)
    return capital(asking_words(deciding, effects, when_words(schedule)))


def request_words(effects: Sequence[EffectReport]) -> str:
    """Return what a request itself asks for, without all that may follow from it."""
    own = _own_effects(effects)
    if own:
        return deeds(own)
    return deeds([effect for effect in effects if not effect.put_back])


def asking_words(asking: Sequence[EffectReport], effects: Sequence[EffectReport], when: str = "") -> str:
    """Return the name of a request, followed by those of the `asking` effects that the name leaves out.

    For example: `turn on Lamp, which may unlock Main Entrance`.
    """
    named = _effects_to_name(asking, effects)
    if _has_an_edit(named):
        return deeds(named)
    certain, uncertain = [], []
    for effect in asking:
        if effect in named or effect.put_back:
            continue
        if _is_uncertain(effect):
            uncertain.append(effect)
        else:
            certain.append(effect)
    clauses = []
    for verb, doing in (("would", deeds(certain)), ("may", deeds(uncertain))):
        if doing:
            clauses.append(f"{verb} {doing}")
    words = deeds(named) + when
    if clauses:
        words += f", which {' and '.join(clauses)}"
    putting_back = deeds(_put_back_to_mention(asking))
    if putting_back:
        words += f", and then {putting_back}"
    return words


def when_words(schedule: ScheduleReport | None) -> str:
    """Return the end of a sentence, such as ` on Fri 1 Jan at 10:00 for 2 hours`, or nothing for a plain request."""
    if schedule is None:
        return ""
    words = ""
    if schedule.when:
        words += f" when {schedule.when}"
    if schedule.at:
        words += f" {moment_words(schedule.at)}"
    if schedule.duration:
        words += f" for {schedule.duration}"
    return words


def without_skipped(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects that were not left out of the request."""
    return [effect for effect in effects if effect.outcome is not Outcome.SKIPPED]


def deciding_effects(effects: Sequence[EffectReport], decision: Decision) -> list[EffectReport]:
    """Return the effects that give the request its decision, such as the denied ones of a denied request."""
    return [effect for effect in without_skipped(effects) if effect.decision is decision]


def _own_effects(effects: Sequence[EffectReport]) -> list[EffectReport]:
    """Return the effects that the request names, outright or through a group."""
    candidates = []
    for effect in without_skipped(effects):
        # The entry that stands for all that is hidden has no action, and a client cannot request it.
        if effect.action and not (effect.unplanned or effect.put_back or effect.knock_on):
            candidates.append(effect)
    readable = [effect for effect in candidates if effect.action != Action.RUN_UNSEEN]
    acted_on = {effect.entity_id for effect in readable}
    outermost = [effect for effect in readable if acted_on.isdisjoint(effect.via)]
    if outermost:
        return outermost
    return [effect for effect in candidates if not effect.via]


def _effects_to_name(asking: Sequence[EffectReport], effects: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects by which to name a request: the part that asks, or all of it where what follows asks.

    An edit is named alone. Saving an automation unlocks nothing: its other effects are what it would do on each run.
    """
    edits = [effect for effect in asking if effect.action in MANAGING]
    if edits:
        return edits
    own = _own_effects(effects)
    asking_now = [effect for effect in asking if not effect.put_back]
    if not own:
        return asking_now
    if asking_now and all(effect in own for effect in asking_now):
        return asking_now
    return own


def _put_back_to_mention(asking: Sequence[EffectReport]) -> Sequence[EffectReport]:
    """Return the effects that ask, if all of them put the request back. Otherwise that goes without saying."""
    if all(effect.put_back for effect in asking):
        return asking
    return []


def _has_an_edit(effects: Sequence[EffectReport]) -> bool:
    return any(effect.action in MANAGING for effect in effects)


def _is_uncertain(effect: EffectReport) -> bool:
    return bool(effect.knock_on or effect.conditional or effect.action in (None, Action.RUN_UNSEEN))
