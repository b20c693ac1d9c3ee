"""Ask a policy how it treats an entity: for each action, for each client that it tells apart, and at each hour."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from itertools import pairwise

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
"""With more devices than this, only the actions on them are judged, and not what follows from those."""
_NOON = time(12)


@dataclass(frozen=True, slots=True)
class ProbeResult:
    """How a policy treats one action on one entity, for one client at one time of day."""

    treatment: Treatment
    rules: tuple[str, ...] = ()
    """The names of the rules behind it."""
    reason: str | None = None
    has_unseen_steps: bool = False


class PolicyProbe:
    """Tries requests on a policy, and sends nothing.

    It asks as a client with every scope, as if control were on and no name in the policy were gone.
    """

    def __init__(self, context: PlanContext, policy: Policy) -> None:
        """Probe `policy`, which is bound to the context's home. A trust that has not ended counts at every hour."""
        rules = tuple(replace(rule, until=None) for rule in policy.rules if not rule.has_expired(context.now))
        self.policy = replace(policy, rules=rules, missing=())
        self._context = replace(context, policy=self.policy, read_only=False)
        self._whole = VisibleHome(context.home.whole, treat_as=policy.treat_as)
        self._contexts: dict[tuple[str, Hours | None], PlanContext] = {}

    def context_for(self, client: str, part: Hours | None) -> PlanContext:
        """Return the context of this client in this part of the day."""
        if (client, part) not in self._contexts:
            caller = Caller(client, client, Scope.MANAGE)
            now = self._context.now
            at = datetime.combine(now, part.start if part else _NOON, now.tzinfo)
            home = self.policy.view(self._whole.whole, caller)
            self._contexts[client, part] = replace(self._context, caller=caller, home=home, now=at)
        return self._contexts[client, part]

    def rules_about(self, entity: Entity) -> list[Rule]:
        """Return the rules that speak of the entity."""
        return [self.policy.rules[position] for position in self._positions_of_rules_about(entity)]

    def _positions_of_rules_about(self, entity: Entity) -> list[int]:
        kind = self.policy.kind_of(entity)
        is_a_player = counts_as_a_player(entity)
        as_itself, as_a_player = [], []
        for position, rule in enumerate(self.policy.rules):
            if covers(rule, entity, kind):
                as_itself.append(position)
            elif is_a_player and rule.type is not RuleType.HIDE and covers(rule, entity, Kind.MEDIA):
                as_a_player.append(position)
        return as_itself + as_a_player

    def actions_on(self, entity: Entity) -> set[Action]:
        """Return what a client could ask of the entity, were it not hidden."""
        return {attempt.action for attempt in on_entity(self._whole, entity)}

    def equivalence_key(self, entity: Entity) -> Hashable:
        """Return a key that two entities share only if their own results are the same for everyone at every hour."""
        if entity.is_group:
            return entity.id
        changes = []
        for attempt in on_entity(self._whole, entity):
            for step in attempt.steps:
                change = step.effect.change
                asks = asking_if_code_is_missing(self._context, step, step.effect).asks
                changes.append((change.action, change.same_as, change.implies, str(change.values), asks))
        return (
            entity.domain,
            self.policy.kind_of(entity),
            tuple(self._positions_of_rules_about(entity)),
            tuple(entity.id in hidden for hidden in self.policy.hidden.values()),
            tuple(changes),
        )

    async def results(
        self, entity: Entity, client: str, part: Hours | None, *, in_full: bool = False
    ) -> dict[Action | None, ProbeResult]:
        """Return the result of each action on the entity. None stands for seeing it, if it takes none or is hidden.

        With `in_full`, all that follows from an action is judged too, as it is in a request. That takes far longer.
        """
        context = self.context_for(client, part)
        if entity.id in context.home.hidden:
            hiding_rules = []
            for rule in self.rules_about(entity):
                if rule.type is RuleType.HIDE and not rule.history and rule.applies_to(client):
                    hiding_rules.append(rule.name)
            return {None: ProbeResult(Treatment.HIDDEN, tuple(hiding_rules))}
        results: dict[Action | None, ProbeResult] = {}
        for attempt in on_entity(context.home, entity):
            steps = [step for step in attempt.steps if not step.skip]
            if in_full:
                effects = (await plan_steps(context, Request(), steps)).effects
                verdicts = [judged.verdict for judged in effects]
                has_unseen_steps = any(judged.effect.change.action is Action.RUN_UNSEEN for judged in effects)
            else:
                verdicts = [context.decide(asking_if_code_is_missing(context, step, step.effect)) for step in steps]
                has_unseen_steps = False
            results[attempt.action] = _result(verdicts, has_unseen_steps)
        return results or {None: ProbeResult(Treatment.AT_ONCE)}


def counts_as_a_player(entity: Entity) -> bool:
    """Tell whether the rules on media players hold for what it announces, although it is none."""
    return entity.domain == "assist_satellite" or is_speaking_notifier(entity)


def parts_of_the_day(rules: Iterable[Rule], client: str, within: Hours | None = None) -> list[Hours | None]:
    """Cut the day, or some hours of it, wherever a rule for this client starts or ends. None is the whole day."""
    edges: set[time] = set()
    if within:
        edges |= {within.start, within.end}
    for rule in rules:
        if rule.between and rule.applies_to(client):
            edges |= {rule.between.start, rule.between.end}
    if not edges:
        return [None]
    starts = sorted(edges)
    parts: list[Hours | None] = []
    # The last part runs over midnight.
    for start, end in pairwise([*starts, starts[0]]):
        if within is None or start in within:
            parts.append(Hours(start, end))
    return parts


def _result(verdicts: Sequence[Verdict], has_unseen_steps: bool) -> ProbeResult:
    """Return the strictest of these verdicts, with the rules of all that are as strict and the first reason."""
    decision = strictest(verdict.decision for verdict in verdicts)
    rules: set[str] = set()
    reason = None
    for verdict in verdicts:
        if verdict.decision is decision:
            rules.update(verdict.rules)
            if verdict.reason and reason is None:
                reason = verdict.reason
    return ProbeResult(TREATMENT_OF[decision], tuple(sorted(rules)), reason, has_unseen_steps)
