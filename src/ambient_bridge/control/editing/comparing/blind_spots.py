"""What no verdict shows: routes that are known only by ID, templates that pick by name, and what cannot be read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import chain
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.findings import Findings, verb_of
from ambient_bridge.control.editing.comparing.links import Listening
from ambient_bridge.control.editing.comparing.route_changes import RouteComparison
from ambient_bridge.control.editing.comparing.scenario_planner import ScenarioPlanner
from ambient_bridge.control.editing.comparing.scenarios import Scenarios
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.phrases import listed
from ambient_bridge.home.registry_changes import KEEP, DeviceUpdate
from ambient_bridge.home.routines.model import TARGET_KEYS, Routine
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.planner.remembered import is_unchanged
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import RuleType
from ambient_bridge.redaction import Json

# The words by which a template may pick entities in a way that the planner does not work out.
_IMPORTS = r"\{%-?\s*(?:from|import|include)\b"
_PICKS_BY = {
    "name": re.compile(rf"\b(?:friendly_|entity_|device_)?name\b|device_attr|{_IMPORTS}"),
    "labels": re.compile(rf"\blabels\b|label_name|{_IMPORTS}"),
    "area": re.compile(rf"\b(?:area|floor)_(?:id|name)\b|{_IMPORTS}"),
    "visibility": re.compile(rf"is_hidden_entity|{_IMPORTS}"),
    "ID": re.compile(rf"\b(?:search|match|object_id|startswith|endswith|regex_\w+)\b|{_IMPORTS}"),
}
_TEMPLATE = re.compile(r"\{[{%].*[}%]\}", re.DOTALL)
_WATCHES_OVER_SAFETY = frozenset({"smoke", "gas", "carbon_monoxide", "moisture", "safety", "heat", "tamper"})


class _LostTarget(NamedTuple):
    """An entity to which a routine would no longer do something, in one scenario."""

    planner: ScenarioPlanner
    routine_id: str
    entity_id: str


class BlindSpots:
    """Looks for what the comparison of verdicts would miss, where something guarded or denied is at stake."""

    def __init__(self, baseline: Baseline, scenarios: Scenarios, routes: RouteComparison, findings: Findings) -> None:
        self._baseline = baseline
        self._scenarios = scenarios
        self._findings = findings
        self._links = routes.links
        self._paths = routes.paths
        self._objections = routes.objections
        self._policy = baseline.context.policy

    def look(self) -> None:
        """Report to the findings what must be denied, and what the owner must be shown."""
        self._remembered_routes()
        self._picking_templates()
        self._unread_routines()
        self._lost_guarded_steps()
        self._lost_safety_listeners()

    def _remembered_routes(self) -> None:
        """Deny a new ID for anything on a remembered route, which is known only by its IDs."""
        reason = "the bridge remembers a route through {} by its ID, and would stop judging it"
        for route in chain.from_iterable(self._baseline.context.remembered.values()):
            if not is_unchanged(self._links.before.graph, route):
                continue
            ids = {route.entry, route.entity_id, *route.via}
            ids.update(routine.entity_id for routine in route.routines)
            for scenario in self._scenarios.all:
                for id in sorted(ids & scenario.new_ids.keys()):
                    self._findings.deny(scenario.positions, [id], [], reason, id)

    def _picking_templates(self) -> None:
        """Judge the routines with a template that picks its targets by something which changes, such as a name.

        The planner takes such a template to pick every candidate, so it sees no change in which ones are picked.
        """
        touched = {entity.id: entity for entity in self._scenarios.touched}
        for routine_id in self._links.routine_ids:
            aspects = self._aspects_picked_by(routine_id)
            if not aspects:
                continue
            for effect in self._links.before.run(routine_id).effects:
                entity = touched.get(effect.subject.id)
                if entity and self._is_templated(routine_id, effect.step_service):
                    self._judge_pick(routine_id, aspects, entity, effect)

    def _aspects_picked_by(self, routine_id: str) -> set[str]:
        """Return the keys of `_PICKS_BY` for which the routine's choice of targets has a telltale word."""
        templates: list[str] = []
        for routine in self._links.before.routines_of(routine_id):
            templates += _choosing_targets(routine)
        text = " ".join(templates)
        return {aspect for aspect, words in _PICKS_BY.items() if words.search(text)}

    def _judge_pick(self, routine_id: str, picks_by: Set[str], entity: Entity, effect: Effect) -> None:
        """Report each scenario that changes something about the entity by which the routine may pick it."""
        for planner in self._links.planners:
            aspects = picks_by & self._changed_aspects(planner, entity)
            if not aspects:
                continue
            among = planner.scenario.positions
            picks = f"{{}} picks entities by their {min(aspects)}"
            objection = self._objections.to(effect)
            if objection:
                reason = f"{picks}, and may {objection.what}"
                self._findings.deny(among, [entity.id], objection.rules, reason, routine_id, entity.id)
            elif not self._objections.is_open_to_the_caller(effect):
                reason = f"{picks}, and may come to pick {{}}"
                self._findings.caution(among, [entity.id], reason, routine_id, entity.id)

    def _is_templated(self, routine_id: str, service: str | None) -> bool:
        """Tell whether a template of the routine's may choose the target of its call of this service."""
        calls = []
        for routine in self._links.before.routines_of(routine_id):
            for instruction, _ in walk(routine):
                if instruction.call and instruction.call.service in (service, None):
                    calls.append(instruction.call)
        if not calls:
            return True  # The step is a script's, to which the routine may hand what it has picked.
        return any(call.target.templated for call in calls)

    def _changed_aspects(self, planner: ScenarioPlanner, before: Entity) -> set[str]:
        """Return what a scenario changes about an entity, as keys of `_PICKS_BY`."""
        after = planner.scenario.entity(before.id) or before
        aspects = set()
        if before.name != after.name or self._renames_its_device(planner, before):
            aspects.add("name")
        if before.labels != after.labels or before.own_labels != after.own_labels:
            aspects.add("labels")
        if before.area_id != after.area_id:
            aspects.add("area")
        if before.hidden_in_hub != after.hidden_in_hub:
            aspects.add("visibility")
        if before.id != after.id:
            aspects.add("ID")
        return aspects

    def _renames_its_device(self, planner: ScenarioPlanner, entity: Entity) -> bool:
        device = self._baseline.home.devices.get(entity.device_id or "")
        device_ids = (entity.device_id, device.parent_id if device else None)
        for position in planner.scenario.positions:
            change = self._scenarios.changes[position]
            if isinstance(change, DeviceUpdate) and change.name is not KEEP and change.device_id in device_ids:
                return True
        return False

    def _unread_routines(self) -> None:
        """Caution against a change to a protected entity, if some routine that cannot be read might then reach it."""
        configuration = self._baseline.configuration
        unread = []
        for id in (*configuration.automations.unread, *configuration.scripts.unread):
            routine = self._baseline.home.entities.get(id)
            # One that Home Assistant has failed to load does not run.
            if routine and routine.available:
                unread.append(id)
        unread += [id for _, id in self._links.unfollowed]
        if not unread:
            return
        reason = "the bridge cannot read all of {}, which may come to reach {}"
        for entity in filter(self._is_protected, self._scenarios.touched):
            for planner in self._links.planners:
                if self._changed_aspects(planner, entity) - {"name"}:
                    self._findings.caution(planner.scenario.positions, [entity.id], reason, unread[0], entity.id)

    def _is_protected(self, entity: Entity) -> bool:
        kind = self._policy.kind_of(entity)
        rules = [*self._policy.of_type(RuleType.DENY), *self._policy.of_type(RuleType.CONFIRM)]
        return kind in GUARDED or any(covers(rule, entity, kind) for rule in rules)

    def _lost_guarded_steps(self) -> None:
        """Caution against a change after which a routine no longer acts on a guarded device, such as to lock it."""
        lost: dict[_LostTarget, list[Effect]] = defaultdict(list)
        for step in self._links.lost_steps:
            if self._is_on_a_guarded_device(step.effect) and not step.effect.unseen:
                lost[_LostTarget(step.planner, step.routine_id, step.effect.subject.id)].append(step.effect)
        for target, effects in lost.items():
            verbs = dict.fromkeys(verb_of(effect.change.action) for effect in effects)
            reason = f"{{}} would no longer {listed(list(verbs), 'or')} {{}}"
            causes = [target.entity_id, *effects[0].via]
            among = target.planner.scenario.positions
            self._findings.caution(among, causes, reason, target.routine_id, target.entity_id)

    def _lost_safety_listeners(self) -> None:
        """Caution against a change in who heeds a detector, or in what a routine that works a guarded device heeds."""
        for listening in self._links.lost_listeners:
            self._caution_if_for_safety(listening, "{} would no longer hear of {}")
        for listening in self._links.changed_conditions:
            self._caution_if_for_safety(listening, "a condition of {} may begin or cease to go by {}")

    def _caution_if_for_safety(self, listening: Listening, reason: str) -> None:
        entity = self._baseline.home.entities.get(listening.entity_id)
        is_a_detector = entity is not None and entity.device_class in _WATCHES_OVER_SAFETY
        if is_a_detector or any(map(self._is_on_a_guarded_device, self._paths.effects_from(listening.listener_id))):
            among = listening.planner.scenario.positions
            self._findings.caution(among, [listening.entity_id], reason, listening.listener_id, listening.entity_id)

    def _is_on_a_guarded_device(self, effect: Effect) -> bool:
        return self._policy.kind_of(effect.subject) in GUARDED


def _choosing_targets(routine: Routine) -> Iterator[str]:
    """Yield the templates that may decide which entities a routine acts on: its targets, variables and loops."""
    parts: list[Json] = list(routine.defaults.values())
    for instruction, _ in walk(routine):
        parts += instruction.variables.values()
        if instruction.loop:
            parts.append(instruction.loop.for_each)
        call = instruction.call
        if not call or not call.written:
            continue
        for arguments in call.written.arguments:
            # Any variable of a script may become a target. The other data of any other call cannot.
            if isinstance(arguments, dict) and call.domain != "script":
                parts += [value for key, value in arguments.items() if key in TARGET_KEYS]
            else:
                parts.append(arguments)
    while parts:
        part = parts.pop()
        if isinstance(part, dict):
            parts += part.values()
        elif isinstance(part, list):
            parts += part
        elif isinstance(part, str):
            yield from _TEMPLATE.findall(part)
