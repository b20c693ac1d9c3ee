"""Gather what was found for single entities, actions, clients and hours into a few lines."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ambient_bridge.control.analysis.clients import Whose
from ambient_bridge.control.policy_edits.answers import joined_hours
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
    entities: list[Entity]


class Lines(Generic[Finding]):
    def __init__(self) -> None:
        self._lines: dict[Hashable, Line[Finding]] = {}

    def add(
        self,
        entity: Entity,
        found: Iterable[tuple[Finding, Action | None, str, Hours | None]],
        all_actions: Collection[Action | None],
        all_clients: Collection[str],
    ) -> None:
        """Take each finding on one entity, with the action, the client and the part of the day for which it holds."""
        parts: dict[tuple[Finding, Action | None, str], list[Hours | None]] = defaultdict(list)
        for finding, action, client, part in found:
            parts[finding, action, client].append(part)
        clients: dict[tuple[Finding, Action | None, tuple[Hours, ...]], set[str]] = defaultdict(set)
        for (finding, action, client), its_parts in parts.items():
            clients[finding, action, joined_hours(its_parts)].add(client)
        actions: dict[tuple[Finding, Whose | None, tuple[Hours, ...]], list[Action | None]] = defaultdict(list)
        for (finding, action, hours), names in clients.items():
            others = frozenset(all_clients) - names
            actions[finding, Whose(frozenset(names), others) if others else None, hours].append(action)
        for (finding, whose, hours), its_actions in actions.items():
            is_all = None in its_actions or set(its_actions) >= set(filter(None, all_actions))
            listed = () if is_all else tuple(filter(None, its_actions))
            key = (finding, listed, str(whose), hours, any(all_actions))
            self._lines.setdefault(key, Line(finding, listed, whose, hours, any(all_actions), [])).entities.append(
                entity
            )

    def all(self) -> list[Line[Finding]]:
        """Return the lines in the order in which they were first found."""
        return list(self._lines.values())
