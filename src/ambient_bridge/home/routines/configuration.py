"""All that the hub has been told to do by itself, as far as it gives that out. Plans rest on this and a `Home`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.wiring import Wiring


@dataclass(frozen=True, slots=True)
class Configuration:
    """The definitions of the hub's automations, scripts and scenes, the wiring of its helpers, and its services."""

    automations: Index = field(default_factory=Index)
    scripts: Index = field(default_factory=Index)
    scenes: Index = field(default_factory=Index)
    wiring: Mapping[str, Wiring] = field(default_factory=dict)
    """By the ID of each entity that is made from others."""
    services: frozenset[str] = frozenset()
    """Every `domain.service` that the hub has."""
    split_devices: Mapping[str, list[str]] = field(default_factory=dict)
    """By the ID of a device that is gone from the registry, the devices that it still reaches as a target."""

    def routine(self, entity_id: str) -> Routine | None:
        """Return the definition of a scene, a script or an automation, if it could be read."""
        return self._index(entity_id).routines.get(entity_id)

    def unread_reason(self, entity_id: str) -> str | None:
        """Return why a definition could not be read, if that is known."""
        return self._index(entity_id).unread.get(entity_id)

    def _index(self, entity_id: str) -> Index:
        if entity_id.startswith("automation."):
            return self.automations
        return self.scripts if entity_id.startswith("script.") else self.scenes
