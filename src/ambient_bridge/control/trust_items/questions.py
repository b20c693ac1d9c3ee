"""An item in plain words for the owner: what a yes lets through, and what it risks. It may name what is hidden."""

import re
from collections.abc import Iterable

from ambient_bridge.approvals.effect_words import legible, name_in, verb
from ambient_bridge.control.trust_items.grants import Cause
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
    Cause.SERVICES: "Calls to {subject} in {things}",
    Cause.STEPS: "Unreadable steps in {things}",
    Cause.DEFINITIONS: "Running {things}",
    Cause.ACTIONS: "Operating {things}",
    Cause.SOURCES: "What {things} follows",
    Cause.HIDDEN: "Routines that reach the hidden {things}",
    Cause.LIMIT: "Unknown values for {things}",
    Cause.ROUTINE: "Routines that operate {things}",
    Cause.DIRECT: "Requests for {things}",
}


def heading_for(item: TrustItem, home: Home) -> str:
    """Return what the item is about in a few words, such as `Routines that operate “Coffee Maker”`."""
    things = _names((grant.entity_id for grant in item.grants), home, _MOST_IN_A_HEADING)
    return legible(_HEADINGS[item.topic.cause].format(subject=item.topic.subject.replace("_", " "), things=things))


def question_for(item: TrustItem, home: Home) -> str:
    """Return the item as a question that the owner answers with yes by trusting it."""
    subject, entities = item.topic.subject, _names((grant.entity_id for grant in item.grants), home)
    match item.topic.cause:
        case Cause.SERVICES:
            words = _on_opaque_services(item, entities)
        case Cause.STEPS:
            words = (
                f"May {entities} run without asking, though the bridge cannot tell what some of its steps do? "
                f"They could act on anything, a door included. {_after_an_edit(item)}"
            )
        case Cause.DEFINITIONS:
            words = (
                f"May {entities} run without asking? Home Assistant does not give out what these {subject}s"
                f"{_maker(item)} do, so it could be anything that you put in them, now or later."
            )
        case Cause.ACTIONS:
            words = (
                f"May {entities} be operated without asking? Such an entity passes a command on in a way that Home "
                "Assistant does not give out, so say no if that could move a door."
            )
        case Cause.SOURCES:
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
    entities = _names((grant.entity_id for grant in item.grants), home)
    sentences = [f"May {_doers(item, home)} {actions} {entities} without asking?"]
    rules = " and ".join(f"“{name}”" for name in topic.details)
    if topic.cause is Cause.LIMIT:
        sentences.append(f"The value cannot be known in advance, so it may break {rules}.")
    elif rules:
        sentences.append(f"That is an exception to {rules}.")
    if topic.cause is Cause.HIDDEN:
        sentences.append("An assistant could then move what is hidden from it, though still not see it.")
    if any(grant.action in CLIENT_SOUNDS for grant in item.grants):
        sentences.append(f"An assistant would choose what is heard. {MAY_BE_OBEYED}")
    if topic.subject:
        sentences.append(f"It would run although {_with_names(topic.subject, home)}.")
    return " ".join(sentences)


def _doers(item: TrustItem, home: Home) -> str:
    doers = []
    if routines := [grant.routine.entity_id for grant in item.grants if grant.routine]:
        doers.append(_names(routines, home))
    for grant in item.grants:
        if not grant.routine:
            doers.append("any routine" if grant.service or grant.knock_on else "an assistant")
    return " and ".join(sorted(set(doers)))


def _maker(item: TrustItem) -> str:
    [platform] = item.topic.details
    return "" if platform in ("homeassistant", item.topic.subject) else f" from {platform}"


def _with_names(text: str, home: Home) -> str:
    return _DOTTED.sub(lambda found: _names([found[0]], home) if found[0] in home.entities else found[0], text)


def _names(entity_ids: Iterable[str], home: Home, most: int = _MOST_NAMED) -> str:
    names = sorted(f"“{name_in(home, entity_id)}”" for entity_id in set(entity_ids))
    return some_of(names, most)
