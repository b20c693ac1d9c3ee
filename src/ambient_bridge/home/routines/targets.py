"""Which entities a target selects, by the rules of Home Assistant's `helpers/target.py`."""

from collections.abc import Callable, Iterable, Iterator, Set
from typing import NamedTuple

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import ANY, SWEEPING, By, Name, Target
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key


class Selected(NamedTuple):
    """An entity that a target selects, with the groups through which it does."""

    entity: Entity
    within: tuple[Entity, ...] = ()
    """The groups through which it was named, outermost first."""


def select(home: Home, target: Target) -> Iterator[Selected]:
    """Yield the entities that a target selects, of every domain.

    A group that passes a call on to its members stays whole, as `exclude` does not reach inside.
    """
    excluded = {found.entity.id for name in target.excluded for found in _selected(home, name, everything=True)}
    return (found for name in target.names for found in _selected(home, name) if found.entity.id not in excluded)


def members_of(home: Home, start: Selected, hidden: Set[str] = frozenset()) -> Iterator[Selected]:
    """Yield whatever finally acts when this does. What is `hidden` is passed over, with all that lies inside it."""
    return (found for found in opened(home, start, hidden) if not found.entity.is_group)


def opened(
    home: Home, start: Selected, hidden: Set[str] = frozenset(), opens: Callable[[Entity], bool] | None = None
) -> Iterator[Selected]:
    """Yield an entity and, if it is a group, all that it holds at any depth: each once, in the groups' own order."""
    seen: set[str] = set()
    waiting = [start]
    while waiting:
        entity, within = found = waiting.pop()
        if entity.id in seen:
            continue
        seen.add(entity.id)
        yield found
        if entity.is_group and (opens is None or opens(entity)):
            ids = [id for id in reversed(entity.members) if id in home.entities and id not in hidden]
            waiting += [Selected(home.entities[id], (*within, entity)) for id in ids]


def _selected(home: Home, name: Name, *, everything: bool = False) -> Iterator[Selected]:
    if name.by is By.ID:
        if entity := home.entities.get(entity_id_of(home, name.value)):
            inside = opened(home, Selected(entity), opens=_is_opened_by_the_hub)
            yield from (found for found in inside if not _is_opened_by_the_hub(found.entity))
    elif name.by is By.SCRIPT_KEY:
        yield from map(Selected, filter(None, [script_with_key(home, name.value)]))
    else:
        entities = [home.entities[id] for id in sorted(_ids(home, name))]
        yield from (Selected(entity) for entity in entities if everything or is_swept(entity, name))


def is_swept(entity: Entity, name: Name) -> bool:
    """Tell whether a name takes an entity in.

    Devices, places and labels pass over what is hidden, and over settings that are not labelled themselves.
    """
    if name.by not in SWEEPING:
        return True
    labelled = name.by is By.LABEL and name.value in entity.own_labels
    return not entity.hidden_in_hub and (labelled or entity.category is None)


def _ids(home: Home, name: Name) -> Iterable[str]:
    match name.by:
        case By.DEVICE:
            children = [device.id for device in home.devices.values() if device.parent_id == name.value]
            return {id for device_id in (name.value, *children) for id in home.ids("device", device_id)}
        case By.AREA:
            return home.ids("area", name.value)
        case By.FLOOR:
            return home.ids("floor", name.value)
        case By.LABEL:
            return home.ids("label", name.value)
        case By.ALL:
            return home.entities if name.value == ANY else home.ids("domain", name.value)
    return ()


def _is_opened_by_the_hub(group: Entity) -> bool:
    is_lock_group = group.domain == "lock" and group.is_group and group.platform in (None, "group")
    return group.domain == "group" or is_lock_group
