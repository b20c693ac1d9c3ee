"""How a policy treats some devices, and where that is not what the owner has chosen."""

from collections.abc import Hashable, Sequence, Set
from dataclasses import replace

from ambient_bridge.control.analysis.clients import clients_named
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.grouping import Line, lines_for_all, lines_for_one
from ambient_bridge.control.policy_edits.probing import MOST_PLANNED, Answer, Probe, parts_of_the_day
from ambient_bridge.control.policy_edits.treatment import SOUND_WORDS, Subject, Treatment, Wish
from ambient_bridge.home.actions import CLIENT_SOUNDS, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.sounds import SPEAKER_DOMAINS
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.rules import Hours


async def unmet(context: PlanContext, wish: Wish) -> list[Line[Answer]]:
    """Return where the context's policy does not treat the wish's devices as was chosen, each with the cause."""
    if wish.treatment in (Treatment.NEVER, Treatment.HIDDEN):
        return []
    if not wish.client:
        # Nobody who lets a plug run at once means that a guest in another room may work it.
        rules = tuple(rule for rule in context.policy.rules if not rule.is_preset)
        context = replace(context, policy=bind(replace(context.policy, rules=rules), context.home.whole))
    # A sound that is left unticked is meant to ask. Whoever picks one speaker and ticks none may have overlooked them.
    is_deliberate = wish.treatment is Treatment.AT_ONCE and (wish.sounds or not wish.subject.device)
    unchosen = CLIENT_SOUNDS.difference(wish.sounds) if is_deliberate else frozenset()
    found = await treatments(context, wish.subject, wish.client, wish.hours, unchosen)
    lines = [line for line in found if line.finding.treatment is not wish.treatment]
    return lines if wish.subject.device else _one_for_each_cause(lines)


async def treatments(
    context: PlanContext,
    subject: Subject,
    client: str | None = None,
    hours: Hours | None = None,
    left_out: Set[Action] = frozenset(),
) -> list[Line[Answer]]:
    """Return how the subject's devices are treated, for one client or all, in some hours or all day.

    What can only be read is left out, unless there is nothing else.
    """
    probe = Probe(context, context.policy)
    entities = subject.entities(context.home.whole, context.policy)
    entities = await operable(probe, entities) or entities
    in_full = len(entities) <= MOST_PLANNED
    known: dict[Hashable, list[Line[Answer]]] = {}
    by_entity = []
    for entity in entities:
        await give_way()
        key = entity.id if in_full else probe.likeness(entity)
        if key not in known:
            known[key] = await _treatment_of(probe, entity, client, hours, in_full, left_out)
        by_entity.append((entity, known[key]))
    return lines_for_all(by_entity)


async def operable(probe: Probe, entities: Sequence[Entity]) -> list[Entity]:
    """Return the entities that take an action. Among several, a group is left to its members."""
    found = []
    for entity in entities:
        await give_way()
        if (len(entities) == 1 or not entity.is_group) and probe.actions_on(entity):
            found.append(entity)
    return found


def sounds_of(probe: Probe, entities: Sequence[Entity]) -> list[Action]:
    """Return which of announcing and playing an address a client could ask of any of these entities."""
    speakers = [entity for entity in entities if entity.domain in (*SPEAKER_DOMAINS, "notify") or entity.is_group]
    offered = set[Action]().union(*map(probe.actions_on, speakers))
    return [sound for sound in SOUND_WORDS if sound in offered]


async def _treatment_of(
    probe: Probe, entity: Entity, client: str | None, hours: Hours | None, in_full: bool, left_out: Set[Action]
) -> list[Line[Answer]]:
    rules = probe.policy.rules if in_full else probe.rules_about(entity)
    clients = [client] if client else clients_named(rules)
    found = []
    for name in clients:
        for part in parts_of_the_day(rules, name, hours):
            for action, answer in (await probe.answers(entity, name, part, in_full=in_full)).items():
                if action in left_out:
                    continue
                needs_a_cause = answer.treatment is not Treatment.AT_ONCE
                found.append((answer if needs_a_cause else Answer(Treatment.AT_ONCE), action, name, part))
    return lines_for_one(found, probe.actions_on(entity), clients)


def _one_for_each_cause(lines: Sequence[Line[Answer]]) -> list[Line[Answer]]:
    """Join the lines that the same rules decide, so that a wish on many devices gets a short list."""
    joined: dict[object, Line[Answer]] = {}
    for line in lines:
        answer = Answer(line.finding.treatment, line.finding.rules) if line.finding.rules else line.finding
        key = (answer, str(line.clients), line.hours)
        first = joined.get(key, line)
        entities = {entity.id: entity for entity in (*first.entities, *line.entities)}
        actions = tuple(dict.fromkeys((*first.actions, *line.actions))) if first.actions and line.actions else ()
        joined[key] = replace(line, finding=answer, actions=actions, entities=list(entities.values()))
    return list(joined.values())
