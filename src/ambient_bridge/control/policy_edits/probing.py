"""Ask a policy how it treats an entity: for each action, for each client that it tells apart, and at each hour."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time

from ambient_bridge.control.analysis.attempts import on_entity
from ambient_bridge.control.analysis.speaker_steps import is_speaking_notifier
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.judging import asking_if_code_is_missing
from ambient_bridge.control.planning.making import plan_steps
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.policy_edits.treatment import TREATMENT_OF, Treatment
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Verdict, strictest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import Hours, Policy, Rule, RuleType

MOST_PLANNED = 40
"""Of more devices than this, only their own answers are looked at, and not what follows from them."""
_NOON = time(12)


@dataclass(frozen=True, slots=True)
class Answer:
    treatment: Treatment
    rules: tuple[str, ...] = ()
    """The names of the rules behind it."""
    reason: str | None = None
    has_unseen_steps: bool = False


class Probe:
    """It asks as a client with every scope, as if control were on and no name in the policy were gone."""

    def __init__(self, context: PlanContext, policy: Policy) -> None:
        """`policy` is bound to the context's home. A trust counts until it ends, whatever hour is asked about."""
        rules = tuple(replace(rule, until=None) for rule in policy.rules if not rule.has_expired(context.now))
        self.policy = replace(policy, rules=rules, missing=())
        self._context = replace(context, policy=self.policy, read_only=False)
        self._whole = VisibleHome(context.home.whole, treat_as=policy.treat_as)
        self._contexts: dict[tuple[str, Hours | None], PlanContext] = {}

    def context_for(self, client: str, part: Hours | None) -> PlanContext:
        """Return the context of this client in this part of the day."""
        if (client, part) not in self._contexts:
            caller, now = Caller(client, client, Scope.MANAGE), self._context.now
            at = datetime.combine(now, part.start if part else _NOON, now.tzinfo)
            home = self.policy.view(self._whole.whole, caller)
            self._contexts[client, part] = replace(self._context, caller=caller, home=home, now=at)
        return self._contexts[client, part]

    def rules_about(self, entity: Entity) -> list[Rule]:
        """Return the rules that speak of the entity."""
        kind = self.policy.kind_of(entity)
        rules = [rule for rule in self.policy.rules if covers(rule, entity, kind)]
        if counts_as_a_player(entity):
            others = (rule for rule in self.policy.rules if rule.type is not RuleType.HIDE and rule not in rules)
            rules += [rule for rule in others if covers(rule, entity, Kind.MEDIA)]
        return rules

    def actions_on(self, entity: Entity) -> set[Action]:
        """Return what a client could ask of the entity, were it not hidden."""
        return {attempt.action for attempt in on_entity(self._whole, entity)}

    def likeness(self, entity: Entity) -> Hashable:
        """Return a key that two entities share only if their own answers are the same for everyone at every hour."""
        if entity.is_group:
            return entity.id
        steps = [step for attempt in on_entity(self._whole, entity) for step in attempt.steps]
        changes = (step.effect.change for step in steps)
        return (
            entity.domain,
            self.policy.kind_of(entity),
            tuple(map(id, self.rules_about(entity))),
            tuple(entity.id in hidden for hidden in self.policy.hidden.values()),
            tuple(asking_if_code_is_missing(self._context, step, step.effect).asks for step in steps),
            tuple((change.action, change.same_as, change.implies, str(change.values)) for change in changes),
        )

    async def answers(
        self, entity: Entity, client: str, part: Hours | None, *, in_full: bool = False
    ) -> dict[Action | None, Answer]:
        """Return the answer to each action on the entity. None stands for seeing it, if it takes none or is hidden.

        With `in_full`, all that follows from an action is judged too, as it is in a request. That takes far longer.
        """
        context = self.context_for(client, part)
        if entity.id in context.home.hidden:
            hides = (rule for rule in self.rules_about(entity) if rule.type is RuleType.HIDE and not rule.history)
            return {None: Answer(Treatment.HIDDEN, tuple(rule.name for rule in hides if rule.applies_to(client)))}
        found: dict[Action | None, Answer] = {}
        for attempt in on_entity(context.home, entity):
            steps = [step for step in attempt.steps if not step.skip]
            if not in_full:
                found[attempt.action] = _answer(
                    [context.decide(asking_if_code_is_missing(context, step, step.effect)) for step in steps]
                )
                continue
            effects = (await plan_steps(context, Request(), steps)).effects
            is_unseen = any(judged.effect.change.action is Action.RUN_UNSEEN for judged in effects)
            found[attempt.action] = replace(_answer([judged.verdict for judged in effects]), has_unseen_steps=is_unseen)
        return found or {None: Answer(Treatment.AT_ONCE)}


def counts_as_a_player(entity: Entity) -> bool:
    """Tell whether the rules on media players hold for what it announces, although it is none."""
    return entity.domain == "assist_satellite" or is_speaking_notifier(entity)


def parts_of_the_day(rules: Iterable[Rule], client: str, within: Hours | None = None) -> list[Hours | None]:
    """Cut the day, or some hours of it, wherever a rule for this client starts or ends. None is the whole day."""
    spans = [within, *(rule.between for rule in rules if rule.applies_to(client))]
    edges = sorted({edge for span in spans if span for edge in (span.start, span.end)})
    if not edges:
        return [None]
    parts = (Hours(start, end) for start, end in zip(edges, [*edges[1:], edges[0]], strict=True))
    return [part for part in parts if within is None or part.start in within]


def _answer(verdicts: Sequence[Verdict]) -> Answer:
    decision = strictest(verdict.decision for verdict in verdicts)
    deciding = [verdict for verdict in verdicts if verdict.decision is decision]
    rules = tuple(sorted({name for verdict in deciding for name in verdict.rules}))
    return Answer(TREATMENT_OF[decision], rules, next((verdict.reason for verdict in deciding if verdict.reason), None))
