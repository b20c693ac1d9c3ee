"""What the owner must know of the cards that an edit adds or changes.

A tap is a person's own act, so no rule for the client denies it. The danger is a card that misleads, so the owner is
told of each one that opens something guarded, even where only its label, or the card around it, has changed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ambient_bridge.approvals.effect_words import legible, name_in
from ambient_bridge.control.editing.revising.openings import opening_words
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge, effects_of_each_unsaved
from ambient_bridge.home.dashboards.addresses import outside_hosts
from ambient_bridge.home.dashboards.parts import Config, DashboardPart, canonical, last_key, templates_of, texts
from ambient_bridge.home.dashboards.secret_text import without_secrets
from ambient_bridge.home.dashboards.taps import CardCall, taps_of
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.phrases import listed, some_of
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.planner.judge import opens
from ambient_bridge.worker import in_worker

_LONGEST_LABEL = 60
_MOST_IN_A_HEADLINE = 2
_NOUNS = {"cards": "card", "card": "card", "badges": "badge", "entities": "row", "row": "row", "elements": "element"}


@dataclass(frozen=True, slots=True)
class Warnings:
    """Whole sentences. All but `note` are for the owner alone, and may name what is hidden from the client."""

    note: str | None
    """The headline, as far as the client may know of it."""
    headline: str | None
    """What the cards can open, without any word of the client's."""
    openings: Sequence[str]
    cautions: Sequence[str]
    """On what the bridge cannot follow, and on other hosts."""


class _ChangedPart(NamedTuple):
    """A card, a row or the like that is new or changed, and all that a person can do from it."""

    part: DashboardPart
    calls: list[CardCall]


async def warnings_for(context: PlanContext, dashboard: Subject, before: Config, after: Config) -> Warnings:
    """Return the warnings on a change from one real version to another."""
    changed, hosts = await in_worker(lambda: (list(_changed(before, after)), _hosts(after) - _hosts(before)))
    effects = await _effects_by_step(context, dashboard, changed)
    judge = PolicyJudge(context)
    whole = VisibleHome(context.home.whole)
    all_opened, visibly_opened = [], []
    openings, cautions = [], []
    for part, calls in changed:
        by_gesture: dict[str, list[str]] = {}
        is_partly_unseen = any(call.step is None for call in calls)
        for call in calls:
            for effect in effects.get(canonical(call.step), ()):
                is_partly_unseen = is_partly_unseen or _needs_a_caution(context, effect)
                if not opens(judge, effect):
                    continue
                all_opened.append(effect)
                if _is_visible(context.home, call, effect):
                    visibly_opened.append(effect)
                phrase = opening_words(context, whole, effect) + _route(context, dashboard, effect)
                by_gesture.setdefault(call.gesture, []).append(phrase)
        card = _described(context, part)
        for gesture, phrases in by_gesture.items():
            openings.append(f"{card}: {gesture} can {listed(list(dict.fromkeys(phrases)), 'and')}.")
        if is_partly_unseen:
            cautions.append(f"{card}: the bridge cannot see all that it does.")
    if hosts:
        names = listed(sorted(map(without_secrets, hosts)), "and")
        cautions.append(f"The dashboard will load from, or link to, {names}, which can then tell when it is used.")
    return Warnings(
        note=_headline(context, context.home, visibly_opened),
        headline=_headline(context, whole, all_opened),
        openings=list(map(legible, openings)),
        cautions=list(map(legible, cautions)),
    )


async def _effects_by_step(
    context: PlanContext, dashboard: Subject, changed: Sequence[_ChangedPart]
) -> dict[bytes, tuple[Effect, ...]]:
    """Plan each distinct call as a script of one step, and return its effects by the canonical form of that step."""
    steps = {}
    for _, calls in changed:
        for call in calls:
            if call.step:
                steps[canonical(call.step)] = call.step
    scripts = await in_worker(lambda: [parse_script({"sequence": [step]}) for step in steps.values()])
    return dict(zip(steps, await effects_of_each_unsaved(context, dashboard, scripts), strict=True))


def _needs_a_caution(context: PlanContext, effect: Effect) -> bool:
    """Tell whether the bridge cannot see what an effect does, and the owner has not vouched for it in the policy."""
    return effect.unseen is not None and context.decide(effect).decision is not Decision.ALLOW


def _is_visible(home: VisibleHome, call: CardCall, effect: Effect) -> bool:
    """Tell whether the client may learn of an effect. A call on something hidden is answered as one on nothing."""
    aimed_at = [text for path, text in texts(call.step) if last_key(path) in ("action", "entity_id")]
    return home.hidden.isdisjoint((effect.subject.id, *effect.via, *aimed_at))


def _headline(context: PlanContext, home: VisibleHome, openings: Sequence[Effect]) -> str | None:
    phrases = list(dict.fromkeys(opening_words(context, home, effect) for effect in openings))
    if not phrases:
        return None
    words = some_of(phrases, _MOST_IN_A_HEADLINE) if len(phrases) > _MOST_IN_A_HEADLINE else listed(phrases, "and")
    return legible(f"A card will be able to {words}.")


def _changed(before: Config, after: Config) -> Iterator[_ChangedPart]:
    """Yield the parts that are new or changed. Of look-alikes that have grown in number, any may be the new one."""
    old = Counter(_fingerprint(part, before) for part in DashboardPart(before).walk())
    fingerprints = {part: _fingerprint(part, after) for part in DashboardPart(after).walk()}
    new = Counter(fingerprints.values())
    for part, fingerprint in fingerprints.items():
        if new[fingerprint] > old[fingerprint] and part.parent:
            yield _ChangedPart(part, taps_of(part, templates_of(part, after)))


def _fingerprint(part: DashboardPart, config: Config) -> bytes:
    """Return all that decides how a part looks and what it does: its keys, the cards around it and its templates."""
    around = [card.own for card in part.cards_around()]
    return canonical([part.slot, part.own, around, templates_of(part, config)])


def _hosts(config: Config) -> set[str]:
    hosts = set()
    for _, text in texts(config):
        hosts |= outside_hosts(text)
    return hosts


def _route(context: PlanContext, dashboard: Subject, effect: Effect) -> str:
    """Return the routines that lead to an effect, as ` (through A → B)`, or nothing for a direct one."""
    names = [name_in(context.home.whole, id) for id in effect.via if id != dashboard.id]
    if not names:
        return ""
    return f" (through {' → '.join(names)})"


def _described(context: PlanContext, part: DashboardPart) -> str:
    """Return how the owner is told of a part, such as `The card “Kitchen light” in the view “Home”`."""
    entity = context.home.whole.entities.get(str(part.own.get("entity")))
    noun = _NOUNS.get(part.slot, "part")
    if part.label:
        card = f"The {noun} {_quoted(part.label)}"
    elif entity:
        card = f"The {noun} for {name_in(context.home.whole, entity.id)}"
    else:
        card = f"An unnamed {noun}"
    view = part
    for holder in part.lineage():
        if holder.slot == "views":
            view = holder  # The outermost one counts, since a custom card may have `views` too.
    if view.label:
        return f"{card} in the view {_quoted(view.label)}"
    return card


def _quoted(label: str) -> str:
    """Return a label in quotes. The client wrote it, and must not be able to close them and speak as the bridge."""
    words = " ".join(re.sub('[“”"]', "'", without_secrets(label)).split())
    if len(words) > _LONGEST_LABEL:
        words = words[:_LONGEST_LABEL] + "…"
    return f"“{words}”"
