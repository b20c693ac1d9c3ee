"""Which states a template may read."""

from typing import NamedTuple

STATE = "(state)"
WHOLE = "(whole)"


class Detail(NamedTuple):
    """One thing that a template learns of an entity."""

    entity_id: str
    part: str
    """The name of an attribute, or `STATE`, or `WHOLE` where it may be any of them."""


class Reads(NamedTuple):
    """The states whose change may change a template's result, or make Home Assistant render it again."""

    entities: frozenset[str] = frozenset()
    domains: frozenset[str] = frozenset()
    everything: bool = False
    details: frozenset[Detail] = frozenset()
    """They are noted only where the environment asks for them."""

    def __or__(self, other: "Reads") -> "Reads":
        if other is self or other is NOTHING_READ:
            return self
        if self is NOTHING_READ:
            return other
        everything = self.everything or other.everything
        return Reads(
            self.entities | other.entities, self.domains | other.domains, everything, self.details | other.details
        )

    def includes(self, entity_id: str) -> bool:
        """Tell whether this entity's state may be read."""
        return self.everything or entity_id in self.entities or entity_id.partition(".")[0] in self.domains


NOTHING_READ = Reads()
