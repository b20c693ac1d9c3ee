"""The links that some scenario gains or loses: from a routine to what it does, and from an entity to what hears it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.scenario_planner import Baseline, ScenarioPlanner
from ambient_bridge.control.editing.comparing.scenarios import Scenario, Scenarios, only_names
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED, By, Name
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


class Listening(NamedTuple):
    """A routine, or an entity that is made from others, and an entity that it goes by."""

    planner: ScenarioPlanner
    listener_id: str
    entity_id: str


def key_of(effect: Effect) -> Hashable:
    """Return what makes two effects the same, in whichever scenario."""
    change = effect.change
    return effect.subject.id, change.action, str(change.values), effect.inside, effect.unseen, effect.step_service


class Links:
    """Each link is listed once, with the first scenario that gains or loses it."""

    def __init__(self, baseline: Baseline, scenarios: Scenarios) -> None:
        self._baseline, self._scenarios = baseline, scenarios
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
        gained = (step.effect for step in self.gained_steps if step.effect.inside)
        self._gains = {(each.inside[-1].entity_id, each.subject.id, each.change.action) for each in gained}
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
        """As `in_common`, if no ID were changed."""
        planner = ScenarioPlanner(self._baseline, self._scenarios.in_common(with_new_ids=False))
        planner.ignored = self._gains
        return planner

    @cached_property
    def fingerprints(self) -> dict[int, set[str]]:
        """By the position of a change, the links that it gains or loses.

        Its undo has the same fingerprints, unless a routine has been edited or added since.
        """
        found = defaultdict(set)
        for _, routine_id, effect in (*self.gained_steps, *self.lost_steps):
            what = [effect.change.action.value, *(routine.fingerprint for routine in effect.inside)]
            if (position := self._scenarios.to_blame([effect.subject.id, *effect.via])) is not None:
                found[position].add(self._fingerprint(routine_id, effect.subject.id, what))
        for _, listener_id, entity_id in (*self.gained_listeners, *self.lost_listeners, *self.changed_conditions):
            what = [routine.fingerprint for routine in self.before.routines_of(listener_id)]
            if (position := self._scenarios.to_blame([entity_id])) is not None:
                found[position].add(self._fingerprint(listener_id, entity_id, what))
        return dict(found)

    def _fingerprint(self, routine_id: str, entity_id: str, what: list[str]) -> str:
        """An ID in the registry outlasts a new entity ID."""
        ids = []
        for id in (routine_id, entity_id):
            entity = known(self._baseline.home, id)
            ids.append(entity.registry_id if entity and entity.registry_id else id)
        return hashlib.sha256(repr([*ids, *what]).encode()).hexdigest()[:16]

    @cached_property
    def routine_ids(self) -> list[str]:
        """The scenes, scripts and automations, and the entities that have actions of their own."""
        home, wiring = self._baseline.home, self._baseline.configuration.wiring
        ids = [id for domain in DEFINED for id in home.ids("domain", domain)]
        ids += [id for id, entity in home.disabled.items() if entity.domain in DEFINED]
        return sorted([*ids, *(id for id in wiring if wiring[id].actions)])

    def _compare_runs(self, planner: ScenarioPlanner) -> None:
        for id in self._may_differ(planner):
            before = self.before.run(id)
            after = planner.run(id)
            if not (before.is_complete and after.is_complete):
                self.unfollowed.append((planner, id))
            for found, own, other in ((self.gained_steps, after, before), (self.lost_steps, before, after)):
                keys = set(map(key_of, other.effects))
                for effect in own.effects:
                    if key_of(effect) not in keys and self._is_new(id, key_of(effect)):
                        found.append(RoutineStep(planner, id, effect))

    def _may_differ(self, planner: ScenarioPlanner) -> list[str]:
        """Return the routines whose run may be another in this scenario. The planner does not go by entities' names."""
        today, home = self._baseline.home, planner.scenario.home
        if all(only_names(self._scenarios.changes[position]) for position in planner.scenario.positions):
            return []
        if planner.scenario.new_ids or today.entities.keys() != home.entities.keys():
            return self.routine_ids
        names: set[Name] = set()
        for id in today.entities.keys() & self._baseline.touched:
            before, after = today.entities[id], home.entities[id]
            old, new = set(names_of(today, before, loosely=False)), set(names_of(home, after, loosely=False))
            names |= old ^ new if before.hidden_in_hub == after.hidden_in_hub else old | new
            names.update(Name(By.LABEL, label) for label in before.own_labels ^ after.own_labels)
        found = [id for id, named in self._named.items() if named is None or not named.isdisjoint(names)]
        for id in found:
            if id not in today.entities or today.entities[id].domain not in DEFINED:
                # Any routine may give a command to an entity with actions of its own.
                return self.routine_ids
            if self._may_be_run_unnamed(today.entities[id]):
                return self.routine_ids
            found += [
                caller.id for caller in callers_of(self.before.graph, today.entities[id]) if caller.id not in found
            ]
        return sorted(found)

    def _may_be_run_unnamed(self, routine: Entity) -> bool:
        """Tell whether something that `callers_of` does not look at may run it: a template entity or a scene."""
        return routine.id in self._run_unnamed or bool(self._baseline.home.ids("member", routine.id))

    @cached_property
    def _run_unnamed(self) -> set[str]:
        wired = (id for id in self.routine_ids if id.partition(".")[0] not in DEFINED)
        return {run for id in wired for run, _ in self.before.run(id).runs}

    @cached_property
    def _named(self) -> dict[str, set[Name] | None]:
        """By routine, all that it names, or None if a template of its may come to a place or a label."""
        found: dict[str, set[Name] | None] = {}
        for id in self.routine_ids:
            routines = self.before.routines_of(id)
            calls = [step.call for each in routines for step, _ in walk(each) if step.call]
            names = {mention.name for each in routines for mention in mentions(each)}
            names.update(name for call in calls for name in call.target.excluded)
            is_open = any(call.target.templated or call.open_ended or not call.service for call in calls)
            is_open = is_open or any(
                _LOOKS_UP_A_REGISTRY.search(repr((each.source, each.defaults))) for each in routines
            )
            found[id] = None if is_open else names
        return found

    def _compare_listeners(self, planner: ScenarioPlanner, id: str, before: set[str]) -> None:
        after = planner.listeners_of(id)
        for found, ids in (
            (self.gained_listeners, after - before),
            (self.lost_listeners, before - after),
            (self.changed_conditions, _checked_by(self.before, id) ^ _checked_by(planner, id)),
        ):
            for listener_id in sorted(ids):
                if self._is_new(listener_id, id, found is self.changed_conditions):
                    found.append(Listening(planner, listener_id, id))

    def _is_new(self, *key: Hashable) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _checked_by(planner: ScenarioPlanner, id: str) -> set[str]:
    """Return the routines with a condition or a variable that names the entity, or a place or a label of its."""
    entity, configuration = planner.entity(id), planner.graph.configuration
    found = set()
    for name in names_of(planner.scenario.home, entity) if entity else ():
        for index in (configuration.automations, configuration.scripts):
            for routine_id, mention in index.mentions.get(name, ()):
                if mention.enabled and (mention.role is Role.CONDITION or mention.path == "variables"):
                    found.add(planner.old_id(routine_id))
    return found
