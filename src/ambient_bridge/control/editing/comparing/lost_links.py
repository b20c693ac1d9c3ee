"""Judge the links that are lost. A request that asks today because of such a link would run at once without it.

They are judged all together, in the home that has the fewest links. One case is shown to the owner and not denied: a
new ID takes an entity from the routines that name it, which then ask less, but do only what the client could anyway.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.baseline import Baseline, as_request
from ambient_bridge.control.editing.comparing.client_reach import MOST_PLANNED, ClientReach
from ambient_bridge.control.editing.comparing.clients import ClientAtTime, is_looser, loosening_in_words
from ambient_bridge.control.editing.comparing.findings import LinkFindings, verb_of
from ambient_bridge.control.editing.comparing.links import LinkChanges
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.control.editing.comparing.scenario_planner import (
    Consequences,
    JudgedRequest,
    ScenarioPlanner,
    TooMuchWork,
)
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.phrases import listed
from ambient_bridge.planner import judge
from ambient_bridge.planner.leads import Chain, EntityChange, Lead

_NEAREST = 4
_MOST_NAMED = 8
_SWITCHING = (Action.STOP, Action.ENABLE, Action.DISABLE)
_NOT_FOLLOWED = "it bears on {}, which leads to more than the bridge can follow for so many changes at once"


class _Loss(NamedTuple):
    """A routine or an entity that loses a link which may hold a request back."""

    id: str
    as_knock_on: bool
    """The link also holds back a request that only sets this routine or entity off."""


class _Request(NamedTuple):
    """Something that a client may ask for, or set off, whose decision is compared."""

    entity_id: str
    way: Hashable
    """An action, or the number of one of the ways in which a routine starts."""
    what: str
    """The request in words, with `{}` for the entity."""
    leads_in: Callable[[ScenarioPlanner], Sequence[Lead]]

    def judged_in(self, planner: ScenarioPlanner, client: ClientAtTime) -> JudgedRequest | None:
        """Return how it is judged in a scenario, or None if it cannot be made there."""
        leads = self.leads_in(planner)
        if not leads:
            return None
        return planner.judge(client, leads, (self.entity_id, self.way))


class LostLinks:
    """Reports the lost links that must be denied, or that the owner must be shown."""

    def __init__(
        self, baseline: Baseline, links: LinkChanges, paths: Paths, reach: ClientReach, link_findings: LinkFindings
    ) -> None:
        self._baseline = baseline
        self._links = links
        self._paths = paths
        self._reach = reach
        self._findings = link_findings.findings
        self._deny = link_findings.deny
        self._cut_off: dict[str, set[str]] = defaultdict(set)
        """By the old ID of a renamed entity, the entities on which a request would no longer affect it."""
        self._reaction_holds_back = cache(self._reaction_holds_back_uncached)
        self._may_switch_a_routine = cache(self._may_switch_a_routine_uncached)

    def judge(self) -> None:
        """Judge, for every client, each loss whose changes are not all denied already."""
        for client in self._baseline.everyone:
            for loss, causes in self._losses(client).items():
                if all(map(self._findings.has_denied, causes)):
                    continue
                try:
                    self._judge_loss(client, loss, causes)
                except TooMuchWork:
                    self._deny(self._links.in_common.scenario.positions, causes, (), _NOT_FOLLOWED, loss.id)
        for renamed_id, ids in self._cut_off.items():
            named = sorted(ids)[:_MOST_NAMED]
            placeholders = ["{}"] * len(named)
            if len(ids) > len(named):
                placeholders.append("others")
            used = listed(placeholders, "and")
            reason = f"using {used} would no longer affect it, so an assistant could do that more freely"
            self._findings.caution(self._links.in_common.scenario.positions, [renamed_id], reason, *named)

    def _losses(self, client: ClientAtTime) -> dict[_Loss, set[str]]:
        """Return the losses that may matter for this client, each with the IDs of the entities that cause it."""
        before = self._links.before
        losses = defaultdict(set)
        for step in self._links.lost_steps:
            effect = step.effect
            direct = self._direct_consequences(effect)
            as_knock_on = (
                self._holds_back(client, direct)
                or self._sets_off_a_blocker(client, direct.sets_off)
                or self._paths.is_asked_about(effect)
            )
            if as_knock_on or not all(self._baseline.allows(client, other) for other in direct.effects):
                losses[_Loss(step.routine_id, as_knock_on)].update([effect.subject.id, *effect.via[1:]])
        for listening in (*self._links.lost_listeners, *self._links.changed_conditions):
            if self._sets_off_a_blocker(client, [listening.listener_id]):
                losses[_Loss(listening.entity_id, as_knock_on=True)].add(listening.entity_id)
            listener = before.entity(listening.listener_id)
            if listener and listener.is_group:
                losses[_Loss(listening.listener_id, as_knock_on=False)].add(listening.entity_id)
        return losses

    def _direct_consequences(self, effect: Effect) -> Consequences:
        """Return an effect with all that it comes to today before any automation reacts."""
        leads = []
        if not effect.unseen:
            leads.append(EntityChange(Chain(effect.subject, certain=False), effect.subject, effect.change))
        consequences = self._links.before.first_step(leads)
        return replace(consequences, effects=(effect, *consequences.effects))

    def _sets_off_a_blocker(self, client: ClientAtTime, listener_ids: Iterable[str]) -> bool:
        """Tell whether one of these listeners, or anything that it sets off, may make a request ask."""
        for listener_id in listener_ids:
            for id in self._paths.reactions_from(listener_id):
                if self._reaction_holds_back(client, id):
                    return True
        return False

    def _reaction_holds_back_uncached(self, client: ClientAtTime, id: str) -> bool:
        reaction = self._links.before.reaction(id)
        return self._holds_back(client, reaction) or any(map(self._paths.is_asked_about, reaction.effects))

    def _holds_back(self, client: ClientAtTime, consequences: Consequences) -> bool:
        """Tell whether a request that sets this off, or that stops or enables its routine, may ask on its account."""
        policy_judge = PolicyJudge(self._baseline.context_for(client))
        for effect in consequences.effects:
            if not self._baseline.allows(client, replace(effect, knock_on=True)):
                return True
            if policy_judge.kind_of(effect.subject) in GUARDED:
                return True
            if self._may_switch_a_routine(client) and judge.is_protected(policy_judge, effect):
                return True
        return not consequences.is_complete

    def _may_switch_a_routine_uncached(self, client: ClientAtTime) -> bool:
        """Tell whether the client may ask to stop, enable or disable any routine at all."""
        for routine_id in self._links.routine_ids:
            routine = self._links.before.entity(routine_id)
            if routine is None:
                continue
            for action in _SWITCHING:
                if not self._baseline.denies(client, Effect(routine, Change(action))):
                    return True
        return False

    def _judge_loss(self, client: ClientAtTime, loss: _Loss, causes: Set[str]) -> None:
        """Compare the requests that lead to a loss, the nearest first, until one is denied. Raises `TooMuchWork`."""
        hidden = self._baseline.context_for(client).home.hidden
        entry_points = []
        most = MOST_PLANNED
        if loss.as_knock_on:
            helpers = self._paths.helpers_read_by(loss.id)
            entry_points = helpers + self._reach.entry_points(client, loss.id)
            if self._reach.is_sure_to_ask(client, loss.id):
                # Only a request that takes just some of its branches can be let through, and that is a near one.
                most = len(helpers) + _NEAREST
        before = self._links.before
        in_common = self._links.in_common
        for entity_id in dict.fromkeys([loss.id, *entry_points[:most]]):
            for action in before.requests(entity_id, hidden):
                what = f"a request to {verb_of(action)} {{}}, with what follows from it,"
                request = _Request(entity_id, action, what, partial(_leads_of_an_action, entity_id, action, hidden))
                if self._deny_if_loosened(client, request, [*self._links.planners, in_common], causes):
                    return
        # Where not every request that leads to it was planned, any start of it stands for the rest.
        if loss.as_knock_on and (len(entry_points) > MOST_PLANNED or self._paths.may_follow_anything(loss.id)):
            for number in range(len(before.setting_off(loss.id))):
                request = _Request(loss.id, number, "setting off {}", partial(_leads_of_a_start, loss.id, number))
                if self._deny_if_loosened(client, request, [in_common], causes):
                    return

    def _deny_if_loosened(
        self, client: ClientAtTime, request: _Request, planners: Sequence[ScenarioPlanner], causes: Set[str]
    ) -> bool:
        """Deny, and return True, if the request is judged more loosely in one of these scenarios than it is today."""
        old = request.judged_in(self._links.before, client)
        if old is None or old.decision is Decision.ALLOW:
            return False
        rules: tuple[str, ...] = ()
        if old.blocker:
            blocker_id = old.blocker.subject.id
            if blocker_id not in self._baseline.context.home.hidden:
                rules = self._baseline.decide(client, old.blocker).rules
            if blocker_id in causes:
                causes = {blocker_id}
        for planner in planners:
            new = request.judged_in(planner, client)
            if new is None or not is_looser(new.decision, old.decision):
                continue
            renamed = sorted(causes & planner.scenario.new_ids.keys())
            if renamed and self._only_loses_an_id(client, request, old, new):
                self._cut_off[renamed[0]].add(request.entity_id)
                continue
            reason = loosening_in_words(request.what, old.decision, new.decision)
            self._deny(planner.scenario.positions, causes, rules, reason, request.entity_id)
            return True
        return False

    def _only_loses_an_id(
        self, client: ClientAtTime, request: _Request, old: JudgedRequest, new: JudgedRequest
    ) -> bool:
        """Tell whether only new IDs loosen the request, and it would do nothing that the client cannot do today."""
        with_old_ids = request.judged_in(self._links.in_common_with_old_ids, client)
        if with_old_ids and is_looser(with_old_ids.decision, old.decision):
            return False
        if new.decision is not Decision.ALLOW:
            return True
        return all(
            self._baseline.allows(client, as_request(effect)) or self._reach.can_do(client, effect)
            for effect in new.consequences.effects
        )


def _leads_of_an_action(id: str, action: Action, hidden: Set[str], planner: ScenarioPlanner) -> Sequence[Lead]:
    return planner.requests(id, hidden).get(action, ())


def _leads_of_a_start(id: str, number: int, planner: ScenarioPlanner) -> Sequence[Lead]:
    return planner.setting_off(id)[number : number + 1]
