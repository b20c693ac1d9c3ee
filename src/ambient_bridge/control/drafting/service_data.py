"""The data of a service call that a client wrote. It may say how, and never hides on what."""

import re
from collections.abc import Iterator, Mapping

from ambient_bridge.control.drafting.targets import leaves
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.devices.table import device_types
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json

_TARGET_KEYS = frozenset({"entity_id", "device_id", "area_id", "floor_id", "label_id", "entities", "exclude"})
_HOLDS_ENTITIES = re.compile(r"entity_ids?$|entities$|members$")
_HOLDS_A_CODE = re.compile(r"(?:^|_|user|pass)(?:code|pin)s?$")
_ENTITY_ID = re.compile(r"([a-z_]+)\.[a-z0-9_]+")
_REGISTRY_ID = re.compile(r"[0-9a-f]{32}")


def require_literal(data: Mapping[str, Json]) -> None:
    for key, leaf in _leaves(dict(data), ""):
        if is_template(leaf):
            raise InvalidArgument("data holds a template, so what it would do cannot be judged.", "Give plain values.")
        if key in _TARGET_KEYS or (isinstance(leaf, str) and _REGISTRY_ID.fullmatch(leaf.strip().lower())):
            raise InvalidArgument(f"data names a target in {key}.", "Name each entity in targets.")
        if _HOLDS_A_CODE.search(key):
            raise InvalidArgument(
                f"data has a {key}, and codes are never arguments.", "The owner types it on approving."
            )
        if isinstance(leaf, float | int) and not abs(leaf) < 2**63:
            raise InvalidArgument(f"The {key} in data is not a number that Home Assistant takes.")


def entities_in(home: VisibleHome, data: Mapping[str, Json]) -> list[Entity]:
    """Those that it names beside its targets, such as a speaker. One that is not there, or hidden, is an error."""
    found: dict[str, Entity] = {}
    for key, leaf in _leaves(dict(data), ""):
        for word in (part.strip().lower() for part in leaf.split(",")) if isinstance(leaf, str) else ():
            spelled = _ENTITY_ID.fullmatch(word)
            if not spelled and _HOLDS_ENTITIES.search(key):
                raise InvalidArgument(f"{key} in data must hold entity IDs, not {word!r}.")
            if spelled and (spelled[1] in (*device_types(), "group") or home.get(word) or _HOLDS_ENTITIES.search(key)):
                named = home.entity(word)
                # The hub opens this group itself, so what is hidden in it is reached too.
                found |= {entity.id: entity for entity, _ in leaves(VisibleHome(home.whole), named)}
    return list(found.values())


def _leaves(value: Json, key: str) -> Iterator[tuple[str, Json]]:
    """Each value with the key above it. A key may be an entity ID or a template, so it counts as a value too."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield "", name
            yield name.strip().lower(), None
            yield from _leaves(item, name.strip().lower())
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    else:
        yield key, value
