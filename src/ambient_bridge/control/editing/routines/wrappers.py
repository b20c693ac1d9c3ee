"""A definition without what surrounds it in a configuration file, which is how models often write one."""

from ambient_bridge.home.routines.spelling import entity_ids_in
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_OPTIONAL = ("description", "icon", "mode", "fields", "variables")


def unwrapped(given: Definition, domain: str) -> Definition:
    """Return a definition as Home Assistant's editor takes it. The key above a script becomes its `id`."""
    definition = given
    inner = given.get(domain)
    if isinstance(inner, list) and len(inner) == 1:
        inner = inner[0]
    if len(given) == 1 and isinstance(inner, dict):
        definition = inner
    if domain == "script" and len(definition) == 1:
        [(key, script)] = definition.items()
        if isinstance(script, dict) and ("sequence" in script or "use_blueprint" in script) and key != "sequence":
            definition = script | {"id": key}
    definition = {key: value for key, value in definition.items() if value is not None or key not in _OPTIONAL}
    if domain == "scene":
        return _scene(definition)
    return definition


def _scene(scene: Definition) -> Definition:
    """Return a scene with its members under `entities`, by ID.

    It may be given as just its members, and those may be a list, as Home Assistant gives out states.
    """
    if "entity_id" in scene and "state" in scene:
        scene = {"entities": [scene]}
    elif scene and all("." in key for key in scene):
        scene = {"entities": scene}
    members = scene.get("entities")
    if isinstance(members, list):
        members = _by_id(members) or members
    if isinstance(members, dict):
        return scene | {"entities": {id: _flat(member) for id, member in members.items()}}
    return scene


def _by_id(members: list[Json]) -> Definition | None:
    """Return a list of states as a mapping, or None unless each has an entity ID of its own."""
    by_id: Definition = {}
    for member in members:
        if not isinstance(member, dict):
            return None
        id = member.get("entity_id")
        if not isinstance(id, str) or id in by_id or len(entity_ids_in(id)) != 1:
            return None
        by_id[id] = {key: value for key, value in member.items() if key != "entity_id"}
    return by_id


def _flat(member: Json) -> Json:
    """Return a member with its `attributes` beside its state, as a scene has them."""
    if isinstance(member, dict) and isinstance(attributes := member.get("attributes"), dict):
        return attributes | {key: value for key, value in member.items() if key != "attributes"}
    return member
