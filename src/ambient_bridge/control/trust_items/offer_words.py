"""What remembering an approval would trust, in an owner's words."""

from collections.abc import Mapping, Sequence
from typing import Any

from ambient_bridge.approvals.effect_words import name_for_client, name_in, verb, with_names
from ambient_bridge.control.trust_items.grants import Cause, Grant
from ambient_bridge.home.actions import CLIENT_SOUNDS, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome

MAY_BE_OBEYED = "A voice assistant that hears the speaker may obey it, even to open a door."
_UNSEEN = "The bridge cannot see what that does, so it would run even if it opened a door."
_CAUTIONS = {
    Cause.SERVICES: _UNSEEN,
    Cause.STEPS: _UNSEEN,
    Cause.DEFINITIONS: _UNSEEN,
    Cause.ACTIONS: _UNSEEN,
    Cause.SOURCES: "The bridge cannot read what that follows, and an automation on it touches something guarded.",
    Cause.HIDDEN: "The client could then move what is hidden from it, though still not see it.",
    Cause.LIMIT: "The value cannot be known in advance, so it may break one of your limits.",
}
_WITHOUT_A_FINGERPRINT = (Cause.STEPS, Cause.DEFINITIONS, Cause.ACTIONS, Cause.SOURCES)


def deed_of(effect: Effect, grant: Grant, home: Home) -> str:
    """Return all that the grant for an effect lets through, such as `turn on Coffee Maker, as part of Bedtime`."""
    is_in_the_home = effect.subject.id in home.entities
    name = name_in(home, effect.subject.id) if is_in_the_home else effect.subject.name or effect.subject.id
    if grant.topic.cause is Cause.SERVICES:
        deed = f"call {grant.service}"
    elif grant.topic.cause is Cause.SOURCES:
        deed = f"change whatever {name} follows"
    elif grant.action is Action.RUN_UNSEEN:
        deed = f"run the steps of {name} that the bridge cannot see"
    else:
        deed = f"{verb(grant.action).lower()} {name}"
    if grant.action is Action.SET:
        deed += " to any value"
    elif grant.action in (Action.NOTIFY, Action.ANNOUNCE):
        deed += " with any message"
    elif grant.action is Action.PLAY_ADDRESS:
        deed += ", whatever the address"
    elif grant.action is Action.EDIT_CALENDAR:
        deed += " by adding or removing any event"
    elif effect.change.values:
        deed += " with any settings"
    return deed + _where(grant, home)


def cautions_on(grants: Sequence[Grant], home: Home) -> list[str]:
    """Return a sentence on each way in which trusting these goes further, or less far, than one may think."""
    cautions = []
    for grant in grants:
        cause = grant.topic.cause
        if cause in _CAUTIONS:
            cautions.append(_CAUTIONS[cause])
        if grant.action in CLIENT_SOUNDS:
            cautions.append(MAY_BE_OBEYED)
        if grant.action is not Action.RUN_UNSEEN and grant.topic.subject:
            doubt = with_names(grant.topic.subject, home)
            cautions.append(f"It would run although {doubt}. If that could open a door, approve only once.")
        is_pinned = grant.routine is not None and grant.routine.entity_id == grant.entity_id
        if cause in _WITHOUT_A_FINGERPRINT and not is_pinned:
            cautions.append(f"This holds after {name_in(home, grant.entity_id)} is edited too.")
    routines = [name_in(home, routine.entity_id) for grant in grants for routine in grant.path]
    if routines:
        cautions.append(f"An edit to {' or '.join(dict.fromkeys(routines))} makes it ask again.")
    return list(dict.fromkeys(cautions))


def rule_name(table: Mapping[str, Any], client: str, home: VisibleHome) -> str:
    """Return a name for a rule, such as `my-chatgpt may turn on Coffee Maker`.

    A client sees the name beside each effect that the rule decides, so it names nothing but that effect's own entity.
    """
    entity_ids, actions = table["entities"], table["actions"]
    things = f"{len(entity_ids)} things" if entity_ids[1:] else name_for_client(home, entity_ids[0])
    if not home.hidden.isdisjoint(entity_ids):
        things = "something hidden"
    doing = " or ".join(verb(action).lower() for action in actions)
    through = " through a routine" if table.keys() & {"in", "services", "knock_ons"} else ""
    return f"{client} may {doing} {things}{'' if Action.RUN_UNSEEN in actions else through}"


def _where(grant: Grant, home: Home) -> str:
    path = " → ".join(name_in(home, routine.entity_id) for routine in grant.path)
    if path:
        return f", when it sets off {path}" if grant.knock_on else f", as part of {path}"
    if grant.knock_on:
        return ", through any automation that it sets off"
    return ", as part of any routine" if grant.service else ""
