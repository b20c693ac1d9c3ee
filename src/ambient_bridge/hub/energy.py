"""What the hub's energy dashboard says each meter measures."""

from collections.abc import Iterator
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
    DEVICE = "device"


_SOURCES = {
    "grid": {"stat_energy_from": EnergyRole.FROM_GRID, "stat_energy_to": EnergyRole.TO_GRID},
    "solar": {"stat_energy_from": EnergyRole.SOLAR},
    "battery": {"stat_energy_from": EnergyRole.FROM_BATTERY, "stat_energy_to": EnergyRole.TO_BATTERY},
    "home": {"stat_energy_to": EnergyRole.HOME},
    "gas": {"stat_energy_from": EnergyRole.GAS},
}
_BATTERY_BY_DIRECTION = {
    "stat_energy_from_grid": EnergyRole.TO_BATTERY,
    "stat_energy_from_solar": EnergyRole.TO_BATTERY,
    "stat_energy_to_home": EnergyRole.FROM_BATTERY,
    "stat_energy_to_grid": EnergyRole.FROM_BATTERY,
}


async def read_energy_roles(hub: Hub) -> dict[str, EnergyRole]:
    """By statistic ID. Empty where the dashboard was never set up."""
    try:
        preferences = await hub.query("energy/get_prefs")
    except Refused as error:
        if error.reason == "not_found":
            return {}
        raise
    devices = {device["stat_consumption"]: EnergyRole.DEVICE for device in preferences.get("device_consumption", ())}
    return devices | {id: role for source in preferences.get("energy_sources", ()) for id, role in _roles(source)}


def _roles(source: dict[str, Any]) -> Iterator[tuple[str, EnergyRole]]:
    keys = _SOURCES.get(source["type"], {})
    if source["type"] == "battery" and not source.get("stat_energy_from"):
        keys = _BATTERY_BY_DIRECTION
    # Older releases list a grid's meters under `flow_from` and `flow_to`.
    for part in (source, *source.get("flow_from", ()), *source.get("flow_to", ())):
        yield from ((part[key], role) for key, role in keys.items() if part.get(key))
