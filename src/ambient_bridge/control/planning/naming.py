"""What the names in a request were taken to mean. The answer says so, and some things need a whole name.

It looks at the plan, so it holds for every tool, and for a door that is opened by a relay, a group or a script.
"""

from collections.abc import Iterable, Sequence

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import NotFound
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.naming.resolution import NameRule, Resolution
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.matching import Case

_MOST_LISTED = 8


def resolution_notes(home: VisibleHome, resolutions: Iterable[Resolution]) -> list[str]:
    """Return a sentence for each name that was neither an ID nor a name to the letter."""
    notes = {}
    for resolution in resolutions:
        if resolution.rule is NameRule.EXACT:
            continue
        listed = [home.describe(entity) for entity in resolution.entities[:_MOST_LISTED]]
        if len(resolution.entities) > _MOST_LISTED:
            listed.append(f"and {len(resolution.entities) - _MOST_LISTED} more")
        name = resolution.reference
        notes[name] = f"{name!r} was taken to mean {', '.join(listed)}, {resolution.rule.value}."
    return list(notes.values())


def require_whole_names(context: PlanContext, resolutions: Iterable[Resolution], effects: Sequence[Effect]) -> None:
    """Raise `NotFound` if one step, with these effects, needs a fuller name than the one that led to it."""
    reached: set[str] = set()
    for effect in effects:
        reached.update((effect.subject.id, *effect.via))
    for resolution in resolutions:
        entity = resolution.entities[0]
        if resolution.rule in (NameRule.EXACT, NameRule.PLACE) or entity.id not in reached:
            continue
        for effect in effects:
            activity = _needing_a_whole_name(context, resolution.rule, effect)
            if activity:
                raise NotFound(
                    f"{resolution.reference!r} is not the whole name of an entity, which {activity} needs.",
                    "If the candidate is what was meant, repeat the request with its ID or its whole name.",
                    candidates=[context.home.describe(entity)],
                )


def _needing_a_whole_name(context: PlanContext, rule: NameRule, effect: Effect) -> str | None:
    """Return what the effect does, if a name that met only this rule is too little for it."""
    if effect.change.action in MANAGING:
        return "changing the configuration"
    if rule is not NameRule.WORDS or effect.knock_on or effect.subject.id in context.home.hidden:
        return None
    if "remove" in effect.change.values:
        return "removing something"
    case = Case(effect, context.home.kind_of(effect.subject), context.caller.name, context.now.time())
    if case.opens:
        return "opening a guarded device"
    return None
