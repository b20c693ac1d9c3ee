"""The table of device types, found by looking in this package."""

from collections.abc import Mapping
from functools import cache

from ambient_bridge.discovery import modules_of
from ambient_bridge.home import devices
from ambient_bridge.home.devices.base import DeviceType

_UNKNOWN = DeviceType()


@cache
def device_types() -> Mapping[str, DeviceType]:
    """By domain."""
    modules = modules_of(devices)
    return {domain: module.TYPE for module in modules if hasattr(module, "TYPE") for domain in module.TYPE.domains}


def device_type(domain: str) -> DeviceType:
    return device_types().get(domain, _UNKNOWN)
