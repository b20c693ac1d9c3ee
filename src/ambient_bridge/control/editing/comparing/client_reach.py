"""What a client can bring about today without asking. Only the requests nearest to an entity are planned for that."""

from collections.abc import Set
from functools import cache
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.clients import ClientAtTime
from ambient_bridge.control.editing.comparing.links import LinkChanges
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.control.editing.comparing.scenario_planner import Consequences, TooMuchWork
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.planner.leads import EntityChange

MOST_PLANNED = 25
"""How many of the entities that lead to one link have their requests planned."""


class AllowedRequests(NamedTuple):
    """The requests that run at once today, and that may lead to some entity."""

    consequences: list[Consequences]
    """What each of them comes to."""
    is_complete: bool
    """There are no others. If there may be, they must be taken to reach anything."""


class ClientReach:
    """Plans requests for any client in the home as it is today."""

    def __init__(self, baseline: Baseline, links: LinkChanges, paths: Paths) -> None:
        self._baseline = baseline
        self._links = links
        self._paths = paths
        self._allowed_requests = cache(self._plan_the_nearest)

    def may_run(self, client: ClientAtTime, routine_id: str, knock_on: bool) -> bool:
        """Tell whether some request that runs at once may start this routine, directly or as a knock-on."""
        allowed = self._allowed_requests(client, routine_id)
        if not allowed.is_complete:
            return True
        return any((routine_id, knock_on) in consequences.runs for consequences in allowed.consequences)

    def may_change(self, client: ClientAtTime, entity_id: str) -> bool:
        """Tell whether some request that runs at once may change this entity's state."""
        allowed = self._allowed_requests(client, entity_id)
        if not allowed.is_complete:
            return True
        return any(entity_id in consequences.changed for consequences in allowed.consequences)

    def can_do(self, client: ClientAtTime, effect: Effect) -> bool:
        """Tell whether some request that runs at once is known to have this effect already."""
        for consequences in self._allowed_requests(client, effect.subject.id).consequences:
            if any(_does_the_same(other, effect) for other in consequences.effects):
                return True
        return False

    def is_sure_to_ask(self, client: ClientAtTime, listener_id: str) -> bool:
        """Tell whether setting this off asks, however it starts and whichever changes are made."""
        in_common = self._links.in_common
        decisions = []
        try:
            for number, lead in enumerate(in_common.setting_off(listener_id)):
                decisions.append(in_common.judge(client, [lead], (listener_id, number)).decision)
        except TooMuchWork:
            return False
        return bool(decisions) and Decision.ALLOW not in decisions

    def entry_points(self, client: ClientAtTime, id: str) -> list[str]:
        """Return the entities that lead to this one and on which the client can ask for something, nearest first.

        The list ends at one more than `MOST_PLANNED`, which is enough to tell that there are too many.
        """
        hidden = self._baseline.context_for(client).home.hidden
        entry_points = []
        for entity_id in self._paths.entry_points(id):
            if self._can_ask_for_something(client, entity_id, hidden):
                entry_points.append(entity_id)
            if len(entry_points) > MOST_PLANNED:
                break
        return entry_points

    def _can_ask_for_something(self, client: ClientAtTime, entity_id: str, hidden: Set[str]) -> bool:
        for leads in self._links.before.requests(entity_id, hidden).values():
            for lead in leads:
                if isinstance(lead, EntityChange) and not self._baseline.denies(client, lead.effect()):
                    return True
        return False

    def _plan_the_nearest(self, client: ClientAtTime, id: str) -> AllowedRequests:
        before = self._links.before
        hidden = self._baseline.context_for(client).home.hidden
        entry_points = self.entry_points(client, id)
        allowed = []
        try:
            for entity_id in entry_points[:MOST_PLANNED]:
                for action, leads in before.requests(entity_id, hidden).items():
                    judged = before.judge(client, leads, (entity_id, action))
                    if judged.decision is Decision.ALLOW:
                        allowed.append(judged.consequences)
        except TooMuchWork:
            return AllowedRequests(allowed, is_complete=False)
        return AllowedRequests(allowed, is_complete=len(entry_points) <= MOST_PLANNED)


def _does_the_same(first: Effect, second: Effect) -> bool:
    return (
        first.subject.id == second.subject.id
        and first.change.action == second.change.action
        and first.change.values == second.change.values
        and first.opaque_service == second.opaque_service
    )
