"""The functions on areas, floors, devices, labels and integrations. Their lists come in no known order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeAlias

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Facet, Home
from ambient_bridge.home.registries import Area, Floor, Label
from ambient_bridge.home.templates.builtins.concrete import Builtin
from ambient_bridge.home.templates.members import ANY_TEXT, NONE, Abstract, Member, known_text
from ambient_bridge.home.templates.states import is_withheld
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.values import join, list_within, scalar

_Lookup: TypeAlias = Callable[[Home, str], Iterable[str | None]]
"""Gives every result that Home Assistant may give for a known text."""


def _entity(home: Home, entity_id: str) -> Entity | None:
    return home.entities.get(entity_id) or home.disabled.get(entity_id)


def _entities(home: Home, facet: Facet, value: str, test: Callable[[Entity], bool]) -> Iterator[str]:
    yield from (entity_id for entity_id in home.ids(facet, value) if test(home.entities[entity_id]))
    yield from (entity.id for entity in home.disabled.values() if test(entity))


def _named(things: Mapping[str, Area | Floor | Label], text: str, otherwise: Iterable[str | None]) -> list[str | None]:
    """Return the IDs of what has this name or alias, or else `otherwise`. A withheld name may be any."""
    wanted = text.casefold().replace(" ", "")
    found: list[str | None] = []
    possible: list[str | None] = []
    for thing in things.values():
        names = (thing.name,) if isinstance(thing, Label) else (thing.name, *thing.aliases)
        if any(name.casefold().replace(" ", "") == wanted for name in names):
            found.append(thing.id)
        elif any(map(is_withheld, names)):
            possible.append(thing.id)
    return (found or list(otherwise)) + possible


def _area_of(home: Home, text: str) -> str | None:
    owner = _entity(home, text) or home.devices.get(text)
    return owner.area_id if owner else None


def _area_id(home: Home, text: str) -> list[str | None]:
    return _named(home.areas, text, [_area_of(home, text)])


def _areas(home: Home, text: str) -> list[str]:
    return [text] if text in home.areas else [area_id for area_id in _area_id(home, text) if area_id]


def _area_name(home: Home, text: str) -> list[str | None]:
    area = home.areas.get(text) or home.areas.get(_area_of(home, text) or "")
    return [area.name if area else None]


def _area_entities(home: Home, text: str) -> Iterator[str]:
    areas = _areas(home, text)
    for area_id in areas:
        yield from _entities(home, "area", area_id, lambda entity: entity.area_id in areas)


def _area_devices(home: Home, text: str) -> list[str]:
    areas = _areas(home, text)
    return [device.id for device in home.devices.values() if device.area_id in areas]


def _floors_of_areas(home: Home, text: str) -> list[str | None]:
    return [area.floor_id if (area := home.areas.get(area_id or "")) else None for area_id in _area_id(home, text)]


def _floor_id(home: Home, text: str) -> list[str | None]:
    return _named(home.floors, text, _floors_of_areas(home, text))


def _floor_name(home: Home, text: str) -> list[str | None]:
    floor_ids = [text] if text in home.floors else _floors_of_areas(home, text)
    return [floor.name if (floor := home.floors.get(floor_id or "")) else None for floor_id in floor_ids]


def _floor_areas(home: Home, text: str) -> list[str]:
    floors = [text] if text in home.floors else _floor_id(home, text)
    return [area.id for area in home.areas.values() if area.floor_id and area.floor_id in floors]


def _floor_entities(home: Home, text: str) -> list[str]:
    return [entity_id for area_id in _floor_areas(home, text) for entity_id in _area_entities(home, area_id)]


def _device_id(home: Home, text: str) -> list[str | None]:
    entity = _entity(home, text)
    if entity and (entity.device_id or entity.registry_id):
        return [entity.device_id]
    named: list[str | None] = [device.id for device in home.devices.values() if device.name == text]
    return [*named, *(device.id for device in home.devices.values() if is_withheld(device.name)), None]


def _device_entities(home: Home, text: str) -> Iterator[str]:
    return _entities(home, "device", text, lambda entity: entity.device_id == text)


def _labels(home: Home, text: str) -> list[str]:
    return [text] if text in home.labels else [label for label in _named(home.labels, text, ()) if label]


def _label_entities(home: Home, text: str) -> Iterator[str]:
    labels = _labels(home, text)
    for label in labels:
        yield from _entities(home, "label", label, lambda entity: not entity.own_labels.isdisjoint(labels))


def _label_areas(home: Home, text: str) -> list[str]:
    labels = _labels(home, text)
    return [area.id for area in home.areas.values() if not area.labels.isdisjoint(labels)]


def _label_devices(home: Home, text: str) -> list[str]:
    labels = _labels(home, text)
    return [device.id for device in home.devices.values() if not device.labels.isdisjoint(labels)]


def _integration_entities(tally: Tally, entry_name: Abstract) -> Abstract:
    def entities(member: Member) -> Abstract:
        tally.spend(len(tally.home.entities) / 32)
        name, everything = known_text(member), [*tally.home.entities.values(), *tally.home.disabled.values()]
        # Any other text may be the title of an entry, and the home has no titles.
        if name is None or all(entity.platform != name for entity in everything):
            return list_within(ANY_TEXT)
        # The integration of an entity that is not registered is not known.
        return list_within(_any_of(tally, (entity.id for entity in everything if entity.platform in (name, None))))

    return tally.each(entities, entry_name)


def _any_of(tally: Tally, results: Iterable[str | None]) -> Abstract:
    return tally.merge(*(ANY_TEXT if result and is_withheld(result) else scalar(result) for result in results))


def _looking_up(lookup: _Lookup, among: Callable[[Home], Iterable[str]] | None = None, *, many: bool) -> Builtin:
    """Return a builtin for a look-up. For a text that is not known, it tries all those `among` which it can be."""

    def result(tally: Tally, member: Member) -> Abstract:
        home, text = tally.home, known_text(member)
        texts = [text] if text is not None else list(among(home) if among and tally.has_time else ())
        tally.spend(len(texts) * (1 + (len(home.areas) + len(home.disabled) + len(home.devices)) / 256))
        found = _any_of(tally, (each for one in texts for each in lookup(home, one))) if texts else ANY_TEXT
        if many:
            return list_within(found)
        return found if text is not None else join(found, NONE)

    return lambda tally, value, /: tally.each(lambda member: result(tally, member), value)


BUILTINS: dict[str, Builtin] = {
    "area_devices": _looking_up(_area_devices, many=True),
    "area_entities": _looking_up(_area_entities, lambda home: home.areas, many=True),
    "area_id": _looking_up(_area_id, lambda home: (area.name for area in home.areas.values()), many=False),
    "area_name": _looking_up(_area_name, lambda home: home.areas, many=False),
    "areas": lambda tally: list_within(_any_of(tally, tally.home.areas)),
    "device_entities": _looking_up(_device_entities, many=True),
    "device_id": _looking_up(_device_id, many=False),
    "floor_areas": _looking_up(_floor_areas, lambda home: home.floors, many=True),
    "floor_entities": _looking_up(_floor_entities, lambda home: home.floors, many=True),
    "floor_id": _looking_up(_floor_id, lambda home: (floor.name for floor in home.floors.values()), many=False),
    "floor_name": _looking_up(_floor_name, lambda home: home.floors, many=False),
    "floors": lambda tally: list_within(_any_of(tally, tally.home.floors)),
    "integration_entities": _integration_entities,
    "label_areas": _looking_up(_label_areas, lambda home: home.labels, many=True),
    "label_devices": _looking_up(_label_devices, many=True),
    "label_entities": _looking_up(_label_entities, lambda home: home.labels, many=True),
    "label_id": _looking_up(lambda home, text: _named(home.labels, text, [None]), many=False),
}
