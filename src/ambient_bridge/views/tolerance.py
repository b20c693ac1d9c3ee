"""What the owner has told the diagnostic tools to leave alone, and from where a battery counts as low."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

from ambient_bridge.home.entity import Entity
from ambient_bridge.settings import Settings


@dataclass(frozen=True, slots=True)
class Tolerance:
    battery_percent: float = 20
    ignored: tuple[str, ...] = ()
    """Entity IDs, in which `*` stands for anything."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.battery_warning_threshold, settings.ignored_diagnostic_entities)

    def minds(self, entity: Entity) -> bool:
        return not any(fnmatchcase(entity.id, pattern) for pattern in self.ignored)
