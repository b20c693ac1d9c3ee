"""The links that some outcome gains or loses: from a routine to what it does, and from an entity to what hears it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.outcomes import Outcome, Outcomes, only_names
from ambient_bridge.control.editing.comparing.stage import Stage, Today
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED, By, Name
from ambient_bridge.home.routines.naming import names_of
from ambient_bridge.home.routines.walk import Role, mentions, walk
from ambient_bridge.planner.readers import callers_of
from ambient_bridge.policy.related import known

_LOOKS_UP_A_REGISTRY = re.compile(r"\{[{%].*\b(?:area|floor|label|device)(?:s|_\w+)\b")


class Step(NamedTuple):
    """Something that a run of a routine does."""

    stage: Stage
    """The outcome in which it is gained or lost."""
    routine_id: str
    effect: Effect


class Hearing(NamedTuple):
    """A routine, or an entity that is made from others, and an entity that it goes by."""

    stage: Stage
    listener_id: str
    entity_id: str


def key_of(effect: Effect) -> Hashable:
    """Return what makes two effects the same, in whichever outcome."""
    change = effect.change
    return effect.entity.id, change.action, str(change.values), effect.inside, effect.unseen, effect.step_service


class Links:
    """Each link is listed once, with the first outcome that gains or loses it."""

    def __init__(self, today: Today, outcomes: Outcomes) -> None:
        self._today, self._outcomes = today, outcomes
        self.before = Stage(today, Outcome((), today.home, {}))
        self.stages = [Stage(today, outcome) for outcome in outcomes.all]
        self.gained_steps: list[Step] = []
        self.lost_steps: list[Step] = []
        self.gained_listeners: list[Hearing] = []
        self.lost_listeners: list[Hearing] = []
        self.changed_conditions: list[Hearing] = []
        """Routines with a condition that would begin, or cease, to go by the entity."""
        self.unfollowed: list[tuple[Stage, str]] = []
        """The routines that may be affected, and that do more than can be followed."""
        self._seen: set[Hashable] = set()
        listeners = {id: self.before.listeners_of(id) for id in today.touched}
        for stage in self.stages:
            self._compare_runs(stage)
            for id in today.touched:
                self._compare_listeners(stage, id, listeners[id])
        # A step that is gained may fail to be, so it makes up for none that is lost.
        gained = (step.effect for step in self.gained_steps if step.effect.inside)
        self._gains = {(each.inside[-1].entity_id, each.entity.id, each.change.action) for each in gained}
        for stage in self.stages:
            stage.ignored = self._gains

    @cached_property
    def least(self) -> Stage:
        """The stage with only the links that every outcome has."""
        stage = Stage(self._today, self._outcomes.least())
        stage.ignored = self._gains
        return stage

    @cached_property
    def least_with_old_ids(self) -> Stage:
        """As `least`, if no ID were changed."""
        stage = Stage(self._today, self._outcomes.least(with_new_ids=False))
        stage.ignored = self._gains
        return stage

    @cached_property
    def fingerprints(self) -> dict[int, set[str]]:
        """By the position of a change, the links that it gains or loses.

        Its undo has the same fingerprints, unless a routine has been edited or added since.
        """
        found = defaultdict(set)
        for _, routine_id, effect in (*self.gained_steps, *self.lost_steps):
            what = [effect.change.action.value, *(routine.fingerprint for routine in effect.inside)]
            if (position := self._outcomes.to_blame([effect.entity.id, *effect.via])) is not None:
                found[position].add(self._fingerprint(routine_id, effect.entity.id, what))
        for _, listener_id, entity_id in (*self.gained_listeners, *self.lost_listeners, *self.changed_conditions):
            what = [routine.fingerprint for routine in self.before.routines_of(listener_id)]
            if (position := self._outcomes.to_blame([entity_id])) is not None:
                found[position].add(self._fingerprint(listener_id, entity_id, what))
        return dict(found)

    def _fingerprint(self, routine_id: str, entity_id: str, what: list[str]) -> str:
        """An ID in the registry outlasts a new entity ID."""
        ids = []
        for id in (routine_id, entity_id):
            entity = known(self._today.home, id)
            ids.append(entity.registry_id if entity and entity.registry_id else id)
        return hashlib.sha256(repr([*ids, *what]).encode()).hexdigest()[:16]

    @cached_property
    def routine_ids(self) -> list[str]:
        """The scenes, scripts and automations, and the entities that have actions of their own."""
        home, wiring = self._today.home, self._today.configuration.wiring
        ids = [id for domain in DEFINED for id in home.ids("domain", domain)]
        ids += [id for id, entity in home.disabled.items() if entity.domain in DEFINED]
        return sorted([*ids, *(id for id in wiring if wiring[id].actions)])

    def _compare_runs(self, stage: Stage) -> None:
        for id in self._may_differ(stage):
            before = self.before.run(id)
            after = stage.run(id)
            if not (before.is_complete and after.is_complete):
                self.unfollowed.append((stage, id))
            for found, own, other in ((self.gained_steps, after, before), (self.lost_steps, before, after)):
                keys = set(map(key_of, other.effects))
                for effect in own.effects:
                    if key_of(effect) not in keys and self._is_new(id, key_of(effect)):
                        found.append(Step(stage, id, effect))

    def _may_differ(self, stage: Stage) -> list[str]:
        """Return the routines whose run may be another in this outcome. The planner does not go by entities' names."""
        today, home = self._today.home, stage.outcome.home
        if all(only_names(self._outcomes.changes[position]) for position in stage.outcome.positions):
            return []
        if stage.outcome.new_ids or today.entities.keys() != home.entities.keys():
            return self.routine_ids
        names: set[Name] = set()
        for id in today.entities.keys() & self._today.touched:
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
        return routine.id in self._run_unnamed or bool(self._today.home.ids("member", routine.id))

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

    def _compare_listeners(self, stage: Stage, id: str, before: set[str]) -> None:
        after = stage.listeners_of(id)
        for found, ids in (
            (self.gained_listeners, after - before),
            (self.lost_listeners, before - after),
            (self.changed_conditions, _checked_by(self.before, id) ^ _checked_by(stage, id)),
        ):
            for listener_id in sorted(ids):
                if self._is_new(listener_id, id, found is self.changed_conditions):
                    found.append(Hearing(stage, listener_id, id))

    def _is_new(self, *key: Hashable) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _checked_by(stage: Stage, id: str) -> set[str]:
    """Return the routines with a condition or a variable that names the entity, or a place or a label of its."""
    entity, configuration = stage.entity(id), stage.graph.configuration
    found = set()
    for name in names_of(stage.outcome.home, entity) if entity else ():
        for index in (configuration.automations, configuration.scripts):
            for routine_id, mention in index.mentions.get(name, ()):
                if mention.enabled and (mention.role is Role.CONDITION or mention.path == "variables"):
                    found.add(stage.old_id(routine_id))
    return found
