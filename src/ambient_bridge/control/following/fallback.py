"""The calls that the guard is to refuse when the bridge does not answer, as the guard has no policy of its own."""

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
    service: str
    entity_id: str
    actions: frozenset[Action]
    """What makes the call an opening or a denied one."""
    is_denied: bool


def fallback_for(context: PlanContext, graph: Graph, clearance: Clearance) -> Fallback:
    """Return the openings of guarded devices and the calls on denied entities, less those that the plan has cleared."""
    judge = PolicyJudge(context)
    answers = graph.answers.setdefault(judge.key, {})
    if "fallback" not in answers:
        entities = (graph.home.entities.get(id) for id in sorted(watched_devices(context)))
        watched = [entity for entity in entities if entity and not entity.is_group]
        refusals = [refusal for entity in watched for refusal in _refusals(graph, judge, entity)]
        answers["fallback"] = refusals, [entity.id for entity in watched if judge.kind_of(entity) in GUARDED]
    refusals, guarded = cast("tuple[list[_Refusal], list[str]]", answers["fallback"])
    denied, openings = list[str](), list[str]()
    for service, entity_id, actions, is_denied in refusals:
        if actions.isdisjoint(clearance.cleared_actions(entity_id)):
            (denied if is_denied else openings).append(f"{service} {entity_id}")
    return Fallback(denied, openings, guarded)


def _refusals(graph: Graph, judge: Judge, entity: Entity) -> Iterator[_Refusal]:
    kind, chain = judge.kind_of(entity), Chain(entity)
    for service in _services_on(graph, entity.domain):
        # Its data decides whether a position opens a gate.
        call = ResolvedCall(service, open_ended=kind in GUARDED)
        effects: list[Effect] = []
        for lead in on_entities(graph, judge, chain, call, [Selected(entity)]):
            change = lead.change if isinstance(lead, EntityChange) else anything_it_does(entity, kind, graph.home.info)
            effects.append(Effect(entity, change))
        denied = frozenset(effect.change.action for effect in effects if is_denied_by_a_rule(judge, effect))
        opening = frozenset(effect.change.action for effect in effects if opens(judge, effect))
        if denied or opening:
            yield _Refusal(service, entity.id, denied or opening, bool(denied))


@once_for_each_graph
def _services_on(graph: Graph, domain: str) -> list[str]:
    """Return the hub's services that change an entity of a domain, other than by making further calls."""
    found = []
    for service in sorted(graph.configuration.services - GENERIC - SETS_A_SCENE):
        call = ResolvedCall(service)
        is_harmless = call.info is not None and call.info.service_class is ServiceClass.HARMLESS
        if domain in domains_taken(call) and not is_harmless:
            found.append(service)
    return found
