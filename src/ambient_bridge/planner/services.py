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
    return with_client_sounds(chain, call, leads) if call.text_keys else leads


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
    for type in info.fires if info else ():
        yield from states.event(graph, chain, type, {})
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
    info, data = call.info, call.device_data
    domains = domains_taken(call)
    for selected in found:
        domain = selected.entity.domain
        if domain == "group" or (domains and domain not in domains):
            continue
        for member in members_of(graph.home, selected) if selected.entity.members else (selected,):
            entity = member.entity
            if info:
                yield from _by_the_table(graph, judge, chain, member, info, call)
                continue
            service = f"{entity.domain}.{call.name}"
            changes = changes_to(entity, call.name, data, graph.home.info)
            if changes is None and service == call.service:
                yield _opaque(chain, service)
            elif changes is None and service in graph.configuration.services:
                yield from of_call(graph, judge, chain._replace(step_service=service), _aimed_at(call, service, entity))
            for change in changes or ():
                here = chain.uncertain_if(len(changes or ()) > 1)
                yield EntityChange(
                    here, entity, change, call.name, call.arguments, templated=data.is_templated, within=member.within
                )


def domains_taken(call: ResolvedCall) -> Sequence[str]:
    """Return the domains of the entities that a call acts on, or none for a service that takes them all."""
    if call.service in GENERIC:
        return ()
    info = call.info
    return info.domains if info and info.domains else (call.domain,)


def anything_it_does(entity: Entity, kind: Kind, info: HubInfo) -> Change:
    """Return the change that stands for a service which may do whatever the entity can."""
    anything = {*device_type(entity.domain).offers(entity, info).actions, OPENING.get(kind, Action.RUN)}
    return Change(Action.RUN, implies=frozenset(anything - {Action.TOGGLE}))


def _on_targets(
    graph: Graph, judge: Judge, chain: Chain, call: ResolvedCall, info: ServiceInfo | None
) -> Iterator[Lead]:
    target = _whole_target(call, info)
    paths, stems = _reached_by(graph, target, tuple(domains_taken(call)))
    entities = graph.home.entities
    found = [Selected(entities[id], tuple(map(entities.__getitem__, groups))) for id, groups in paths]
    yield from on_entities(graph, judge, chain.uncertain_if(not target.sure), call, found)
    if info and info.all_by_default and not (target.known.names and target.sure):
        everything = [
            graph.home.entities[id] for domain in info.domains for id in sorted(graph.home.ids("domain", domain))
        ]
        provided = [entity for entity in everything if call.domain in (entity.platform, entity.domain)]
        yield from on_entities(graph, judge, chain.uncertain_if(len(provided) > 1), call, map(Selected, provided))
    if stems and (plays_sound(call) or call.domain == "notify") and client_sound_of(call):
        # The real call will show the speaker, but not who chose the sound.
        yield from on_entities(graph, judge, chain.uncertain(), call, _speakers_within_reach(graph, call, stems))
    if stems:
        # Text that the client chose can end one ID with a comma and go on with another, so its stem says nothing.
        unknown = replace(call, target=ResolvedTarget(stems=frozenset([""] if chain.supplied else stems)))
        yield UnknownTarget(chain, unknown, f"lets a template choose what {call.service} acts on")


def _speakers_within_reach(graph: Graph, call: ResolvedCall, stems: frozenset[str]) -> list[Selected]:
    """Where the client's text is part of the target, the target's stems say nothing."""
    starts = tuple(stems) if call.text_keys.isdisjoint(TARGET_KEYS) else ("",)
    ids = (id for domain in domains_taken(call) for id in sorted(graph.home.ids("domain", domain)))
    reached = (graph.home.entities[id] for id in ids if id.startswith(starts))
    return [Selected(entity) for entity in reached if is_a_speaker(entity)]


@once_for_each_graph
def _reached_by(
    graph: Graph, target: ResolvedTarget, domains: tuple[str, ...]
) -> tuple[list[tuple[str, list[str]]], frozenset[str]]:
    """The ID of each entity that it selects with those of the groups on the way, and the stems of any others."""
    names, stems = list(target.known.names), set(target.stems)
    for name in target.known.names:
        if name.by is By.DEVICE and name.value not in graph.home.devices:
            parts = graph.configuration.split_devices.get(name.value)
            names += [Name(By.DEVICE, part) for part in parts or ()]
            stems.update([""] if parts is None else [])
    found = select(graph.home, Target(_within_domains(names, domains), target.known.excluded))
    return [(entity.id, [group.id for group in within]) for entity, within in found], frozenset(stems)


def _within_domains(names: Sequence[Name], domains: Sequence[str]) -> tuple[Name, ...]:
    """For a service that takes only some domains, `all` means all of those."""
    narrowed: list[Name] = []
    for name in names:
        if domains and name == (By.ALL, ANY):
            narrowed += [Name(By.ALL, domain) for domain in sorted(domains)]
        else:
            narrowed.append(name)
    return tuple(narrowed)


def _whole_target(call: ResolvedCall, info: ServiceInfo | None) -> ResolvedTarget:
    """With the entities that the service takes under keys of its own."""
    target = call.target
    for key in info.entity_keys if info else ():
        if key in call.data:
            keys = fields(call.data[key])[0] or {"entity_id": call.data[key]}
            more = resolve_target(MergedData(keys, False, call.sources))
            known = Target((*target.known.names, *more.known.names))
            target = ResolvedTarget(known, target.stems | more.stems, target.sure and more.sure)
    if info and info.object_id_key:
        given = texts(call.data.get(info.object_id_key, UNDEFINED))
        names = [Name(By.ID, f"{domain}.{text.lower()}") for domain in info.domains for text in sorted(given.exact)]
        stems = {f"{domain}.{stem.lower()}" for domain in info.domains for stem in given.stems}
        target = ResolvedTarget(Target((*target.known.names, *names)), target.stems | stems, sure=False)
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


def _by_the_table(
    graph: Graph, judge: Judge, chain: Chain, member: Selected, info: ServiceInfo, call: ResolvedCall
) -> Iterator[Lead]:
    # An integration's own service need not credit the caller with what it changes.
    entity, hub, chain = member.entity, graph.home.info, chain.without_context()
    kind = judge.kind_of(entity)
    domain, _, service = (info.like or "").partition(".")
    changes = changes_to(entity, service, call.device_data, hub) if domain == entity.domain else None
    if changes is None and domain == entity.domain and is_of_a_device_type(f"{domain}.{service}"):
        yield _opaque(chain, chain.step_service or service)
        return
    if changes is None:
        changes = [anything_it_does(entity, kind, hub) if kind in GUARDED else Change(Action.SET)]
    # No rule allows a kind that no tool controls, so for those only an objection counts.
    incidental = info.incidental or kind not in _CONTROLLED
    for change in changes:
        values = with_unit({**change.values, **dict.fromkeys(_unread_values(call, info), UNKNOWN_VALUE)}, hub)
        here = chain.uncertain_if(incidental or len(changes) > 1)
        yield EntityChange(
            here,
            entity,
            replace(change, values=values, goal=None),
            service or None,
            incidental=incidental,
            within=member.within,
        )


def _state_changes(graph: Graph, chain: Chain, call: ResolvedCall) -> Iterator[StateChanged]:
    """A scene that an earlier step makes is not in the home yet."""
    for name in call.target.known.names:
        if name.by is By.ID and name.value not in graph.home.entities:
            yield StateChanged(chain.without_context(), Entity(name.value))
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
    """No trust covers it where it is aimed at something guarded or denied."""
    trustable = True
    for selected in select(graph.home, call.target.known):
        for entity, _ in members_of(graph.home, selected):
            kind = judge.kind_of(entity)
            effect = chain.effect(entity, anything_it_does(entity, kind, graph.home.info))
            trustable = trustable and kind not in GUARDED and not is_denied_by_a_rule(judge, effect)
    why = "has a step whose service a template or an integration chooses"
    return Unseen(chain, UnseenCause.STEP, why, trustable, by_calls=not call.is_device_action)


def events_of_call(graph: Graph, chain: Chain, call: ResolvedCall) -> Iterator[Lead]:
    names = call.target.known.names
    key = next((name.value for name in names if name.by is By.SCRIPT_KEY), None)
    named = frozenset(() if call.target.stems else (name for name in names if "." in name.value))
    yield from states.event(graph, chain, "call_service", {"domain": call.domain, "service": key or call.name}, named)
    if call.service == "mqtt.publish" and "topic" in call.data:
        message = record({"topic": call.data["topic"]}, complete=False)
        yield EventFired(chain.without_context(), MQTT_MESSAGE, message)
