"""Gather what was found for single entities, actions, clients and hours into a few lines."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ambient_bridge.control.analysis.clients import Whose
from ambient_bridge.home.actions import Action
from ambient_bridge.home.entity import Entity
from ambient_bridge.policy.rules import Hours

Finding = TypeVar("Finding", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Line(Generic[Finding]):
    """What holds for all of `entities` alike. An empty `actions` or `hours` means all, and so does no `clients`."""

    finding: Finding
    actions: tuple[Action, ...]
    clients: Whose | None
    hours: tuple[Hours, ...]
    can_act: bool
    """False for things that can only be read. They are hidden, or `AT_ONCE`, which then means seen."""
    entities: Sequence[Entity] = ()


def lines_for_one(
    found: Iterable[tuple[Finding, Action | None, str, Hours | None]],
    all_actions: Collection[Action],
    all_clients: Collection[str],
) -> list[Line[Finding]]:
    """Join the findings on one entity, each of which has an action, a client and a part of the day."""
    parts: dict[tuple[Finding, Action | None, str], list[Hours | None]] = defaultdict(list)
    for finding, action, client, part in found:
        parts[finding, action, client].append(part)
    clients: dict[tuple[Finding, Action | None, tuple[Hours, ...]], set[str]] = defaultdict(set)
    for (finding, action, client), its_parts in parts.items():
        clients[finding, action, _joined_hours(its_parts)].add(client)
    actions: dict[tuple[Finding, Whose | None, tuple[Hours, ...]], list[Action | None]] = defaultdict(list)
    for (finding, action, hours), names in clients.items():
        others = frozenset(all_clients) - names
        actions[finding, Whose(frozenset(names), others) if others else None, hours].append(action)
    lines = []
    for (finding, whose, hours), its_actions in actions.items():
        is_all = None in its_actions or set(its_actions) >= set(all_actions)
        listed = () if is_all else tuple(filter(None, its_actions))
        lines.append(Line(finding, listed, whose, hours, can_act=bool(all_actions)))
    return lines


def lines_for_all(by_entity: Iterable[tuple[Entity, Sequence[Line[Finding]]]]) -> list[Line[Finding]]:
    """Join the lines that say the same of several entities, in the order in which they were first found."""
    joined: dict[Hashable, tuple[Line[Finding], list[Entity]]] = {}
    for entity, lines in by_entity:
        for line in lines:
            key = (line.finding, line.actions, str(line.clients), line.hours, line.can_act)
            joined.setdefault(key, (line, []))[1].append(entity)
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
