"""What may lead to what, put together from single steps. It is quick where a plan for every request would not be."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.links import LinkChanges
from ambient_bridge.control.editing.comparing.scenario_planner import Consequences
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.kinds import Kind
from ambient_bridge.planner.readers import made_from, routines_reading


class Paths:
    """Finds what may lead to what. It misses no path that a plan would find, but a condition may rule some out."""

    def __init__(self, baseline: Baseline, links: LinkChanges) -> None:
        self._baseline = baseline
        self._links = links
        self._before = links.before
        self._closures: dict[str, list[str]] = {}

    def reactions_from(self, start: str) -> list[str]:
        """Return this routine or entity, and all that it may set off at any remove, today or in any scenario."""
        if start not in self._closures:
            reached = [start]
            seen = {start}
            for id in reached:  # which grows meanwhile
                set_off: set[str] = set()
                for consequences in self.reactions_of(id):
                    set_off |= consequences.sets_off
                reached += sorted(set_off - seen)
                seen |= set_off
            self._closures[start] = reached
        return self._closures[start]

    def reactions_of(self, id: str) -> list[Consequences]:
        """Return what a routine or an entity does by itself when it is set off: today, and in each scenario."""
        return [planner.reaction(id) for planner in (self._before, *self._links.planners)]

    def effects_from(self, start: str) -> Iterator[Effect]:
        """Yield the effects of this routine or entity, and of all that it may set off."""
        for id in self.reactions_from(start):
            for consequences in self.reactions_of(id):
                yield from consequences.effects

    def entry_points(self, end: str) -> list[str]:
        """Return the entities on which a request may lead to this one today, the nearest first."""
        entries = dict.fromkeys([end])
        for id in self._causes_of(end):
            entries |= dict.fromkeys(self._requests.get(id, ()))
        return list(entries)

    def helpers_read_by(self, routine_id: str) -> list[str]:
        """Return the helpers whose change is judged by what this routine would then do."""
        return self._helpers.get(routine_id, [])

    def is_asked_about(self, effect: Effect) -> bool:
        """Tell whether an effect may ask because of what a routine does, as when it sets a helper in a condition."""
        id = effect.subject.id
        if id.startswith(("automation.", "script.")):
            return effect.change.action is not Action.RUN
        return id in self._helpers_read

    def may_follow_anything(self, end: str) -> bool:
        """Tell whether an entity whose sources cannot be read may lead to this one."""
        causes = set(self._causes_of(end))
        return any(causes & self._before.reaction(id).ids for id, _ in self._before.graph.unread_followers)

    def _causes_of(self, end: str) -> list[str]:
        """Return this entity, and the routines and template entities that may lead to it today, the nearest first."""
        causes = [end]
        seen = {end}
        for id in causes:  # which grows meanwhile
            for cause in self._reactions.get(id, ()):
                if cause not in seen:
                    seen.add(cause)
                    causes.append(cause)
        return causes

    @cached_property
    def _reactions(self) -> dict[str, list[str]]:
        """For each entity, the routines and the template entities that lead to it in one step."""
        wiring = self._baseline.configuration.wiring
        with_triggers = {id for id in wiring if wiring[id].triggers}
        index = defaultdict(list)
        for id in sorted(with_triggers.union(self._links.routine_ids)):
            for reached in self._before.reaction(id).ids:
                index[reached].append(id)
        return index

    @cached_property
    def _requests(self) -> dict[str, list[str]]:
        """For each entity, those on which a request leads to it in one step."""
        index = defaultdict(list)
        for id in sorted(self._baseline.home.entities):
            leads = list(chain.from_iterable(self._before.requests(id).values()))
            if leads:
                for reached in self._before.first_step(leads).ids:
                    index[reached].append(id)
        return index

    @cached_property
    def _helpers(self) -> dict[str, list[str]]:
        """For each routine, the helpers, to-do lists and calendars that it reads."""
        graph = self._before.graph
        policy = self._baseline.context.policy
        index = defaultdict(list)
        for id, entity in sorted(self._baseline.home.entities.items()):
            if policy.kind_of(entity) in (Kind.HELPER, Kind.TODO, Kind.CALENDAR):
                for routine, _ in routines_reading(graph, made_from(graph, entity)):
                    index[routine.id].append(id)
        return index

    @cached_property
    def _helpers_read(self) -> set[str]:
        return set(chain.from_iterable(self._helpers.values()))
