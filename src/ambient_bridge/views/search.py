"""Find entities by words and filters."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from ambient_bridge.contract.answers import Page, Paged
from ambient_bridge.contract.arguments import Name, Place
from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported
from ambient_bridge.home.asked_states import reported_as
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.ranking import Ranking, ranked
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import (
    LOCATING_DOMAINS,
    STATES_WITHOUT_ZONE,
    ZONES_WITHHELD,
    may_be_in_unseen_zone,
    names_seen_zone,
    present_state,
)
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.energy import EnergyDashboard, read_energy_dashboard
from ambient_bridge.views.openings import OpeningType
from ambient_bridge.views.rows import EntityRow, entity_row, first_few
from ambient_bridge.views.selection import domain_word, each, in_state, narrowed, of_classes, select
from ambient_bridge.views.sorting import Sort, measures_power, sort_by_reading

_NOTHING_FOUND = "Nothing matches every word and filter. Try fewer; ha_domain_summary shows what exists."
_MOST_PEOPLE = 10
_MOST_STATES = 30


class Search(Paged, Place):
    query: Annotated[Name, Field(description="Words of a name, place or type")] | None = None
    domain: Name | None = None
    kind: Kind | None = None
    label: Name | None = None
    state: Name | None = None
    available: bool | None = None
    sort: Sort | None = None


class Match(EntityRow):
    role: str | None = None
    """In a sorted list, why it stands after the others: `grid`, `solar`, `battery`, `home`, `group` or `diagnostic`."""


class Entities(Page):
    entities: list[Match]
    notes: list[str] = Field(default_factory=list)


def matching(home: VisibleHome, asked: Search) -> list[str]:
    """Every matching ID: best first for a query, and otherwise sorted."""
    ids = _filtered(home, asked)
    if asked.query:
        return ranked(home, asked.query, ids)
    return sorted((id for id in home.whole.entities if id not in home.hidden) if ids is None else ids)


def search(home: VisibleHome, asked: Search, dashboard: EnergyDashboard | None = None) -> Entities:
    """Return the page of matches that is asked for. For `sort`, the dashboard tells sources from appliances."""
    notes: list[str] = []
    roles: Mapping[str, str] = {}
    if asked.sort:
        matches = list(each(home, matching(home, asked)))
        ordered = sort_by_reading(home, matches, asked.sort, asked.query, dashboard or EnergyDashboard())
        total, leading, roles, notes = len(matches), ordered.ids, ordered.roles, ordered.notes
    elif asked.query:
        ranking = Ranking(home, asked.query, _filtered(home, asked))
        total, leading = ranking.total, ranking.best(asked.offset + asked.limit)
    else:
        leading = matching(home, asked)
        total = len(leading)
    if asked.query and not (total or asked.state) and _is_about_people(asked):
        # No person is called "work", but one may be there.
        return search(home, asked.model_copy(update={"query": None, "state": asked.query}))
    places, page = asked.page(range(total), "narrow it by query, domain, kind or area")
    shown = each(home, (leading[place] for place in places))
    rows = [Match(**vars(entity_row(home, entity)), role=roles.get(entity.id)) for entity in shown]
    notes += _unseen_zones(home, asked, total)
    if not total and asked.state and _is_about_people(asked):
        notes += _states_of_people(home, asked.state)
    if not total and not (notes and _is_about_people(asked)):
        page["hint"] = _NOTHING_FOUND
    return Entities(entities=rows, notes=notes, **page)


async def dashboard_for(hub: Hub, home: VisibleHome, asked: Search) -> EnergyDashboard | None:
    """Return the energy dashboard if power is to be sorted. Without one, the answer says what may be among the rows."""
    if asked.sort and any(map(measures_power, each(home, matching(home, asked)))):
        with suppress(HubAdminRequired, HubError, Unsupported):
            return await read_energy_dashboard(hub)
    return None


def _is_about_people(asked: Search) -> bool:
    return asked.kind in (Kind.PERSON, Kind.TRACKER) or domain_word(asked.domain or "") in LOCATING_DOMAINS


def _unseen_zones(home: VisibleHome, asked: Search, total: int) -> list[str]:
    """Say why people may be missing from the matches, so that finding none at work is not taken for nobody."""
    may_mean_a_zone = not total and not any((asked.query, asked.domain, asked.kind, asked.area, asked.floor))
    state = fold(asked.state or "")
    if not (_is_about_people(asked) or may_mean_a_zone) or state in map(fold, STATES_WITHOUT_ZONE):
        return []
    unplaced = [
        person
        for person in home.having("domain", "person")
        if may_be_in_unseen_zone(home, person) and not names_seen_zone(home, person, state)
    ]
    if not unplaced:
        return []
    names = first_few(unplaced, _MOST_PEOPLE, lambda person: home.conceal(person.name))
    return [f"{ZONES_WITHHELD} Away: {', '.join(names)}."]


def _states_of_people(home: VisibleHome, asked: str) -> list[str]:
    """Say which states there are if the one that was asked for is none of them, as `work` is not `Arbeit`."""
    located = [*home.having("domain", "person"), *home.having("domain", "device_tracker")]
    states = dict.fromkeys(["home", "away", *sorted(present_state(home, entity) for entity in located)])
    states |= {home.conceal(zone.name): None for zone in home.having("domain", "zone") if zone.id != "zone.home"}
    if fold(asked) in map(fold, (*states, *STATES_WITHOUT_ZONE)):
        return []
    known = [state for state in states if state not in STATES_WITHOUT_ZONE]
    words = first_few(["home", "away", *known], _MOST_STATES, str)
    return [f"That is not a state that anyone reads as. Search again with one of these: {', '.join(words)}."]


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
