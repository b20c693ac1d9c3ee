"""The words for types of things, and the entities that each one covers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind

if TYPE_CHECKING:
    from ambient_bridge.home.visible import VisibleHome

NO_CLASS = ""


@dataclass(frozen=True, slots=True)
class Sort:
    """The entities of a domain, a device class or a kind. What is None does not matter."""

    domain: str | None = None
    device_class: str | None = None
    kind: Kind | None = None

    def covers(self, home: "VisibleHome", entity: Entity) -> bool:
        """Tell whether the entity is of this sort."""
        return (
            self.domain in (None, entity.domain)
            and self.device_class in (None, entity.device_class or NO_CLASS)
            and self.kind in (None, home.kind_of(entity))
        )

    def ids(self, home: "VisibleHome") -> set[str]:
        """Return the IDs of the visible entities of this sort."""
        if self.device_class:
            ids = home.ids("class", self.device_class)
        else:
            ids = home.ids("domain", self.domain) if self.domain else home.ids("kind", self.kind or "")
        return {id for id in ids if self.covers(home, home.whole.entities[id])}


@dataclass(frozen=True, slots=True)
class KindWord:
    """What a word such as `curtains` stands for."""

    sorts: tuple[Sort, ...] = ()
    """What it plainly means."""
    near: tuple[Sort, ...] = ()
    """What people also call so. These count only where nothing is plainly meant."""
    is_plural: bool = False

    def means(self, home: "VisibleHome", entity: Entity) -> bool:
        """Tell whether this is the word for the entity's type."""
        return any(sort.covers(home, entity) for sort in self.sorts)

    def may_mean(self, home: "VisibleHome", entity: Entity) -> bool:
        """Tell whether anyone would use this word for the entity's type."""
        return any(sort.covers(home, entity) for sort in (*self.sorts, *self.near))
