"""What changed across the home, newest first, from one request for history."""

from contextlib import suppress
from itertools import pairwise

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page
from ambient_bridge.contract.arguments import EntityName, Name, Place
from ambient_bridge.contract.windows import Span
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import StateInterval, read_history
from ambient_bridge.hub.logbook import read_logbook
from ambient_bridge.views.past.history import concealed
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


async def recent_changes(hub: Hub, home: VisibleHome, arguments: ChangesArguments) -> RecentChanges:
    lookback = Lookback.of(arguments, home.whole, hub.settings)
    period, notes = lookback.period, list(lookback.notes)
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
    read = await read_history(hub, entities, period)
    timelines = [(entity, concealed(home, read[entity.id])) for entity in entities]
    changes = [(after, entity, before.state) for entity, line in timelines for before, after in pairwise(line.spells)]
    firsts = [(line.spells[0], entity, None) for entity, line in timelines if line.spells and not line.carried]
    if arguments.cursor:
        firsts = []  # the first page has told of them
    if firsts:
        notes.append(f"{len(firsts)} of the entities have no record from before the window. See first_records.")
    shown, page = lookback.page(arguments, sorted(changes, key=_newest_first), "add a domain, a place or a window")
    return RecentChanges(
        window=Span.of(home.whole, period),
        changes=[_change(home, *row) for row in shown],
        first_records=[_change(home, *row) for row in sorted(firsts, key=_newest_first)[:_MOST_FIRST_RECORDS]],
        notes=notes,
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


async def _latest_to_change(hub: Hub, entities: list[Entity], period: Period, most: int) -> tuple[list[Entity], bool]:
    """The `most` to read, and whether the rest are known not to have changed.

    The mirror cannot tell: a restart of the hub stamps every entity as changed, and the window may have ended.
    """
    logged: dict[str | None, float] | None = None
    if not all(map(is_continuous, entities)):
        with suppress(Unsupported):
            logged = {entry.entity_id: entry.at for entry in await read_logbook(hub, period) if entry.state}
    ranked = sorted(entities, key=lambda entity: (-(logged or {}).get(entity.id, 0), -entity.changed_at, entity.id))
    quiet = logged is not None and not any(entity.id in logged or is_continuous(entity) for entity in ranked[most:])
    return ranked[:most], quiet


def _newest_first(row: tuple[StateInterval, Entity, str | None]) -> tuple[float, str]:
    return -row[0].start, row[1].id


def _change(home: VisibleHome, spell: StateInterval, entity: Entity, was: str | None) -> StateChangeRow:
    at, name = home.whole.stamp(spell.start), home.conceal(entity.name)
    return StateChangeRow(at=at, entity_id=entity.id, name=name, was=was, state=spell.state, unit=entity.unit)
