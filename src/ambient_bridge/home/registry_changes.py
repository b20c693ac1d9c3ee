"""Changes to the hub's registries, in the home's vocabulary. Each is one command, and areas and labels go by ID."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal, TypeAlias


class Keep(Enum):
    """The type of `KEEP`."""

    KEEP = "keep"


KEEP: Literal[Keep.KEEP] = Keep.KEEP
"""The value of a field that a change leaves as it is. None clears a field."""


@dataclass(frozen=True, slots=True)
class EntityUpdate:
    """A change to the entry of the entity that now has this ID."""

    entity_id: str
    name: str | Keep | None = KEEP
    """None gives back the integration's own."""
    area_id: str | Keep | None = KEEP
    """Its own area. With None it follows its device."""
    labels: frozenset[str] | Keep = KEEP
    """All of its own labels."""
    aliases: tuple[str, ...] | Keep = KEEP
    new_entity_id: str | Keep = KEEP
    hidden: bool | Keep = KEEP
    disabled: bool | Keep = KEEP


@dataclass(frozen=True, slots=True)
class DeviceUpdate:
    """A change to a device's entry."""

    device_id: str
    name: str | Keep | None = KEEP
    """None gives back the integration's own."""
    area_id: str | Keep | None = KEEP
    """Its own area. With None it follows its parent."""
    labels: frozenset[str] | Keep = KEEP
    """All of its own labels."""


@dataclass(frozen=True, slots=True)
class AreaCreation:
    """A new area, on no floor and with no labels. `id` is the one that the hub will give it."""

    id: str
    name: str


@dataclass(frozen=True, slots=True)
class AreaDeletion:
    """The end of an area. Whatever is still in it is left with no area of its own."""

    id: str
    name: str


@dataclass(frozen=True, slots=True)
class LabelCreation:
    """A new label. `id` is the one that the hub will give it."""

    id: str
    name: str


@dataclass(frozen=True, slots=True)
class LabelDeletion:
    """The end of a label. Whatever still has it loses it."""

    id: str
    name: str


RegistryChange: TypeAlias = EntityUpdate | DeviceUpdate | AreaCreation | AreaDeletion | LabelCreation | LabelDeletion
