"""Judge the links that are gained and lost.

Each link that is gained is judged alone: it must lead a client only to what that client can already do. Those that are
lost are judged all together, in the home that has the fewest. So neither is masked by a change that may fail.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property

from ambient_bridge.control.editing.comparing.audiences import (
    Audience,
    audiences_of,
    callers_of,
    is_looser,
    shift_in_words,
)
from ambient_bridge.control.editing.comparing.findings import Findings
from ambient_bridge.control.editing.comparing.links import Hearing, Links, Step
from ambient_bridge.control.editing.comparing.outcomes import Outcomes
from ambient_bridge.control.editing.comparing.stage import Reach, Stage, Today
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.effects import Decision, Effect, UnseenCause
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.planner import judge


class RouteComparison:
    """Finds what a routine, or a client by way of one, could do afterwards and cannot now."""

    def __init__(self, today: Today, outcomes: Outcomes, findings: Findings) -> None:
        self._today, self._outcomes, self._findings = today, outcomes, findings
        context = today.context
        self._hidden = context.home.hidden
        self._everyone = audiences_of(context.policy, callers_of(context.policy), context.now)
        self._caller = audiences_of(context.policy, [replace(context.caller, scope=Scope.MANAGE)], context.now)
        self.links = Links(today, outcomes, self._everyone[0])
        self._allowed: dict[tuple[Audience, str], list[Reach]] = {}

    def compare(self) -> None:
        """Report to the findings what any outcome loosens. Raises `TooMuchWork`."""
        for step in self.links.gained_steps:
            self._judge_step(step)
        for hearing in self.links.gained_listeners:
            self._judge_listener(hearing)
        for audience in self._everyone:
            self._judge_losses(audience)

    def objection_to(self, effect: Effect) -> tuple[str, tuple[str, ...]] | None:
        """Return why the caller must not bring this about by way of a routine, in words for `{}`, with the rules."""
        if effect.unseen:
            return None
        contexts = [self._today.context_for(audience) for audience in self._caller]
        verdicts = [context.decide(replace(effect, knock_on=False)) for context in contexts]
        if judge.opens(PolicyJudge(contexts[0]), effect):
            return "open {}, which is guarded", verdicts[0].rules
        if all(verdict.decision is Decision.DENY and verdict.rules for verdict in verdicts):
            return f"do `{effect.change.action}` on {{}}, which is denied", verdicts[0].rules
        if effect.entity.id in contexts[0].policy.concealment_for(contexts[0].caller).asking_as_knock_ons:
            return "reach {}", ()
        return None

    def is_open_to_the_caller(self, effect: Effect) -> bool:
        """Tell whether the caller could do the same by itself, at some hour and without asking."""
        return any(self._can_ask_for(audience, effect) for audience in self._caller)

    def _judge_step(self, step: Step) -> None:
        stage, routine_id, effect = step
        ids = (routine_id, effect.entity.id)
        causes = [effect.entity.id, *effect.via]
        if objection := self.objection_to(effect):
            self._deny(stage, causes, objection[1], f"{{}} would {objection[0]}", *ids)
            return
        for audience in self._everyone:
            if self._can_ask_for(audience, effect):
                continue
            for knock_on in (False, True):
                reached = replace(effect, knock_on=knock_on or effect.knock_on)
                is_allowed = self._today.decision(audience, [reached]) is Decision.ALLOW
                if (
                    is_allowed
                    and self._can_start(audience, routine_id, knock_on)
                    and not self._can_do(audience, effect)
                ):
                    reason = f"through {{}}, a client could do `{effect.change.action}` on {{}} without asking"
                    self._deny(stage, causes, self._rules_against(audience, effect), reason, *ids)
                    return
        if not self.is_open_to_the_caller(effect) and not effect.unseen:
            reason = f"{{}} would also do `{effect.change.action}` on {{}}"
            self._findings.caution(stage.outcome.positions, causes, reason, *ids)

    def _judge_listener(self, hearing: Hearing) -> None:
        stage, listener_id, entity_id = hearing
        stages = [self.links.before, *self.links.stages]
        for effect in _effects(each.reaction(self._everyone[0], listener_id) for each in stages):
            if objection := self.objection_to(effect):
                reason = f"{{}} would set off {{}}, which may {objection[0]}"
                self._deny(stage, [entity_id], objection[1], reason, entity_id, _doer(effect), effect.entity.id)
                return
        for audience in self._everyone:
            effects = _effects(each.reaction(audience, listener_id) for each in stages)
            new = [effect for effect in effects if not self._can_ask_for(audience, effect)]
            if (
                not new
                or self._decision(audience, self.links.least.reaction(audience, listener_id)) is not Decision.ALLOW
            ):
                continue
            if not any(entity_id in reach.changed for reach in self._allowed_through(audience, entity_id)):
                continue
            for effect in new:
                if self._today.decision(audience, [effect]) is Decision.ALLOW and not self._can_do(audience, effect):
                    reason = "through {}, a client could set off {} without asking, and so reach {}"
                    rules = self._rules_against(audience, effect)
                    self._deny(stage, [entity_id], rules, reason, entity_id, _doer(effect), effect.entity.id)
                    return

    def _judge_losses(self, audience: Audience) -> None:
        before, suspects, causes = self.links.before, set[str](), set[str]()
        for _, routine_id, effect in self.links.lost_steps:
            if self._holds_back(audience, [before.following(audience, effect)]):
                suspects.add(routine_id)
                causes.update([effect.entity.id, *effect.via[1:]])
        for _, listener_id, entity_id in (*self.links.lost_listeners, *self.links.changed_conditions):
            reaches = [before.reaction(audience, listener_id), *before.requests(audience, entity_id).values()]
            if self._holds_back(audience, reaches):
                suspects.update([entity_id, listener_id])
                causes.add(entity_id)
        for id in self._leading_to(suspects) if suspects else ():
            self._compare_requests(audience, id, causes)

    def _holds_back(self, audience: Audience, reaches: Sequence[Reach]) -> bool:
        """Tell whether some request may ask, or be denied, on account of these."""
        its_judge = PolicyJudge(self._today.context_for(audience))
        if not all(reach.is_complete for reach in reaches):
            return True
        for effect in _effects(reaches):
            as_knock_on = replace(effect, knock_on=True)
            if judge.is_not_allowed(its_judge, effect) or judge.is_not_allowed(its_judge, as_knock_on):
                return True
            if judge.is_protected(its_judge, effect):
                return True
        return False

    def _compare_requests(self, audience: Audience, id: str, causes: Set[str]) -> None:
        context, entity = self._today.context_for(audience), self._today.home.entities[id]
        for action, before in self.links.before.requests(audience, id).items():
            was = self._decision(audience, before)
            is_its_own = not entity.is_group and before.effects[0].asks is None
            if was is Decision.ALLOW or (is_its_own and context.decide(before.effects[0]).decision is was):
                continue
            today = {(effect.entity.id, effect.change.action) for effect in before.effects}
            for stage in (*self.links.stages, self.links.least):
                after = stage.requests(audience, id).get(action)
                if after is None:
                    continue
                kept = tuple(effect for effect in after.effects if (effect.entity.id, effect.change.action) in today)
                would = self._decision(audience, replace(after, effects=kept))
                if is_looser(would, was):
                    blockers = [effect for effect in before.effects if context.decide(effect).decision is was]
                    verdicts = [context.decide(effect) for effect in blockers]
                    seen = [v for v, e in zip(verdicts, blockers, strict=True) if e.entity.id not in self._hidden]
                    on_the_way = {id, *before.changed, *(id for each in before.effects for id in each.via)}
                    to_blame = causes & {each.entity.id for each in blockers} or causes & on_the_way or causes
                    reason = shift_in_words(f"`{action}` on {{}}, with what follows from it,", was, would)
                    self._deny(stage, to_blame, (name for verdict in seen for name in verdict.rules), reason, id)
                    return

    def _decision(self, audience: Audience, reach: Reach) -> Decision:
        decision = self._today.decision(audience, reach.effects)
        return decision if reach.is_complete or decision is Decision.DENY else Decision.CONFIRM

    def _can_ask_for(self, audience: Audience, effect: Effect) -> bool:
        return self._today.decision(audience, [Effect(effect.entity, effect.change)]) is Decision.ALLOW

    def _rules_against(self, audience: Audience, effect: Effect) -> tuple[str, ...]:
        return self._today.context_for(audience).decide(Effect(effect.entity, effect.change)).rules

    def _can_start(self, audience: Audience, routine_id: str, knock_on: bool) -> bool:
        return any((routine_id, knock_on) in reach.runs for reach in self._allowed_through(audience, routine_id))

    def _can_do(self, audience: Audience, effect: Effect) -> bool:
        """Tell whether some request that is allowed today already has this effect."""
        wanted = (effect.entity.id, effect.change.action, effect.change.values, effect.step_service)
        for other in _effects(self._allowed_through(audience, effect.entity.id)):
            service = other.step_service if effect.unseen else effect.step_service
            if (other.entity.id, other.change.action, other.change.values, service) == wanted:
                return True
        return False

    def _allowed_through(self, audience: Audience, id: str) -> list[Reach]:
        """Return the requests that run at once today, of those that may lead to this entity."""
        if (audience, id) not in self._allowed:
            requests = (self.links.before.requests(audience, entry) for entry in sorted(self._entries[0].get(id, ())))
            reaches = (reach for by_action in requests for reach in by_action.values())
            self._allowed[audience, id] = [each for each in reaches if self._decision(audience, each) is Decision.ALLOW]
        return self._allowed[audience, id]

    def _leading_to(self, ids: Set[str]) -> list[str]:
        """Return the entities on which a request may be judged by what these do.

        Stopping or enabling a routine is judged by what the routine does, as a side question.
        """
        leading, asking = self._entries
        found, waiting = set(asking), list(ids)
        while waiting:
            fresh = leading.get(waiting.pop(), set()) - found
            found |= fresh
            waiting += [id for id in fresh if id.partition(".")[0] in DEFINED]
        return sorted(found)

    @cached_property
    def _entries(self) -> tuple[dict[str, set[str]], set[str]]:
        """For each entity, those on which a request may lead to it. Then those on which a side question asks."""
        leading, asking = defaultdict(set), set()
        for id in self._today.home.entities:
            for reach in self.links.before.requests(self._everyone[0], id, sees_all=True).values():
                for reached in {
                    id,
                    *reach.changed,
                    *(id for id, _ in reach.runs),
                    *(e.entity.id for e in reach.effects),
                }:
                    leading[reached].add(id)
                if not reach.is_complete or any(e.asks or e.unseen is UnseenCause.SOURCES for e in reach.effects):
                    asking.add(id)
        return leading, asking

    def _deny(self, stage: Stage, causes: Iterable[str], rules: Iterable[str], reason: str, *ids: str) -> None:
        self._findings.deny_a_route(stage.outcome.positions, list(causes), rules, reason, *ids)


def _effects(reaches: Iterable[Reach]) -> Iterator[Effect]:
    return (effect for reach in reaches for effect in reach.effects)


def _doer(effect: Effect) -> str:
    return effect.via[0] if effect.via else effect.entity.id
