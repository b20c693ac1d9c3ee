"""What a name was taken to mean, and by which rule."""

from dataclasses import dataclass
from enum import Enum

from ambient_bridge.home.entity import Entity


class NameRule(Enum):
    """The rules in the order in which they are tried. Each value ends a sentence for the caller."""

    EXACT = "by its ID or its name"
    WHOLE_NAME = "by its whole name"
    NAME_AND_KIND = "by its whole name with its kind or its place"
    PLACE = "as all that are in that place"
    WORDS = "as the only one that these words fit"


@dataclass(frozen=True, slots=True)
class Resolution:
    """One entity, except by the rule `PLACE`."""

    reference: str
    rule: NameRule
    entities: tuple[Entity, ...]
