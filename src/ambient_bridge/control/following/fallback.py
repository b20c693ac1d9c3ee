"""List the calls that the guard is to refuse when the bridge does not answer, as the guard has no policy of its own.

They are the calls on denied entities and the openings of guarded devices, unless the plan had them. Toggling a gate
counts as an opening.
"""

from collections.abc import Iterator
from typing import NamedTuple, cast

from ambient_bridge.control.analysis.routes import watched_devices
from ambient_bridge.control.following.clearance import Clearance
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.home.services.table import ServiceClass
from ambient_bridge.hub.guard import Fallback
from ambient_bridge.planner.calls import ResolvedCall
from ambient_bridge.planner.graph import Graph, once_for_each_graph
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule, opens
from ambient_bridge.planner.leads import Chain, EntityChange
from ambient_bridge.planner.service_kinds import GENERIC, SETS_A_SCENE
from ambient_bridge.planner.services import anything_it_does, domains_taken, on_entities


class _Refusal(NamedTuple):
    """A service that would open an entity, or do something to it that a rule denies."""

    service: str
    entity_id: str
    actions: frozenset[Action]
    """What makes the call an opening or a denied one."""
    is_denied: bool


class _Protected(NamedTuple):
    """The part of a fallback that is the same for every plan, for as long as the home and the policy are."""

    refusals: list[_Refusal]
    guarded_ids: list[str]


def fallback_for(context: PlanContext, graph: Graph, clearance: Clearance) -> Fallback:
    """Return the openings of guarded devices and the calls on denied entities, less those that the plan has cleared."""
    judge = PolicyJudge(context)
    answers = graph.answers.setdefault(judge.key, {})
    if "fallback" not in answers:
        answers["fallback"] = _protected(context, graph, judge)
    protected = cast("_Protected", answers["fallback"])
    denied, openings = [], []
    for refusal in protected.refusals:
        if refusal.actions & clearance.cleared_actions(refusal.entity_id):
            continue
        call = f"{refusal.service} {refusal.entity_id}"
        if refusal.is_denied:
            denied.append(call)
        else:
            openings.append(call)
    return Fallback(denied, openings, protected.guarded_ids)


def _protected(context: PlanContext, graph: Graph, judge: Judge) -> _Protected:
    protected = _Protected([], [])
    for entity_id in sorted(watched_devices(context)):
        entity = graph.home.entities.get(entity_id)
        if entity is None or entity.is_group:
            continue
        protected.refusals.extend(_refusals(graph, judge, entity))
        if judge.kind_of(entity) in GUARDED:
            protected.guarded_ids.append(entity.id)
    return protected


def _refusals(graph: Graph, judge: Judge, entity: Entity) -> Iterator[_Refusal]:
    """Yield a refusal for each of the hub's services that would open the entity, or that a rule denies on it."""
    kind = judge.kind_of(entity)
    chain = Chain(entity)
    for service in _services_on(graph, entity.domain):
        # Its data decides whether a position opens a gate.
        call = ResolvedCall(service, open_ended=kind in GUARDED)
        effects: list[Effect] = []
        for lead in on_entities(graph, judge, chain, call, [Selected(entity)]):
            change = lead.change if isinstance(lead, EntityChange) else anything_it_does(entity, kind, graph.home.info)
            effects.append(Effect(entity, change))
        denied = frozenset(effect.change.action for effect in effects if is_denied_by_a_rule(judge, effect))
        opening = frozenset(effect.change.action for effect in effects if opens(judge, effect))
        if denied:
            yield _Refusal(service, entity.id, denied, is_denied=True)
        elif opening:
            yield _Refusal(service, entity.id, opening, is_denied=False)


@once_for_each_graph
def _services_on(graph: Graph, domain: str) -> list[str]:
    """Return the hub's services that change an entity of a domain, other than by making further calls."""
    services = []
    for service in sorted(graph.configuration.services - GENERIC - SETS_A_SCENE):
        call = ResolvedCall(service)
        is_harmless = call.info is not None and call.info.service_class is ServiceClass.HARMLESS
        if domain in domains_taken(call) and not is_harmless:
            services.append(service)
    return services
