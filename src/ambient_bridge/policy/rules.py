"""A policy as the engine holds it. A key that a rule leaves out is None, and holds for everything."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import time
from enum import StrEnum

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Decision
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold

OTHER_CLIENTS = ""


class RuleType(StrEnum):
    ALLOW = "allow"
    CONFIRM = "confirm"
    DENY = "deny"
    LIMIT = "limit"
    HIDE = "hide"


@dataclass(frozen=True, slots=True)
class Hours:
    """From `start` up to, but not including, `end`. It may cross midnight."""

    start: time
    end: time

    def __contains__(self, moment: time) -> bool:
        if self.start < self.end:
            return self.start <= moment < self.end
        return moment >= self.start or moment < self.end

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


@dataclass(frozen=True, slots=True)
class Range:
    value: str
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    """`C` or `F`. A temperature with none is in the home's unit."""


@dataclass(frozen=True, slots=True)
class Reach:
    """What a rule's names stand for in one home, as IDs. An empty set matches nothing."""

    entities: Set[str] = frozenset()
    excepted: Set[str] = frozenset()
    areas: Set[str] = frozenset()
    floors: Set[str] = frozenset()
    labels: Set[str] = frozenset()
    labelled: Set[str] = frozenset()
    """Entities that count as having one of the labels because a group of theirs has it."""


@dataclass(frozen=True, slots=True)
class Rule:
    """Entities and places are as the owner wrote them. Matching goes by `reach`, which binding fills in."""

    type: RuleType
    name: str
    kinds: tuple[Kind, ...] | None = None
    actions: tuple[Action, ...] | None = None
    entities: tuple[str, ...] | None = None
    areas: tuple[str, ...] | None = None
    floors: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    clients: tuple[str, ...] | None = None
    between: Hours | None = None
    services: tuple[str, ...] | None = None
    excepted: tuple[str, ...] = ()
    optional: bool = False
    unexposed: bool = False
    ranges: tuple[Range, ...] = ()
    modes: tuple[str, ...] | None = None
    reach: Reach = Reach()

    def __str__(self) -> str:
        return f'[[{self.type}]] "{self.name}"'

    def applies_to(self, client: str) -> bool:
        return self.clients is None or fold(client) in map(fold, self.clients)


@dataclass(frozen=True, slots=True)
class Example:
    """One `[[test]]`. It has an `entity` or a `kind`."""

    name: str
    action: Action
    expect: Decision
    entity: str | None = None
    kind: Kind | None = None
    client: str = ""
    at: time = time(12)
    values: Values = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    treat_as: Mapping[str, Kind] = field(default_factory=dict)
    optional_treat_as: Set[str] = frozenset()
    examples: tuple[Example, ...] = ()
    max_entities: int = 50
    max_writes_per_minute: int = 60
    digest: str = ""
    source: str = ""
    """Where it came from, in words for the owner."""
    missing: tuple[str, ...] = ()
    """Once bound, a clause for each protection that does not hold in this home. Writes are refused while there is one.
    It names nothing hidden: `review.faults` says more."""
    hidden: Mapping[str, Set[str]] = field(default_factory=dict)
    """Once bound, entity IDs by the folded name of each client that a `hide` names, and for `OTHER_CLIENTS`."""

    @property
    def names_services(self) -> bool:
        return any(rule.services for rule in self.of_type(RuleType.ALLOW))

    def of_type(self, type: RuleType) -> list[Rule]:
        return [rule for rule in self.rules if rule.type is type]

    def kind_of(self, entity: Entity) -> Kind:
        return self.treat_as.get(entity.id, entity.kind)

    def hidden_from(self, caller: Caller) -> Set[str]:
        return self.hidden.get(fold(caller.name), self.hidden.get(OTHER_CLIENTS, frozenset()))
