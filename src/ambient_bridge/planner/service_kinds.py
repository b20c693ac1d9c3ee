"""Who describes a service: a type of device, the planner itself, or the table of services."""

from collections.abc import Collection
from functools import lru_cache

from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.services.table import ServiceClass, ServiceInfo, service_info

GENERIC = frozenset({"homeassistant.turn_on", "homeassistant.turn_off", "homeassistant.toggle"})
"""Each calls the service of the same name in every domain that has one. A lock has none."""

SETS_A_SCENE = frozenset({"scene.apply", "scene.create"})

CHANGES_ONLY_A_STATE = frozenset({"scene.delete", "homeassistant.update_entity"})
"""These are harmless, but the state of their target may change, and a trigger may hear that."""

ON_ROUTINES = {
    "scene.turn_on": (Action.RUN,),
    "script.turn_on": (Action.RUN,),
    "script.turn_off": (Action.STOP,),
    "script.toggle": (Action.RUN, Action.STOP),
    "automation.trigger": (Action.RUN,),
    "automation.turn_on": (Action.ENABLE,),
    "automation.turn_off": (Action.DISABLE,),
    "automation.toggle": (Action.ENABLE, Action.DISABLE),
}
_ONLY_READS = ServiceInfo(ServiceClass.HARMLESS)


def table_row_for(service: str, keys: Collection[str] | None) -> ServiceInfo | None:
    """Return what the table says of a call whose data has these keys, or None where more than that is known."""
    domain, _, name = service.partition(".")
    if name in device_type(domain).reads:
        return _ONLY_READS
    if service in GENERIC or service in SETS_A_SCENE or is_of_a_device_type(service):
        return None
    return _row(service, None if keys is None else frozenset(keys))


@lru_cache(maxsize=1024)
def is_of_a_device_type(service: str) -> bool:
    """Tell whether the type of its domain knows what a service means."""
    domain, _, name = service.partition(".")
    if service in ON_ROUTINES:
        return True
    # A type interprets a call on an entity, so it is asked about a blank one of its domain.
    return device_type(domain).interpret(Entity(f"{domain}.any"), name, {}, HubInfo()) is not None


_row = lru_cache(maxsize=1024)(service_info)
