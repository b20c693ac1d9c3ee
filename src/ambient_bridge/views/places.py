"""Areas and floors, with what is in them."""

from collections import Counter
from collections.abc import Iterable

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.registries import Area, Floor
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import EntityRow, entity_row, first_few

_MOST_AREA_NAMES = 30


class AreaRow(Answer):
    area_id: str
    name: str
    aliases: list[str]
    floor: str | None = None
    entity_count: int
    domains: dict[str, int]


class Areas(Page):
    areas: list[AreaRow]
    entities_without_area: int


class AreaDetail(Page, AreaRow):
    labels: list[str]
    entities: list[EntityRow]


class _FloorFacts(Answer):
    floor_id: str
    name: str
    aliases: list[str]
    level: int | None = None
    entity_count: int
    domains: dict[str, int]


class FloorRow(_FloorFacts):
    areas: list[str]


class Floors(Page):
    floors: list[FloorRow]


class FloorDetail(Page, _FloorFacts):
    areas: list[AreaRow]


def by_domain(ids: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(id.partition(".")[0] for id in ids).items()))


def list_areas(home: VisibleHome, floor: Floor | None, asked: Paged) -> Areas:
    areas, page = asked.page(_areas_on(home, floor), "name a floor")
    unplaced = sum(entity.area_id is None for entity in home)
    return Areas(areas=[_area_row(home, area) for area in areas], entities_without_area=unplaced, **page)


def area_detail(home: VisibleHome, area: Area, include_entities: bool, asked: Paged) -> AreaDetail:
    facts, labels = vars(_area_row(home, area)), home.whole.labels
    named = sorted(labels[id].name for id in area.labels if id in labels)
    if not include_entities:
        return AreaDetail(**facts, labels=named, entities=[], total=facts["entity_count"], truncated=False)
    entities, page = asked.page(home.having("area", area.id), "use ha_search_entities with a domain")
    return AreaDetail(**facts, labels=named, entities=[entity_row(home, entity) for entity in entities], **page)


def list_floors(home: VisibleHome, asked: Paged) -> Floors:
    upwards = sorted(home.floors.values(), key=lambda floor: (floor.level is None, floor.level, floor.names))
    floors, page = asked.page(upwards, "raise the limit")
    rows = [
        FloorRow(
            **vars(_floor_facts(home, floor)),
            areas=first_few(_areas_on(home, floor), _MOST_AREA_NAMES, lambda area: area.name),
        )
        for floor in floors
    ]
    return Floors(floors=rows, **page)


def floor_detail(home: VisibleHome, floor: Floor, asked: Paged) -> FloorDetail:
    areas, page = asked.page(_areas_on(home, floor), "raise the limit")
    return FloorDetail(**vars(_floor_facts(home, floor)), areas=[_area_row(home, area) for area in areas], **page)


def _areas_on(home: VisibleHome, floor: Floor | None) -> list[Area]:
    areas = (area for area in home.areas.values() if floor is None or area.floor_id == floor.id)
    return sorted(areas, key=lambda area: (area.names, area.id))


def _area_row(home: VisibleHome, area: Area) -> AreaRow:
    ids, floor = home.ids("area", area.id), home.floors.get(area.floor_id or "")
    return AreaRow(
        area_id=area.id,
        name=area.name,
        aliases=list(area.aliases),
        floor=floor.name if floor else None,
        entity_count=len(ids),
        domains=by_domain(ids),
    )


def _floor_facts(home: VisibleHome, floor: Floor) -> _FloorFacts:
    ids = home.ids("floor", floor.id)
    return _FloorFacts(
        floor_id=floor.id,
        name=floor.name,
        aliases=list(floor.aliases),
        level=floor.level,
        entity_count=len(ids),
        domains=by_domain(ids),
    )
