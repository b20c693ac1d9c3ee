"""Report how a policy treats some devices, and where that is not what the owner has chosen."""

from collections.abc import Hashable, Sequence, Set
from dataclasses import replace

from ambient_bridge.control.analysis.clients import clients_named
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.policy_edits.grouping import Line, Sample, lines_for_all, lines_for_one
from ambient_bridge.control.policy_edits.probing import MOST_PLANNED, PolicyProbe, ProbeResult, parts_of_the_day
from ambient_bridge.control.policy_edits.treatment import SOUND_WORDS, Selection, Treatment, TreatmentChoice
from ambient_bridge.home.actions import CLIENT_SOUNDS, Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.sounds import SPEAKER_DOMAINS
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.rules import Hours


async def unmet(context: PlanContext, choice: TreatmentChoice) -> list[Line[ProbeResult]]:
    """Return where the context's policy does not treat the choice's devices as was chosen, each with the cause."""
    if choice.treatment in (Treatment.NEVER, Treatment.HIDDEN):
        return []
    if not choice.client:
        # Nobody who lets a plug run at once means that a guest in another room may work it.
        rules = tuple(rule for rule in context.policy.rules if not rule.is_preset)
        context = replace(context, policy=bind(replace(context.policy, rules=rules), context.home.whole))
    # A sound that is left unticked is meant to ask. Whoever picks one speaker and ticks none may have overlooked them.
    meant_to_ask: Set[Action] = frozenset()
    if choice.treatment is Treatment.AT_ONCE and (choice.sounds or not choice.selection.device):
        meant_to_ask = CLIENT_SOUNDS.difference(choice.sounds)
    lines = await treatments(context, choice.selection, choice.client, choice.hours, meant_to_ask)
    differing = [line for line in lines if line.finding.treatment is not choice.treatment]
    if choice.selection.device:
        return differing
    return _one_for_each_cause(differing)


async def treatments(
    context: PlanContext,
    selection: Selection,
    client: str | None = None,
    hours: Hours | None = None,
    left_out: Set[Action] = frozenset(),
) -> list[Line[ProbeResult]]:
    """Return how the selection's devices are treated, for one client or all, in some hours or all day.

    What can only be read is left out, unless there is nothing else.
    """
    probe = PolicyProbe(context, context.policy)
    entities = selection.entities(context.home.whole, context.policy)
    entities = await operable(probe, entities) or entities
    in_full = len(entities) <= MOST_PLANNED
    known: dict[Hashable, list[Line[ProbeResult]]] = {}
    by_entity = []
    for entity in entities:
        await give_way()
        key = entity.id if in_full else probe.equivalence_key(entity)
        if key not in known:
            known[key] = await _treatment_of(probe, entity, client, hours, in_full, left_out)
        by_entity.append((entity, known[key]))
    return lines_for_all(by_entity)


async def operable(probe: PolicyProbe, entities: Sequence[Entity]) -> list[Entity]:
    """Return the entities that take an action. Among several, a group is left to its members."""
    devices = []
    for entity in entities:
        await give_way()
        if entity.is_group and len(entities) > 1:
            continue
        if probe.actions_on(entity):
            devices.append(entity)
    return devices


def sounds_of(probe: PolicyProbe, entities: Sequence[Entity]) -> list[Action]:
    """Return which of announcing and playing an address a client could ask of any of these entities."""
    offered: set[Action] = set()
    for entity in entities:
        if entity.domain in (*SPEAKER_DOMAINS, "notify") or entity.is_group:
            offered |= probe.actions_on(entity)
    return [sound for sound in SOUND_WORDS if sound in offered]


async def _treatment_of(
    probe: PolicyProbe, entity: Entity, client: str | None, hours: Hours | None, in_full: bool, left_out: Set[Action]
) -> list[Line[ProbeResult]]:
    rules = probe.policy.rules if in_full else probe.rules_about(entity)
    clients = [client] if client else clients_named(rules)
    samples = []
    for name in clients:
        for part in parts_of_the_day(rules, name, hours):
            results = await probe.results(entity, name, part, in_full=in_full)
            for action, result in results.items():
                if action in left_out:
                    continue
                if result.treatment is Treatment.AT_ONCE:
                    result = ProbeResult(Treatment.AT_ONCE)  # it needs no cause, and without one more lines join
                samples.append(Sample(result, action, name, part))
    return lines_for_one(samples, probe.actions_on(entity), clients)


def _one_for_each_cause(lines: Sequence[Line[ProbeResult]]) -> list[Line[ProbeResult]]:
    """Join the lines that the same rules decide, so that a choice on many devices gets a short list."""
    joined: dict[object, Line[ProbeResult]] = {}
    for line in lines:
        cause = line.finding
        if cause.rules:
            cause = ProbeResult(cause.treatment, cause.rules)
        key = (cause, str(line.clients), line.hours)
        first = joined.get(key, line)
        entities = {entity.id: entity for entity in (*first.entities, *line.entities)}
        actions: tuple[Action, ...] = ()  # which stands for all
        if first.actions and line.actions:
            actions = tuple(dict.fromkeys(first.actions + line.actions))
        joined[key] = replace(line, finding=cause, actions=actions, entities=list(entities.values()))
    return list(joined.values())
