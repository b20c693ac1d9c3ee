"""Which states a template may read."""

from typing import NamedTuple


class Reads(NamedTuple):
    """The states whose change may change a template's result, or make Home Assistant render it again."""

    entities: frozenset[str] = frozenset()
    domains: frozenset[str] = frozenset()
    everything: bool = False

    def __or__(self, other: "Reads") -> "Reads":
        if other is self or other is NOTHING_READ:
            return self
        if self is NOTHING_READ:
            return other
        return Reads(self.entities | other.entities, self.domains | other.domains, self.everything or other.everything)

    def includes(self, entity_id: str) -> bool:
        """Tell whether this entity's state may be read."""
        return self.everything or entity_id in self.entities or entity_id.partition(".")[0] in self.domains


NOTHING_READ = Reads()
