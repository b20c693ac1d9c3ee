"""What one service call does: to a type of device that the bridge knows, or else as the table of services says."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ambient_bridge.home.actions import OPENING, UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.devices.values import with_unit
from ambient_bridge.home.effects import UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, ROUTINES, Kind
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.routines.model import ANY, MQTT_MESSAGE, TARGET_KEYS, By, Name, Target
from ambient_bridge.home.routines.targets import Selected, members_of, select
from ambient_bridge.home.services.table import ServiceClass, ServiceInfo, is_phone_command
from ambient_bridge.home.subjects import NewEntity
from ambient_bridge.home.templates.inspection import fields, texts
from ambient_bridge.home.templates.values import UNDEFINED, record
from ambient_bridge.planner import states
from ambient_bridge.planner.calls import MergedData, ResolvedCall, ResolvedTarget, resolve_target
from ambient_bridge.planner.client_sounds import client_sound_of, is_a_speaker, plays_sound, with_client_sounds
from ambient_bridge.planner.device_changes import changes_to
from ambient_bridge.planner.graph import Graph, once_for_each_graph
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule
from ambient_bridge.planner.leads import Chain, EntityChange, EventFired, Lead, StateChanged, UnknownTarget, Unseen
from ambient_bridge.planner.scenes import of_scene_call
from ambient_bridge.planner.service_kinds import (
    CHANGES_ONLY_A_STATE,
    GENERIC,
    SETS_A_SCENE,
    is_of_a_device_type,
)

_CONTROLLED = EVERYDAY | GUARDED | ROUTINES | {Kind.TODO}


def of_call(graph: Graph, judge: Judge, chain: Chain, call: ResolvedCall) -> Iterator[Lead]:
    """Yield the leads of one call that a routine makes."""
    leads = _of_call(graph, judge, chain, call)
    if call.text_keys:
        return with_client_sounds(chain, call, leads)
    return leads


def _of_call(graph: Graph, judge: Judge, chain: Chain, call: ResolvedCall) -> Iterator[Lead]:
    if call.service is None:
        yield _of_unknown_service(graph, judge, chain, call)
        return
    yield from events_of_call(graph, chain, call)
    if call.service in SETS_A_SCENE:
        yield from of_scene_call(graph.home, chain, call)
        return
    info = call.info
    if info and info.service_class is ServiceClass.OPAQUE:
        yield _opaque(chain, call.service)
        return
    if info:
        for event_type in info.fires:
            yield from states.event(graph, chain, event_type, {})
    if call.service in CHANGES_ONLY_A_STATE:
        yield from _state_changes(graph, chain, call)
    if call.domain == "notify" and (_may_command_a_phone(call) or (call.open_ended and chain.supplied)):
        yield Unseen(chain, UnseenCause.SERVICE, "sends a notification that may be a command for the phone")
    if info is None or info.service_class is ServiceClass.ON_TARGET:
        yield from _on_targets(graph, judge, chain, call, info)


def on_entities(
    graph: Graph, judge: Judge, chain: Chain, call: ResolvedCall, found: Iterable[Selected]
) -> Iterator[Lead]:
    """Yield what a call of a service that acts only on its target does to those of these entities that it takes."""
    info = call.info
    domains = domains_taken(call)
    for selected in found:
        domain = selected.entity.domain
        if domain == "group" or (domains and domain not in domains):
            continue
        members = members_of(graph.home, selected) if selected.entity.members else (selected,)
        for member in members:
            if info:
                yield from _by_the_table(graph, judge, chain, member, info, call)
            else:
                yield from _by_its_type(graph, judge, chain, member, call)


def domains_taken(call: ResolvedCall) -> Sequence[str]:
    """Return the domains of the entities that a call acts on, or none for a service that takes them all."""
    if call.service in GENERIC:
        return ()
    if call.info and call.info.domains:
        return call.info.domains
    return (call.domain,)


def anything_it_does(entity: Entity, kind: Kind, info: HubInfo) -> Change:
    """Return the change that stands for a service which may do whatever the entity can."""
    anything = {*device_type(entity.domain).offers(entity, info).actions, OPENING.get(kind, Action.RUN)}
    return Change(Action.RUN, implies=frozenset(anything - {Action.TOGGLE}))


def _on_targets(
    graph: Graph, judge: Judge, chain: Chain, call: ResolvedCall, info: ServiceInfo | None
) -> Iterator[Lead]:
    """Yield what a call does to the entities that it names, that it takes by default, and that cannot be listed."""
    entities = graph.home.entities
    target = _whole_target(call, info)
    paths, stems = _reached_by(graph, target, tuple(domains_taken(call)))
    named = [Selected(entities[id], tuple(map(entities.__getitem__, group_ids))) for id, group_ids in paths]
    yield from on_entities(graph, judge, chain.uncertain_if(not target.sure), call, named)
    always_names_some = target.known.names and target.sure
    if info and info.all_by_default and not always_names_some:
        provided = []
        for entity in graph.home.in_domains(*info.domains):
            if call.domain in (entity.platform, entity.domain):
                provided.append(Selected(entity))
        yield from on_entities(graph, judge, chain.uncertain_if(len(provided) > 1), call, provided)
    if not stems:
        return
    if (plays_sound(call) or call.domain == "notify") and client_sound_of(call):
        # The real call will show the speaker, but not who chose the sound.
        yield from on_entities(graph, judge, chain.uncertain(), call, _speakers_within_reach(graph, call, stems))
    if chain.supplied:
        # Text that the client chose can end one ID with a comma and go on with another, so its stem says nothing.
        stems = frozenset([""])
    unknown = replace(call, target=ResolvedTarget(stems=stems))
    yield UnknownTarget(chain, unknown, f"lets a template choose what {call.service} acts on")


def _speakers_within_reach(graph: Graph, call: ResolvedCall, stems: frozenset[str]) -> list[Selected]:
    """Return the speakers that a target may name. Where the client's text is part of it, its stems say nothing."""
    prefixes = tuple(stems) if call.text_keys.isdisjoint(TARGET_KEYS) else ("",)
    speakers = []
    for entity in graph.home.in_domains(*domains_taken(call)):
        if entity.id.startswith(prefixes) and is_a_speaker(entity):
            speakers.append(Selected(entity))
    return speakers


@once_for_each_graph
def _reached_by(
    graph: Graph, target: ResolvedTarget, domains: tuple[str, ...]
) -> tuple[list[tuple[str, list[str]]], frozenset[str]]:
    """Return the ID of each entity that a target selects with those of its groups, and the stems of any others.

    The result is cached, so it holds IDs: the entities' states go on changing.
    """
    names = list(target.known.names)
    stems = set(target.stems)
    for name in target.known.names:
        if name.by is By.DEVICE and name.value not in graph.home.devices:
            parts = graph.configuration.split_devices.get(name.value)
            if parts is None:
                stems.add("")
            else:
                names += [Name(By.DEVICE, part) for part in parts]
    paths = []
    for entity, groups in select(graph.home, Target(_within_domains(names, domains), target.known.excluded)):
        paths.append((entity.id, [group.id for group in groups]))
    return paths, frozenset(stems)


def _within_domains(names: Sequence[Name], domains: Sequence[str]) -> tuple[Name, ...]:
    """Return the names with `all` narrowed to these domains, for a service that takes only those."""
    narrowed: list[Name] = []
    for name in names:
        if domains and name == (By.ALL, ANY):
            narrowed += [Name(By.ALL, domain) for domain in sorted(domains)]
        else:
            narrowed.append(name)
    return tuple(narrowed)


def _whole_target(call: ResolvedCall, info: ServiceInfo | None) -> ResolvedTarget:
    """Return a call's target together with the entities that its service takes under keys of its own."""
    target = call.target
    if info is None:
        return target
    for key in info.entity_keys:
        if key in call.data:
            keys = fields(call.data[key])[0] or {"entity_id": call.data[key]}
            more = resolve_target(MergedData(keys, False, call.sources))
            known = Target(target.known.names + more.known.names)
            target = ResolvedTarget(known, target.stems | more.stems, target.sure and more.sure)
    if info.object_id_key:
        object_ids = texts(call.data.get(info.object_id_key, UNDEFINED))
        names = list(target.known.names)
        stems = set(target.stems)
        for domain in info.domains:
            names += [Name(By.ID, f"{domain}.{text.lower()}") for text in sorted(object_ids.exact)]
            stems |= {f"{domain}.{stem.lower()}" for stem in object_ids.stems}
        target = ResolvedTarget(Target(tuple(names)), frozenset(stems), sure=False)
    return target


def _unread_values(call: ResolvedCall, info: ServiceInfo) -> Sequence[str]:
    """Return the values that this call may set to something that the bridge cannot read."""
    if info.sets_with is None or call.open_ended:
        return info.sets
    if info.sets_with not in call.data:
        return ()
    given = texts(call.data[info.sets_with])
    is_known = bool(given.exact) and not given.stems
    if is_known and not any(info.sets_with_text in text.lower() for text in given.exact):
        return ()
    return info.sets


def _by_its_type(graph: Graph, judge: Judge, chain: Chain, member: Selected, call: ResolvedCall) -> Iterator[Lead]:
    """Yield what a call does to one entity, as the entity's type of device interprets it."""
    entity = member.entity
    data = call.device_data
    changes = changes_to(entity, call.name, data, graph.home.info)
    if changes is None:
        # A generic service, such as `homeassistant.turn_on`, calls the one of the entity's own domain.
        service = f"{entity.domain}.{call.name}"
        if service == call.service:
            yield _opaque(chain, service)
        elif service in graph.configuration.services:
            yield from of_call(graph, judge, chain._replace(step_service=service), _aimed_at(call, service, entity))
        return
    chain = chain.uncertain_if(len(changes) > 1)
    for change in changes:
        yield EntityChange(
            chain, entity, change, call.name, call.arguments, templated=data.is_templated, within=member.within
        )


def _by_the_table(
    graph: Graph, judge: Judge, chain: Chain, member: Selected, info: ServiceInfo, call: ResolvedCall
) -> Iterator[Lead]:
    """Yield what a call does to one entity, as the service's row in the table says."""
    # An integration's own service need not credit the caller with what it changes.
    chain = chain.without_context()
    entity = member.entity
    hub = graph.home.info
    kind = judge.kind_of(entity)
    like_domain, _, like_service = (info.like or "").partition(".")
    changes = None
    if like_domain == entity.domain:
        changes = changes_to(entity, like_service, call.device_data, hub)
        if changes is None and is_of_a_device_type(f"{like_domain}.{like_service}"):
            yield _opaque(chain, chain.step_service or like_service)
            return
    if changes is None:
        changes = [anything_it_does(entity, kind, hub) if kind in GUARDED else Change(Action.SET)]
    # No rule allows a kind that no tool controls, so for those only an objection counts.
    incidental = info.incidental or kind not in _CONTROLLED
    chain = chain.uncertain_if(incidental or len(changes) > 1)
    unread = dict.fromkeys(_unread_values(call, info), UNKNOWN_VALUE)
    for change in changes:
        change = replace(change, values=with_unit({**change.values, **unread}, hub), goal=None)
        yield EntityChange(chain, entity, change, like_service or None, incidental=incidental, within=member.within)


def _state_changes(graph: Graph, chain: Chain, call: ResolvedCall) -> Iterator[StateChanged]:
    """Yield a change of state for each entity that a call names, even a scene that an earlier step is to make."""
    for name in call.target.known.names:
        if name.by is By.ID and name.value not in graph.home.entities:
            yield StateChanged(chain.without_context(), NewEntity(name.value))
    for entity, _ in select(graph.home, call.target.known):
        yield StateChanged(chain.without_context(), entity)


def _opaque(chain: Chain, service: str) -> Unseen:
    return Unseen(chain, UnseenCause.SERVICE, f"calls {service}, and the bridge cannot see what that does")


def _aimed_at(call: ResolvedCall, service: str, entity: Entity) -> ResolvedCall:
    return replace(call, service=service, target=ResolvedTarget(Target((Name(By.ID, entity.id),))))


def _may_command_a_phone(call: ResolvedCall) -> bool:
    message = texts(call.data.get("message", UNDEFINED))
    return any(map(is_phone_command, message.exact)) or any(stem.startswith("command_") for stem in message.stems)


def _of_unknown_service(graph: Graph, judge: Judge, chain: Chain, call: ResolvedCall) -> Unseen:
    """Return a call whose service is not known as unseen. No trust covers one at something guarded or denied."""
    trustable = True
    for selected in select(graph.home, call.target.known):
        for entity, _ in members_of(graph.home, selected):
            kind = judge.kind_of(entity)
            effect = chain.effect(entity, anything_it_does(entity, kind, graph.home.info))
            trustable = trustable and kind not in GUARDED and not is_denied_by_a_rule(judge, effect)
    why = "has a step whose service a template or an integration chooses"
    return Unseen(chain, UnseenCause.STEP, why, trustable, by_calls=not call.is_device_action)


def events_of_call(graph: Graph, chain: Chain, call: ResolvedCall) -> Iterator[Lead]:
    """Yield the `call_service` event of a call, and the message if it publishes one over MQTT."""
    names = call.target.known.names
    service = call.name
    for name in names:
        if name.by is By.SCRIPT_KEY:
            service = name.value or service
            break
    entities: frozenset[Name] = frozenset()
    if not call.target.stems:
        entities = frozenset(name for name in names if "." in name.value)
    yield from states.event(graph, chain, "call_service", {"domain": call.domain, "service": service}, entities)
    if call.service == "mqtt.publish" and "topic" in call.data:
        message = record({"topic": call.data["topic"]}, complete=False)
        yield EventFired(chain.without_context(), MQTT_MESSAGE, message)
