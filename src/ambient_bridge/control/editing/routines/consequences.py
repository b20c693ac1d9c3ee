"""What the owner should know about an edit of a routine, and could not tell from its diff or its effects.

Each `of_` function gives whole sentences, or none where there is nothing to say. They name what is hidden from the
client, so they are for the owner alone. An approval is bound to them.
"""

import re
from collections.abc import Iterator, Sequence, Set

from ambient_bridge.control.editing.revising.openings import opening_words
from ambient_bridge.control.editing.validation.home_zone import HOME_ZONE
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import listed, some_of
from ambient_bridge.home.routines.blueprints import blueprint_use
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import ANY, SWEEPING, By, Name, Routine, is_template
from ambient_bridge.home.routines.naming import names_of
from ambient_bridge.home.routines.walk import Mention, Role, mentions, walk
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.planner.judge import opens
from ambient_bridge.policy.rules import Policy
from ambient_bridge.references.model import ReferrerType
from ambient_bridge.references.search import references_to, referrers_in_words

_MOST_NAMED = 10
_EVENTS_OF_ALL = frozenset({"state_changed", "call_service", "logbook_entry", ANY})
# Home Assistant's own `group` actions, and those that the integration Spook adds.
_REARRANGES = re.compile(
    r"group\.(?:set|remove)|lovelace\.(?!reload_resources)\w+|blueprint\.\w+"
    r"|homeassistant\.(?:(?:add|remove|create|delete|rename|hide|unhide|enable|disable)_\w+|update_entity_id|\w+_aliases)"
)


def of_detaching(before: Definition | None, after: Definition) -> Iterator[str]:
    """Yield a warning if a routine stops following its blueprint."""
    was, now = blueprint_use(before), blueprint_use(after)
    if was and (now is None or now.path != was.path):
        yield f"This detaches it from the blueprint {was.path}: it will no longer follow that blueprint's updates."


def of_the_blueprint(definition: Definition) -> Iterator[str]:
    """Yield a sentence that names the blueprint which a routine follows, if it has one."""
    if use := blueprint_use(definition):
        yield f"Its steps come from the blueprint {use.path}."


def of_openings(context: PlanContext, routine: Subject, effects: Sequence[Effect]) -> Iterator[str]:
    """Yield a warning that names the guarded devices which a routine can open, if there are any."""
    judge = PolicyJudge(context)
    whole = VisibleHome(context.home.whole)
    phrases = [opening_words(context, whole, effect) for effect in effects if opens(judge, effect)]
    if not phrases:
        return
    openings = listed(list(dict.fromkeys(phrases)), "and")
    if routine.domain == "automation":
        yield f"It can {openings} by itself, without asking you."
    else:
        yield f"It can {openings}. When an assistant runs it, your policy still decides."


def of_new_phones(home: Home, client: str, phones: Set[str]) -> Iterator[str]:
    """Yield a warning for each phone, given by its action or its device ID, to which a withheld message now goes."""
    for phone in sorted(phones):
        name = home.devices[phone].name if phone in home.devices else phone
        yield f"A message that {client} has not seen in full will now go to the phone {name}. It may hold a code."


def of_the_policy(policy: Policy, ids: Set[str]) -> Iterator[str]:
    """Yield a warning for each rule that already names an ID which a new routine is about to get."""
    for rule in policy.rules:
        for id in sorted(ids & {*(rule.entities or ()), *(rule.routines or ()), *(rule.services or ())}):
            yield f"The policy's {rule} already names {id}, and will hold for this one."
        for id in sorted(ids & set(rule.excepted)):
            yield f"The policy's {rule} already excepts {id}, and will not hold for this one."
    for id in sorted(ids & policy.treat_as.keys()):
        yield f"The policy already treats {id} as the kind {policy.treat_as[id]}."


async def of_its_callers(context: PlanContext, routine: Subject, *, is_new: bool) -> list[str]:
    """Return a sentence on the automations and scripts that run a script or a scene, also through other scripts."""
    home = context.home.whole
    indexes = [await context.definitions.automations(), await context.definitions.scripts()]
    callers = [routine]
    for called in callers:  # The list grows as callers are found.
        if called is routine or called.domain == "script":
            found = {caller.id for caller in callers}
            for id in sorted(_callers_of(home, indexes, called) - found):
                callers.append(home.entities[id])
    names = some_of([caller.name for caller in callers[1:]], _MOST_NAMED)
    if not names:
        return []
    if is_new:
        return [f"These already name {routine.id}, and will start to run it: {names}."]
    return [f"It is run by: {names}."]


async def of_its_cards(context: PlanContext, routine: Subject) -> list[str]:
    """Return a sentence on the dashboards that name a script or a scene, if any does."""
    references = await references_to(context.definitions, context.hub, VisibleHome(context.home.whole), [routine.id])
    cards = [use for use in references.found[routine.id] if use.referrer.sort is ReferrerType.DASHBOARD]
    if not cards:
        return []
    return [f"It has a card on {referrers_in_words(cards)}."]


def of_its_reach(home: Home, hidden: Set[str], client: str, routine: Routine) -> Iterator[str]:
    """Yield warnings on the steps by which a routine could do for a client what the policy keeps from that client."""
    services = {step.call.service for step, _ in walk(routine) if step.call and step.call.service}
    rearranging = sorted(filter(_REARRANGES.fullmatch, services))
    if rearranging:
        yield (
            f"It calls {some_of(rearranging, _MOST_NAMED)}, which can change groups, rooms, labels, IDs or dashboards. "
            "The policy goes by those, and the bridge cannot check such a change."
        )
    if not hidden:
        return
    read = {mention.name for mention in mentions(routine) if mention.role is not Role.ACTION}
    # Any definition may ask who is at home.
    read -= {Name(By.ID, HOME_ZONE), Name(By.TEMPLATE, HOME_ZONE)}
    if _may_read_anything(routine, read):
        yield f"A template or a trigger in it can read any entity, including those that are hidden from {client}."
        return
    names = []
    for id in sorted(hidden):
        entity = home.entities.get(id)
        if entity and read.intersection(names_of(home, entity)):
            names.append(entity.name)
    if names:
        yield f"It can read what is hidden from {client}: {some_of(names, _MOST_NAMED)}."


def _callers_of(home: Home, indexes: Sequence[Index], called: Subject) -> set[str]:
    """Return the IDs of the routines that may run this one directly."""
    callers = set()
    for name in names_of(home, called, loosely=False):
        for index in indexes:
            for id, mention in index.mentions.get(name, ()):
                if id in home.entities and _may_run(mention, called):
                    callers.add(id)
    return callers


def _may_run(mention: Mention, called: Subject) -> bool:
    """Tell whether the place where a definition names a routine may run it."""
    if not mention.enabled:
        return False
    if mention.call is None:
        # An ID in a variable or a template may end up as a target.
        return mention.name.by is By.TEXT
    if mention.name.by in (*SWEEPING, By.ALL):
        return mention.call.domain in (called.domain, "homeassistant")
    return True


def _may_read_anything(routine: Routine, read: Set[Name]) -> bool:
    """Tell whether a routine listens to events about all entities, or has a template that chooses what it reads."""
    triggers = list(routine.triggers)
    for step, _ in walk(routine):
        triggers += step.awaits
    for trigger in triggers:
        if any(event.type in _EVENTS_OF_ALL for event in trigger.events):
            return True
    # A template that works out which state to read is named by its own text.
    return any(name.by is By.TEXT and (name.value == ANY or is_template(name.value)) for name in read)
