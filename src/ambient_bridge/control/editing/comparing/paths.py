"""What may lead to what, put together from single steps. It is quick where a plan for every request would not be."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ambient_bridge.control.editing.comparing.links import Links
from ambient_bridge.control.editing.comparing.scenario_planner import Baseline, Consequences
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.kinds import Kind
from ambient_bridge.planner.readers import made_from, routines_reading


class Paths:
    """No path that a plan would find is missing, and a condition may rule out some that are here."""

    def __init__(self, baseline: Baseline, links: Links) -> None:
        self._baseline, self._links, self._before = baseline, links, links.before
        self._closures: dict[str, list[str]] = {}

    def reactions_from(self, start: str) -> list[str]:
        """Return this routine or entity, and all that it may set off at any remove, today or in any scenario."""
        if start not in self._closures:
            found, seen = [start], {start}
            for id in found:
                fresh = {other for reach in self.reactions_of(id) for other in reach.sets_off} - seen
                seen |= fresh
                found += sorted(fresh)
            self._closures[start] = found
        return self._closures[start]

    def reactions_of(self, id: str) -> list[Consequences]:
        """Return what it does by itself today, and in each scenario."""
        return [planner.reaction(id) for planner in (self._before, *self._links.planners)]

    def effects_from(self, start: str) -> Iterator[Effect]:
        """Yield the effects of all the `reactions_from` it."""
        for id in self.reactions_from(start):
            yield from (effect for reach in self.reactions_of(id) for effect in reach.effects)

    def entries_to(self, end: str) -> list[str]:
        """Return the entities on which a request may lead to this one today, the nearest first."""
        entries = dict.fromkeys([end])
        for id in self._causes_of(end):
            entries |= dict.fromkeys(self._requests.get(id, ()))
        return list(entries)

    def helpers_read_by(self, routine_id: str) -> list[str]:
        """Return the helpers whose change is judged by what this routine would then do."""
        return self._helpers.get(routine_id, [])

    def is_asked_about(self, effect: Effect) -> bool:
        """Tell whether the planner may have it ask for what a routine does, as with a helper in a condition."""
        id = effect.subject.id
        if id.startswith(("automation.", "script.")):
            return effect.change.action is not Action.RUN
        return id in self._helpers_read

    def may_follow_anything(self, end: str) -> bool:
        """Tell whether an entity whose sources cannot be read may lead to this one."""
        causes = set(self._causes_of(end))
        unread = (id for id, _ in self._before.graph.unread_followers)
        return any(not causes.isdisjoint(self._before.reaction(id).ids) for id in unread)

    def _causes_of(self, end: str) -> list[str]:
        found, seen = [end], {end}
        for id in found:
            fresh = [cause for cause in self._reactions.get(id, ()) if cause not in seen]
            seen.update(fresh)
            found += fresh
        return found

    @cached_property
    def _reactions(self) -> dict[str, list[str]]:
        """For each entity, the routines and the template entities that lead to it in one step."""
        wiring, found = self._baseline.configuration.wiring, defaultdict(list)
        for id in sorted({*self._links.routine_ids, *(id for id in wiring if wiring[id].triggers)}):
            for reached in self._before.reaction(id).ids:
                found[reached].append(id)
        return found

    @cached_property
    def _requests(self) -> dict[str, list[str]]:
        """For each entity, those on which a request leads to it in one step."""
        found = defaultdict(list)
        for id in sorted(self._baseline.home.entities):
            if leads := [lead for each in self._before.requests(id).values() for lead in each]:
                for reached in self._before.first_step(leads).ids:
                    found[reached].append(id)
        return found

    @cached_property
    def _helpers(self) -> dict[str, list[str]]:
        graph, policy, found = self._before.graph, self._baseline.context.policy, defaultdict(list)
        for id, entity in sorted(self._baseline.home.entities.items()):
            if policy.kind_of(entity) in (Kind.HELPER, Kind.TODO, Kind.CALENDAR):
                for routine, _ in routines_reading(graph, made_from(graph, entity)):
                    found[routine.id].append(id)
        return found

    @cached_property
    def _helpers_read(self) -> set[str]:
        return {id for ids in self._helpers.values() for id in ids}
