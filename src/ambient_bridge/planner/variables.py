"""The variables of a run. Each has an abstract value, and remembers where that value may come from."""

from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ambient_bridge.home.routines.model import ANY
from ambient_bridge.home.templates.evaluate import NOTHING_READ, Reads
from ambient_bridge.home.templates.members import members
from ambient_bridge.home.templates.values import UNDEFINED, UNKNOWN, Abstract, join


class Sources(NamedTuple):
    """Where a value may come from."""

    reads: Reads = NOTHING_READ
    arguments: bool = False
    """From what the run was given: its caller's variables, or `trigger`."""
    unnamed: bool = False
    """From an entity that is named where the planner cannot look: in an imported macro, or in a helper's text."""
    quoted: Reads = NOTHING_READ
    """Those of the `reads` whose text it may repeat. One that it only tests, or takes as a number, is not here."""
    quoted_arguments: frozenset[str] = frozenset()
    """The names of the arguments whose text it may repeat. `ANY` among them stands for all."""

    def union(self, other: "Sources") -> "Sources":
        """Return the sources of a value that may come from these or from the other."""
        if other is self or other is NO_SOURCES:
            return self
        if self is NO_SOURCES:
            return other
        return Sources(
            self.reads | other.reads,
            self.arguments or other.arguments,
            self.unnamed or other.unnamed,
            self.quoted | other.quoted,
            self.quoted_arguments | other.quoted_arguments,
        )

    def without_quotes(self) -> "Sources":
        """Return the sources of a value that depends on this one, and repeats none of its text."""
        return self if self is NO_SOURCES else Sources(self.reads, self.arguments, self.unnamed)

    def quote_any(self, arguments: Set[str], entity_ids: Iterable[str]) -> bool:
        """Tell whether it may repeat the text of one of these arguments or entities."""
        quoted = self.quoted_arguments
        if quoted and arguments and (ANY in quoted or ANY in arguments or not quoted.isdisjoint(arguments)):
            return True
        return self.quoted is not NOTHING_READ and any(map(self.quoted.includes, entity_ids))

    def include_any(self, entity_ids: Iterable[str]) -> bool:
        """Tell whether it may come from one of these entities."""
        return self.reads is not NOTHING_READ and any(map(self.reads.includes, entity_ids))

    def name_any(self, entity_ids: Collection[str]) -> bool:
        """Tell whether it reads one of these entities by name or by domain. An unresolved look-up does not count."""
        reads = self.reads
        if not reads.entities.isdisjoint(entity_ids):
            return True
        return bool(reads.domains) and any(id.partition(".")[0] in reads.domains for id in entity_ids)


NO_SOURCES = Sources()
FROM_ARGUMENTS = Sources(arguments=True, quoted_arguments=frozenset([ANY]))


@lru_cache(maxsize=4096)
def from_argument(name: str) -> Sources:
    """Return the sources of a value that a run was given under this name."""
    return Sources(arguments=True, quoted_arguments=frozenset([name]))


def from_entities(entity_ids: Iterable[str]) -> Sources:
    """Return the sources of a value that is read from these entities."""
    return Sources(Reads(frozenset(entity_ids)))


def may_be_undefined(value: Abstract) -> bool:
    """Tell whether a variable or a key with this value may not be there at all."""
    return UNDEFINED in members(value)


class Binding(NamedTuple):
    """An abstract value, with where it may come from."""

    value: Abstract
    sources: Sources = NO_SOURCES


class RunArguments(NamedTuple):
    """What one run of a routine starts with. Equal arguments give an equal run."""

    given: tuple[tuple[str, Abstract], ...] = ()
    others: Abstract = UNDEFINED
    """The value of a name that is neither given nor among the routine's own variables."""
    overrides_any: bool = False
    """Any of the routine's own variables may have been given too."""
    checks_conditions: bool = False
    supplied: frozenset[str] = frozenset()
    """The names that hold what a client passed as a script's variables. `ANY` among them stands for every name."""


NO_ARGUMENTS = RunArguments()
ANY_ARGUMENTS = RunArguments(others=UNKNOWN, overrides_any=True)


@dataclass(frozen=True, slots=True)
class Variables:
    """The variables of a run. One scope holds them all, as a `variables` step in a branch assigns for the whole run."""

    values: Mapping[str, Abstract] = field(default_factory=dict)
    sources: Mapping[str, Sources] = field(default_factory=dict)
    """A name that is not here is one that the run was, or might have been, given."""
    others: Abstract = UNDEFINED
    volatile: frozenset[str] = frozenset()
    """The names that a parallel branch may assign at any moment. They stay unknown."""

    def get(self, name: str) -> Binding:
        """Return a variable's value and its sources."""
        return Binding(self.values.get(name, self.others), self.sources_of(name))

    def sources_of(self, name: str) -> Sources:
        """Return where a variable's value may come from."""
        return self.sources.get(name) or from_argument(name)

    def assign(self, name: str, binding: Binding) -> "Variables":
        """Return these variables with one of them assigned."""
        value = UNKNOWN if name in self.volatile else binding.value
        values = {**self.values, name: value}
        sources = {**self.sources, name: binding.sources}
        return Variables(values, sources, self.others, self.volatile)

    def all_sources(self) -> Sources:
        """Return the sources of all the variables together, those that the run may have been given included."""
        sources = FROM_ARGUMENTS
        for of_variable in set(self.sources.values()):
            sources = sources.union(of_variable)
        return sources

    def forget(self, names: Set[str], also_from: Sources = NO_SOURCES) -> "Variables":
        """Return these variables with `names` unknown, as they may have been made from any of the others."""
        if not names:
            return self
        sources = self.all_sources().union(also_from)
        values = {**self.values, **dict.fromkeys(names, UNKNOWN)}
        return Variables(values, {**self.sources, **dict.fromkeys(names, sources)}, self.others, self.volatile)

    def join(self, other: "Variables") -> "Variables":
        """Return the variables after two ways through a routine meet."""
        if other is self:
            return self
        values, sources = dict(self.values), dict(self.sources)
        for name in self.values.keys() | other.values.keys():
            if values.get(name) is not other.values.get(name) or sources.get(name) is not other.sources.get(name):
                mine, theirs = self.get(name), other.get(name)
                values[name] = join(mine.value, theirs.value)
                sources[name] = mine.sources.union(theirs.sources)
        return Variables(values, sources, self.others, self.volatile)
