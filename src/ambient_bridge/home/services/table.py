"""The one table of services. Its rows, and the criteria for them, are in `services.toml`.

It describes steps that the owner wrote. It does not say that a service is safe with data that a client chose.
"""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Any

from ambient_bridge.home.routines.model import is_template

LIGHTING_PLATFORMS = frozenset({"hue", "lifx_cloud", "sunricher_dali"})
"""The integrations whose own scenes can set nothing but that integration's lights and plugs."""

_COMMANDS_FOR_THE_PHONE_ALONE = frozenset(
    {"command_app_lock", "command_auto_screen_brightness", "command_dnd", "command_flashlight", "command_media"}
    | {"command_high_accuracy_mode", "command_persistent_connection", "command_ringer_mode", "command_screen_on"}
    | {"command_screen_brightness_level", "command_screen_off_timeout", "command_stop_tts", "command_volume_level"}
    | {"command_update_sensors"}
)


class ServiceClass(StrEnum):
    """How far a call may reach."""

    HARMLESS = "harmless"
    """It moves nothing in the home."""
    ON_TARGET = "on_target"
    """It acts only on the entities that it names."""
    OPAQUE = "opaque"
    """It may do anything."""


@dataclass(frozen=True, slots=True)
class ServiceInfo:
    """What a service does. The fields after `fires` describe one that acts on its target."""

    service_class: ServiceClass
    fires: tuple[str, ...] = ()
    """The types of the events that it may fire. Creating or dismissing a notice is `persistent_notification`."""
    like: str | None = None
    """The service of the target's own domain that it amounts to, given the same data."""
    sets: tuple[str, ...] = ()
    """The values, by the tools' names, that it may set to something that the bridge cannot read."""
    sets_with: str | None = None
    """The key of its data without which it sets none of those values."""
    sets_with_text: str = ""
    """What the value of that key must also hold, in any case."""
    domains: tuple[str, ...] = ()
    """The domains of the entities that it takes. With no `like` it is a `set` on each, and on a guarded device it is
    anything that the device can do."""
    entity_keys: tuple[str, ...] = ()
    """The keys of its data that name further entities to act on: an ID, a list of them, or a whole target."""
    object_id_key: str | None = None
    """The key of its data that names an entity of those domains by the part of its ID after the dot."""
    all_by_default: bool = False
    """With no target it acts on every entity of those domains that its integration provides. A service of one of
    those domains, such as `device_tracker.see`, acts on them whatever provides them."""
    incidental: bool = False
    """Its target needs no rule of its own, but a rule that objects to it holds."""


@dataclass(frozen=True, slots=True)
class ServiceRow:
    """One service or pattern of the table."""

    name: str
    is_core: bool
    info: ServiceInfo
    opaque_with: frozenset[str]
    opaque_without: frozenset[str]

    def holds_for(self, keys: Collection[str] | None) -> bool:
        """Tell whether the row describes a call whose data has these keys. None stands for any keys."""
        if keys is None or any(is_template(key) for key in keys):
            return not self.opaque_with and not self.opaque_without
        return self.opaque_with.isdisjoint(keys) and self.opaque_without.issubset(keys)


_OPAQUE = ServiceInfo(ServiceClass.OPAQUE)


def service_info(service: str, keys: Collection[str] | None = None) -> ServiceInfo:
    """Return what `domain.service` does. One that the table does not list is opaque.

    A few services are opaque only with certain data, such as a popup that runs an action when it times out. Give the
    `keys` of the call's data where they are known; without them, those few are opaque.
    """
    for row in service_rows().get(service.partition(".")[0], ()):
        if fnmatchcase(service, row.name):
            return row.info if row.holds_for(keys) else _OPAQUE
    return _OPAQUE


def is_phone_command(message: str) -> bool:
    """Tell whether a notification's message makes the companion app act on the world, or call the hub back.

    A command that is not known counts, and so do those for Bluetooth and beacons, by which a door may know the phone.
    """
    command = message.strip()
    return command.startswith("command_") and command not in _COMMANDS_FOR_THE_PHONE_ALONE


@cache
def service_rows() -> Mapping[str, list[ServiceRow]]:
    """Return the table's rows by domain, in the order in which they are tried."""
    text = files(__package__).joinpath("services.toml").read_text(encoding="utf-8")
    by_domain: dict[str, list[ServiceRow]] = {}
    for fields in tomllib.loads(text)["row"]:
        names = {origin: fields.pop(origin, {}) for origin in ("core", "former", "custom")}
        opaque_with = frozenset(fields.pop("opaque_with", ()))
        opaque_without = frozenset(fields.pop("opaque_without", ()))
        info = _info(fields)
        for origin, domains in names.items():
            for domain, services in domains.items():
                for name in services.split():
                    row = ServiceRow(f"{domain}.{name}", origin == "core", info, opaque_with, opaque_without)
                    by_domain.setdefault(domain, []).append(row)
    for rows in by_domain.values():
        rows.sort(key=lambda row: ("*" in row.name, -len(row.name)))
    return by_domain


def _info(fields: dict[str, Any]) -> ServiceInfo:
    service_class = ServiceClass(fields.pop("class"))
    for key, value in fields.items():
        if isinstance(value, list):
            fields[key] = tuple(value)
    return ServiceInfo(service_class, **fields)
