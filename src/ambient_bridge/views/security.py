"""Is the house secure? Only what reports closed, locked or armed counts: silent, jammed or moving never does."""

from collections.abc import Callable

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.openings import all_openings, opening_state, opening_type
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
    not_closed = [entity for entity in openings if opening_state(entity) != "closed"]
    not_locked = [lock for lock in locks if lock_state(lock) != "locked"]
    not_armed = [alarm for alarm in alarms if not _is_armed(alarm)]
    tallies = (
        (openings, not_closed, "doors, windows and gates closed"),
        (locks, not_locked, "locks locked"),
        (alarms, not_armed, "alarms armed"),
    )

    def concerns(entities: list[Entity], state: Callable[[Entity], str]) -> list[Concern]:
        return [
            Concern(entity_id=entity.id, name=titled(home, entity), state=home.conceal(state(entity)))
            for entity in entities[:_MOST_LISTED]
        ]

    return Security(
        secure=not (not_closed or not_locked or not_armed),
        summary="; ".join(f"{len(all) - len(bad)} of {len(all)} {words}" for all, bad, words in tallies if all),
        not_closed=concerns(not_closed, opening_state),
        not_locked=concerns(not_locked, lock_state),
        alarms=concerns(sorted(alarms, key=_is_armed), lambda alarm: alarm.state),
        more=sum(max(len(listed) - _MOST_LISTED, 0) for listed in (not_closed, not_locked, alarms)) or None,
        unjudged_covers=first_few(
            _unjudged_covers(home), _MOST_LISTED, lambda cover: f"{titled(home, cover)}: {home.conceal(cover.state)}"
        ),
    )


def _is_armed(alarm: Entity) -> bool:
    return alarm.state.startswith("armed")


def _unjudged_covers(home: VisibleHome) -> list[Entity]:
    """Covers that are not closed, and of which the hub does not say whether they are a blind or a way in."""
    covers = singly(each(home, home.ids("domain", "cover")))
    return [cover for cover in covers if cover.state != "closed" and not (cover.device_class or opening_type(cover))]
