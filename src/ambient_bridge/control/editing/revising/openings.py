"""How the owner is told that something which is being saved can open a guarded device."""

from ambient_bridge.approvals.effect_words import name_for_client, verb
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.matching import is_stand_in


def opening_words(context: PlanContext, home: VisibleHome, effect: Effect) -> str:
    """Return an effect that opens something in words, such as `unlock Main Entrance`."""
    name = name_for_client(home, effect.subject.id)
    kind = context.policy.kind_of(effect.subject)
    if is_stand_in(effect.subject, kind):
        return f"{verb(OPENING[kind]).lower()} the {kind} that {name} works"
    action = effect.change.action
    if action not in (Action.OPEN, Action.TRIGGER):
        action = OPENING[kind]
    return f"{verb(action).lower()} {name}"
