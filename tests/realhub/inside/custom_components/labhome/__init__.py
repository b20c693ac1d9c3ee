"""Simulated devices behind Home Assistant's real entity platforms."""

from .agenda import Calendar, Todo
from .appliances import Fan, Player, Thermostat, Valve
from .simulated import BinarySensor, Cover, Light, Lock, Sensor, Switch

PLATFORMS = {
    "binary_sensor": BinarySensor,
    "calendar": Calendar,
    "climate": Thermostat,
    "cover": Cover,
    "fan": Fan,
    "light": Light,
    "lock": Lock,
    "media_player": Player,
    "sensor": Sensor,
    "switch": Switch,
    "todo": Todo,
    "valve": Valve,
}


def platform(domain, device=None):
    """The `async_setup_entry` of one platform module."""

    async def async_setup_entry(hass, entry, add):
        add(
            (device or PLATFORMS[domain])(spec)
            for spec in hass.data["labhome"]
            if "name" in spec and spec["id"].startswith(f"{domain}.")
        )

    return async_setup_entry


async def async_setup_entry(hass, entry):
    # A satellite brings the whole voice pipeline with it, so only a home that has one loads that platform.
    voice = {"assist_satellite"} & {spec["id"].partition(".")[0] for spec in hass.data["labhome"]}
    await hass.config_entries.async_forward_entry_setups(entry, [*PLATFORMS, *voice])
    return True
