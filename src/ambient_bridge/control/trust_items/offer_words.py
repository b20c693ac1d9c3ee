"""What remembering an approval would trust, in an owner's words."""

from collections.abc import Mapping, Sequence
from typing import Any

from ambient_bridge.approvals.effect_words import name_for_client, name_in, verb, with_names
from ambient_bridge.control.trust_items.grants import AskingCause, Grant
from ambient_bridge.home.actions import CLIENT_SOUNDS, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome

MAY_BE_OBEYED = "A voice assistant that hears the speaker may obey it, even to open a door."
_UNSEEN = "The bridge cannot see what that does, so it would run even if it opened a door."
_CAUTIONS = {
    AskingCause.SERVICES: _UNSEEN,
    AskingCause.STEPS: _UNSEEN,
    AskingCause.DEFINITIONS: _UNSEEN,
    AskingCause.ACTIONS: _UNSEEN,
    AskingCause.SOURCES: "The bridge cannot read what that follows, and an automation on it touches something guarded.",
    AskingCause.HIDDEN: "The client could then move what is hidden from it, though still not see it.",
    AskingCause.LIMIT: "The value cannot be known in advance, so it may break one of your limits.",
}
_WITHOUT_A_FINGERPRINT = (AskingCause.STEPS, AskingCause.DEFINITIONS, AskingCause.ACTIONS, AskingCause.SOURCES)


def describe_grant(effect: Effect, grant: Grant, home: Home) -> str:
    """Return all that the grant for an effect lets through, such as `turn on Coffee Maker, as part of Bedtime`."""
    subject = effect.subject
    name = subject.name or subject.id
    if subject.id in home.entities:
        name = name_in(home, subject.id)
    if grant.topic.cause is AskingCause.SERVICES:
        words = f"call {grant.service}"
    elif grant.topic.cause is AskingCause.SOURCES:
        words = f"change whatever {name} follows"
    elif grant.action is Action.RUN_UNSEEN:
        words = f"run the steps of {name} that the bridge cannot see"
    else:
        words = f"{verb(grant.action).lower()} {name}"
    if grant.action is Action.SET:
        words += " to any value"
    elif grant.action in (Action.NOTIFY, Action.ANNOUNCE):
        words += " with any message"
    elif grant.action is Action.PLAY_ADDRESS:
        words += ", whatever the address"
    elif grant.action is Action.EDIT_CALENDAR:
        words += " by adding or removing any event"
    elif effect.change.values:
        words += " with any settings"
    return words + _where(grant, home)


def cautions_on(grants: Sequence[Grant], home: Home) -> list[str]:
    """Return a sentence on each way in which trusting these goes further, or less far, than one may think."""
    cautions = []
    routines = []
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
        for routine in grant.path:
            routines.append(name_in(home, routine.entity_id))
    if routines:
        cautions.append(f"An edit to {' or '.join(dict.fromkeys(routines))} makes it ask again.")
    return list(dict.fromkeys(cautions))


def rule_name(table: Mapping[str, Any], client: str, home: VisibleHome) -> str:
    """Return a name for a rule, such as `my-chatgpt may turn on Coffee Maker`.

    A client sees the name beside each effect that the rule decides, so it names nothing but that effect's own entity.
    """
    entity_ids, actions = table["entities"], table["actions"]
    if not home.hidden.isdisjoint(entity_ids):
        things = "something hidden"
    elif len(entity_ids) > 1:
        things = f"{len(entity_ids)} things"
    else:
        things = name_for_client(home, entity_ids[0])
    verbs = " or ".join(verb(action).lower() for action in actions)
    name = f"{client} may {verbs} {things}"
    if table.keys() & {"in", "services", "knock_ons"} and Action.RUN_UNSEEN not in actions:
        name += " through a routine"
    return name


def _where(grant: Grant, home: Home) -> str:
    """Return a closing clause on the routines in which the grant holds, or nothing if it is for a direct request."""
    path = " → ".join(name_in(home, routine.entity_id) for routine in grant.path)
    if path and grant.knock_on:
        return f", when it sets off {path}"
    if path:
        return f", as part of {path}"
    if grant.knock_on:
        return ", through any automation that it sets off"
    if grant.service:
        return ", as part of any routine"
    return ""
