"""Judge one real call: by the planner, the policy, and what the plan of its operation has cleared."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ambient_bridge.control.execution.traced_calls import is_other_way
from ambient_bridge.control.following.clearance import Clearance
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.actions import SECURING, Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Decision, Effect, RoutineVersion, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.routines.naming import script_with_key
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.home.subjects import require_entity
from ambient_bridge.hub.lineage import RealCall
from ambient_bridge.planner.expand import expand_definition
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule, opens, secures
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, Unseen
from ambient_bridge.planner.real_calls import last_chance_for, leads_of_call
from ambient_bridge.planner.remembered import version_of
from ambient_bridge.policy.matching import is_stand_in

_SECURING_SERVICES = ("lock", "close_", "alarm_arm_")


class Objection(NamedTuple):
    """An effect that was neither allowed nor approved."""

    effect: Effect
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Ruling:
    chain: Chain
    """How the call was reached."""
    path: frozenset[str]
    """Every routine, entity and service within which it is made."""
    own: tuple[Effect, ...]
    """What it does by itself."""
    objections: tuple[Objection, ...]
    """Among those, and among what would follow from them where the guard could not step in."""


class CallJudge:
    def __init__(self, graph: Graph, judge: Judge, clearance: Clearance, step: Entity) -> None:
        """`step` is the entity that the bridge's own call was for."""
        self._graph, self._judge, self._clearance, self._step = graph, judge, clearance, step
        self._home = graph.home

    def rule_on(self, call: RealCall, before: Mapping[str, Entity]) -> Ruling:
        """Judge a call. `before` has the entities that have changed since it was made, as they were then."""
        chain, path = self.way_of(call)
        leads = self._taken(leads_of_call(self._graph, self._judge, chain, call.service, call.data), call, before)
        own = [lead.effect() for lead in leads if _is_listed(lead) and isinstance(lead, EntityChange | Unseen)]
        if any(self._is_securing(effect) for effect in own):
            # Only a `deny` stands in its way, or an opening that the same call makes.
            effects = [each for each in own if is_denied_by_a_rule(self._judge, each) or opens(self._judge, each)]
        else:
            fresh = (lead for lead in leads if not self._was_planned(lead, path))
            effects = [effect for lead in fresh for effect in last_chance_for(self._graph, self._judge, lead)]
        objections = filter(None, (self.objection_to(effect, path) for effect in effects))
        return Ruling(chain, path, tuple(own), tuple(objections))

    def objection_to(self, effect: Effect, path: frozenset[str]) -> Objection | None:
        """Return why an effect may not happen, or None if it may."""
        verdict = self._judge.decide(effect)
        if verdict.decision is Decision.ALLOW or self._clearance.covers(self._judge, effect, verdict, path):
            return None
        is_exempt = self._is_securing(effect) or self._works_a_guarded_device(effect, path)
        return None if is_exempt and not is_denied_by_a_rule(self._judge, effect) else Objection(effect, verdict)

    def run_secures_something_else(self, ruling: Ruling) -> bool:
        """Tell whether an error in this call could keep its run from locking, closing or arming another device."""
        spared = {effect.subject.id for effect in ruling.own}
        for routine_id in sorted(ruling.path & self._home.entities.keys()):
            if routine_id.startswith(("script.", "automation.")) and (
                routine := self._graph.configuration.routine(routine_id)
            ):
                calls = (step.instruction.call for step in walk(routine))
                if any(call and call.target.templated and call.name.startswith(_SECURING_SERVICES) for call in calls):
                    return True
                effects = expand_definition(self._graph, self._judge, self._home.entities[routine_id], routine).effects
                if any(self._is_securing(one) and one.subject.id not in spared for one in effects):
                    return True
        return False

    def way_of(self, call: RealCall) -> tuple[Chain, frozenset[str]]:
        """Return the chain of a call as the planner would have reached it, and its path."""
        via = [id for id in call.automations if id in self._home.entities]
        inside = [self._version(via[-1])] if via and via[-1] == call.automations[-1] else []
        path = {*call.automations, *call.called_earlier}
        for names in call.enclosing:
            entities = [entity for name in names if (entity := self._entity_called(name))]
            path.update(names, (entity.id for entity in entities))
            if len(entities) > 1:
                inside = []  # it is not known within which of them
            elif entities:
                via.append(entities[0].id)
                inside += [self._version(entities[0].id)] if not entities[0].is_group else []
        owner = self._home.entities[via[-1]] if via else self._step
        chain = Chain(owner, tuple(dict.fromkeys(via)), tuple(inside), call.knock_on, certain=False)
        supplied = self._clearance.is_supplied(path)
        # With or without the guard, the bridge will hear of each further call that keeps the context.
        return chain._replace(supplied=supplied, keeps_context=True), frozenset(path)

    def _entity_called(self, name: str) -> Entity | None:
        is_script = name.startswith("script.") and name not in self._home.entities
        return script_with_key(self._home, name.removeprefix("script.")) if is_script else self._home.entities.get(name)

    def _version(self, entity_id: str) -> RoutineVersion:
        version = version_of(self._graph, entity_id) if entity_id.partition(".")[0] in DEFINED else None
        return version or RoutineVersion(entity_id, "")

    def _was_planned(self, lead: Lead, path: frozenset[str]) -> bool:
        return isinstance(lead, EntityChange | Unseen) and self._clearance.has_cleared(lead.effect(), path)

    def _is_securing(self, effect: Effect) -> bool:
        """Whatever is done to a stand-in may open its device."""
        is_relay = is_stand_in(effect.subject, self._judge.kind_of(effect.subject))
        return secures(self._judge, effect) and not is_relay and effect.change.action in SECURING

    def _works_a_guarded_device(self, effect: Effect, path: frozenset[str]) -> bool:
        """Tell whether it is how a guarded device does as it was told, as a template cover pulses its relay."""
        is_opening, is_relay = (
            opens(self._judge, effect),
            is_stand_in(effect.subject, self._judge.kind_of(effect.subject)),
        )
        called = [self._home.entities[id] for id in path if id in self._home.entities]
        # Where one call had several targets, it is not known whose action this is.
        possible = [one for one in called if one.id not in effect.via and has_actions(self._graph, one)]
        devices = [one for one in called if one.id in effect.via or one in possible]
        guarded = [one for one in devices if self._judge.kind_of(one) in GUARDED and not one.is_group]
        if not is_opening:
            return bool(guarded)
        if any(one not in guarded for one in possible):
            guarded = [one for one in guarded if one not in possible]
        return any(is_relay or self._clearance.has_opening(self._judge, self._home, one.id) for one in guarded)

    def _taken(self, leads: Sequence[Lead], call: RealCall, before: Mapping[str, Entity]) -> list[Lead]:
        """Leave out the ways that a toggle or a position does not go from the present state. A plan lists them all."""
        ways = Counter(lead.subject.id for lead in leads if isinstance(lead, EntityChange))
        taken = []
        for lead in leads:
            if isinstance(lead, EntityChange) and ways[lead.subject.id] > 1:
                lead = lead._replace(subject=before.get(lead.subject.id, lead.subject))
                if self._goes_another_way(lead, call):
                    continue
            taken.append(lead)
        return taken

    def _goes_another_way(self, lead: EntityChange, call: RealCall) -> bool:
        entity, action = require_entity(lead.subject), lead.change.action
        if entity.state in ("opening", "closing") or lead.within:
            return False
        if call.service.endswith(".toggle") and entity.number("current_position") not in (None, 0, 100):
            return False  # it goes against its last direction, which no state shows
        if not call.service.endswith(".toggle"):
            return action in (Action.OPEN, Action.CLOSE) and is_other_way(lead.effect(), self._home.info)
        try:
            toggled = device_type(entity.domain).command(entity, Action.TOGGLE, {}, self._home.info).change
        except BridgeError:
            return False
        return toggled.action not in (action, *lead.change.same_as)


def has_actions(graph: Graph, entity: Entity) -> bool:
    """Tell whether an entity may do as it is told by making further calls."""
    return bool(entity.wraps) or entity.id in graph.configuration.wiring


def _is_listed(lead: Lead) -> bool:
    return not (isinstance(lead, EntityChange) and lead.incidental)
