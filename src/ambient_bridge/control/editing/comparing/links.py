"""The links that some outcome gains or loses: from a routine to what it does, and from an entity to what hears it."""

from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.outcomes import Outcome, Outcomes, only_names
from ambient_bridge.control.editing.comparing.stage import Stage, Today
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.routines.naming import names_of
from ambient_bridge.home.routines.walk import Role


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
    def routine_ids(self) -> list[str]:
        """The scenes, scripts and automations, and the entities that have actions of their own."""
        home, wiring = self._today.home, self._today.configuration.wiring
        ids = [id for domain in DEFINED for id in home.ids("domain", domain)]
        ids += [id for id, entity in home.disabled.items() if entity.domain in DEFINED]
        return sorted([*ids, *(id for id in wiring if wiring[id].actions)])

    def _compare_runs(self, stage: Stage) -> None:
        for id in self.routine_ids if self._may_differ(stage) else ():
            before = self.before.run(id)
            after = stage.run(id)
            if not (before.is_complete and after.is_complete):
                self.unfollowed.append((stage, id))
            for found, own, other in ((self.gained_steps, after, before), (self.lost_steps, before, after)):
                keys = set(map(key_of, other.effects))
                for effect in own.effects:
                    if key_of(effect) not in keys and self._is_new(id, key_of(effect)):
                        found.append(Step(stage, id, effect))

    def _may_differ(self, stage: Stage) -> bool:
        """The planner does not go by the names of entities."""
        return not all(only_names(self._outcomes.changes[position]) for position in stage.outcome.positions)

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
