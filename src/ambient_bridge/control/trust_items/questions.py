"""An item in plain words for the owner: what a yes lets through, and what it risks. It may name what is hidden."""

import re
from collections.abc import Iterable

from ambient_bridge.approvals.effect_words import legible, name_in, verb
from ambient_bridge.control.trust_items.grants import AskingCause
from ambient_bridge.control.trust_items.items import TrustItem
from ambient_bridge.control.trust_items.offer_words import MAY_BE_OBEYED
from ambient_bridge.home.actions import CLIENT_SOUNDS
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import some_of

_MOST_NAMED = 8
_MOST_VERBS = 2
_DOTTED = re.compile(r"\b[a-z_]+\.[a-z0-9_]+")
_MOST_IN_A_HEADING = 2
_HEADINGS = {
    AskingCause.SERVICES: "Calls to {subject} in {things}",
    AskingCause.STEPS: "Unreadable steps in {things}",
    AskingCause.DEFINITIONS: "Running {things}",
    AskingCause.ACTIONS: "Operating {things}",
    AskingCause.SOURCES: "What {things} follows",
    AskingCause.HIDDEN: "Routines that reach the hidden {things}",
    AskingCause.LIMIT: "Unknown values for {things}",
    AskingCause.ROUTINE: "Routines that operate {things}",
    AskingCause.DIRECT: "Requests for {things}",
}


def heading_for(item: TrustItem, home: Home) -> str:
    """Return what the item is about in a few words, such as `Routines that operate “Coffee Maker”`."""
    things = _names(item.entity_ids, home, _MOST_IN_A_HEADING)
    return legible(_HEADINGS[item.topic.cause].format(subject=item.topic.subject.replace("_", " "), things=things))


def question_for(item: TrustItem, home: Home) -> str:
    """Return the item as a question that the owner answers with yes by trusting it."""
    subject = item.topic.subject
    entities = _names(item.entity_ids, home)
    match item.topic.cause:
        case AskingCause.SERVICES:
            words = _on_opaque_services(item, entities)
        case AskingCause.STEPS:
            words = (
                f"May {entities} run without asking, though the bridge cannot tell what some of its steps do? "
                f"They could act on anything, a door included. {_after_an_edit(item)}"
            )
        case AskingCause.DEFINITIONS:
            words = (
                f"May {entities} run without asking? Home Assistant does not give out what these {subject}s"
                f"{_from_integration(item)} do, so it could be anything that you put in them, now or later."
            )
        case AskingCause.ACTIONS:
            words = (
                f"May {entities} be operated without asking? Such an entity passes a command on in a way that Home "
                "Assistant does not give out, so say no if that could move a door."
            )
        case AskingCause.SOURCES:
            words = (
                f"Is {entities} independent of all that an assistant can change? The bridge cannot read what it "
                "follows, and an automation on it touches something guarded or denied. If it does follow a helper, say "
                "no. If it is in YAML and follows a device, that device sets the automation off without asking "
                "whatever you answer: make it in the UI instead, where it can be read."
            )
        case _:
            words = _on_known_effects(item, home)
    return legible(words)


def _on_opaque_services(item: TrustItem, callers: str) -> str:
    services = ", ".join(sorted({grant.service or "" for grant in item.grants}))
    risk = "The bridge cannot see what such a call does, so one that opens a door would run too"
    if item.narrow:
        return f"May {callers} call {services} without asking? {risk}. {_after_an_edit(item)}"
    return f"May your routines call {services} without asking? {risk}, in any routine. Called by {callers}."


def _after_an_edit(item: TrustItem) -> str:
    if all(grant.routine for grant in item.grants):
        return "An edit makes it ask again."
    return "A yes holds after an edit too."


def _on_known_effects(item: TrustItem, home: Home) -> str:
    topic = item.topic
    verbs = sorted({verb(grant.action).lower() for grant in item.grants})
    actions = " or ".join(verbs) if len(verbs) <= _MOST_VERBS else "operate"
    entities = _names(item.entity_ids, home)
    sentences = [f"May {_who_acts(item, home)} {actions} {entities} without asking?"]
    rules = " and ".join(f"“{name}”" for name in topic.details)
    if topic.cause is AskingCause.LIMIT:
        sentences.append(f"The value cannot be known in advance, so it may break {rules}.")
    elif rules:
        sentences.append(f"That is an exception to {rules}.")
    if topic.cause is AskingCause.HIDDEN:
        sentences.append("An assistant could then move what is hidden from it, though still not see it.")
    if any(grant.action in CLIENT_SOUNDS for grant in item.grants):
        sentences.append(f"An assistant would choose what is heard. {MAY_BE_OBEYED}")
    if topic.subject:
        sentences.append(f"It would run although {_with_names(topic.subject, home)}.")
    return " ".join(sentences)


def _who_acts(item: TrustItem, home: Home) -> str:
    """Name those that would act without asking: particular routines, any routine, or an assistant."""
    routine_ids = []
    actors = set()
    for grant in item.grants:
        if grant.routine:
            routine_ids.append(grant.routine.entity_id)
        elif grant.service or grant.knock_on:
            actors.add("any routine")
        else:
            actors.add("an assistant")
    if routine_ids:
        actors.add(_names(routine_ids, home))
    return " and ".join(sorted(actors))


def _from_integration(item: TrustItem) -> str:
    """Return words such as " from hue", or nothing if the routines are Home Assistant's own."""
    [platform] = item.topic.details
    if platform in ("homeassistant", item.topic.subject):
        return ""
    return f" from {platform}"


def _with_names(text: str, home: Home) -> str:
    """Return the text with each entity's name, in quotes, in the place of its ID."""

    def name_for(match: re.Match[str]) -> str:
        if match[0] in home.entities:
            return _names([match[0]], home)
        return match[0]

    return _DOTTED.sub(name_for, text)


def _names(entity_ids: Iterable[str], home: Home, most: int = _MOST_NAMED) -> str:
    names = sorted(f"“{name_in(home, entity_id)}”" for entity_id in set(entity_ids))
    return some_of(names, most)
