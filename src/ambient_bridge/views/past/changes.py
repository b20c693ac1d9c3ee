"""What changed across the home, newest first."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page
from ambient_bridge.contract.arguments import EntityName, Name, Place
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import HistoryReader, StateInterval
from ambient_bridge.hub.logbook import LogbookReader
from ambient_bridge.views.past.attributes import units_at
from ambient_bridge.views.past.lookback import Lookback, PagedWindow
from ambient_bridge.views.selection import domain_word

_MOST_FIRST_RECORDS = 3


class ChangesArguments(PagedWindow, Place):
    entity_id: EntityName | None = None
    domain: Name | None = None


class StateChangeRow(Answer):
    at: str
    entity_id: str
    name: str
    was: str | None = None
    state: str
    unit: str | None = None


class RecentChanges(Page):
    window: Span
    changes: list[StateChangeRow]
    first_records: list[StateChangeRow] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class _RecordedChange(NamedTuple):
    spell: StateInterval
    entity: Entity
    was: str | None = None


@dataclass(slots=True)
class _RecordedChanges:
    newest: list[_RecordedChange] = field(default_factory=list)
    total: int = 0
    first_records: list[_RecordedChange] = field(default_factory=list)


async def recent_changes(hub: Hub, home: VisibleHome, arguments: ChangesArguments) -> RecentChanges:
    lookback = Lookback.of(arguments, home.whole, hub.settings)
    period, notes = lookback.period, []
    # What has not changed since the window began has nothing to tell, and the mirror knows that for free.
    entities = [entity for entity in _asked_about(home, arguments) if entity.changed_at >= period.start]
    if not (arguments.entity_id or arguments.domain) and any(map(is_continuous, entities)):
        entities = [entity for entity in entities if not is_continuous(entity)]
        notes.append("Measurements are left out. Pass domain=sensor for them.")
    most = hub.settings.history_max_entities
    if len(entities) > most:
        entities, complete = await _latest_to_change(hub, entities, period, most)
        cut = f"Only the {most} entities that changed last were read (HISTORY_MAX_ENTITIES). Add a domain or a place."
        notes += [] if complete else [cut]
    reader = HistoryReader(hub, entities, period, seen_by=home)
    found = await _read_changes(reader, lookback.most_rows)
    lookback = lookback.cut_to(reader.period)
    firsts = [] if arguments.cursor else found.first_records  # the first page tells of them
    if firsts:
        notes.append(f"{len(firsts)} of the entities have no record from before the window. See first_records.")
    shown, page = lookback.page(arguments, found.newest, "add a domain, a place or a window", found.total)
    units = await units_at(hub, [(change.entity, change.spell.start) for change in shown])
    first_records = []
    for first in sorted(firsts, key=_newest_first)[:_MOST_FIRST_RECORDS]:
        [unit] = await units_at(hub, [(first.entity, first.spell.start)])
        first_records.append(_row(home, first, unit))
    return RecentChanges(
        window=Span.of(home.whole, lookback.period),
        changes=[_row(home, change, unit) for change, unit in zip(shown, units, strict=True)],
        first_records=first_records,
        notes=[*lookback.notes, *notes],
        **page,
    )


def is_continuous(entity: Entity) -> bool:
    """Whether it changes all the time, so that the hub's logbook passes over it."""
    measures = entity.domain == "sensor" and bool(entity.unit or entity.text("state_class"))
    return measures or entity.domain in ("counter", "proximity")


def _asked_about(home: VisibleHome, arguments: ChangesArguments) -> list[Entity]:
    place = home.place(arguments.area, arguments.floor)
    domains = [domain_word(arguments.domain)] if arguments.domain else []
    named = [home.entity(arguments.entity_id, within=place, domains=domains)] if arguments.entity_id else None
    return [
        entity
        for entity in named or (home if place is None else home.among(place))
        if (place is None or entity.id in place) and (not domains or entity.domain in domains)
    ]


async def _read_changes(reader: HistoryReader, most: int) -> _RecordedChanges:
    """Count every change, and keep the newest `most`."""
    found = _RecordedChanges()
    oldest: dict[str, _RecordedChange] = {}
    async for entity, spells in reader:
        for spell in spells:
            if after := oldest.get(entity.id):
                found.total += 1
                found.newest.append(_RecordedChange(after.spell, entity, spell.state))
            oldest[entity.id] = _RecordedChange(spell, entity)
        if len(found.newest) > 2 * most:
            found.newest = sorted(found.newest, key=_newest_first)[:most]
    found.newest.sort(key=_newest_first)
    found.first_records = [first for first in oldest.values() if not reader.is_carried(first.spell)]
    return found


async def _latest_to_change(hub: Hub, entities: list[Entity], period: Period, most: int) -> tuple[list[Entity], bool]:
    """The `most` to read, and whether the rest are known not to have changed.

    The mirror cannot tell: a restart of the hub stamps every entity as changed, and the window may have ended.
    """
    logged: dict[str | None, float] = {}
    whole_log = False
    if not all(map(is_continuous, entities)):
        with suppress(Unsupported):
            reader = LogbookReader(hub, period)
            async for entry in reader:
                if entry.state:
                    logged.setdefault(entry.entity_id, entry.at)
            whole_log = reader.period == period
    ranked = sorted(entities, key=lambda entity: (-logged.get(entity.id, 0), -entity.changed_at, entity.id))
    quiet = whole_log and not any(entity.id in logged or is_continuous(entity) for entity in ranked[most:])
    return ranked[:most], quiet


def _newest_first(change: _RecordedChange) -> tuple[float, str]:
    return -change.spell.start, change.entity.id


def _row(home: VisibleHome, change: _RecordedChange, unit: str | None) -> StateChangeRow:
    spell, entity, was = change
    at, name = home.whole.stamp(spell.start), home.conceal(entity.name)
    return StateChangeRow(
        at=at, entity_id=entity.id, name=name, was=was, state=spell.state, unit=unit and home.conceal(unit)
    )
