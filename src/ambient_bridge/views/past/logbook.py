"""The hub's logbook as one caller may read it, newest first."""

from collections.abc import Iterable, Iterator
from functools import cache

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page
from ambient_bridge.contract.arguments import EntityName, Place
from ambient_bridge.contract.windows import Span
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.logbook import ContextSource, LogbookRow, read_logbook
from ambient_bridge.views.mentions import hidden_detector
from ambient_bridge.views.past.changes import is_continuous
from ambient_bridge.views.past.lookback import Lookback, PagedWindow

# An entry with no entity cannot be checked against what is hidden, so only notes and the hub's own are shown.
_WITHOUT_ENTITY = (None, "logbook", "homeassistant", "ambient_bridge")


class LogbookArguments(PagedWindow, Place):
    entity_id: EntityName | None = None


class LogbookEntry(Answer):
    at: str
    entity_id: str | None = None
    name: str | None = None
    state: str | None = None
    message: str | None = None
    by: str | None = None
    run_id: str | None = None


class Logbook(Page):
    window: Span
    entries: list[LogbookEntry]
    notes: list[str] = Field(default_factory=list)


async def logbook(hub: Hub, home: VisibleHome, client: str, arguments: LogbookArguments) -> Logbook:
    lookback = Lookback.of(arguments, home.whole, hub.settings)
    notes, place = list(lookback.notes), home.place(arguments.area, arguments.floor)
    if arguments.entity_id:
        entity = home.entity(arguments.entity_id, within=place)
        entries = await read_logbook(hub, lookback.period, {entity.id} if place is None else {entity.id} & place)
        if is_continuous(entity):
            notes.append("The logbook leaves out measurements. ha_get_entity_history has them.")
    else:
        # A note on an area has no entity, and a request by entities would miss it.
        entries = await read_logbook(hub, lookback.period)
        if place is not None:
            areas = _area_names(home, arguments)
            entries = [entry for entry in entries if entry.entity_id in place or _is_note_on(entry, areas)]
    shown, page = lookback.page(
        arguments, list(_visible(home, client, entries))[::-1], "add an entity, a place or a window"
    )
    return Logbook(
        window=Span.of(home.whole, lookback.period),
        entries=[_row(home, client, entry) for entry in shown],
        notes=notes,
        **page,
    )


def _area_names(home: VisibleHome, place: Place) -> set[str]:
    if place.area:
        return {home.area(place.area).name}
    floor = home.floor(place.floor or "")
    return {area.name for area in home.whole.areas.values() if area.floor_id == floor.id}


def _is_note_on(entry: LogbookRow, areas: set[str]) -> bool:
    return entry.entity_id is None and entry.name in areas


def _is_own_note(entry: LogbookRow, client: str) -> bool:
    """It comes back as it was written. Which of a client's words were withheld would tell it what is hidden."""
    return entry.domain == "ambient_bridge" and (entry.message or "").startswith(f"note from {client}: ")


def _visible(home: VisibleHome, client: str, entries: Iterable[LogbookRow]) -> Iterator[LogbookRow]:
    states: dict[str | None, str] = {}
    speaks_of_hidden = cache(hidden_detector(home))
    for entry in entries:
        if not (home.get(entry.entity_id) if entry.entity_id else entry.domain in _WITHOUT_ENTITY):
            continue
        free_text = entry.message and not entry.context_id and not _is_own_note(entry, client)
        if free_text and speaks_of_hidden(f"{entry.name} {entry.message}"):
            continue
        # A person who goes from one place to another stays `away`, and the move is nobody's business.
        if entry.state is None or entry.state != states.get(entry.entity_id):
            yield entry
        if entry.state is not None:
            states[entry.entity_id] = entry.state


def _row(home: VisibleHome, client: str, entry: LogbookRow) -> LogbookEntry:
    entity = home.get(entry.entity_id or "")
    return LogbookEntry(
        at=home.whole.stamp(entry.at),
        entity_id=entry.entity_id,
        name=home.conceal(entity.name if entity else entry.name or ""),
        state=home.conceal(entry.state or ""),
        message=entry.message if _is_own_note(entry, client) else home.conceal(entry.message or ""),
        by=_by(home, entry.link),
        run_id=entry.run_id,
    )


def _by(home: VisibleHome, link: ContextSource) -> str | None:
    if other := link.routine_id or link.entity_id:
        return other if home.get(other) else None
    return "a signed-in user" if link.user_id else None
