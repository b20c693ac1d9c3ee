"""Where things are and what they belong to. `names` holds the folded ID, name and aliases."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo


@dataclass(frozen=True, slots=True)
class Floor:
    """An entry of the floor registry."""

    id: str
    name: str
    names: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    level: int | None = None


@dataclass(frozen=True, slots=True)
class Area:
    """An entry of the area registry."""

    id: str
    name: str
    names: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    floor_id: str | None = None
    labels: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Label:
    """An entry of the label registry."""

    id: str
    name: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Device:
    """An entry of the device registry."""

    id: str
    name: str
    names: tuple[str, ...] = ()
    area_id: str | None = None
    """Its own, else its parent's."""
    parent_id: str | None = None
    via_id: str | None = None
    labels: frozenset[str] = frozenset()
    maker: str | None = None
    model: str | None = None
    firmware: str | None = None
    config_entry_ids: tuple[str, ...] = ()
    disabled: bool = False
    inherits_area: bool = False
    """Its area is its parent's, and not its own."""
    original_name: str | None = None
    """What its integration calls it."""

    @property
    def own_area_id(self) -> str | None:
        """Return the area that its own entry gives it."""
        return None if self.inherits_area else self.area_id


@dataclass(frozen=True, slots=True)
class HubInfo:
    """Home Assistant's own settings, such as its version, time zone and units."""

    version: str = ""
    zone: tzinfo = UTC
    units: Mapping[str, str] = field(default_factory=dict)
    currency: str | None = None
    components: frozenset[str] = frozenset()
    language: str = "en"
    type_names: tuple[tuple[str, str | None, str], ...] = ()
    """What the hub calls each type of entity in that language, as a domain, a device class or None, and the name."""

    @property
    def temperature_unit(self) -> str:
        """Return `C` or `F`."""
        return self.units.get("temperature", "°C")[-1:]
