"""What a call does that the hub is about to make, or has just made. Its templates have been filled in."""

from collections.abc import Mapping
from dataclasses import replace

from ambient_bridge.home.effects import Effect, UnseenCause
from ambient_bridge.planner.calls import call_with, known_data
from ambient_bridge.planner.expand import search_from
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge
from ambient_bridge.planner.leads import Chain, EntityChange, Lead
from ambient_bridge.planner.service_kinds import GENERIC, SETS_A_SCENE
from ambient_bridge.planner.services import of_call
from ambient_bridge.redaction import Json


def leads_of_call(graph: Graph, judge: Judge, chain: Chain, service: str, data: Mapping[str, Json]) -> list[Lead]:
    """Return what a call does by itself. Some services only make further calls, each of which is judged in turn."""
    makes_a_scene = service == "scene.create" and judge.has_guard
    if service in GENERIC or (service in SETS_A_SCENE and not makes_a_scene):
        return []
    call = call_with(service, known_data(data))
    leads = list(of_call(graph, judge, chain._replace(step_service=call.service), call))
    if makes_a_scene:
        # Its members do not change now, but this is the guard's last chance to object.
        return [lead._replace(incidental=True) if isinstance(lead, EntityChange) else lead for lead in leads]
    return leads


def last_chance_for(graph: Graph, judge: Judge, lead: Lead) -> list[Effect]:
    """Return the effects of one of a call's leads, as far as the next calls that the guard will be asked about."""
    effects = []
    for effect in search_from(graph, judge, lead.chain, [lead], until_next_calls=True).effects:
        # Only what an entity does by itself ends in further calls, which the guard can still stop.
        if effect.unseen not in (UnseenCause.ACTIONS, UnseenCause.SOURCES):
            effect = replace(effect, deferrable=False)
        effects.append(effect)
    return effects
