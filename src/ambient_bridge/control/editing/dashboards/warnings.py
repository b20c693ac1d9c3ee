"""What the owner must know of the cards that an edit adds or changes.

A tap is a person's own act, so no rule for the client denies it. The danger is a card that misleads, so the owner is
told of each one that opens something guarded, even where only its label, or the card around it, has changed.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ambient_bridge.approvals.effect_words import legible, name_in
from ambient_bridge.control.editing.revising.openings import opening_words
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge, effects_of_each_unsaved
from ambient_bridge.home.dashboards.addresses import outside_hosts
from ambient_bridge.home.dashboards.parts import Config, DashboardPart, canonical, last_key, templates_of, texts
from ambient_bridge.home.dashboards.secret_text import without_secrets
from ambient_bridge.home.dashboards.taps import CardCall, taps_of
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phrases import listed, some_of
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


async def warnings_for(context: PlanContext, dashboard: Entity, before: Config, after: Config) -> Warnings:
    """Return the warnings on a change from one real version to another."""
    changed, hosts = await in_worker(lambda: (list(_changed(before, after)), _hosts(after) - _hosts(before)))
    steps = {canonical(tap.step): tap.step for _, taps in changed for tap in taps if tap.step}
    routines = await in_worker(lambda: [parse_script({"sequence": [step]}) for step in steps.values()])
    effects = dict(zip(steps, await effects_of_each_unsaved(context, dashboard, routines), strict=True))

    judge, whole = PolicyJudge(context), VisibleHome(context.home.whole)
    opened: list[tuple[CardCall, Effect]] = []
    openings, cautions = [], []
    for part, taps in changed:
        following = [(tap, effect) for tap in taps for effect in effects.get(canonical(tap.step), ())]
        deeds: dict[str, dict[str, None]] = {}
        for tap, effect in following:
            if opens(judge, effect):
                opened.append((tap, effect))
                deeds.setdefault(tap.gesture, {})[
                    opening_words(context, whole, effect) + _route(context, dashboard, effect)
                ] = None
        card = _described(context, part)
        openings += [f"{card}: {gesture} can {listed(list(found), 'and')}." for gesture, found in deeds.items()]
        if any(tap.step is None for tap in taps) or any(_is_a_doubt(context, effect) for _, effect in following):
            cautions.append(f"{card}: the bridge cannot see all that it does.")
    if hosts:
        names = listed(sorted(without_secrets(host) for host in hosts), "and")
        cautions.append(f"The dashboard will load from, or link to, {names}, which can then tell when it is used.")
    visible = [effect for tap, effect in opened if _is_in_plain_sight(context.home, tap, effect)]
    return Warnings(
        note=_headline(context, context.home, visible),
        headline=_headline(context, whole, [effect for _, effect in opened]),
        openings=list(map(legible, openings)),
        cautions=list(map(legible, cautions)),
    )


def _is_a_doubt(context: PlanContext, effect: Effect) -> bool:
    """What the owner has vouched for in the policy needs no caution."""
    return effect.unseen is not None and context.decide(effect).decision is not Decision.ALLOW


def _is_in_plain_sight(home: VisibleHome, tap: CardCall, effect: Effect) -> bool:
    """A call on something hidden must be answered as one on something that does not exist."""
    aimed_at = (text for path, text in texts(tap.step) if last_key(path) in ("action", "entity_id"))
    return home.hidden.isdisjoint((effect.subject.id, *effect.via, *aimed_at))


def _headline(context: PlanContext, home: VisibleHome, openings: Sequence[Effect]) -> str | None:
    deeds = list(dict.fromkeys(opening_words(context, home, effect) for effect in openings))
    if not deeds:
        return None
    words = some_of(deeds, _MOST_IN_A_HEADLINE) if len(deeds) > _MOST_IN_A_HEADLINE else listed(deeds, "and")
    return legible(f"A card will be able to {words}.")


def _changed(before: Config, after: Config) -> Iterator[tuple[DashboardPart, list[CardCall]]]:
    """Of look-alikes that have grown in number, any may be the new one."""
    old = Counter(_looks(part, before) for part in DashboardPart(before).walk())
    parts = [(part, _looks(part, after)) for part in DashboardPart(after).walk()]
    new = Counter(looks for _, looks in parts)
    for part, looks in parts:
        if new[looks] > old[looks] and part.parent:
            yield part, taps_of(part, templates_of(part, after))


def _looks(part: DashboardPart, config: Config) -> bytes:
    around = [holder.own for holder in part.lineage()[1:] if not holder.is_layout]
    return canonical([part.slot, part.own, around, templates_of(part, config)])


def _hosts(config: Config) -> set[str]:
    return {host for _, text in texts(config) for host in outside_hosts(text)}


def _route(context: PlanContext, dashboard: Entity, effect: Effect) -> str:
    names = [name_in(context.home.whole, id) for id in effect.via if id != dashboard.id]
    return f" (through {' → '.join(names)})" if names else ""


def _described(context: PlanContext, part: DashboardPart) -> str:
    """Such as `The card “Kitchen light” in the view “Home”`."""
    view = next((holder for holder in reversed(part.lineage()) if holder.slot == "views"), part)
    entity = context.home.whole.entities.get(str(part.own.get("entity")))
    what = _NOUNS.get(part.slot, "part")
    if part.label:
        card = f"The {what} {_quoted(part.label)}"
    else:
        card = f"The {what} for {name_in(context.home.whole, entity.id)}" if entity else f"An unnamed {what}"
    return f"{card} in the view {_quoted(view.label)}" if view.label else card


def _quoted(label: str) -> str:
    """The client wrote it, and must not be able to close the quotation and go on in the bridge's voice."""
    words = " ".join(without_secrets(label).replace("”", "'").replace("“", "'").replace('"', "'").split())
    return f"“{words[:_LONGEST_LABEL]}{'…' if words[_LONGEST_LABEL:] else ''}”"
