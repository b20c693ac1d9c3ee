"""The table of device types, found by looking in this package."""

from collections.abc import Mapping
from functools import cache

from ambient_bridge.discovery import modules_of
from ambient_bridge.errors import BridgeError
from ambient_bridge.home import devices
from ambient_bridge.home.changes import Change, Goal
from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo

_UNKNOWN = DeviceType()


@cache
def device_types() -> Mapping[str, DeviceType]:
    """Return the type of each domain: the `TYPE` of every module in this package that has one."""
    types = {}
    for module in modules_of(devices):
        if hasattr(module, "TYPE"):
            for domain in module.TYPE.domains:
                types[domain] = module.TYPE
    return types


def device_type(domain: str) -> DeviceType:
    """Return a domain's type. A domain that no module describes gets one that can only be read."""
    return device_types().get(domain, _UNKNOWN)


def goal_of_command(entity: Entity, change: Change, info: HubInfo) -> Goal | None:
    """Return how to see a change of which only the action and the values are on record, if the entity takes it."""
    try:
        return device_type(entity.domain).command(entity, change.action, change.values, info).change.goal
    except BridgeError:
        return None
