"""The `data` of a service call that a client wrote. It may say how the call acts, but may not hide a target."""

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
    """Refuse data that holds a template, a target, a code or a huge number."""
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
    """Return the entities that the data names, such as a speaker. One that is missing or hidden is an error."""
    entities: dict[str, Entity] = {}
    for key, leaf in _leaves(dict(data), ""):
        if not isinstance(leaf, str):
            continue
        for part in leaf.split(","):
            word = part.strip().lower()
            if _names_an_entity(home, key, word):
                # The hub opens this group itself, so what is hidden in it is reached too.
                for entity, _ in leaves(VisibleHome(home.whole), home.entity(word)):
                    entities[entity.id] = entity
    return list(entities.values())


def _names_an_entity(home: VisibleHome, key: str, word: str) -> bool:
    """Tell whether a word under this key is meant as an entity ID. Raises if the key needs one and it is none."""
    entity_id = _ENTITY_ID.fullmatch(word)
    if _HOLDS_ENTITIES.search(key):
        if not entity_id:
            raise InvalidArgument(f"{key} in data must hold entity IDs, not {word!r}.")
        return True
    if not entity_id:
        return False
    domain = entity_id[1]
    return domain in device_types() or domain == "group" or home.get(word) is not None


def _leaves(value: Json, key: str) -> Iterator[tuple[str, Json]]:
    """Yield each value with the key above it. A key may be an entity ID or a template, so it is a value too."""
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
