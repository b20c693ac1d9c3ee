"""Edits of the hub's configuration: how each is spelled, and the reads that go before and after. Nothing is sent here.

No edit has a field for an entity's class, on which its kind depends.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias
from urllib.parse import quote

from ambient_bridge.errors import HubError
from ambient_bridge.home.changes import Edit, ServiceCall
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.commands import is_reading_path
from ambient_bridge.hub.helper_items import helper_item
from ambient_bridge.redaction import Json

Definition: TypeAlias = dict[str, Json]
_Command: TypeAlias = tuple[str, dict[str, Json]]

_ENTITY_FIELDS = ("name", "area_id", "labels", "aliases", "new_entity_id")


@dataclass(frozen=True, slots=True)
class RegistryEntry:
    """What can be edited of an entity."""

    name: str | None
    """The owner's own, which overrides the integration's."""
    hidden: bool
    disabled: bool
    registry_id: str | None = None
    area_id: str | None = None
    labels: tuple[str, ...] = ()
    aliases: tuple[str | None, ...] = ()
    """On newer hubs, None stands for the computed name."""
    needs_a_name_for_an_area: bool = False
    """Its integration calls it after its device, and the hub then refuses it an area unless the owner names it."""


def save_routine(id: str, definition: Definition, domain: str = "automation") -> Edit:
    """Return the edit that writes an automation, a script or a scene into its file, over whatever has this ID."""
    return Edit(f"{domain}.save", data={"id": id}, private={"definition": definition})


def delete_routine(id: str, domain: str = "automation") -> Edit:
    """Return the edit that takes an automation, a script or a scene out of its file."""
    return Edit(f"{domain}.delete", data={"id": id})


def create_helper(domain: str, name: str, settings: Mapping[str, Json]) -> Edit:
    """Return the edit that creates a helper. `settings` may hold `options`, `min`, `max` and `unit`."""
    return store_helper(domain, helper_item(domain, name, settings))


def store_helper(domain: str, item: Definition) -> Edit:
    """Return the edit that creates a helper with these settings. The first value of a text may be a secret."""
    private = {key: value for key, value in item.items() if key == "initial"}
    shown = {key: value for key, value in item.items() if key not in private}
    return Edit("helper.create", data={"type": domain, **shown}, private=private)


def delete_helper(helper: Entity) -> Edit:
    """Return the edit that deletes a helper that was made in Home Assistant's UI."""
    return Edit("helper.delete", helper.id, {"type": helper.domain, "id": helper.unique_id})


def update_entity(entity: Entity, changes: Mapping[str, Json]) -> Edit:
    """Return the edit that changes an entity's entry in the registry.

    `changes` may hold `name`, `hidden`, `disabled`, `area_id`, `labels`, `aliases` and `new_entity_id`.
    """
    return Edit("entity.update", entity.id, changes)


def update_device(device_id: str, changes: Mapping[str, Json]) -> Edit:
    """Return the edit that sets a device's `name`, `area_id` or `labels`."""
    return Edit("device.update", data={"device_id": device_id, **changes})


def create_place(registry: str, name: str) -> Edit:
    """Return the edit that creates an `area` or a `label`."""
    return Edit(f"{registry}.create", data={"name": name})


def delete_place(registry: str, id: str) -> Edit:
    """Return the edit that deletes an `area` or a `label`."""
    return Edit(f"{registry}.delete", data={f"{registry}_id": id})


def with_places_withheld(edit: ServiceCall) -> ServiceCall:
    """Return an update that is sent the same, but does not show its area or its labels."""
    private = {key: edit.data[key] for key in ("area_id", "labels") if key in edit.data}
    shown = {key: value for key, value in edit.data.items() if key not in private}
    return replace(edit, data=shown, private=private)


def _creating_a_helper(edit: Edit) -> _Command:
    fields = {**edit.data, **edit.private}
    domain = fields.pop("type")
    return f"{domain}/create", fields


def _deleting_a_helper(edit: Edit) -> _Command:
    domain = edit.data["type"]
    return f"{domain}/delete", {f"{domain}_id": edit.data["id"]}


def _saving_a_dashboard(edit: Edit) -> _Command:
    return "lovelace/config/save", {"url_path": edit.data["url_path"], "config": edit.private["config"]}


def _updating_an_entity(edit: Edit) -> _Command:
    fields: dict[str, Json] = {"entity_id": edit.entity_id, **edit.private}
    fields |= {key: edit.data[key] for key in _ENTITY_FIELDS if key in edit.data}
    for key in ("hidden", "disabled"):
        if key in edit.data:
            fields[f"{key}_by"] = "user" if edit.data[key] else None
    return "config/entity_registry/update", fields


def _updating_a_device(edit: Edit) -> _Command:
    fields: dict[str, Json] = {**edit.data, **edit.private}
    if "name" in fields:
        fields["name_by_user"] = fields.pop("name")
    return "config/device_registry/update", fields


def _on_a_place(edit: Edit) -> _Command:
    registry, command = edit.service.split(".")
    return f"config/{registry}_registry/{command}", dict(edit.data)


def _deleting_an_event(edit: Edit) -> _Command:
    return "calendar/event/delete", {"entity_id": edit.entity_id, **edit.private}


COMMANDS: Mapping[str, Callable[[Edit], _Command]] = {
    "helper.create": _creating_a_helper,
    "helper.delete": _deleting_a_helper,
    "entity.update": _updating_an_entity,
    "device.update": _updating_a_device,
    **dict.fromkeys(("area.create", "area.delete", "label.create", "label.delete"), _on_a_place),
    "calendar.delete": _deleting_an_event,
    "dashboard.save": _saving_a_dashboard,
}
"""For each edit that goes over the WebSocket, the function that gives its command and that command's fields."""
FOR_ANYONE = frozenset({"calendar.delete"})
"""The edits that need no administrator."""
METHODS = {f"{domain}.save": "POST" for domain in DEFINED} | {f"{domain}.delete": "DELETE" for domain in DEFINED}
"""For each edit that goes over REST, its HTTP method."""


def routine_path(id: str, domain: str = "automation") -> str:
    """Return the address at which the hub's editor reads and writes a routine."""
    # A client would resolve an ID of `..` as a step up the path.
    return f"/api/config/{domain}/config/{quote(id, safe='').replace('.', '%2E')}"


async def stored_routine(hub: Hub, id: str, domain: str = "automation") -> Definition | None:
    """Return a routine as the editor's file has it, secrets included, or None when that file does not hold it."""
    path = routine_path(id, domain)
    if not is_reading_path(path):
        raise HubError(
            f"The ID of this {domain} looks like a path, so Home Assistant's editor cannot give it out.",
            f"The owner can change the ID in {domain}s.yaml.",
        )
    response = await hub.fetch(path)
    if response.status_code == 404:
        return None
    try:
        definition = response.json() if response.status_code == 200 else None
    except ValueError:
        definition = None
    if not isinstance(definition, dict):
        raise HubError(
            f"Home Assistant did not give out {domain}s.yaml (HTTP {response.status_code}).",
            "Its editor cannot read a file that uses `!secret` or `!include`. Edit that file by hand.",
        )
    return definition


async def fault_in(hub: Hub, definition: Definition) -> str | None:
    """Return the first fault that the hub finds in a definition's triggers, conditions and actions, or None.

    The text may quote any part of them.
    """
    parts = {}
    if "sequence" in definition:
        parts["actions"] = definition["sequence"]
    else:
        for singular in ("trigger", "condition", "action"):
            plural = f"{singular}s"
            parts[plural] = definition.get(plural, definition.get(singular))
    results = await hub.query("validate_config", **parts)
    for part, result in results.items():
        if not result["valid"]:
            return f"{part}: {result['error']}"
    return None


async def entry_of(hub: Hub, entity_id: str) -> RegistryEntry:
    """Return an entity's entry as the hub stores it now. Raises `Refused` if it has none."""
    row = await hub.query("config/entity_registry/get", entity_id=entity_id)
    return RegistryEntry(
        name=row.get("name"),
        hidden=bool(row.get("hidden_by")),
        disabled=bool(row.get("disabled_by")),
        registry_id=row.get("id"),
        area_id=row.get("area_id"),
        labels=tuple(sorted(row.get("labels") or ())),
        aliases=tuple(row.get("aliases") or ()),
        # The hubs that have this rule are those that give `next_name_part`.
        needs_a_name_for_an_area="next_name_part" in row and bool(row.get("device_id") and not row["original_name"]),
    )
