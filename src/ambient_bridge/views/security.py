"""Is the house secure? Only what reports closed, locked or armed counts: silent, jammed or moving never does."""

from collections.abc import Callable

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.openings import OpeningType, all_openings, opening_state, opening_type
from ambient_bridge.views.rows import first_few, titled
from ambient_bridge.views.selection import each, of_classes, singly

_MOST_LISTED = 15


class Concern(Answer):
    entity_id: str
    name: str
    state: str


class Security(Answer):
    secure: bool
    summary: str
    not_closed: list[Concern]
    not_locked: list[Concern]
    alarms: list[Concern]
    more: int | None = None
    unjudged_covers: list[str]
    assumed: list[str] = Field(default_factory=list)


def lock_state(lock: Entity) -> str:
    """A binary sensor of the class `lock` is on when unlocked."""
    return {"on": "unlocked", "off": "locked"}.get(lock.state, lock.state)


def all_locks(home: VisibleHome) -> list[Entity]:
    return singly(each(home, home.ids("domain", "lock") | of_classes(home, "binary_sensor", "lock")))


def security(home: VisibleHome) -> Security | None:
    """None for a home with nothing to judge by."""
    openings, locks, alarms = all_openings(home), all_locks(home), home.having("domain", "alarm_control_panel")
    if not (openings or locks or alarms):
        return None
    not_closed = sorted((entity for entity in openings if opening_state(entity) != "closed"), key=_urgency)
    not_locked = sorted((lock for lock in locks if lock_state(lock) != "locked"), key=_urgency)
    not_armed = [alarm for alarm in alarms if not _is_armed(alarm)]
    tallies = (
        (openings, not_closed, "doors, windows and gates closed"),
        (locks, not_locked, "locks locked"),
        (alarms, not_armed, "alarms armed"),
    )

    assumed: list[Entity] = []
    clauses = []
    for judged, unsafe, words in tallies:
        unsafe_ids = {entity.id for entity in unsafe}
        doubtful = [entity for entity in judged if entity.id not in unsafe_ids and is_assumed(home.whole, entity)]
        assumed += doubtful
        doubt = f" ({len(doubtful)} only assumed to be, with no report from the device)" if doubtful else ""
        if judged:
            clauses.append(f"{len(judged) - len(unsafe)} of {len(judged)} {words}{doubt}")

    def concerns(entities: list[Entity], state: Callable[[Entity], str]) -> list[Concern]:
        return [
            Concern(entity_id=entity.id, name=titled(home, entity), state=home.conceal(state(entity)))
            for entity in entities[:_MOST_LISTED]
        ]

    return Security(
        secure=not (not_closed or not_locked or not_armed),
        summary="; ".join(clauses),
        not_closed=concerns(not_closed, opening_state),
        not_locked=concerns(not_locked, lock_state),
        alarms=concerns(
            sorted(alarms, key=lambda alarm: (_is_armed(alarm), _urgency(alarm))), lambda alarm: alarm.state
        ),
        more=sum(max(len(listed) - _MOST_LISTED, 0) for listed in (not_closed, not_locked, alarms)) or None,
        unjudged_covers=first_few(
            _unjudged_covers(home), _MOST_LISTED, lambda cover: f"{titled(home, cover)}: {home.conceal(cover.state)}"
        ),
        assumed=first_few(assumed, _MOST_LISTED, lambda entity: titled(home, entity)),
    )


def _urgency(entity: Entity) -> tuple[bool, bool, bool]:
    """Trouble comes first and silence last, and a door comes before a window."""
    is_trouble, is_silent = entity.state in ("triggered", "jammed"), entity.state in (UNAVAILABLE, UNKNOWN)
    return not is_trouble, is_silent, opening_type(entity) is OpeningType.WINDOW


def _is_armed(alarm: Entity) -> bool:
    return alarm.state.startswith("armed")


def _unjudged_covers(home: VisibleHome) -> list[Entity]:
    """Covers that are not closed, and of which the hub does not say whether they are a blind or a way in."""
    covers = singly(each(home, home.ids("domain", "cover")))
    unclassed = (cover for cover in covers if not (cover.device_class or opening_type(cover)))
    return sorted((cover for cover in unclassed if cover.state != "closed"), key=_urgency)
