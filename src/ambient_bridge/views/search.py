"""Find entities by words and filters."""

from typing import Annotated

from pydantic import Field

from ambient_bridge.contract.answers import Page, Paged
from ambient_bridge.contract.arguments import Name, Place
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.ranking import Ranking, ranked
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.openings import OpeningType, reported_as
from ambient_bridge.views.rows import EntityRow, entity_row
from ambient_bridge.views.selection import each, in_state, narrowed, of_classes, select

_NOTHING_FOUND = "Nothing matches every word and filter. Try fewer; ha_domain_summary shows what exists."


class Search(Paged, Place):
    query: Annotated[Name, Field(description="Words of a name, place or type")] | None = None
    domain: Name | None = None
    kind: Kind | None = None
    label: Name | None = None
    state: Name | None = None
    available: bool | None = None


class Entities(Page):
    entities: list[EntityRow]


def matching(home: VisibleHome, asked: Search) -> list[str]:
    """Every matching ID: best first for a query, and otherwise sorted."""
    ids = _filtered(home, asked)
    if asked.query:
        return ranked(home, asked.query, ids)
    return sorted((id for id in home.whole.entities if id not in home.hidden) if ids is None else ids)


def search(home: VisibleHome, asked: Search) -> Entities:
    """Return the page of matches that is asked for."""
    if asked.query:
        ranking = Ranking(home, asked.query, _filtered(home, asked))
        total, leading = ranking.total, ranking.best(asked.offset + asked.limit)
    else:
        leading = matching(home, asked)
        total = len(leading)
    places, page = asked.page(range(total), "narrow it by query, domain, kind or area")
    if not total:
        page["hint"] = _NOTHING_FOUND
    return Entities(entities=[entity_row(home, home.whole.entities[leading[place]]) for place in places], **page)


def _filtered(home: VisibleHome, asked: Search) -> set[str] | None:
    ids = select(home, domain=asked.domain, kind=asked.kind, area=asked.area, floor=asked.floor, label=asked.label)
    found = in_state(home, ids, asked.state, asked.available)
    if found is not None and asked.state and asked.available is not False:
        worded_otherwise = home.ids("domain", "person") | of_classes(home, "binary_sensor", *OpeningType)
        entities = each(home, narrowed(worded_otherwise, ids))
        found |= {
            entity.id for entity in entities if entity.available and reported_as(entity, asked.state) == entity.state
        }
    return found
