"""What follows from an entity by the way the home is put together, with no automation involved."""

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
from ambient_bridge.home.subjects import Subject, is_available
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
    home, entity = graph.home, lead.subject
    yield from _to_wrappers(home, lead)
    if entity.domain in STAND_IN_DOMAINS and entity.kind in LENDS_ITS_KIND:
        yield from _to_the_door(home, lead)
    if entity.domain == "media_player":
        yield from _to_joined_players(home, lead)
    if wiring := graph.configuration.wiring.get(entity.id):
        yield from _by_its_wiring(home, lead, wiring)


def followers(context: SearchContext, lead: StateChanged) -> Iterator[Lead]:
    """Yield what else may change when this entity's state does."""
    graph, entity, chain = context.graph, lead.subject, lead.chain
    home, apart = graph.home, chain.without_context()
    # Switching a member on never switches its group off. Of other groups that cannot be said.
    of_groups = lead.states if lead.states in (ON, OFF, ATTRIBUTES_ONLY) else None
    for id in sorted(home.ids("member", entity.id)):
        if (group := home.entities[id]).is_group:
            survives = contexts.is_group_in_context(group, graph.configuration.wiring.get(id))
            yield StateChanged(chain.keeping_context(survives), group, of_groups, may_keep_its_state=True)
    for follower in graph.followers_of(entity):
        yield StateChanged(chain if chain.keeps_context and follows_in_context(context, follower) else apart, follower)
    if lead.commanded:
        if isinstance(entity, Entity):
            yield from (
                StateChanged(apart, other) for other in _on_its_device(home, entity) if _may_follow(other, entity)
            )
    elif not (isinstance(entity, Entity) and entity.is_group):
        yield from (StateChanged(apart, other) for other in counterparts(home, entity) if other.wraps)
    if wiring := graph.configuration.wiring.get(entity.id):
        # The owner set it up to do this by itself, as with an automation.
        switching = chain.as_knock_on().through(entity).without_context()
        for switch in (home.entities[id] for id in sorted(wiring.switches) if id in home.entities):
            yield from _switched(home, switching, switch, (True, False))


def follows_in_context(context: SearchContext, follower: Entity) -> bool:
    """Tell whether a helper entity changes in the context of the source that changed."""
    wiring = context.graph.configuration.wiring[follower.id]
    return contexts.follows_in_context(wiring, is_available=context.is_available(follower))


def _by_its_wiring(home: Home, lead: EntityChange, wiring: Wiring) -> Iterator[Lead]:
    entity = lead.subject
    chain = lead.onward().keeping_context(contexts.forwards_in_context(entity, wiring, lead.service, lead.change))
    if chain.certain and not is_available(entity):
        # The hub passes over it. By the time of a later step it may be back.
        return
    # A scene or a toggle calls services of its own choosing.
    is_known = lead.service is not None and "toggle" not in lead.service and lead.service != "media_play_pause"
    if ANY in wiring.unread_actions or (lead.service in wiring.unread_actions if is_known else wiring.unread_actions):
        why = "runs actions of its own, which Home Assistant does not give out"
        # A brightness or a speed is what the owner wrote those actions for. Free text may be anything.
        supplied = chain.supplied and entity.domain in FREE_TEXT_DOMAINS
        yield Unseen(chain.through(entity)._replace(supplied=supplied), UnseenCause.ACTIONS, why, by_calls=True)
    arguments = RunArguments(others=UNKNOWN)
    for service, routines in wiring.actions.items():
        if service in (lead.service, ANY) or not is_known:
            for routine in routines:
                running = chain.uncertain().passing_text_on(bool(chain.text_keys))
                yield RunStarted(running, entity, arguments, replace(routine, defaults=wiring.variables))
    for child in (home.entities[id] for id in sorted(wiring.forwards_to) if id in home.entities):
        onward = chain.through(entity).uncertain()
        if child.domain != entity.domain:
            yield from _switched(home, onward, child, _ways(lead.change))
            continue
        for member in members_of(home, Selected(child)):
            yield EntityChange(
                onward,
                member.entity,
                replace(lead.change, goal=None),
                lead.service,
                templated=lead.templated,
                within=member.within,
            )


def _to_wrappers(home: Home, lead: EntityChange) -> Iterator[EntityChange]:
    """A switch and the light, cover or lock that shows it are one device. A group of switches can be shown so too."""
    entity, chain = lead.subject, lead.onward()
    for shown in (entity, *(groups_of(home, entity) if entity.domain == "switch" else ())):
        for other in counterparts(home, shown):
            if other.id in chain.via:
                continue
            wrapper = shown if isinstance(shown, Entity) and shown.wraps else other
            inverted = wrapper.inverted and wrapper.domain in _INVERTIBLE
            ways = tuple(on != inverted for on in _ways(lead.change))
            yield from _switched(home, chain.through(entity).uncertain_if(shown is not entity), other, ways)


def _switched(home: Home, chain: Chain, entity: Entity, ways: tuple[bool, ...]) -> Iterator[EntityChange]:
    for on in ways:
        for member in members_of(home, Selected(entity)):
            service = _INVERTIBLE.get(member.entity.domain, _SWITCHING)[on]
            for change in device_type(member.entity.domain).interpret(member.entity, service, {}, home.info) or ():
                yield EntityChange(
                    chain.uncertain_if(len(ways) > 1), member.entity, change, service, within=member.within
                )


def _ways(change: Change) -> tuple[bool, ...]:
    """Whether it turns on, turns off, or may do either."""
    actions = {change.action, *change.same_as}
    if actions & _TURNS_ON:
        return (True,)
    return (False,) if actions & _TURNS_OFF else (True, False)


def _to_the_door(home: Home, lead: EntityChange) -> Iterator[EntityChange]:
    """A relay answers to the rules on the lock, gate or alarm whose device it is on."""
    chain = lead.onward().through(lead.subject).uncertain().without_context()
    for door in _on_its_device(home, lead.subject):
        if door.kind in LENDS_ITS_KIND and door.domain not in STAND_IN_DOMAINS and not door.wraps:
            yield EntityChange(chain, door, Change(OPENING[door.kind]), incidental=True, beside=lead.effect())


def _to_joined_players(home: Home, lead: EntityChange) -> Iterator[EntityChange]:
    """Often only one of the players lists the others."""
    entity, chain = lead.subject, lead.onward()
    joined = entity.joined if isinstance(entity, Entity) else ()
    for id in sorted(home.ids("domain", "media_player")):
        other = home.entities[id]
        if (id in joined or entity.id in other.joined) and id not in chain.via:
            change, onward = replace(lead.change, goal=None), chain.through(entity).uncertain().without_context()
            yield EntityChange(onward, other, change, lead.service, incidental=True, beside=lead.effect())


def _on_its_device(home: Home, entity: Subject) -> list[Entity]:
    """With those of the device that its own is a part of."""
    if not isinstance(entity, Entity):
        return []
    device = home.devices.get(entity.device_id or "")
    device_ids = filter(None, (entity.device_id, device.parent_id if device else None))
    return [home.entities[id] for device_id in device_ids for id in sorted(home.ids("device", device_id))]


def _may_follow(other: Entity, commanded: Entity) -> bool:
    """Two controls of one domain are separate channels. A door moves only when it, or its relay, is commanded."""
    if other.domain == commanded.domain or other.domain in _HAS_NO_STATE_OF_ITS_OWN:
        return False
    if other.wraps or commanded.wraps:
        return False
    if other.kind in GUARDED and other.domain not in STAND_IN_DOMAINS:
        return commanded.kind in GUARDED
    return other.device_class not in _SENSES_THE_WORLD
