"""What the owner must know of the cards that an edit adds or changes.

A tap is a person's own act, so no rule for the client denies it. The danger is a card that misleads, so the owner is
told of each one that opens something guarded, even where only its label, or the card around it, has changed.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ambient_bridge.approvals.effect_words import legible, name_in, verb
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge, effects_of_each_unsaved
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.dashboards.addresses import outside_hosts
from ambient_bridge.home.dashboards.parts import Config, Part, canonical, templates_of, texts
from ambient_bridge.home.dashboards.secret_text import without_secrets
from ambient_bridge.home.dashboards.taps import Tap, taps_of
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.phrases import listed, some_of
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.planner.judge import opens
from ambient_bridge.policy.matching import is_stand_in
from ambient_bridge.worker import in_worker

_LONGEST_LABEL = 60
_MOST_IN_A_HEADLINE = 3
_NOUNS = {"cards": "card", "card": "card", "badges": "badge", "entities": "row", "row": "row", "elements": "element"}


@dataclass(frozen=True, slots=True)
class Warnings:
    """Whole sentences, for the owner alone. They may name what is hidden from the client."""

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

    is_opening = partial(opens, PolicyJudge(context))
    opened: dict[str, None] = {}
    openings, cautions = [], []
    for part, taps in changed:
        deeds: dict[str, dict[str, None]] = {}
        is_unseen = any(tap.step is None for tap in taps)
        for tap in taps:
            for effect in effects.get(canonical(tap.step), ()):
                if is_opening(effect):
                    deed = _deed(context, effect)
                    opened[deed] = None
                    deeds.setdefault(tap.gesture, {})[deed + _route(context, dashboard, effect)] = None
                elif effect.unseen and context.decide(effect).decision is not Decision.ALLOW:
                    is_unseen = True
        card = _described(context, part)
        openings += [f"{card}: {gesture} can {listed(list(found), 'and')}." for gesture, found in deeds.items()]
        if is_unseen:
            cautions.append(f"{card}: the bridge cannot see all that it does.")
    if hosts:
        names = listed(sorted(without_secrets(host) for host in hosts), "and")
        cautions.append(f"The dashboard will load from, or link to, {names}, which can then tell when it is used.")
    headline = f"A card will be able to {some_of(list(opened), _MOST_IN_A_HEADLINE)}." if opened else None
    return Warnings(headline and legible(headline), list(map(legible, openings)), list(map(legible, cautions)))


def _changed(before: Config, after: Config) -> Iterator[tuple[Part, list[Tap]]]:
    """Of look-alikes that have grown in number, any may be the new one."""
    old = Counter(_looks(part, before) for part in Part(before).walk())
    parts = [(part, _looks(part, after)) for part in Part(after).walk()]
    new = Counter(looks for _, looks in parts)
    for part, looks in parts:
        if new[looks] > old[looks] and part.parent:
            yield part, taps_of(part, templates_of(part, after))


def _looks(part: Part, config: Config) -> bytes:
    around = [holder.own for holder in part.lineage()[1:] if not holder.is_layout]
    return canonical([part.slot, part.own, around, templates_of(part, config)])


def _hosts(config: Config) -> set[str]:
    return {host for _, text in texts(config) for host in outside_hosts(text)}


def _deed(context: PlanContext, effect: Effect) -> str:
    entity, action = effect.entity, effect.change.action
    name, kind = name_in(context.home.whole, entity.id), context.policy.kind_of(entity)
    if is_stand_in(entity, kind):
        return f"{verb(OPENING[kind]).lower()} the {kind} that {name} works"
    return f"{verb(action if action in (Action.OPEN, Action.TRIGGER) else OPENING[kind]).lower()} {name}"


def _route(context: PlanContext, dashboard: Entity, effect: Effect) -> str:
    names = [name_in(context.home.whole, id) for id in effect.via if id != dashboard.id]
    return f" (through {' → '.join(names)})" if names else ""


def _described(context: PlanContext, part: Part) -> str:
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
