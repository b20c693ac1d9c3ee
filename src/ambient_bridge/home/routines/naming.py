"""The names by which a definition can mean an entity, and the entity that a name means."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import ANY, By, Name, Routine, Setting
from ambient_bridge.home.subjects import Subject

SCRIPTED_PLATFORMS = frozenset({"template", "universal", "switch"})
"""Their entities pass a command on as the owner's YAML says, which the hub does not give out."""

_registered: WeakKeyDictionary[Home, tuple[int, dict[str, str]]] = WeakKeyDictionary()


def entity_id_of(home: Home, reference: str) -> str:
    """Return the entity ID behind a registry UUID. Anything else comes back as it is."""
    if "." in reference:
        return reference
    layout, ids = _registered.get(home, (None, {}))
    if layout != home.layout:
        everything = (*home.entities.values(), *home.disabled.values())
        ids = {entity.registry_id: entity.id for entity in everything if entity.registry_id}
        _registered[home] = home.layout, ids
    return ids.get(reference, reference)


def script_key(script: Subject) -> str:
    """Return the key under which a script is saved, which is also the name of its service."""
    if isinstance(script, Entity) and script.unique_id:
        return script.unique_id
    return script.id.partition(".")[2]


def script_with_key(home: Home, key: str) -> Entity | None:
    """Return the script that is saved under this key, whatever its entity ID is now."""
    likely = home.entities.get(f"script.{key}")
    if likely and script_key(likely) == key:
        return likely
    scripts = (home.entities[id] for id in home.ids("domain", "script"))
    return next((script for script in scripts if script_key(script) == key), None)


def is_foreign_scene(entity: Subject) -> bool:
    """Tell whether it is a scene whose members Home Assistant does not know, such as one in a vendor's bridge."""
    if entity.domain != "scene":
        return False
    if not isinstance(entity, Entity):
        return True
    return not entity.members or entity.platform not in (None, "homeassistant")


def loaded_scene(scene: Entity, from_file: Routine | None) -> Routine:
    """Return a scene's definition from its file, unless the file is ahead of what the hub has loaded."""
    if from_file and {setting.entity_id for setting in from_file.settings} == set(scene.members):
        return from_file
    return scene_from_members(scene)


def scene_from_members(scene: Entity) -> Routine:
    """Return what is known of a scene of the hub's own without its file: its members, and none of their states."""
    return Routine(",".join(scene.members), settings=tuple(map(Setting, scene.members)))


def is_opaque(entity: Subject) -> bool:
    """Tell whether a command to it does things that Home Assistant does not give out."""
    if isinstance(entity, Entity) and entity.platform in SCRIPTED_PLATFORMS:
        return True
    return is_foreign_scene(entity)


def groups_of(home: Home, entity: Subject) -> list[Entity]:
    """Return the groups that hold an entity, at any depth, nearest first."""
    groups = []
    seen = {entity.id}
    member_ids = [entity.id]
    for member_id in member_ids:  # the list grows as groups are found
        for holder_id in sorted(home.ids("member", member_id)):
            if holder_id in seen:
                continue
            seen.add(holder_id)
            holder = home.entities[holder_id]
            if holder.is_group:
                groups.append(holder)
                member_ids.append(holder.id)
    return groups


def same_switch(home: Home, entity_id: str) -> set[str]:
    """Return the IDs of a switch and of all that show it as another type, given any of them. Some may be disabled."""
    entity = home.entities.get(entity_id) or home.disabled.get(entity_id)
    switch_id = entity_id_of(home, entity.wraps) if entity and entity.wraps else entity_id
    switch = home.entities.get(switch_id) or home.disabled.get(switch_id)
    by_uuid = home.ids("wraps", switch.registry_id or "") if switch else ()
    return {entity_id, switch_id, *home.ids("wraps", switch_id), *by_uuid}


def counterparts(home: Home, entity: Subject) -> list[Entity]:
    """Return the switch that this entity shows as another type, or the entities that show this switch."""
    is_a_wrapper = isinstance(entity, Entity) and bool(entity.wraps)
    if not is_a_wrapper and entity.domain != "switch":
        return []
    others = (home.entities[id] for id in sorted(same_switch(home, entity.id) - {entity.id}) if id in home.entities)
    return [other for other in others if not (is_a_wrapper and other.wraps)]


def names_of(home: Home, entity: Subject, *, loosely: bool = True) -> Iterator[Name]:
    """Yield the names that can mean it, the most direct first. Those of its groups are not among them.

    `loosely` adds the texts by which a template may come to it, such as the name of its area or its integration.
    """
    registry_id = device_id = platform = None
    if isinstance(entity, Entity):
        registry_id, device_id, platform = entity.registry_id, entity.device_id, entity.platform
    yield from (Name(By.ID, id) for id in (entity.id, registry_id) if id)
    if entity.domain == "script":
        yield Name(By.SCRIPT_KEY, script_key(entity))
    yield from (Name(By.TEMPLATE, entity.id), Name(By.TEXT, entity.id))
    device = home.devices.get(device_id or "")
    for by, ids, registry in (
        (By.DEVICE, (device_id, device.parent_id if device else None), home.devices),
        (By.AREA, (entity.area_id,), home.areas),
        (By.FLOOR, (entity.floor_id,), home.floors),
        (By.LABEL, sorted(entity.labels), home.labels),
    ):
        for id in filter(None, ids):
            yield Name(by, id)
            if loosely:
                yield from (Name(By.TEXT, name) for name in (fold(id), *(registry[id].names if id in registry else ())))
    if loosely and platform:
        yield Name(By.TEXT, fold(platform))
    yield from (Name(By.ALL, entity.domain), Name(By.ALL, ANY))
    if loosely:
        yield from (Name(By.TEXT, f"{entity.domain}.{ANY}"), Name(By.TEXT, ANY))
