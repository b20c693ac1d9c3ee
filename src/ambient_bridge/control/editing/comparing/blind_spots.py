"""What no verdict shows: routes that are known only by ID, templates that pick by name, and what cannot be read."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ambient_bridge.control.editing.comparing.findings import Findings, verb_of
from ambient_bridge.control.editing.comparing.route_changes import RouteComparison
from ambient_bridge.control.editing.comparing.scenario_planner import Baseline, ScenarioPlanner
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


class BlindSpots:
    """Each of these is held against a change only where something guarded or denied is at stake."""

    def __init__(self, baseline: Baseline, scenarios: Scenarios, routes: RouteComparison, findings: Findings) -> None:
        self._baseline, self._scenarios, self._routes, self._findings = baseline, scenarios, routes, findings
        self._links, self._policy = routes.links, baseline.context.policy

    def look(self) -> None:
        """Report to the findings what must be denied, and what the owner must be shown."""
        self._remembered_routes()
        self._picking_templates()
        self._unread_routines()
        self._weakened_safeguards()

    def _remembered_routes(self) -> None:
        for routes in self._baseline.context.remembered.values():
            for route in (route for route in routes if is_unchanged(self._links.before.graph, route)):
                ids = {route.entry, route.entity_id, *route.via, *(routine.entity_id for routine in route.routines)}
                for scenario in self._scenarios.all:
                    for id in sorted(ids & scenario.new_ids.keys()):
                        reason = "the bridge remembers a route through {} by its ID, and would stop judging it"
                        self._findings.deny(scenario.positions, [id], [], reason, id)

    def _picking_templates(self) -> None:
        """The planner takes such a template to pick every candidate, so a change in which it does is not seen."""
        touched = {entity.id: entity for entity in self._scenarios.touched}
        picking = {}
        for id in self._links.routine_ids:
            if text := " ".join(
                text for each in self._links.before.routines_of(id) for text in _choosing_targets(each)
            ):
                picking[id] = {aspect for aspect, words in _PICKS_BY.items() if words.search(text)}
        for id in (id for id in picking if picking[id]):
            for effect in self._links.before.run(id).effects:
                entity = touched.get(effect.subject.id)
                if entity is None or not self._is_templated(id, effect.step_service):
                    continue
                for planner in self._links.planners:
                    aspects = sorted(picking[id].intersection(self._changed_aspects(planner, entity)))
                    if aspects and (objection := self._routes.objection_to(effect)):
                        reason = f"{{}} picks entities by their {aspects[0]}, and may {objection.deed}"
                        self._findings.deny(
                            planner.scenario.positions, [entity.id], objection.rules, reason, id, entity.id
                        )
                    elif aspects and not self._routes.is_open_to_the_caller(effect):
                        reason = f"{{}} picks entities by their {aspects[0]}, and may come to pick {{}}"
                        self._findings.caution(planner.scenario.positions, [entity.id], reason, id, entity.id)

    def _is_templated(self, routine_id: str, service: str | None) -> bool:
        steps = (walked.instruction for each in self._links.before.routines_of(routine_id) for walked in walk(each))
        calls = [step.call for step in steps if step.call]
        # A step that is none of its own is that of a script, to which it may hand what it has picked.
        own = [call for call in calls if call.service in (service, None)]
        return not own or any(call.target.templated for call in own)

    def _changed_aspects(self, planner: ScenarioPlanner, before: Entity) -> Iterator[str]:
        after = planner.scenario.entity(before.id) or before
        changes = (self._scenarios.changes[position] for position in planner.scenario.positions)
        device = self._baseline.home.devices.get(before.device_id or "")
        devices = (before.device_id, device.parent_id if device else None)
        renames_its_device = any(
            isinstance(change, DeviceUpdate) and change.name is not KEEP and change.device_id in devices
            for change in changes
        )
        for aspect, differs in (
            ("name", before.name != after.name or renames_its_device),
            ("labels", (before.labels, before.own_labels) != (after.labels, after.own_labels)),
            ("area", before.area_id != after.area_id),
            ("visibility", before.hidden_in_hub != after.hidden_in_hub),
            ("ID", before.id != after.id),
        ):
            if differs:
                yield aspect

    def _unread_routines(self) -> None:
        """One that Home Assistant has failed to load does not run."""
        home, configuration = self._baseline.home, self._baseline.configuration
        unread = [*configuration.automations.unread, *configuration.scripts.unread]
        unread = [id for id in unread if id in home.entities and home.entities[id].available]
        unread += [id for _, id in self._links.unfollowed]
        for entity in filter(self._is_protected, self._scenarios.touched if unread else ()):
            for planner in self._links.planners:
                if set(self._changed_aspects(planner, entity)) - {"name"}:
                    reason = "the bridge cannot read all of {}, which may come to reach {}"
                    self._findings.caution(planner.scenario.positions, [entity.id], reason, unread[0], entity.id)

    def _is_protected(self, entity: Entity) -> bool:
        kind = self._policy.kind_of(entity)
        rules = [*self._policy.of_type(RuleType.DENY), *self._policy.of_type(RuleType.CONFIRM)]
        return kind in GUARDED or any(covers(rule, entity, kind) for rule in rules)

    def _weakened_safeguards(self) -> None:
        lost: dict[tuple[ScenarioPlanner, str, str], list[Effect]] = defaultdict(list)
        for planner, routine_id, effect in self._links.lost_steps:
            if self._policy.kind_of(effect.subject) in GUARDED and not effect.unseen:
                lost[planner, routine_id, effect.subject.id].append(effect)
        for (planner, routine_id, entity_id), steps in lost.items():
            verbs = listed(list(dict.fromkeys(verb_of(step.change.action) for step in steps)), "or")
            reason, causes = f"{{}} would no longer {verbs} {{}}", [entity_id, *steps[0].via]
            self._findings.caution(planner.scenario.positions, causes, reason, routine_id, entity_id)
        for listenings, reason in (
            (self._links.lost_listeners, "{} would no longer hear of {}"),
            (self._links.changed_conditions, "a condition of {} may begin or cease to go by {}"),
        ):
            for planner, listener_id, entity_id in listenings:
                entity = self._baseline.home.entities.get(entity_id)
                is_a_detector = entity is not None and entity.device_class in _WATCHES_OVER_SAFETY
                effects = self._routes.paths.effects_from(listener_id)
                if is_a_detector or any(self._policy.kind_of(effect.subject) in GUARDED for effect in effects):
                    self._findings.caution(planner.scenario.positions, [entity_id], reason, listener_id, entity_id)


def _choosing_targets(routine: Routine) -> Iterator[str]:
    """Yield the templates that may decide which entities a routine acts on: its targets, variables and loops."""
    parts: list[Json] = list(routine.defaults.values())
    for instruction, _ in walk(routine):
        parts += [*instruction.variables.values(), instruction.loop.for_each if instruction.loop else None]
        call = instruction.call
        for arguments in call.written.arguments if call and call.written else ():
            is_partly_prose = isinstance(arguments, dict) and call is not None and call.domain != "script"
            if is_partly_prose and isinstance(arguments, dict):
                parts += [value for key, value in arguments.items() if key in TARGET_KEYS]
            else:
                parts.append(arguments)
    while parts:
        part = parts.pop()
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
        elif isinstance(part, str):
            yield from _TEMPLATE.findall(part)
