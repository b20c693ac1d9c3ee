"""How a policy treats some devices, and where that is not what the owner has chosen."""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.control.analysis.attempts import on_entity
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.answers import (
    Answer,
    answers,
    clients_named,
    context_under,
    parts_of_the_day,
    rules_about,
    time_in,
)
from ambient_bridge.control.policy_edits.grouping import Line, Lines
from ambient_bridge.control.policy_edits.treatment import Subject, Treatment, Wish
from ambient_bridge.home.actions import Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.rules import Hours

MOST_PLANNED = 40
"""For a wish on more devices than this, only their own answers are looked at, and not what follows from them."""


async def unmet(context: PlanContext, wish: Wish) -> list[Line[Answer]]:
    """Return where the context's policy does not treat the wish's devices as was chosen, each with the cause."""
    if wish.treatment in (Treatment.NEVER, Treatment.HIDDEN):
        return []
    if not wish.client:
        # Nobody who lets a plug run at once means that a guest in another room may work it.
        rules = tuple(rule for rule in context.policy.rules if not rule.is_preset)
        context = replace(context, policy=bind(replace(context.policy, rules=rules), context.home.whole))
    found = await treatments(context, wish.subject, wish.client, wish.hours)
    lines = [line for line in found if line.finding.treatment is not wish.treatment]
    return lines if wish.subject.device else _one_for_each_cause(lines)


async def treatments(
    context: PlanContext, subject: Subject, client: str | None = None, hours: Hours | None = None
) -> list[Line[Answer]]:
    """Return how the subject's devices are treated, for one client or all, in some hours or all day."""
    policy = context.policy
    entities = subject.entities(context.home.whole, policy)
    operable = [
        entity for entity in entities if subject.device or (not entity.is_group and actions_on(context, entity))
    ]
    lines = Lines[Answer]()
    for entity in operable:
        await give_way()
        rules = policy.rules if subject.device else rules_about(entity, [policy])
        clients = [client] if client else clients_named(rules)
        parts = parts_of_the_day([hours, *(rule.between for rule in rules)])
        found = []
        for name in clients:
            for part in (part for part in parts if not hours or time_in(part) in hours):
                under = context_under(context, policy, name, time_in(part))
                for action, answer in (await answers(under, entity, in_full=len(operable) <= MOST_PLANNED)).items():
                    if answer.treatment is Treatment.AT_ONCE:
                        answer = Answer(Treatment.AT_ONCE)
                    found.append((answer, action, name, part))
        lines.add(entity, found, actions_on(context, entity), clients)
    return lines.all()


def _one_for_each_cause(lines: Sequence[Line[Answer]]) -> list[Line[Answer]]:
    """Join the lines that the same rules decide, so that a wish on many devices gets a short list."""
    joined: dict[object, Line[Answer]] = {}
    for line in lines:
        answer = replace(line.finding, reason=None) if line.finding.rules else line.finding
        key = (answer, line.clients and str(line.clients), line.hours)
        first = joined.get(key, line)
        entities = {entity.id: entity for entity in (*first.entities, *line.entities)}
        actions = tuple(dict.fromkeys((*first.actions, *line.actions))) if first.actions and line.actions else ()
        joined[key] = replace(line, finding=answer, actions=actions, entities=list(entities.values()))
    return list(joined.values())


def actions_on(context: PlanContext, entity: Entity) -> set[Action]:
    """Return what a client could ask of the entity, were it not hidden."""
    return {attempt.action for attempt in on_entity(replace(context.home, hidden=frozenset()), entity)}
