"""What the hub's energy dashboard says each meter measures."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.socket import Refused


class EnergyRole(StrEnum):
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
_SIGNS = {
    EnergyRole.FROM_GRID: 1,
    EnergyRole.SOLAR: 1,
    EnergyRole.FROM_BATTERY: 1,
    EnergyRole.TO_GRID: -1,
    EnergyRole.TO_BATTERY: -1,
}


@dataclass(frozen=True, slots=True)
class EnergyDashboard:
    """Both tables are by statistic ID, and empty where the dashboard was never set up."""

    roles: dict[str, list[EnergyRole]] = field(default_factory=dict)
    balance: dict[str, int] = field(default_factory=dict)
    """How often each meter counts towards what the home used. One whose roles cancel out is left out."""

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
    listed = [meter for source in preferences.get("energy_sources", ()) for meter in _meters(source)]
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
    return EnergyDashboard(roles, {id: times for id, times in balance.items() if times})


async def read_energy_roles(hub: Hub) -> dict[str, EnergyRole]:
    """Return each meter's first role, by statistic ID."""
    return {id: roles[0] for id, roles in (await read_energy_dashboard(hub)).roles.items()}


def _meters(source: dict[str, Any]) -> Iterator[tuple[str, EnergyRole, EnergyRole | None]]:
    """Each meter's ID, its role, and the role that it corrects."""
    keys = _SOURCES.get(source["type"], {})
    if source["type"] == "battery" and not source.get("stat_energy_from"):
        keys = _BATTERY_BY_DIRECTION
    # Older releases list a grid's meters under `flow_from` and `flow_to`.
    for part in (source, *source.get("flow_from", ()), *source.get("flow_to", ())):
        for key, role in keys.items():
            if part.get(key):
                yield part[key], role, _CORRECTS.get(key)
