"""What follows from an entity by the way the home is put together, with no automation involved.

A change spreads to the entity's groups, to the helper entities that are worked out from it, and to the other entities
of its device. It does not spread to the device's other channels, or to its motion, occupancy, smoke and button sensors.
"""

from collections.abc import Iterator
from dataclasses import replace

from ambient_bridge.home import contexts
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, LENDS_ITS_KIND, STAND_IN_DOMAINS
from ambient_bridge.home.routines.model import ANY
from ambient_bridge.home.routines.naming import counterparts, groups_of
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.subjects import is_available
from ambient_bridge.home.templates.values import UNKNOWN
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.device_changes import FREE_TEXT_DOMAINS
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted, StateChanged, Unseen
from ambient_bridge.planner.states import ATTRIBUTES_ONLY, OFF, ON
from ambient_bridge.planner.variables import RunArguments

_TURNS_ON = frozenset({Action.TURN_ON, Action.OPEN, Action.UNLOCK})
_TURNS_OFF = frozenset({Action.TURN_OFF, Action.CLOSE, Action.LOCK})
_EITHER_WAY = (True, False)
# By domain, the service for off and the one for on.
_SWITCHING = ("turn_off", "turn_on")
_INVERTIBLE = {
    "lock": ("lock", "unlock"),
    "cover": ("close_cover", "open_cover"),
    "valve": ("close_valve", "open_valve"),
}
# Sensors of these classes report a person or the surroundings, whatever their device is told to do.
_SENSES_THE_WORLD = frozenset(
    {"motion", "occupancy", "presence", "tamper", "smoke", "gas", "carbon_monoxide", "button", "doorbell"}
)
_HAS_NO_STATE_OF_ITS_OWN = frozenset({"button", "scene", "notify", "update", "script", "automation"})


def passed_on(graph: Graph, lead: EntityChange) -> Iterator[Lead]:
    """Yield what else is commanded when this entity is."""
    home, subject = graph.home, lead.subject
    yield from _to_wrappers(home, lead)
    if isinstance(subject, Entity) and subject.domain in STAND_IN_DOMAINS and subject.kind in LENDS_ITS_KIND:
        yield from _to_the_door(home, lead, subject)
    if subject.domain == "media_player":
        yield from _to_joined_players(home, lead)
    wiring = graph.configuration.wiring.get(subject.id)
    if wiring:
        yield from _by_its_wiring(home, lead, wiring)


def followers(context: SearchContext, lead: StateChanged) -> Iterator[Lead]:
    """Yield what else may change when this entity's state does."""
    graph, subject, chain = context.graph, lead.subject, lead.chain
    home = graph.home
    without_context = chain.without_context()
    # Switching a member on never switches its group off. Of other groups that cannot be said.
    group_states = lead.states if lead.states in (ON, OFF, ATTRIBUTES_ONLY) else None
    for id in sorted(home.ids("member", subject.id)):
        group = home.entities[id]
        if group.is_group:
            survives = contexts.is_group_in_context(group, graph.configuration.wiring.get(id))
            yield StateChanged(chain.keeping_context(survives), group, group_states, may_keep_its_state=True)
    for follower in graph.followers_of(subject):
        if chain.keeps_context and follows_in_context(context, follower):
            yield StateChanged(chain, follower)
        else:
            yield StateChanged(without_context, follower)
    for other in _same_hardware(home, lead):
        yield StateChanged(without_context, other)
    wiring = graph.configuration.wiring.get(subject.id)
    if wiring:
        # The owner set it up to do this by itself, as with an automation.
        switching = chain.as_knock_on().through(subject).without_context()
        for id in sorted(wiring.switches):
            if id in home.entities:
                yield from _switched(home, switching, home.entities[id], _EITHER_WAY)


def follows_in_context(context: SearchContext, follower: Entity) -> bool:
    """Tell whether a helper entity changes in the context of the source that changed."""
    wiring = context.graph.configuration.wiring[follower.id]
    return contexts.follows_in_context(wiring, is_available=context.is_available(follower))


def _same_hardware(home: Home, lead: StateChanged) -> list[Entity]:
    """Return the entities that may change with this one as they belong to its device, or show it as another type."""
    subject = lead.subject
    if lead.commanded:
        if not isinstance(subject, Entity):
            return []
        return [other for other in _on_its_device(home, subject) if _may_follow(other, subject)]
    if isinstance(subject, Entity) and subject.is_group:
        return []
    return [other for other in counterparts(home, subject) if other.wraps]


def _by_its_wiring(home: Home, lead: EntityChange, wiring: Wiring) -> Iterator[Lead]:
    """Yield what a helper entity does with a command: it runs actions of its own, or forwards the command."""
    chain = lead.onward().keeping_context(contexts.forwards_in_context(lead.subject, wiring, lead.service, lead.change))
    if chain.certain and not is_available(lead.subject):
        # The hub passes over it. By the time of a later step it may be back.
        return
    yield from _own_actions(chain, lead, wiring)
    for id in sorted(wiring.forwards_to):
        if id in home.entities:
            yield from _forwarded(home, chain.through(lead.subject).uncertain(), lead, home.entities[id])


def _own_actions(chain: Chain, lead: EntityChange, wiring: Wiring) -> Iterator[Lead]:
    """Yield the runs of the actions that a command may start in a helper entity, such as a template light."""
    subject = lead.subject
    # A scene or a toggle calls services of its own choosing.
    may_be_any_service = lead.service is None or "toggle" in lead.service or lead.service == "media_play_pause"
    unread = wiring.unread_actions
    if unread and (may_be_any_service or ANY in unread or lead.service in unread):
        why = "runs actions of its own, which Home Assistant does not give out"
        # A brightness or a speed is what the owner wrote those actions for. Free text may be anything.
        supplied = chain.supplied and subject.domain in FREE_TEXT_DOMAINS
        yield Unseen(chain.through(subject)._replace(supplied=supplied), UnseenCause.ACTIONS, why, by_calls=True)
    arguments = RunArguments(others=UNKNOWN)
    for service, routines in wiring.actions.items():
        if may_be_any_service or service in (lead.service, ANY):
            for routine in routines:
                running = chain.uncertain().passing_text_on(bool(chain.text_keys))
                yield RunStarted(running, subject, arguments, replace(routine, defaults=wiring.variables))


def _forwarded(home: Home, chain: Chain, lead: EntityChange, child: Entity) -> Iterator[EntityChange]:
    """Yield the command that a helper entity forwards to a child. One of another domain is only turned on or off."""
    if child.domain != lead.subject.domain:
        yield from _switched(home, chain, child, _ways(lead.change))
        return
    for entity, groups in members_of(home, Selected(child)):
        change = replace(lead.change, goal=None)
        yield EntityChange(chain, entity, change, lead.service, templated=lead.templated, within=groups)


def _to_wrappers(home: Home, lead: EntityChange) -> Iterator[EntityChange]:
    """Yield the same command to the entities that are the same switch, as the light, cover or lock that shows it is.

    A group of switches can be shown as another type too.
    """
    subject = lead.subject
    chain = lead.onward()
    groups = groups_of(home, subject) if subject.domain == "switch" else []
    for shown in (subject, *groups):
        for other in counterparts(home, shown):
            if other.id in chain.via:
                continue
            wrapper = shown if isinstance(shown, Entity) and shown.wraps else other
            ways = _ways(lead.change)
            if wrapper.inverted and wrapper.domain in _INVERTIBLE:
                ways = tuple(not turns_on for turns_on in ways)
            yield from _switched(home, chain.through(subject).uncertain_if(shown is not subject), other, ways)


def _switched(home: Home, chain: Chain, target: Entity, ways: tuple[bool, ...]) -> Iterator[EntityChange]:
    """Yield the commands that turn an entity, or a group's members, on for each True in `ways` and off for False."""
    chain = chain.uncertain_if(len(ways) > 1)
    for turns_on in ways:
        for entity, groups in members_of(home, Selected(target)):
            off_service, on_service = _INVERTIBLE.get(entity.domain, _SWITCHING)
            service = on_service if turns_on else off_service
            for change in device_type(entity.domain).interpret(entity, service, {}, home.info) or ():
                yield EntityChange(chain, entity, change, service, within=groups)


def _ways(change: Change) -> tuple[bool, ...]:
    """Return True if a change turns on, False if it turns off, and both if it may do either."""
    actions = {change.action, *change.same_as}
    if actions & _TURNS_ON:
        return (True,)
    if actions & _TURNS_OFF:
        return (False,)
    return _EITHER_WAY


def _to_the_door(home: Home, lead: EntityChange, relay: Entity) -> Iterator[EntityChange]:
    """Yield an opening of each lock, gate or alarm on a relay's device, so that their rules hold for the relay."""
    chain = lead.onward().through(relay).uncertain().without_context()
    for door in _on_its_device(home, relay):
        if door.kind in LENDS_ITS_KIND and door.domain not in STAND_IN_DOMAINS and not door.wraps:
            yield EntityChange(chain, door, Change(OPENING[door.kind]), incidental=True, beside=lead.effect())


def _to_joined_players(home: Home, lead: EntityChange) -> Iterator[EntityChange]:
    """Yield the same command to the players that play together with this one. Often only one lists the others."""
    player = lead.subject
    chain = lead.onward()
    joined = player.joined if isinstance(player, Entity) else ()
    for other in home.in_domains("media_player"):
        if (other.id in joined or player.id in other.joined) and other.id not in chain.via:
            onward = chain.through(player).uncertain().without_context()
            change = replace(lead.change, goal=None)
            yield EntityChange(onward, other, change, lead.service, incidental=True, beside=lead.effect())


def _on_its_device(home: Home, entity: Entity) -> list[Entity]:
    """Return the entities of an entity's device, and those of the device that this one is a part of."""
    if not entity.device_id:
        return []
    ids = sorted(home.ids("device", entity.device_id))
    device = home.devices.get(entity.device_id)
    if device and device.parent_id:
        ids += sorted(home.ids("device", device.parent_id))
    return [home.entities[id] for id in ids]


def _may_follow(other: Entity, commanded: Entity) -> bool:
    """Tell whether another entity of the same device may change when one is commanded.

    Two controls of one domain are separate channels. A door moves only when it, or its relay, is commanded.
    """
    if other.domain == commanded.domain or other.domain in _HAS_NO_STATE_OF_ITS_OWN:
        return False
    if other.wraps or commanded.wraps:
        return False
    if other.kind in GUARDED and other.domain not in STAND_IN_DOMAINS:
        return commanded.kind in GUARDED
    return other.device_class not in _SENSES_THE_WORLD
