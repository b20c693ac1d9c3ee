"""How a policy treats one entity: for each action, for each client that it tells apart, and at each time of day."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time

from ambient_bridge.control.analysis.attempts import on_entity
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.plan import plan_steps
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.policy_edits.treatment import TREATMENT_OF, Treatment
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.effects import Verdict, strictest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import OTHER_CLIENTS, Hours, Policy, Rule

_NOON = time(12)


@dataclass(frozen=True, slots=True)
class Answer:
    treatment: Treatment
    rules: tuple[str, ...] = ()
    """The names of the rules behind it."""
    reason: str | None = None


def context_under(context: PlanContext, policy: Policy, client: str, at: time) -> PlanContext:
    """Return the context for a client with every scope, as if control were on and no name in the policy were gone."""
    caller = Caller(client, client, Scope.MANAGE)
    home = policy.view(context.home.whole, caller)
    now = datetime.combine(context.now, at, context.now.tzinfo)
    whole = replace(policy, missing=()) if policy.missing else policy
    return replace(context, caller=caller, home=home, policy=whole, now=now, read_only=False)


async def answers(context: PlanContext, entity: Entity, *, in_full: bool = False) -> dict[Action | None, Answer]:
    """Return the answer to each action on the entity. None stands for seeing it, where it takes none or is hidden.

    With `in_full`, all that follows from an action is judged too, as it is in a request. That takes far longer.
    """
    if entity.id in context.home.hidden:
        return {None: Answer(Treatment.HIDDEN)}
    found: dict[Action | None, Answer] = {}
    for attempt in on_entity(context.home, entity):
        steps = [step for step in attempt.steps if not step.skip]
        if in_full:
            verdicts = [judged.verdict for judged in (await plan_steps(context, Request(), steps)).effects]
        else:
            verdicts = [context.decide(step.effect) for step in steps]
        found[attempt.action] = _answer(verdicts)
    return found or {None: Answer(Treatment.AT_ONCE)}


def rules_about(entity: Entity, policies: Iterable[Policy]) -> list[Rule]:
    """Return the rules of these bound policies that speak of the entity."""
    return [rule for policy in policies for rule in policy.rules if covers(rule, entity, policy.kind_of(entity))]


def clients_named(rules: Iterable[Rule]) -> list[str]:
    """Return `OTHER_CLIENTS`, and then each client that these rules name, once."""
    spellings = {OTHER_CLIENTS: OTHER_CLIENTS}
    for rule in rules:
        for name in rule.client_names:
            spellings.setdefault(fold(name), name)
    return list(spellings.values())


def parts_of_the_day(hours: Iterable[Hours | None]) -> list[Hours | None]:
    """Cut the day wherever one of these starts or ends. None is the whole day."""
    edges = sorted({edge for span in hours if span for edge in (span.start, span.end)})
    if not edges:
        return [None]
    return [Hours(start, end) for start, end in zip(edges, [*edges[1:], edges[0]], strict=True)]


def time_in(part: Hours | None) -> time:
    """Return a time that stands for this part of the day."""
    return part.start if part else _NOON


def joined_hours(parts: Sequence[Hours | None]) -> tuple[Hours, ...]:
    """Join the parts of the day that touch. The whole day gives none."""
    ends = {part.start: part.end for part in parts if part}
    spans = []
    for start in sorted(ends.keys() - ends.values()):
        end = ends[start]
        while end in ends:
            end = ends[end]
        spans.append(Hours(start, end))
    return tuple(spans)


def _answer(verdicts: Sequence[Verdict]) -> Answer:
    decision = strictest(verdict.decision for verdict in verdicts)
    deciding = [verdict for verdict in verdicts if verdict.decision is decision]
    rules = tuple(sorted({name for verdict in deciding for name in verdict.rules}))
    return Answer(TREATMENT_OF[decision], rules, next((verdict.reason for verdict in deciding if verdict.reason), None))
