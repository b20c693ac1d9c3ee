"""Judge the links that are gained and lost.

Each link that is gained is judged alone: it must lead a client only to what that client can already do. Those that are
lost are judged all together, in the home that has the fewest. So neither is masked by a change that may fail.

Only the requests nearest to a link are planned in full. Whatever is not planned is taken to be as bad as it may be.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from ambient_bridge.control.editing.comparing.audiences import Audience, audiences_of, is_looser, shift_in_words
from ambient_bridge.control.editing.comparing.findings import Findings
from ambient_bridge.control.editing.comparing.links import Hearing, Links, Step
from ambient_bridge.control.editing.comparing.outcomes import Outcomes
from ambient_bridge.control.editing.comparing.paths import Paths
from ambient_bridge.control.editing.comparing.stage import Answer, Reach, Stage, Today, TooMuchWork
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.planner import judge
from ambient_bridge.planner.leads import Chain, EntityChange, Lead

_MOST_PLANNED = 25
"""Of the entities that lead to one link."""
_NEAREST = 4
_SWITCHING = (Action.STOP, Action.ENABLE, Action.DISABLE)
_NOT_FOLLOWED = "it bears on {}, which leads to more than the bridge can follow for so many changes at once"


class RouteComparison:
    """Finds what a routine, or a client by way of one, could do afterwards and cannot now."""

    def __init__(self, today: Today, outcomes: Outcomes, findings: Findings) -> None:
        self._today, self._findings = today, findings
        context = today.context
        self._caller = audiences_of(context.policy, [replace(context.caller, scope=Scope.MANAGE)], context.now)
        self.links = Links(today, outcomes)
        self.paths = Paths(today, self.links)
        self._allowed_through = cache(self._plan_the_nearest)
        self._holds_back_as_a_knock_on = cache(self._reaction_holds_back)
        self._may_switch_a_routine = cache(self._is_not_denied_all_switching)
        self._objection_in = cache(self._first_objection)

    def compare(self) -> None:
        """Report to the findings what any outcome loosens."""
        for step in self.links.gained_steps:
            if not self._findings.has_denied(step.effect.entity.id):
                self._judge_step(step)
        for hearing in self.links.gained_listeners:
            if not self._findings.has_denied(hearing.entity_id):
                self._judge_listener(hearing)
        for audience in self._today.everyone:
            for (id, is_a_knock_on), causes in self._suspects(audience).items():
                if all(map(self._findings.has_denied, causes)):
                    continue
                try:
                    self._judge_loss(audience, id, causes, is_a_knock_on)
                except TooMuchWork:
                    self._deny(self.links.least, causes, (), _NOT_FOLLOWED, id)

    def objection_to(self, effect: Effect) -> tuple[str, tuple[str, ...]] | None:
        """Return why the caller must not bring this about by way of a routine, in words for `{}`, with the rules."""
        if effect.unseen:
            return None
        context, asked = self._today.context_for(self._caller[0]), replace(effect, knock_on=False)
        rules = context.decide(asked).rules
        if judge.opens(PolicyJudge(context), effect):
            return "open {}, which is guarded", rules
        verdicts = (self._today.decide(audience, asked) for audience in self._caller)
        if all(verdict.decision is Decision.DENY and verdict.rules for verdict in verdicts):
            return f"do `{effect.change.action}` on {{}}, which is denied", rules
        if effect.entity.id in context.policy.concealment_for(context.caller).asking_as_knock_ons:
            return "reach {}", ()
        return None

    def is_open_to_the_caller(self, effect: Effect) -> bool:
        """Tell whether the caller could do the same by itself, at some hour and without asking."""
        return any(self._allows(audience, _asked_for(effect)) for audience in self._caller)

    def _judge_step(self, step: Step) -> None:
        stage, routine_id, effect = step
        ids, causes = (routine_id, effect.entity.id), [effect.entity.id, *effect.via]
        if objection := self.objection_to(effect):
            self._deny(stage, causes, objection[1], f"{{}} would {objection[0]}", *ids)
            return
        for audience in self._today.everyone:
            if self._allows(audience, _asked_for(effect)):
                continue
            for knock_on in (False, True):
                if not self._allows(audience, replace(effect, knock_on=knock_on or effect.knock_on)):
                    continue
                reaches, is_all = self._allowed_through(audience, routine_id)
                can_start = not is_all or any((routine_id, knock_on) in reach.runs for reach in reaches)
                if can_start and not self._can_do(audience, effect):
                    reason = f"through {{}}, a client could do `{effect.change.action}` on {{}} without asking"
                    self._deny(stage, causes, self._today.decide(audience, _asked_for(effect)).rules, reason, *ids)
                    return
        if not self.is_open_to_the_caller(effect) and not effect.unseen:
            reason = f"{{}} would also do `{effect.change.action}` on {{}}"
            self._findings.caution(stage.outcome.positions, causes, reason, *ids)

    def _judge_listener(self, hearing: Hearing) -> None:
        stage, listener_id, entity_id = hearing
        for id in self.paths.reactions_from(listener_id):
            if found := self._objection_in(id):
                effect, words, rules = found
                reason = f"{{}} would set off {{}}, which may {words}"
                self._deny(stage, [entity_id], rules, reason, entity_id, id, effect.entity.id)
                return
        for audience in self._today.everyone:
            reaches, is_all = self._allowed_through(audience, entity_id)
            if is_all and not any(entity_id in reach.changed for reach in reaches):
                continue
            for effect in self.paths.effects_from(listener_id):
                is_new = not self._allows(audience, _asked_for(effect))
                if not is_new or not self._allows(audience, replace(effect, knock_on=True)):
                    continue
                if self._is_sure_to_ask(audience, listener_id):
                    break
                if not self._can_do(audience, effect):
                    reason = "through {}, a client could set off {} without asking, and so reach {}"
                    rules = self._today.decide(audience, _asked_for(effect)).rules
                    self._deny(stage, [entity_id], rules, reason, entity_id, listener_id, effect.entity.id)
                    return

    def _first_objection(self, id: str) -> tuple[Effect, str, tuple[str, ...]] | None:
        for effect in _effects(self.paths.reactions_of(id)):
            if objection := self.objection_to(effect):
                return effect, *objection
        return None

    def _is_sure_to_ask(self, audience: Audience, listener_id: str) -> bool:
        """Tell whether setting this off asks, however it starts and whichever changes are made."""
        least = self.links.least
        with suppress(TooMuchWork):
            starts = enumerate(least.setting_off(listener_id))
            answers = [least.answer(audience, [lead], (listener_id, number)) for number, lead in starts]
            return bool(answers) and all(answer.decision is not Decision.ALLOW for answer in answers)
        return False

    def _suspects(self, audience: Audience) -> dict[tuple[str, bool], set[str]]:
        """Return the routines and entities that lose something which may hold a request back, with what they lose.

        Each comes with whether that holds back a request which only sets it off, too.
        """
        before, found = self.links.before, defaultdict(set)
        for _, routine_id, effect in self.links.lost_steps:
            lead = EntityChange(Chain(effect.entity, certain=False), Selected(effect.entity), effect.change)
            own = before.first_step([] if effect.unseen else [lead])
            own = replace(own, effects=(effect, *own.effects))
            is_a_knock_on = self._holds_back(audience, own) or self._sets_off_a_blocker(audience, own.sets_off)
            is_a_knock_on = is_a_knock_on or self.paths.is_asked_about(effect)
            if is_a_knock_on or not all(self._allows(audience, each) for each in own.effects):
                found[routine_id, is_a_knock_on].update([effect.entity.id, *effect.via[1:]])
        for _, listener_id, entity_id in (*self.links.lost_listeners, *self.links.changed_conditions):
            if self._sets_off_a_blocker(audience, [listener_id]):
                found[entity_id, True].add(entity_id)
            if (group := before.entity(listener_id)) and group.is_group:
                found[listener_id, False].add(entity_id)
        return found

    def _sets_off_a_blocker(self, audience: Audience, ids: Iterable[str]) -> bool:
        reactions = (id for start in ids for id in self.paths.reactions_from(start))
        return any(map(partial(self._holds_back_as_a_knock_on, audience), reactions))

    def _reaction_holds_back(self, audience: Audience, id: str) -> bool:
        reach = self.links.before.reaction(id)
        return self._holds_back(audience, reach) or any(map(self.paths.is_asked_about, reach.effects))

    def _holds_back(self, audience: Audience, reach: Reach) -> bool:
        """Tell whether a request that sets this off, or that stops or enables its routine, may ask on its account."""
        its_judge = PolicyJudge(self._today.context_for(audience))
        for effect in reach.effects:
            if (
                not self._allows(audience, replace(effect, knock_on=True))
                or its_judge.kind_of(effect.entity) in GUARDED
            ):
                return True
            if self._may_switch_a_routine(audience) and judge.is_protected(its_judge, effect):
                return True
        return not reach.is_complete

    def _is_not_denied_all_switching(self, audience: Audience) -> bool:
        routines = filter(None, map(self.links.before.entity, self.links.routine_ids))
        effects = (Effect(routine, Change(action)) for routine in routines for action in _SWITCHING)
        return any(self._today.decide(audience, effect).decision is not Decision.DENY for effect in effects)

    def _judge_loss(self, audience: Audience, id: str, causes: Set[str], is_a_knock_on: bool) -> None:
        hidden = self._today.context_for(audience).home.hidden
        entries, most = [id], _MOST_PLANNED
        if is_a_knock_on:
            entries = [*self.paths.helpers_read_by(id), *self._entries(audience, id)]
            if self._is_sure_to_ask(audience, id):
                # Only a request that takes just some of its branches can be let through, and that is a near one.
                most = len(self.paths.helpers_read_by(id)) + _NEAREST
        before, stages = self.links.before, [*self.links.stages, self.links.least]
        for entry in dict.fromkeys([id, *entries[:most]]):
            for action, leads in before.requests(entry, hidden).items():
                old = before.answer(audience, leads, (entry, action))
                for stage in stages if old.decision is not Decision.ALLOW else ():
                    new_leads = stage.requests(entry, hidden).get(action)
                    what = f"`{action}` on {{}}, with what follows from it,"
                    if new_leads and self._denies(audience, stage, old, new_leads, (entry, action), what, causes):
                        return
        if is_a_knock_on and (len(entries) > _MOST_PLANNED or self.paths.may_follow_anything(id)):
            for number, lead in enumerate(before.setting_off(id)):
                old, least = before.answer(audience, [lead], (id, number)), self.links.least
                new_leads = least.setting_off(id)[number : number + 1]
                if self._denies(audience, least, old, new_leads, (id, number), "setting off {}", causes):
                    return

    def _denies(
        self,
        audience: Audience,
        stage: Stage,
        old: Answer,
        leads: Sequence[Lead],
        key: tuple[str, Hashable],
        what: str,
        causes: Set[str],
    ) -> bool:
        """Deny, and say so, if these leads are answered more loosely than they are today."""
        if old.decision is Decision.ALLOW:
            return False
        would = stage.answer(audience, leads, key).decision
        if not is_looser(would, old.decision):
            return False
        rules: tuple[str, ...] = ()
        if blocker := old.blocker:
            is_hidden = blocker.entity.id in self._today.context.home.hidden
            rules = () if is_hidden else self._today.decide(audience, blocker).rules
            causes = causes & {blocker.entity.id} or causes
        self._deny(stage, causes, rules, shift_in_words(what, old.decision, would), key[0])
        return True

    def _entries(self, audience: Audience, id: str) -> list[str]:
        """Return the entities that lead to this one, and on which the audience can ask for something."""
        hidden, found = self._today.context_for(audience).home.hidden, []
        for entry in self.paths.entries_to(id):
            leads = (lead for each in self.links.before.requests(entry, hidden).values() for lead in each)
            own = (lead.effect() for lead in leads if isinstance(lead, EntityChange))
            if any(self._today.decide(audience, effect).decision is not Decision.DENY for effect in own):
                found.append(entry)
            if len(found) > _MOST_PLANNED:
                break
        return found

    def _plan_the_nearest(self, audience: Audience, id: str) -> tuple[list[Reach], bool]:
        """Return requests that run at once today and may lead to this entity, and whether there are no others."""
        before, hidden = self.links.before, self._today.context_for(audience).home.hidden
        entries, found = self._entries(audience, id), []
        try:
            for entry in entries[:_MOST_PLANNED]:
                for action, leads in before.requests(entry, hidden).items():
                    answer = before.answer(audience, leads, (entry, action))
                    found += [answer.reach] if answer.decision is Decision.ALLOW else []
        except TooMuchWork:
            return found, False
        return found, len(entries) <= _MOST_PLANNED

    def _can_do(self, audience: Audience, effect: Effect) -> bool:
        """Tell whether some request that runs at once today is known to have this effect already."""
        wanted = (effect.entity.id, effect.change.action, effect.change.values)
        for other in _effects(self._allowed_through(audience, effect.entity.id)[0]):
            is_the_same = (other.entity.id, other.change.action, other.change.values) == wanted
            if is_the_same and other.opaque_service == effect.opaque_service:
                return True
        return False

    def _allows(self, audience: Audience, effect: Effect) -> bool:
        return self._today.decide(audience, effect).decision is Decision.ALLOW

    def _deny(self, stage: Stage, causes: Iterable[str], rules: Iterable[str], reason: str, *ids: str) -> None:
        self._findings.deny_a_route(stage.outcome.positions, list(causes), rules, reason, *ids)


def _effects(reaches: Iterable[Reach]) -> Iterator[Effect]:
    return (effect for reach in reaches for effect in reach.effects)


def _asked_for(effect: Effect) -> Effect:
    """Return the same change as a client would ask for it."""
    return Effect(effect.entity, effect.change)
