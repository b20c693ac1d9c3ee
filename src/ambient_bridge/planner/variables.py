"""The variables of a run. Each has an abstract value, and remembers which states that value may come from."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from ambient_bridge.home.templates.evaluate import NOTHING_READ, Environment, Reads, evaluate
from ambient_bridge.home.templates.members import members
from ambient_bridge.home.templates.values import UNDEFINED, UNKNOWN, Abstract, join
from ambient_bridge.redaction import Json


class Sources(NamedTuple):
    """Where a value may come from."""

    reads: Reads = NOTHING_READ
    client: bool = False
    """From data that the client supplied."""

    def union(self, other: "Sources") -> "Sources":
        if other == NO_SOURCES:
            return self
        return Sources(self.reads | other.reads, self.client or other.client)

    def include_any(self, entity_ids: Iterable[str]) -> bool:
        """Tell whether it may come from one of these entities."""
        return any(self.reads.includes(entity_id) for entity_id in entity_ids)

    def name_any(self, entity_ids: Iterable[str]) -> bool:
        """Like `include_any`, but a look-up that could not be resolved does not count."""
        reads = self.reads
        return any(id in reads.entities or id.partition(".")[0] in reads.domains for id in entity_ids)


NO_SOURCES = Sources()
FROM_THE_CLIENT = Sources(client=True)


def may_be_undefined(value: Abstract) -> bool:
    """Tell whether a variable or a key with this value may not be there at all."""
    return UNDEFINED in members(value)


def from_entities(entity_ids: Iterable[str]) -> Sources:
    """Return the sources of a value that is read from these entities."""
    return Sources(Reads(entities=frozenset(entity_ids), domains=frozenset(), everything=False))


class Binding(NamedTuple):
    value: Abstract
    sources: Sources = NO_SOURCES


NOT_DEFINED = Binding(UNDEFINED)
NOT_KNOWN = Binding(UNKNOWN)


class RunArguments(NamedTuple):
    """What one run of a routine starts with. Equal arguments give an equal run."""

    given: tuple[tuple[str, Binding], ...] = ()
    others: Binding = NOT_DEFINED
    """The value of a name that is neither given nor among the routine's own variables."""
    overrides_any: bool = False
    """Any of the routine's own variables may have been given too."""
    checks_conditions: bool = False


ANY_ARGUMENTS = RunArguments(others=NOT_KNOWN, overrides_any=True)


@dataclass(frozen=True, slots=True)
class Variables:
    """One scope holds them all, as a `variables` step in a branch assigns for the whole run."""

    values: Mapping[str, Abstract] = field(default_factory=dict)
    sources: Mapping[str, Sources] = field(default_factory=dict)
    others: Binding = NOT_DEFINED
    volatile: frozenset[str] = frozenset()
    """The names that a parallel branch may assign at any moment. They stay unknown."""

    def get(self, name: str) -> Binding:
        if name in self.values:
            return Binding(self.values[name], self.sources[name])
        return self.others

    def evaluate(self, config: Json, environment: Environment) -> Binding:
        """Return what a piece of a definition may come to here."""
        result = evaluate(config, self.values, environment, others=self.others.value)
        sources = Sources(result.reads)
        for name in result.variables:
            sources = sources.union(self.sources.get(name, self.others.sources))
        return Binding(result.value, sources)

    def assign(self, name: str, binding: Binding) -> "Variables":
        value = UNKNOWN if name in self.volatile else binding.value
        values, sources = {**self.values, name: value}, {**self.sources, name: binding.sources}
        return Variables(values, sources, self.others, self.volatile)

    def forget(self, names: Set[str]) -> "Variables":
        """Return these variables with `names` unknown, as they may have been made from any of the others."""
        if not names:
            return self
        sources = self.others.sources
        for each in self.sources.values():
            sources = sources.union(each)
        values = {**self.values, **dict.fromkeys(names, UNKNOWN)}
        return Variables(values, {**self.sources, **dict.fromkeys(names, sources)}, self.others, self.volatile)

    def join(self, other: "Variables") -> "Variables":
        """Return the variables after two ways through a routine meet."""
        if other is self:
            return self
        values, sources = {}, {}
        for name in {**self.values, **other.values}:
            mine, theirs = self.get(name), other.get(name)
            values[name] = mine.value if mine.value is theirs.value else join(mine.value, theirs.value)
            sources[name] = mine.sources if mine.sources is theirs.sources else mine.sources.union(theirs.sources)
        return Variables(values, sources, self.others, self.volatile)
