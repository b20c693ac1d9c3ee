"""The links that some scenario gains or loses: from a routine to what it does, and from an entity to what hears it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.scenario_planner import Consequences, ScenarioPlanner, StepKey
from ambient_bridge.control.editing.comparing.scenarios import Scenario, Scenarios, only_names
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED, By, Name, Routine
from ambient_bridge.home.routines.naming import names_of
from ambient_bridge.home.routines.walk import Role, mentions, walk
from ambient_bridge.planner.readers import callers_of
from ambient_bridge.policy.related import known

_LOOKS_UP_A_REGISTRY = re.compile(r"\{[{%].*\b(?:area|floor|label|device)(?:s|_\w+)\b")


class RoutineStep(NamedTuple):
    """Something that a run of a routine does."""

    planner: ScenarioPlanner
    """The scenario in which it is gained or lost."""
    routine_id: str
    effect: Effect

    @property
    def causes(self) -> list[str]:
        """Return the IDs of the entities whose change may be why the routine gains or loses this step."""
        return [self.effect.subject.id, *self.effect.via]


class Listening(NamedTuple):
    """A link from an entity to a listener: a routine that it sets off or that checks it, or an entity made from it."""

    planner: ScenarioPlanner
    listener_id: str
    entity_id: str


def _key_of(effect: Effect) -> Hashable:
    """Return what makes two effects the same, in whichever scenario."""
    change = effect.change
    return effect.subject.id, change.action, str(change.values), effect.inside, effect.unseen, effect.step_service


class LinkChanges:
    """The links that the scenarios gain and lose. Each is listed once, with the first scenario that does so."""

    def __init__(self, baseline: Baseline, scenarios: Scenarios) -> None:
        self._baseline = baseline
        self._scenarios = scenarios
        self.before = ScenarioPlanner(baseline, Scenario((), baseline.home, {}))
        self.planners = [ScenarioPlanner(baseline, scenario) for scenario in scenarios.all]
        self.gained_steps: list[RoutineStep] = []
        self.lost_steps: list[RoutineStep] = []
        self.gained_listeners: list[Listening] = []
        self.lost_listeners: list[Listening] = []
        self.changed_conditions: list[Listening] = []
        """Routines with a condition that would begin, or cease, to go by the entity."""
        self.unfollowed: list[tuple[ScenarioPlanner, str]] = []
        """The routines that may be affected, and that do more than can be followed."""
        self._seen: set[Hashable] = set()
        listeners = {id: self.before.listeners_of(id) for id in baseline.touched}
        for planner in self.planners:
            self._compare_runs(planner)
            for id in baseline.touched:
                self._compare_listeners(planner, id, listeners[id])
        # A step that is gained may fail to be, so it makes up for none that is lost.
        self._gains = {StepKey.of(step.effect) for step in self.gained_steps if step.effect.inside}
        for planner in self.planners:
            planner.ignored = self._gains

    @cached_property
    def in_common(self) -> ScenarioPlanner:
        """The planner for a home with only the links that every scenario has."""
        planner = ScenarioPlanner(self._baseline, self._scenarios.in_common())
        planner.ignored = self._gains
        return planner

    @cached_property
    def in_common_with_old_ids(self) -> ScenarioPlanner:
        """The planner for the same home as `in_common`, but with no ID changed."""
        planner = ScenarioPlanner(self._baseline, self._scenarios.in_common(with_new_ids=False))
        planner.ignored = self._gains
        return planner

    @cached_property
    def fingerprints(self) -> dict[int, set[str]]:
        """By the position of a change, the links that it gains or loses.

        Its undo has the same fingerprints, unless a routine has been edited or added since.
        """
        by_position = defaultdict(set)
        for step in (*self.gained_steps, *self.lost_steps):
            position = self._scenarios.to_blame(step.causes)
            if position is not None:
                definitions = [routine.fingerprint for routine in step.effect.inside]
                what = [step.effect.change.action.value, *definitions]
                by_position[position].add(self._fingerprint(step.routine_id, step.effect.subject.id, what))
        for listening in (*self.gained_listeners, *self.lost_listeners, *self.changed_conditions):
            position = self._scenarios.to_blame([listening.entity_id])
            if position is not None:
                definitions = [routine.fingerprint for routine in self.before.routines_of(listening.listener_id)]
                by_position[position].add(self._fingerprint(listening.listener_id, listening.entity_id, definitions))
        return dict(by_position)

    def _fingerprint(self, routine_id: str, entity_id: str, what: list[str]) -> str:
        """Return a link's fingerprint, which is stored for the undo. It uses registry IDs, which outlast a new ID."""
        ids = []
        for id in (routine_id, entity_id):
            entity = known(self._baseline.home, id)
            ids.append(entity.registry_id if entity and entity.registry_id else id)
        return hashlib.sha256(repr([*ids, *what]).encode()).hexdigest()[:16]

    @cached_property
    def routine_ids(self) -> list[str]:
        """The scenes, scripts and automations, and the entities that have actions of their own."""
        home = self._baseline.home
        ids: list[str] = []
        for domain in DEFINED:
            ids += home.ids("domain", domain)
        ids += [id for id, entity in home.disabled.items() if entity.domain in DEFINED]
        ids += [id for id, wiring in self._baseline.configuration.wiring.items() if wiring.actions]
        return sorted(ids)

    def _compare_runs(self, planner: ScenarioPlanner) -> None:
        for id in self._may_differ(planner):
            before = self.before.run(id)
            after = planner.run(id)
            if not (before.is_complete and after.is_complete):
                self.unfollowed.append((planner, id))
            self.gained_steps += self._unlisted_steps(planner, id, after, but_not=before)
            self.lost_steps += self._unlisted_steps(planner, id, before, but_not=after)

    def _unlisted_steps(
        self, planner: ScenarioPlanner, routine_id: str, run: Consequences, but_not: Consequences
    ) -> list[RoutineStep]:
        """Return the steps that one run has and another lacks, and that no earlier scenario has listed."""
        other_keys = set(map(_key_of, but_not.effects))
        steps = []
        for effect in run.effects:
            key = _key_of(effect)
            if key not in other_keys and self._is_new(routine_id, key):
                steps.append(RoutineStep(planner, routine_id, effect))
        return steps

    def _may_differ(self, planner: ScenarioPlanner) -> list[str]:
        """Return the routines whose run may be another in this scenario."""
        today = self._baseline.home
        scenario = planner.scenario
        if all(only_names(self._scenarios.changes[position]) for position in scenario.positions):
            return []  # the planner does not go by entities' names
        if scenario.new_ids or today.entities.keys() != scenario.home.entities.keys():
            return self.routine_ids
        changed = self._names_that_change_meaning(scenario)
        ids = [id for id, named in self._named.items() if named is None or named & changed]
        for id in ids:  # which grows by the routines that run these
            routine = today.entities.get(id)
            if routine is None or routine.domain not in DEFINED:
                # Any routine may give a command to an entity with actions of its own.
                return self.routine_ids
            if self._may_be_run_unnamed(routine):
                return self.routine_ids
            ids += [caller.id for caller in callers_of(self.before.graph, routine) if caller.id not in ids]
        return sorted(ids)

    def _names_that_change_meaning(self, scenario: Scenario) -> set[Name]:
        """Return the targets, such as an area or a label, that would select other entities in this scenario."""
        today = self._baseline.home
        names: set[Name] = set()
        for id in today.entities.keys() & self._baseline.touched:
            before = today.entities[id]
            after = scenario.home.entities[id]
            old_names = set(names_of(today, before, loosely=False))
            new_names = set(names_of(scenario.home, after, loosely=False))
            if before.hidden_in_hub == after.hidden_in_hub:
                names |= old_names ^ new_names
            else:
                names |= old_names | new_names
            for label in before.own_labels ^ after.own_labels:
                names.add(Name(By.LABEL, label))
        return names

    def _may_be_run_unnamed(self, routine: Entity) -> bool:
        """Tell whether something that `callers_of` does not look at may run it: a template entity or a scene."""
        return routine.id in self._run_unnamed or bool(self._baseline.home.ids("member", routine.id))

    @cached_property
    def _run_unnamed(self) -> set[str]:
        """The routines that are run by an entity with actions of its own."""
        ids: set[str] = set()
        for id in self.routine_ids:
            if id.partition(".")[0] not in DEFINED:
                ids.update(routine_id for routine_id, _ in self.before.run(id).runs)
        return ids

    @cached_property
    def _named(self) -> dict[str, set[Name] | None]:
        """By routine, all that it names, or None if a template of its may come to a place or a label."""
        return {id: _names_in(self.before.routines_of(id)) for id in self.routine_ids}

    def _compare_listeners(self, planner: ScenarioPlanner, id: str, before: set[str]) -> None:
        after = planner.listeners_of(id)
        checking_otherwise = _checked_by(self.before, id) ^ _checked_by(planner, id)
        self.gained_listeners += self._unlisted_listeners(planner, id, after - before, in_condition=False)
        self.lost_listeners += self._unlisted_listeners(planner, id, before - after, in_condition=False)
        self.changed_conditions += self._unlisted_listeners(planner, id, checking_otherwise, in_condition=True)

    def _unlisted_listeners(
        self, planner: ScenarioPlanner, entity_id: str, listener_ids: set[str], *, in_condition: bool
    ) -> list[Listening]:
        """Return the links from an entity to these listeners that no earlier scenario has listed."""
        links = []
        for listener_id in sorted(listener_ids):
            if self._is_new(listener_id, entity_id, in_condition):
                links.append(Listening(planner, listener_id, entity_id))
        return links

    def _is_new(self, *key: Hashable) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _names_in(routines: Sequence[Routine]) -> set[Name] | None:
    """Return all that these definitions name, or None if a template may come to more."""
    names: set[Name] = set()
    for routine in routines:
        if _LOOKS_UP_A_REGISTRY.search(repr((routine.source, routine.defaults))):
            return None
        names.update(mention.name for mention in mentions(routine))
        for instruction, _ in walk(routine):
            call = instruction.call
            if not call:
                continue
            if call.target.templated or call.open_ended or not call.service:
                return None
            names.update(call.target.excluded)
    return names


def _checked_by(planner: ScenarioPlanner, id: str) -> set[str]:
    """Return the routines with a condition or a variable that names the entity, or a place or a label of its."""
    entity = planner.entity(id)
    if entity is None:
        return set()
    configuration = planner.graph.configuration
    routine_ids = set()
    for name in names_of(planner.scenario.home, entity):
        for index in (configuration.automations, configuration.scripts):
            for routine_id, mention in index.mentions.get(name, ()):
                if mention.enabled and (mention.role is Role.CONDITION or mention.path == "variables"):
                    routine_ids.add(planner.old_id(routine_id))
    return routine_ids
