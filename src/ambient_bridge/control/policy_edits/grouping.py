"""Gather what was found for single entities, actions, clients and hours into a few lines."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from ambient_bridge.control.analysis.clients import ClientSubset
from ambient_bridge.home.actions import Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.policy.rules import Hours

Finding = TypeVar("Finding", bound=Hashable)


class Sample(NamedTuple, Generic[Finding]):
    """What was found on one entity for one action, one client and one part of the day."""

    finding: Finding
    action: Action | None
    """None stands for seeing the entity."""
    client: str
    part: Hours | None
    """None stands for the whole day."""


@dataclass(frozen=True, slots=True)
class Line(Generic[Finding]):
    """What holds for all of `entities` alike. An empty `actions` or `hours` means all, and so does no `clients`."""

    finding: Finding
    actions: tuple[Action, ...]
    clients: ClientSubset | None
    hours: tuple[Hours, ...]
    can_act: bool
    """False for things that can only be read. They are hidden, or `AT_ONCE`, which then means seen."""
    entities: Sequence[Entity] = ()


def lines_for_one(
    samples: Iterable[Sample[Finding]], all_actions: Collection[Action], all_clients: Collection[str]
) -> list[Line[Finding]]:
    """Join the samples of one entity that have the same finding: first their hours, then clients, then actions."""
    parts: dict[Sample[Finding], list[Hours | None]] = defaultdict(list)
    for sample in samples:
        parts[sample._replace(part=None)].append(sample.part)

    # From here on, each key is a line that lacks what is being gathered for it.
    clients: dict[Line[Finding], set[str]] = defaultdict(set)
    for sample, its_parts in parts.items():
        one_action = (sample.action,) if sample.action else ()
        line = Line(sample.finding, one_action, None, _joined_hours(its_parts), can_act=bool(all_actions))
        clients[line].add(sample.client)

    actions: dict[Line[Finding], list[tuple[Action, ...]]] = defaultdict(list)
    for line, names in clients.items():
        others = frozenset(all_clients) - names
        whose = ClientSubset(frozenset(names), others) if others else None
        actions[replace(line, actions=(), clients=whose)].append(line.actions)

    lines = []
    for line, groups in actions.items():
        its_actions = tuple(chain.from_iterable(groups))
        is_for_all_actions = () in groups or set(its_actions) >= set(all_actions)
        if not is_for_all_actions:
            line = replace(line, actions=its_actions)
        lines.append(line)
    return lines


def lines_for_all(by_entity: Iterable[tuple[Entity, Sequence[Line[Finding]]]]) -> list[Line[Finding]]:
    """Join the lines that say the same of several entities, in the order in which they were first found."""
    joined: dict[Hashable, tuple[Line[Finding], list[Entity]]] = {}
    for entity, lines in by_entity:
        for line in lines:
            key = (line.finding, line.actions, str(line.clients), line.hours, line.can_act)
            _, entities = joined.setdefault(key, (line, []))
            entities.append(entity)
    return [replace(line, entities=entities) for line, entities in joined.values()]


def _joined_hours(parts: Sequence[Hours | None]) -> tuple[Hours, ...]:
    """Join the parts of the day that touch. The whole day gives none."""
    ends = {part.start: part.end for part in parts if part}
    spans = []
    for start in sorted(ends.keys() - ends.values()):
        end = ends[start]
        while end in ends:
            end = ends[end]
        spans.append(Hours(start, end))
    return tuple(spans)
