"""Order entities by their readings, across units. Only readings of one quantity are ever compared.

A row with a `role` follows the rest of its quantity, since a total or a chip's temperature would otherwise lead the
list. With no energy dashboard, a whole-home meter cannot be told from an appliance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ambient_bridge.home.entity import Entity, numeric
from ambient_bridge.home.names import words_of
from ambient_bridge.home.units import scale_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import is_count_withheld
from ambient_bridge.home.word_index import translated_types
from ambient_bridge.hub.energy import EnergyDashboard, EnergyRole

Sort: TypeAlias = Literal["highest", "lowest"]

_MOST_QUANTITIES_NAMED = 4
_SOURCES = {
    EnergyRole.FROM_GRID: "grid",
    EnergyRole.TO_GRID: "grid",
    EnergyRole.FROM_BATTERY: "battery",
    EnergyRole.TO_BATTERY: "battery",
    EnergyRole.SOLAR: "solar",
    EnergyRole.HOME: "home",
}
_APART = "Rows with a role come after the rest of their quantity: each is a source, a total or a device's own heat."
_NO_SOURCES = "The energy dashboard marks none of these as a source, so a whole-home meter or solar may be among them."
_METER_READINGS = "These are meter readings, counted since different times. ha_get_energy has the use in a window."


class ReadingQuantity(NamedTuple):
    """What a reading is of. A power limit that can be set is not the quantity that a power sensor measures."""

    name: str
    dimension: str
    is_measured: bool


@dataclass(frozen=True, slots=True)
class Sorted:
    ids: list[str]
    roles: Mapping[str, str]
    """Why an entity was set apart from the rest of its quantity."""
    notes: list[str]


def quantity_of(entity: Entity) -> ReadingQuantity:
    """Return what an entity's reading is of. With no device class, that is whatever its unit measures."""
    dimension = scale_of(entity.unit).dimension
    return ReadingQuantity(entity.device_class or dimension, dimension, entity.domain == "sensor")


def measures_power(entity: Entity) -> bool:
    """Tell whether this is a sensor in watts or the like, to which the energy dashboard may give a role."""
    return entity.domain == "sensor" and scale_of(entity.unit).dimension == "power"


def sort_by_reading(
    home: VisibleHome, entities: Sequence[Entity], sort: Sort, query: str | None, dashboard: EnergyDashboard
) -> Sorted:
    """Return the entities one quantity after another, with those that report no number last.

    The quantity that the query names leads, or else the commonest. `entities` come best match first, which breaks ties.
    """
    sizes: dict[ReadingQuantity, dict[str, float]] = {}
    roles: dict[str, str] = {}
    without_number = []
    sources = _power_sources(home, dashboard)
    for entity in entities:
        value = None if is_count_withheld(home, entity) else numeric(entity)
        if value is None:
            without_number.append(entity.id)
            continue
        scale = scale_of(entity.unit)
        size = value * scale.factor if entity.device_class == "temperature_delta" else scale.size(value)
        sizes.setdefault(quantity_of(entity), {})[entity.id] = -size if sort == "highest" else size
        if role := sources.get(entity.id) or _own_role(entity):
            roles[entity.id] = role

    words, translated = _stems(query or ""), translated_types(home.whole)

    def precedence(quantity: ReadingQuantity) -> tuple[bool, bool, int]:
        names = map(_stems, (quantity.name, *translated.get(("class", quantity.name), ())))
        return not quantity.is_measured, not any(name and name <= words for name in names), -len(sizes[quantity])

    quantities = sorted(sizes, key=precedence)
    ids = []
    for quantity in quantities:
        ids += sorted(sizes[quantity], key=lambda id: (id in roles, sizes[quantity][id]))
    counts = {quantity: len(sizes[quantity]) for quantity in quantities}
    notes = _notes(counts, len(without_number), has_roles=bool(roles), has_sources=not sources.keys().isdisjoint(ids))
    return Sorted([*ids, *without_number], roles, [home.conceal(note) for note in notes])


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text)}


def _own_role(entity: Entity) -> str | None:
    if measures_power(entity) and entity.is_group:
        return "group"
    return "diagnostic" if entity.category and quantity_of(entity).name == "temperature" else None


def _power_sources(home: VisibleHome, dashboard: EnergyDashboard) -> dict[str, str]:
    """The power sensors that the dashboard names as sources, and those on the same device as a source's meter.

    A device that also meters an appliance has many channels, and nothing tells which sensor belongs to which.
    """
    sources: dict[str, str] = {}
    appliances = home.among([*dashboard.meters(EnergyRole.DEVICE), *dashboard.appliance_power])
    shared_devices = {entity.device_id for entity in appliances}
    for meter in home.among(dashboard.roles):
        source = _SOURCES.get(dashboard.roles[meter.id][0])
        if source and meter.device_id and meter.device_id not in shared_devices:
            beside = filter(measures_power, home.having("device", meter.device_id))
            sources |= {sensor.id: source for sensor in beside}
    return sources | dashboard.source_power


def _notes(
    counts: Mapping[ReadingQuantity, int], without_number: int, *, has_roles: bool, has_sources: bool
) -> list[str]:
    if not counts:
        return ["None of these reports a number, so they are not sorted."] if without_number else []
    leading, notes = next(iter(counts)), []
    if len(counts) > 1:
        parts = [f"{count} of {_called(quantity)}" for quantity, count in counts.items()]
        listed = ", then ".join(parts[:_MOST_QUANTITIES_NAMED])
        notes.append(
            f"These are {len(counts)} quantities, which cannot be compared, so each is sorted apart: {listed}."
        )
    if has_roles:
        notes.append(_APART)
    if leading.is_measured and leading.name == "power" and not has_sources:
        notes.append(_NO_SOURCES)
    if leading.is_measured and leading.name == "energy":
        notes.append(_METER_READINGS)
    if without_number:
        notes.append(f"The last {without_number} report no number, and are not ranked.")
    return notes


def _called(quantity: ReadingQuantity) -> str:
    name = quantity.name.replace("_", " ") or "plain numbers"
    return name if quantity.is_measured else f"{name} (not sensors)"
