"""The hub's logbook as one caller may read it, newest first."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page
from ambient_bridge.contract.arguments import EntityName, Place
from ambient_bridge.contract.windows import Span
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.periods import Period
from ambient_bridge.home.registries import Area
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import is_count_withheld, permitted_state
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import SAME_MOMENT
from ambient_bridge.hub.logbook import ContextSource, LogbookReader, LogbookRow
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
    """Return one page of entries. `client` is the caller's name."""
    lookback = Lookback.of(arguments, home.whole, hub.settings)
    notes, place = [], home.place(arguments.area, arguments.floor)
    # A note on an area has no entity, so a request by the area's entities would miss it.
    entity_ids, areas = None, set()
    if arguments.entity_id:
        entity = home.entity(arguments.entity_id, within=place)
        entity_ids = {entity.id} if place is None else {entity.id} & place
        if is_continuous(entity):
            notes.append("The logbook leaves out measurements. ha_get_entity_history has them.")
    elif place is not None:
        areas = _area_names(home, arguments)
    reader, newest = LogbookReader(hub, lookback.period, entity_ids), _NewestEntries(lookback.most_rows)
    is_visible = _visibility(home, client)
    async for entry in reader:
        in_place = place is None or entry.entity_id in place or _is_note_on(entry, areas)
        if in_place and is_visible(entry):
            newest.add(_as_permitted(home, entry))
    lookback = lookback.cut_to(reader.period)
    shown, page = lookback.page(
        arguments, list(newest.kept.values()), "add an entity, a place or a window", newest.total
    )
    if entity_ids is None:
        shown = await _with_links(hub, shown)
    return Logbook(
        window=Span.of(home.whole, lookback.period),
        entries=[_row(home, client, entry, hub.user_id if hub.settings.is_app else None) for entry in shown],
        notes=[*lookback.notes, *notes],
        **page,
    )


class _NewestEntries:
    """Counts entries that are added newest first, and keeps at least the first `most`."""

    def __init__(self, most: int) -> None:
        self.kept: dict[int, LogbookRow] = {}
        self.total = 0
        self._most, self._added, self._is_full = most, 0, False
        self._oldest_states: dict[str | None, tuple[int, str]] = {}
        """For each entity, the key and the state of its oldest entry so far, which may yet prove a repeat."""

    def add(self, entry: LogbookRow) -> None:
        self._added += 1
        self.total += 1
        if not self._is_full:
            self.kept[self._added] = entry
        if entry.state is not None:
            # A person who goes from one unseen zone to another stays `away`, and the move is not told.
            newer_key, newer_state = self._oldest_states.get(entry.entity_id, (0, None))
            if newer_state == entry.state:
                self.total -= 1
                self.kept.pop(newer_key, None)
            self._oldest_states[entry.entity_id] = (self._added, entry.state)
        self._is_full |= len(self.kept) >= self._most + len(self._oldest_states)


async def _with_links(hub: Hub, page: Sequence[LogbookRow]) -> Sequence[LogbookRow]:
    """Ask again for a page's changes by entity, as the hub then finds their causes however much earlier they lie."""
    changes = {(entry.entity_id, entry.at): entry.link for entry in page if entry.entity_id and entry.state}
    if not changes:
        return page
    period = Period(page[-1].at - SAME_MOMENT, page[0].at + SAME_MOMENT)
    async for entry in LogbookReader(hub, period, {entity_id for entity_id, _ in changes}):
        key = (entry.entity_id or "", entry.at)
        if key in changes and (entry.link.routine_id or entry.link.service):
            changes[key] = entry.link
    return [replace(entry, link=changes.get((entry.entity_id or "", entry.at), entry.link)) for entry in page]


def _area_names(home: VisibleHome, place: Place) -> set[str]:
    found = home.area_or_floor(place.area, "area") if place.area else home.area_or_floor(place.floor or "", "floor")
    if isinstance(found, Area):
        return {found.name}
    return {area.name for area in home.areas.values() if area.floor_id == found.id}


def _is_note_on(entry: LogbookRow, areas: set[str]) -> bool:
    return entry.entity_id is None and entry.name in areas


def _is_own_note(entry: LogbookRow, client: str) -> bool:
    """It comes back as it was written. Which of a client's words were withheld would tell it what is hidden."""
    return entry.domain == "ambient_bridge" and (entry.message or "").startswith(f"note from {client}: ")


def _visibility(home: VisibleHome, client: str) -> Callable[[LogbookRow], bool]:
    speaks_of_hidden = lru_cache(maxsize=1000)(hidden_detector(home))

    def is_visible(entry: LogbookRow) -> bool:
        if not (home.get(entry.entity_id) if entry.entity_id else entry.domain in _WITHOUT_ENTITY):
            return False
        if (entity := home.get(entry.entity_id or "")) and is_count_withheld(home, entity):
            return False
        free_text = entry.message and not entry.context_id and not _is_own_note(entry, client)
        return not (free_text and speaks_of_hidden(f"{entry.name} {entry.message}"))

    return is_visible


def _as_permitted(home: VisibleHome, entry: LogbookRow) -> LogbookRow:
    entity = home.get(entry.entity_id or "")
    if entity is None or entry.state is None:
        return entry
    return replace(entry, state=permitted_state(home, entity, entry.state, entry.zone))


def _row(home: VisibleHome, client: str, entry: LogbookRow, apps_user_id: str | None) -> LogbookEntry:
    entity = home.get(entry.entity_id or "")
    return LogbookEntry(
        at=home.whole.stamp(entry.at),
        entity_id=entry.entity_id,
        name=home.conceal(entity.name if entity else entry.name or ""),
        state=entry.state or "",
        message=entry.message if _is_own_note(entry, client) else home.conceal(entry.message or ""),
        by=_by(home, entry.link, apps_user_id),
        run_id=entry.run_id,
    )


def _by(home: VisibleHome, link: ContextSource, apps_user_id: str | None) -> str | None:
    if other := link.routine_id or link.entity_id:
        return other if home.get(other) else None
    if not link.user_id:
        return None
    return "an app in Home Assistant" if link.user_id == apps_user_id else "a signed-in user"
