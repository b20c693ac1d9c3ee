"""The latest state changes. A notice carries only a URI, so this is where a subscriber learns what changed."""

import time
from collections import deque
from collections.abc import Callable

from ambient_bridge.contract.answers import Answer
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.devices.person import ZONE
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import is_private_move, present_state

MOST_KEPT = 5000
MOST_AT_ONCE = 100


class StateChange(Answer):
    entity_id: str
    name: str
    state: str
    previous: str | None
    area: str | None
    floor: str | None
    kind: str
    at: str


class StateChanges(Answer):
    cursor: str
    changes: list[StateChange]
    more: bool | None = None
    """Read again at once."""
    missed: bool | None = None
    """The reader fell so far behind that some were dropped."""


class ChangeFeed:
    """Its cursor is a time: a count would tell how often hidden things change."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._kept: deque[tuple[int, Entity | None, Entity]] = deque(maxlen=MOST_KEPT)
        self._stop: Callable[[], None] | None = None
        self._latest = 0

    def start(self) -> None:
        self._stop = self._stop or self._home.watch(self._take)

    def since(self, home: VisibleHome, cursor: str | None) -> StateChanges:
        """Without a cursor: none yet, and the cursor to start from."""
        self.start()
        if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 25):
            raise InvalidArgument("That is not a cursor.", "Read home://changes to get one.")
        now = self._tick()
        after = int(cursor or now)
        seen = [row for row in self._kept if row[0] > after and _is_seen(home, row[1], row[2])]
        more = len(seen) > MOST_AT_ONCE
        return StateChanges(
            cursor=str(seen[MOST_AT_ONCE - 1][0] if more else now),
            changes=[_described(home, before, entity) for _, before, entity in seen[:MOST_AT_ONCE]],
            more=more or None,
            missed=(len(self._kept) == MOST_KEPT and self._kept[0][0] > after) or None,
        )

    def _take(self, before: Entity | None, after: Entity | None) -> None:
        if after and (not before or before.state != after.state or before.text(ZONE) != after.text(ZONE)):
            self._kept.append((self._tick(), before, after))

    def _tick(self) -> int:
        self._latest = max(self._latest + 1, time.time_ns() // 1000)
        return self._latest


def _is_seen(home: VisibleHome, before: Entity | None, after: Entity) -> bool:
    return home.get(after.id) is not None and not (before and is_private_move(home, before, after))


def _described(home: VisibleHome, before: Entity | None, entity: Entity) -> StateChange:
    floor = home.floors.get(entity.floor_id or "")
    return StateChange(
        entity_id=entity.id,
        name=home.conceal(entity.name),
        state=present_state(home, entity),
        previous=present_state(home, before) if before else None,
        area=home.area_name(entity),
        floor=floor.name if floor else None,
        kind=home.kind_of(entity),
        at=home.whole.stamp(entity.changed_at),
    )
