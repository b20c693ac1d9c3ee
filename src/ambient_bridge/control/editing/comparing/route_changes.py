"""Judge the links that are gained and lost.

Each link that is gained is judged alone: it must lead a client only to what that client can already do. Those that are
lost are judged all together, in the home that has the fewest. So neither is masked by a change that may fail.

Two things are shown to the owner and not denied. A new ID takes an entity from the routines that name it, which then
ask less, but do only what the client could ask for anyway. And an undo gives back the links that its change took.

Only the requests nearest to a link are planned in full. Whatever is not planned is taken to be as bad as it may be.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.clients import (
    ClientAtTime,
    clients_over_time,
    is_looser,
    loosening_in_words,
)
from ambient_bridge.control.editing.comparing.findings import Findings, verb_of
from ambient_bridge.control.editing.comparing.links import Links, Listening, RoutineStep
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.control.editing.comparing.scenario_planner import (
    Answer,
    Baseline,
    Consequences,
    ScenarioPlanner,
    TooMuchWork,
)
from ambient_bridge.control.editing.comparing.scenarios import Scenarios
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.phrases import listed
from ambient_bridge.planner import judge
from ambient_bridge.planner.leads import Chain, EntityChange, Lead

_MOST_PLANNED = 25
"""Of the entities that lead to one link."""
_NEAREST = 4
_MOST_NAMED = 8
_SWITCHING = (Action.STOP, Action.ENABLE, Action.DISABLE)
_NOT_FOLLOWED = "it bears on {}, which leads to more than the bridge can follow for so many changes at once"


class Objection(NamedTuple):
    """Why the caller must not bring something about by way of a routine."""

    deed: str
    """What would be done, with `{}` for the entity."""
    rules: tuple[str, ...]
    is_denied: bool
    """A rule denies it to the caller, so not even an undo may bring it about."""


class _Request(NamedTuple):
    """Something that a client may ask for, or set off, whose answer is compared."""

    entity_id: str
    way: Hashable
    """An action, or the number of one of the ways in which a routine starts."""
    what: str
    """In words, with `{}` for the entity."""
    leads_in: Callable[[ScenarioPlanner], Sequence[Lead]]

    def answer(self, planner: ScenarioPlanner, client: ClientAtTime) -> Answer | None:
        leads = self.leads_in(planner)
        return planner.answer(client, leads, (self.entity_id, self.way)) if leads else None


class RouteComparison:
    """Finds what a routine, or a client by way of one, could do afterwards and cannot now."""

    def __init__(self, baseline: Baseline, scenarios: Scenarios, findings: Findings, undone_links: Set[str]) -> None:
        """For an undo, `undone_links` are the `Links.fingerprints` of the request that it undoes."""
        self._baseline, self._scenarios, self._findings = baseline, scenarios, findings
        context = baseline.context
        self._caller = clients_over_time(context.policy, [replace(context.caller, scope=Scope.MANAGE)], context.now)
        self.links = Links(baseline, scenarios)
        self.paths = Paths(baseline, self.links)
        self._restoring = {at for at, links in self.links.fingerprints.items() if links <= undone_links}
        self._cut_off: dict[str, set[str]] = defaultdict(set)
        self._allowed_through = cache(self._plan_the_nearest)
        self._holds_back_as_a_knock_on = cache(self._reaction_holds_back)
        self._may_switch_a_routine = cache(self._is_not_denied_all_switching)
        self._objection_in = cache(self._first_objection)

    def compare(self) -> None:
        """Report to the findings what any scenario loosens."""
        for step in self.links.gained_steps:
            if not self._findings.has_denied(step.effect.subject.id):
                self._judge_step(step)
                self._judge_what_it_sets_off(step)
        for listening in self.links.gained_listeners:
            if not self._findings.has_denied(listening.entity_id):
                self._judge_listener(listening)
        for client in self._baseline.everyone:
            for (id, is_a_knock_on), causes in self._suspects(client).items():
                if all(map(self._findings.has_denied, causes)):
                    continue
                try:
                    self._judge_loss(client, id, causes, is_a_knock_on)
                except TooMuchWork:
                    self._deny(self.links.in_common, causes, (), _NOT_FOLLOWED, id)
        for cause, ids in self._cut_off.items():
            named = listed(["{}"] * min(len(ids), _MOST_NAMED) + ["others"] * (len(ids) > _MOST_NAMED), "and")
            reason = f"using {named} would no longer affect it, so an assistant could do that more freely"
            self._findings.caution(self.links.in_common.scenario.positions, [cause], reason, *sorted(ids)[:_MOST_NAMED])

    def objection_to(self, effect: Effect) -> Objection | None:
        """Return why the caller must not bring this about by way of a routine, if it must not."""
        if effect.unseen:
            return None
        context, asked = self._baseline.context_for(self._caller[0]), replace(effect, knock_on=False)
        verdicts = (self._baseline.decide(client, asked) for client in self._caller)
        is_denied = all(verdict.decision is Decision.DENY and verdict.rules for verdict in verdicts)
        if judge.opens(PolicyJudge(context), effect):
            return Objection("open {}, which is guarded", context.decide(asked).rules, is_denied)
        if is_denied:
            deed = f"{verb_of(effect.change.action)} {{}}, which is denied"
            return Objection(deed, context.decide(asked).rules, is_denied)
        if effect.subject.id in context.policy.concealment_for(context.caller).asking_as_knock_ons:
            return Objection("reach {}", (), is_denied)
        return None

    def is_open_to_the_caller(self, effect: Effect) -> bool:
        """Tell whether the caller could do the same by itself, at some hour and without asking."""
        return any(self._allows(client, _asked_for(effect)) for client in self._caller)

    def _judge_step(self, step: RoutineStep) -> None:
        planner, routine_id, effect = step
        ids, causes = (routine_id, effect.subject.id), [effect.subject.id, *effect.via]
        if objection := self.objection_to(effect):
            reason = f"{{}} would {objection.deed}"
            self._deny(planner, causes, objection.rules, reason, *ids, in_an_undo_too=objection.is_denied)
            return
        for client in self._baseline.everyone:
            if self._allows(client, _asked_for(effect)):
                continue
            for knock_on in (False, True):
                if not self._allows(client, replace(effect, knock_on=knock_on or effect.knock_on)):
                    continue
                reaches, is_all = self._allowed_through(client, routine_id)
                can_start = not is_all or any((routine_id, knock_on) in reach.runs for reach in reaches)
                if can_start and not self._can_do(client, effect):
                    reason = f"through {{}}, a client could {verb_of(effect.change.action)} {{}} without asking"
                    self._deny(planner, causes, self._baseline.decide(client, _asked_for(effect)).rules, reason, *ids)
                    return
        if effect.unseen:
            is_trusted = all(self._allows(client, replace(effect, knock_on=False)) for client in self._caller)
            if not is_trusted and effect.subject.id in self._baseline.touched:
                reason = "{} would also work {}, and the bridge cannot see all that it does"
                self._findings.caution(planner.scenario.positions, causes, reason, *ids)
        elif effect.asks or not self.is_open_to_the_caller(effect):
            reason = f"{{}} would also {verb_of(effect.change.action)} {{}}"
            self._findings.caution(planner.scenario.positions, causes, reason, *ids)
        else:
            self._findings.note_a_new_target(planner.scenario.positions, causes, routine_id)

    def _judge_what_it_sets_off(self, step: RoutineStep) -> None:
        """A routine that no client starts may open a door by way of a helper or a lamp that another one listens to.

        What follows at a further remove may be ruled out by a condition on the way, so the owner decides on that.
        """
        planner, routine_id, effect = step
        entity, causes = planner.entity(effect.subject.id), [effect.subject.id, *effect.via]
        if entity is None or effect.unseen or effect.change.action is Action.RUN:
            return
        lead = EntityChange(Chain(entity, certain=False), entity, effect.change)
        for listener_id in sorted(planner.first_step([lead]).sets_off):
            for id in self.paths.reactions_from(listener_id):
                if found := self._objection_in(id):
                    deed, objection = found
                    reason = f"through {{}}, {{}} would set off {{}}, which may {objection.deed}"
                    ids = (effect.subject.id, routine_id, id, deed.subject.id)
                    if id == listener_id:
                        self._deny(planner, causes, objection.rules, reason, *ids, in_an_undo_too=objection.is_denied)
                    else:
                        self._findings.caution(planner.scenario.positions, causes, reason, *ids)
                    break

    def _judge_listener(self, listening: Listening) -> None:
        planner, listener_id, entity_id = listening
        for id in self.paths.reactions_from(listener_id):
            if found := self._objection_in(id):
                effect, objection = found
                reason, ids = f"{{}} would set off {{}}, which may {objection.deed}", (entity_id, id, effect.subject.id)
                self._deny(planner, [entity_id], objection.rules, reason, *ids, in_an_undo_too=objection.is_denied)
                return
        for client in self._baseline.everyone:
            reaches, is_all = self._allowed_through(client, entity_id)
            if is_all and not any(entity_id in reach.changed for reach in reaches):
                continue
            for effect in self.paths.effects_from(listener_id):
                is_new = not self._allows(client, _asked_for(effect))
                if not is_new or not self._allows(client, replace(effect, knock_on=True)):
                    continue
                if self._is_sure_to_ask(client, listener_id):
                    break
                if not self._can_do(client, effect):
                    reason = "through {}, a client could set off {} without asking, and so reach {}"
                    rules = self._baseline.decide(client, _asked_for(effect)).rules
                    self._deny(planner, [entity_id], rules, reason, entity_id, listener_id, effect.subject.id)
                    return

    def _first_objection(self, id: str) -> tuple[Effect, Objection] | None:
        for effect in _effects(self.paths.reactions_of(id)):
            if objection := self.objection_to(effect):
                return effect, objection
        return None

    def _is_sure_to_ask(self, client: ClientAtTime, listener_id: str) -> bool:
        """Tell whether setting this off asks, however it starts and whichever changes are made."""
        in_common = self.links.in_common
        with suppress(TooMuchWork):
            starts = enumerate(in_common.setting_off(listener_id))
            answers = [in_common.answer(client, [lead], (listener_id, number)) for number, lead in starts]
            return bool(answers) and all(answer.decision is not Decision.ALLOW for answer in answers)
        return False

    def _suspects(self, client: ClientAtTime) -> dict[tuple[str, bool], set[str]]:
        """Return the routines and entities that lose something which may hold a request back, with what they lose.

        Each comes with whether that holds back a request which only sets it off, too.
        """
        before, found = self.links.before, defaultdict(set)
        for _, routine_id, effect in self.links.lost_steps:
            lead = EntityChange(Chain(effect.subject, certain=False), effect.subject, effect.change)
            own = before.first_step([] if effect.unseen else [lead])
            own = replace(own, effects=(effect, *own.effects))
            is_a_knock_on = self._holds_back(client, own) or self._sets_off_a_blocker(client, own.sets_off)
            is_a_knock_on = is_a_knock_on or self.paths.is_asked_about(effect)
            if is_a_knock_on or not all(self._allows(client, each) for each in own.effects):
                found[routine_id, is_a_knock_on].update([effect.subject.id, *effect.via[1:]])
        for _, listener_id, entity_id in (*self.links.lost_listeners, *self.links.changed_conditions):
            if self._sets_off_a_blocker(client, [listener_id]):
                found[entity_id, True].add(entity_id)
            if (group := before.entity(listener_id)) and group.is_group:
                found[listener_id, False].add(entity_id)
        return found

    def _sets_off_a_blocker(self, client: ClientAtTime, ids: Iterable[str]) -> bool:
        reactions = (id for start in ids for id in self.paths.reactions_from(start))
        return any(map(partial(self._holds_back_as_a_knock_on, client), reactions))

    def _reaction_holds_back(self, client: ClientAtTime, id: str) -> bool:
        reach = self.links.before.reaction(id)
        return self._holds_back(client, reach) or any(map(self.paths.is_asked_about, reach.effects))

    def _holds_back(self, client: ClientAtTime, reach: Consequences) -> bool:
        """Tell whether a request that sets this off, or that stops or enables its routine, may ask on its account."""
        its_judge = PolicyJudge(self._baseline.context_for(client))
        for effect in reach.effects:
            if not self._allows(client, replace(effect, knock_on=True)) or its_judge.kind_of(effect.subject) in GUARDED:
                return True
            if self._may_switch_a_routine(client) and judge.is_protected(its_judge, effect):
                return True
        return not reach.is_complete

    def _is_not_denied_all_switching(self, client: ClientAtTime) -> bool:
        routines = filter(None, map(self.links.before.entity, self.links.routine_ids))
        effects = (Effect(routine, Change(action)) for routine in routines for action in _SWITCHING)
        return any(self._baseline.decide(client, effect).decision is not Decision.DENY for effect in effects)

    def _judge_loss(self, client: ClientAtTime, id: str, causes: Set[str], is_a_knock_on: bool) -> None:
        hidden = self._baseline.context_for(client).home.hidden
        entries, most = [id], _MOST_PLANNED
        if is_a_knock_on:
            entries = [*self.paths.helpers_read_by(id), *self._entries(client, id)]
            if self._is_sure_to_ask(client, id):
                # Only a request that takes just some of its branches can be let through, and that is a near one.
                most = len(self.paths.helpers_read_by(id)) + _NEAREST
        before, in_common = self.links.before, self.links.in_common
        for entry in dict.fromkeys([id, *entries[:most]]):
            for action in before.requests(entry, hidden):
                what = f"a request to {verb_of(action)} {{}}, with what follows from it,"
                request = _Request(entry, action, what, partial(_leads_of_an_action, entry, action, hidden))
                if self._is_loosened(client, request, [*self.links.planners, in_common], causes):
                    return
        if is_a_knock_on and (len(entries) > _MOST_PLANNED or self.paths.may_follow_anything(id)):
            for number in range(len(before.setting_off(id))):
                request = _Request(id, number, "setting off {}", partial(_leads_of_a_start, id, number))
                if self._is_loosened(client, request, [in_common], causes):
                    return

    def _is_loosened(
        self, client: ClientAtTime, request: _Request, planners: Sequence[ScenarioPlanner], causes: Set[str]
    ) -> bool:
        """Deny, and say so, if the request is answered more loosely in one of these scenarios than it is today."""
        old = request.answer(self.links.before, client)
        if old is None or old.decision is Decision.ALLOW:
            return False
        rules: tuple[str, ...] = ()
        if blocker := old.blocker:
            is_hidden = blocker.subject.id in self._baseline.context.home.hidden
            rules = () if is_hidden else self._baseline.decide(client, blocker).rules
            causes = causes & {blocker.subject.id} or causes
        for planner in planners:
            new = request.answer(planner, client)
            if new is None or not is_looser(new.decision, old.decision):
                continue
            renamed = sorted(causes & planner.scenario.new_ids.keys())
            if renamed and self._only_loses_an_id(client, request, old, new):
                self._cut_off[renamed[0]].add(request.entity_id)
                continue
            self._deny(
                planner, causes, rules, loosening_in_words(request.what, old.decision, new.decision), request.entity_id
            )
            return True
        return False

    def _only_loses_an_id(self, client: ClientAtTime, request: _Request, old: Answer, new: Answer) -> bool:
        """Tell whether only new IDs loosen the request, and it would do nothing that the client cannot do today."""
        otherwise = request.answer(self.links.in_common_with_old_ids, client)
        if otherwise and is_looser(otherwise.decision, old.decision):
            return False
        effects = new.reach.effects if new.decision is Decision.ALLOW else ()
        return all(self._allows(client, _asked_for(each)) or self._can_do(client, each) for each in effects)

    def _entries(self, client: ClientAtTime, id: str) -> list[str]:
        """Return the entities that lead to this one, and on which the client can ask for something."""
        hidden, found = self._baseline.context_for(client).home.hidden, []
        for entry in self.paths.entries_to(id):
            leads = (lead for each in self.links.before.requests(entry, hidden).values() for lead in each)
            own = (lead.effect() for lead in leads if isinstance(lead, EntityChange))
            if any(self._baseline.decide(client, effect).decision is not Decision.DENY for effect in own):
                found.append(entry)
            if len(found) > _MOST_PLANNED:
                break
        return found

    def _plan_the_nearest(self, client: ClientAtTime, id: str) -> tuple[list[Consequences], bool]:
        """Return requests that run at once today and may lead to this entity, and whether there are no others."""
        before, hidden = self.links.before, self._baseline.context_for(client).home.hidden
        entries, found = self._entries(client, id), []
        try:
            for entry in entries[:_MOST_PLANNED]:
                for action, leads in before.requests(entry, hidden).items():
                    answer = before.answer(client, leads, (entry, action))
                    found += [answer.reach] if answer.decision is Decision.ALLOW else []
        except TooMuchWork:
            return found, False
        return found, len(entries) <= _MOST_PLANNED

    def _can_do(self, client: ClientAtTime, effect: Effect) -> bool:
        """Tell whether some request that runs at once today is known to have this effect already."""
        wanted = (effect.subject.id, effect.change.action, effect.change.values)
        for other in _effects(self._allowed_through(client, effect.subject.id)[0]):
            is_the_same = (other.subject.id, other.change.action, other.change.values) == wanted
            if is_the_same and other.opaque_service == effect.opaque_service:
                return True
        return False

    def _allows(self, client: ClientAtTime, effect: Effect) -> bool:
        return self._baseline.decide(client, effect).decision is Decision.ALLOW

    def _deny(
        self,
        planner: ScenarioPlanner,
        causes: Collection[str],
        rules: Iterable[str],
        reason: str,
        *ids: str,
        in_an_undo_too: bool = False,
    ) -> None:
        among = planner.scenario.positions
        if not in_an_undo_too and self._scenarios.to_blame(causes, among) in self._restoring:
            self._findings.caution(among, causes, f"as before, {reason}", *ids)
        else:
            self._findings.deny_a_route(among, list(causes), rules, reason, *ids)


def _leads_of_an_action(id: str, action: Action, hidden: Set[str], planner: ScenarioPlanner) -> Sequence[Lead]:
    return planner.requests(id, hidden).get(action, ())


def _leads_of_a_start(id: str, number: int, planner: ScenarioPlanner) -> Sequence[Lead]:
    return planner.setting_off(id)[number : number + 1]


def _effects(reaches: Iterable[Consequences]) -> Iterator[Effect]:
    return (effect for reach in reaches for effect in reach.effects)


def _asked_for(effect: Effect) -> Effect:
    """Return the same change as a client would ask for it."""
    return Effect(effect.subject, effect.change)
