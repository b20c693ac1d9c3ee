"""Judge one real call: by the planner, the policy, and what the plan of its operation has cleared.

A call that locks, closes or arms, or by which a guarded template entity works its relay, passes unless a `deny`
matches one of its targets. Approving a call that was stopped does not clear a further step that no plan can read: that
is stopped once in its turn. No approval lets a script's step past a `deny`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
from ambient_bridge.home.routines.model import DEFINED, Routine
from ambient_bridge.home.routines.naming import script_with_key
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.lineage import RealCall
from ambient_bridge.planner.expand import expand_definition
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule, opens, secures
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, Unseen
from ambient_bridge.planner.real_calls import last_chance_for, leads_of_call
from ambient_bridge.planner.remembered import version_of
from ambient_bridge.policy.matching import is_stand_in

_SECURING_SERVICES = ("lock", "close_", "alarm_arm_")


class Violation(NamedTuple):
    """An effect that was neither allowed nor approved, with the policy's verdict on it."""

    effect: Effect
    verdict: Verdict


@dataclass(frozen=True, slots=True)
class Ruling:
    """What one real call does, and what speaks against it. It may pass if there are no violations."""

    chain: Chain
    """How the call was reached."""
    path: frozenset[str]
    """Every routine, entity and service within which it is made."""
    own: tuple[Effect, ...]
    """What it does by itself."""
    violations: tuple[Violation, ...]
    """Among its own effects, and among those that would follow from them where the guard could not step in."""


class CallJudge:
    """Judges the calls that descend from one step of an operation, whose subject is `step`."""

    def __init__(self, graph: Graph, judge: Judge, clearance: Clearance, step: Subject) -> None:
        self._graph = graph
        self._judge = judge
        self._clearance = clearance
        self._step = step
        self._home = graph.home

    def rule_on(self, call: RealCall, before: Mapping[str, Entity]) -> Ruling:
        """Judge a call. `before` has the entities that have changed since it was made, as they were then."""
        chain, path = self.chain_and_path(call)
        leads = leads_of_call(self._graph, self._judge, chain, call.service, call.data)
        leads = self._without_other_ways(leads, call, before)
        own = _own_effects(leads)
        if any(self._is_securing(effect) for effect in own):
            # Only a `deny` stands in its way, or an opening that the same call makes.
            to_judge = [effect for effect in own if opens_or_is_denied(self._judge, effect)]
        else:
            to_judge = []
            for lead in leads:
                if not self._was_cleared(lead, path):
                    to_judge += last_chance_for(self._graph, self._judge, lead)
        violations = []
        for effect in to_judge:
            violation = self.violation_by(effect, path)
            if violation:
                violations.append(violation)
        return Ruling(chain, path, tuple(own), tuple(violations))

    def violation_by(self, effect: Effect, path: frozenset[str]) -> Violation | None:
        """Return the violation that an effect would be, or None if it may happen."""
        verdict = self._judge.decide(effect)
        if verdict.decision is Decision.ALLOW or self._clearance.covers(self._judge, effect, verdict, path):
            return None
        needs_no_approval = self._is_securing(effect) or self._works_a_guarded_device(effect, path)
        if needs_no_approval and not is_denied_by_a_rule(self._judge, effect):
            return None
        return Violation(effect, verdict)

    def run_secures_something_else(self, ruling: Ruling) -> bool:
        """Tell whether an error in this call could keep its run from locking, closing or arming another device."""
        own_targets = {effect.subject.id for effect in ruling.own}
        for routine_id in sorted(ruling.path & self._home.entities.keys()):
            if not routine_id.startswith(("script.", "automation.")):
                continue
            routine = self._graph.configuration.routine(routine_id)
            if routine is None:
                continue
            if _secures_a_templated_target(routine):
                return True
            expansion = expand_definition(self._graph, self._judge, self._home.entities[routine_id], routine)
            for effect in expansion.effects:
                if self._is_securing(effect) and effect.subject.id not in own_targets:
                    return True
        return False

    def chain_and_path(self, call: RealCall) -> tuple[Chain, frozenset[str]]:
        """Return the chain by which the planner would have reached a call, and every name within which it is made."""
        via = [automation_id for automation_id in call.automations if automation_id in self._home.entities]
        inside = []
        if via and via[-1] == call.automations[-1]:
            inside.append(self._version(via[-1]))
        path = {*call.automations, *call.called_earlier}
        for names in call.enclosing:
            entities = self._entities_called(names)
            path.update(names)
            path.update(entity.id for entity in entities)
            if len(entities) > 1:
                inside = []  # it is not known within which of them
            elif entities:
                via.append(entities[0].id)
                if not entities[0].is_group:
                    inside.append(self._version(entities[0].id))
        owner = self._home.entities[via[-1]] if via else self._step
        chain = Chain(owner, tuple(dict.fromkeys(via)), tuple(inside), call.knock_on, certain=False)
        supplied = self._clearance.is_supplied(path)
        # With or without the guard, the bridge will hear of each further call that keeps the context.
        return chain._replace(supplied=supplied, keeps_context=True), frozenset(path)

    def _entities_called(self, names: Iterable[str]) -> list[Entity]:
        """Return the entities that these names stand for. A script may be named by its service instead of its ID."""
        entities = []
        for name in names:
            entity = self._home.entities.get(name)
            if entity is None and name.startswith("script."):
                entity = script_with_key(self._home, name.removeprefix("script."))
            if entity:
                entities.append(entity)
        return entities

    def _version(self, entity_id: str) -> RoutineVersion:
        """Return a routine's present version, or one with no fingerprint for anything else."""
        version = None
        if entity_id.partition(".")[0] in DEFINED:
            version = version_of(self._graph, entity_id)
        return version or RoutineVersion(entity_id, "")

    def _was_cleared(self, lead: Lead, path: frozenset[str]) -> bool:
        return isinstance(lead, EntityChange | Unseen) and self._clearance.has_cleared(lead.effect(), path)

    def _is_on_a_relay(self, effect: Effect) -> bool:
        return is_stand_in(effect.subject, self._judge.kind_of(effect.subject))

    def _is_securing(self, effect: Effect) -> bool:
        """Tell whether an effect locks, closes or arms something guarded. Whatever is done to a relay may open."""
        return secures(self._judge, effect) and not self._is_on_a_relay(effect) and effect.change.action in SECURING

    def _works_a_guarded_device(self, effect: Effect, path: frozenset[str]) -> bool:
        """Tell whether an effect is how a guarded device does as it was told, as a template cover pulses its relay."""
        # The entities that it comes through, and those that it may come through: where one call had several targets,
        # it is not known whose action this is.
        certain, possible = [], []
        for name in path:
            entity = self._home.entities.get(name)
            if entity is None:
                continue
            if entity.id in effect.via:
                certain.append(entity)
            elif has_actions(self._graph, entity):
                possible.append(entity)
        if not opens(self._judge, effect):
            return any(map(self._is_a_guarded_device, certain + possible))
        devices = [entity for entity in certain if self._is_a_guarded_device(entity)]
        # For an opening, the possible ones count only if every one of them is guarded.
        if all(map(self._is_a_guarded_device, possible)):
            devices += possible
        if self._is_on_a_relay(effect):
            return bool(devices)
        return any(self._clearance.has_opening(self._judge, self._home, device.id) for device in devices)

    def _is_a_guarded_device(self, entity: Entity) -> bool:
        return self._judge.kind_of(entity) in GUARDED and not entity.is_group

    def _without_other_ways(self, leads: Sequence[Lead], call: RealCall, before: Mapping[str, Entity]) -> list[Lead]:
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
        """Tell whether the entity's state shows that the call does not make this one of its possible changes."""
        entity = lead.subject
        action = lead.change.action
        if not isinstance(entity, Entity) or entity.state in ("opening", "closing") or lead.within:
            return False
        if not call.service.endswith(".toggle"):
            return action in (Action.OPEN, Action.CLOSE) and is_other_way(lead.effect(), self._home.info)
        if entity.number("current_position") not in (None, 0, 100):
            return False  # it goes against its last direction, which no state shows
        try:
            toggled = device_type(entity.domain).command(entity, Action.TOGGLE, {}, self._home.info).change
        except BridgeError:
            return False
        return toggled.action not in (action, *lead.change.same_as)


def has_actions(graph: Graph, entity: Entity) -> bool:
    """Tell whether an entity may do as it is told by making further calls, as a template lock does."""
    return bool(entity.wraps) or entity.id in graph.configuration.wiring


def opens_or_is_denied(judge: Judge, effect: Effect) -> bool:
    """Tell whether an effect opens something guarded, or a rule denies it. Unplanned, such a one is an incident."""
    return opens(judge, effect) or is_denied_by_a_rule(judge, effect)


def _own_effects(leads: Sequence[Lead]) -> list[Effect]:
    """Return what a call does by itself, less the changes that are only incidental to another."""
    effects = []
    for lead in leads:
        if isinstance(lead, Unseen) or (isinstance(lead, EntityChange) and not lead.incidental):
            effects.append(lead.effect())
    return effects


def _secures_a_templated_target(routine: Routine) -> bool:
    """Tell whether a routine has a step that locks, closes or arms whatever a template chooses."""
    for step in walk(routine):
        call = step.instruction.call
        if call and call.target.templated and call.name.startswith(_SECURING_SERVICES):
            return True
    return False
