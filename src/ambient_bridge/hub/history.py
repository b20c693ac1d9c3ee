"""The states that entities have had."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ambient_bridge.home.devices.person import ZONE
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import permitted_state
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.recorder import TooManyRecords, in_turns, read_slices
from ambient_bridge.hub.states import shown_state, text_or_none, zone_of

SAME_MOMENT = 0.001


class StateInterval(NamedTuple):
    """A stretch of time that an entity spent in one state. The times are Unix times."""

    start: float
    end: float
    state: str


@dataclass(frozen=True, slots=True)
class Timeline:
    """Spells that follow one another to the period's end, each in another state than the one before.

    The first did not begin with a recorded change: it is either `carried` in from before the period, and cut to its
    start, or the oldest record that the hub has.
    """

    spells: tuple[StateInterval, ...] = ()
    carried: bool = False


class HistoryReader:
    """Yields the spells of some entities, a few at a time. Those of each entity come newest first.

    With `attribute`, they are the spells of its value, which is `unknown` where a state lacks it. The hub then sends
    every attribute of every row, about ten times the bytes. For most domains it leaves out the rows in which only
    attributes changed, unless `every_update` is set.

    With `seen_by`, the values are as that client may read them, and those that read alike make one spell.
    """

    def __init__(
        self,
        hub: Hub,
        entities: Sequence[Entity],
        period: Period,
        attribute: str | None = None,
        *,
        every_update: bool = False,
        seen_by: VisibleHome | None = None,
    ) -> None:
        self._hub, self._entities, self._attribute = hub, entities, attribute
        self._every_update, self._seen_by = every_update, seen_by
        self.period = period
        """What is read. Its start moves up if the hub has more records than one question may read."""

    async def __aiter__(self) -> AsyncIterator[tuple[Entity, list[StateInterval]]]:
        if not self._entities:
            return
        joiners = {
            entity.id: _SpellJoiner(entity, self.period, self._attribute, self._seen_by) for entity in self._entities
        }
        states_only = self._attribute is None
        fields = {"entity_ids": list(joiners), "minimal_response": states_only, "no_attributes": states_only}
        if self._every_update:
            fields["significant_changes_only"] = False
        async for part in read_slices(self._hub, "history/history_during_period", self.period, **fields):
            if part.is_last:
                self.period = replace(self.period, start=part.start)
            for entity_id, joiner in joiners.items():
                recorded = part.reply.get(entity_id, [])
                if recorded and recorded[0]["lu"] <= part.start and not part.is_last:
                    del recorded[0]  # the state at the slice's start, whose own row is in an older slice
                async for rows in in_turns(self._hub, recorded[::-1]):
                    if spells := joiner.take(rows):
                        yield joiner.entity, spells
        for joiner in joiners.values():
            if joiner.oldest:
                yield joiner.entity, [joiner.oldest]

    def is_carried(self, spell: StateInterval) -> bool:
        """Tell whether a spell began before the period, and so with no change within it."""
        return spell.start - self.period.start < SAME_MOMENT


async def read_history(hub: Hub, entities: Sequence[Entity], period: Period) -> dict[str, Timeline]:
    """Return whole timelines, or raise. For a period that may hold many rows, use a `HistoryReader`."""
    reader = HistoryReader(hub, entities, period)
    found: dict[str, list[StateInterval]] = {entity.id: [] for entity in entities}
    async for entity, spells in reader:
        found[entity.id] += spells
    if reader.period != period:
        raise TooManyRecords
    return {id: Timeline(tuple(own[::-1]), bool(own) and reader.is_carried(own[-1])) for id, own in found.items()}


class _SpellJoiner:
    """Joins one entity's rows, newest first, into spells."""

    def __init__(self, entity: Entity, period: Period, attribute: str | None, seen_by: VisibleHome | None) -> None:
        self.entity, self._period, self._attribute, self._seen_by = entity, period, attribute, seen_by
        self.oldest: StateInterval | None = None
        """An older row in the same state may yet lengthen it."""

    def take(self, rows: Sequence[dict[str, Any]]) -> list[StateInterval]:
        """Return the spells that these rows show to be complete."""
        complete = []
        for row in rows:
            at = max(row["lu"], self._period.start)
            # An empty state is recorded when an entity is removed, as while its integration reloads.
            state = self._value(row["s"] or UNAVAILABLE, row.get("a"), zone_of(self.entity, row["s"] or ""))
            newer = self.oldest or self._unrecorded_after(at)
            if newer is None:
                self.oldest = StateInterval(at, self._period.end, state)
            elif newer.state == state:
                self.oldest = StateInterval(at, newer.end, state)
            else:
                complete.append(newer)
                self.oldest = StateInterval(at, newer.start, state)
        return complete

    def _value(self, state: str, attributes: Mapping[str, object] | None, zone: str | None) -> str:
        entity, home = self.entity, self._seen_by
        if self._attribute is None or state == UNAVAILABLE:
            shown = shown_state(entity, state)
            return permitted_state(home, entity, shown, zone) if home else shown
        if self._attribute in device_type(entity.domain).stale.get(state, ()):
            return UNKNOWN
        value = (attributes or {}).get(self._attribute)
        text = str(value).lower() if isinstance(value, bool) else text_or_none(value) or UNKNOWN
        return home.conceal(text) if home else text

    def _unrecorded_after(self, newest_row_at: float) -> StateInterval | None:
        """The present value, where the recorder, which writes some seconds late, lacks it."""
        entity = self.entity
        since = entity.updated_at if self._attribute else entity.changed_at
        if newest_row_at < since < self._period.end:
            value = self._value(entity.state, entity.attributes, entity.text(ZONE))
            return StateInterval(since, self._period.end, value)
        return None
