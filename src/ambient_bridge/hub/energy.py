"""What the hub's energy dashboard says each meter measures, and where it keeps what that cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import Refused


class EnergyRole(StrEnum):
    """What a meter measures, according to the energy dashboard."""

    FROM_GRID = "from_grid"
    TO_GRID = "to_grid"
    SOLAR = "solar"
    FROM_BATTERY = "from_battery"
    TO_BATTERY = "to_battery"
    HOME = "home"
    GAS = "gas"
    WATER = "water"
    DEVICE = "device"


_SOURCES = {
    "grid": {"stat_energy_from": EnergyRole.FROM_GRID, "stat_energy_to": EnergyRole.TO_GRID},
    "solar": {"stat_energy_from": EnergyRole.SOLAR},
    "battery": {"stat_energy_from": EnergyRole.FROM_BATTERY, "stat_energy_to": EnergyRole.TO_BATTERY},
    "home": {"stat_energy_to": EnergyRole.HOME},
    "gas": {"stat_energy_from": EnergyRole.GAS},
    "water": {"stat_energy_from": EnergyRole.WATER},
}
_BATTERY_BY_DIRECTION = {
    "stat_energy_from_grid": EnergyRole.TO_BATTERY,
    "stat_energy_from_solar": EnergyRole.TO_BATTERY,
    "stat_energy_to_home": EnergyRole.FROM_BATTERY,
    "stat_energy_to_grid": EnergyRole.FROM_BATTERY,
}
# These flows pass the home by. Each only corrects another meter, and so counts for nothing without that one.
_CORRECTS = {
    "stat_energy_from_grid": EnergyRole.FROM_GRID,
    "stat_energy_from_solar": EnergyRole.SOLAR,
    "stat_energy_to_grid": EnergyRole.TO_GRID,
}
_COSTS = {
    EnergyRole.FROM_GRID: "stat_cost",
    EnergyRole.TO_GRID: "stat_compensation",
    EnergyRole.GAS: "stat_cost",
    EnergyRole.WATER: "stat_cost",
}
_PRICES = ("entity_energy_price", "number_energy_price", "entity_energy_price_export", "number_energy_price_export")
_WITH_POWER = ("grid", "solar", "battery", "home")
_SIGNS = {
    EnergyRole.FROM_GRID: 1,
    EnergyRole.SOLAR: 1,
    EnergyRole.FROM_BATTERY: 1,
    EnergyRole.TO_GRID: -1,
    EnergyRole.TO_BATTERY: -1,
}


@dataclass(frozen=True, slots=True)
class Tariff:
    """A meter that may have a price: one of grid import, grid export, gas or water."""

    meter: str
    role: EnergyRole
    cost: str | None
    """The statistic of its money: the owner's own, or that of the sensor which the hub makes from a price."""
    has_price_entity: bool = False
    """The hub works the money out from an entity's state, which may be missing."""


@dataclass(frozen=True, slots=True)
class EnergyDashboard:
    """How the owner has set up the energy dashboard.

    Its tables are by statistic ID, and empty where the dashboard was never set up.
    """

    roles: dict[str, list[EnergyRole]] = field(default_factory=dict)
    balance: dict[str, int] = field(default_factory=dict)
    """How often each meter counts towards what the home used. One whose roles cancel out is left out."""
    tariffs: Sequence[Tariff] = ()
    source_power: dict[str, str] = field(default_factory=dict)
    """The power sensors of its sources, each with `grid`, `solar`, `battery` or `home`."""
    appliance_power: Sequence[str] = ()
    gas_devices: Sequence[str] = ()
    water_devices: Sequence[str] = ()

    def meters(self, role: EnergyRole) -> list[str]:
        """Return the IDs of the meters that have this role."""
        return [id for id, roles in self.roles.items() if role in roles]


async def read_energy_dashboard(hub: Hub) -> EnergyDashboard:
    """Return the meters' roles, and the balance as the hub's own dashboard draws it."""
    try:
        preferences = await hub.query("energy/get_prefs")
    except Refused as error:
        if error.reason == "not_found":
            return EnergyDashboard()
        raise
    sources = preferences.get("energy_sources", ())
    listed = [(part[key], role, _CORRECTS.get(key)) for source in sources for part, key, role in _meters(source)]
    devices = preferences.get("device_consumption", ())
    listed += [(device["stat_consumption"], EnergyRole.DEVICE, None) for device in devices]
    present = {role for _, role, _ in listed}
    roles: dict[str, list[EnergyRole]] = {}
    balance: dict[str, int] = {}
    for id, role, corrected in listed:
        if role not in roles.setdefault(id, []):
            roles[id].append(role)
        if corrected is None or corrected in present:
            balance[id] = balance.get(id, 0) + _SIGNS.get(role, 0)
    cost_sensors = {}
    if any(map(_has_price, sources)):
        cost_sensors = (await hub.query("energy/info")).get("cost_sensors", {})
    return EnergyDashboard(
        roles,
        {id: times for id, times in balance.items() if times},
        tariffs=[tariff for source in sources for tariff in _tariffs(source, cost_sensors)],
        source_power={id: source["type"] for source in sources for id in _power_sensors(source)},
        appliance_power=[device["stat_rate"] for device in devices if device.get("stat_rate")],
        gas_devices=[device["stat_consumption"] for device in preferences.get("device_consumption_gas", ())],
        water_devices=[device["stat_consumption"] for device in preferences.get("device_consumption_water", ())],
    )


async def read_energy_roles(hub: Hub) -> dict[str, EnergyRole]:
    """Return each meter's first role, by statistic ID."""
    return {id: roles[0] for id, roles in (await read_energy_dashboard(hub)).roles.items()}


def _meters(source: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, EnergyRole]]:
    """For each meter, the part of the source that describes it, the key of its ID there, and its role."""
    keys = _SOURCES.get(source["type"], {})
    if source["type"] == "battery" and not source.get("stat_energy_from"):
        keys = _BATTERY_BY_DIRECTION
    # Older releases list a grid's meters under `flow_from` and `flow_to`.
    for part in (source, *source.get("flow_from", ()), *source.get("flow_to", ())):
        for key, role in keys.items():
            if part.get(key):
                yield part, key, role


def _has_price(source: dict[str, Any]) -> bool:
    return any(part.get(key) is not None for part, _, _ in _meters(source) for key in _PRICES)


def _tariffs(source: dict[str, Any], cost_sensors: Mapping[str, str]) -> Iterator[Tariff]:
    for part, key, role in _meters(source):
        if role not in _COSTS:
            continue
        meter, own_cost = part[key], part.get(_COSTS[role])
        # Where import and export share one part, the export's price has a key of its own.
        price = "entity_energy_price_export" if role is EnergyRole.TO_GRID and part is source else "entity_energy_price"
        yield Tariff(meter, role, own_cost or cost_sensors.get(meter), not own_cost and bool(part.get(price)))


def _power_sensors(source: dict[str, Any]) -> Iterator[str]:
    if source["type"] not in _WITH_POWER:
        return
    # Older releases list a grid's power sensors under `power`.
    for part in (source, *source.get("power", ())):
        yield from filter(None, (part.get("stat_rate"), *(part.get("power_config") or {}).values()))
