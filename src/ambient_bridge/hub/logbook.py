"""The hub's logbook, and what it links each entry to."""

import re
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ambient_bridge.home.periods import Period
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.recorder import TooManyRecords, in_turns, read_slices
from ambient_bridge.hub.states import shown_state, text_or_none, zone_of
from ambient_bridge.redaction import redact_prose

_MESSAGE_LENGTH = 1000
_MOST_ROWS_IN_A_LIST = 20_000
_ROUTINE_EVENTS = ("automation_triggered", "script_started")
# What follows these words is a zone, a topic, a sentence or an ID: more than a caller may learn.
_PRIVATE_TRIGGERS = (
    (re.compile(r"^(\S+ (?:entering|leaving)) .*", re.DOTALL), r"\1 a zone"),
    (re.compile(r"^(mqtt|webhook|geo_location|conversation|sentence)\b.*", re.DOTALL | re.IGNORECASE), r"\1"),
)


@dataclass(frozen=True, slots=True)
class ContextSource:
    """What began the context that an entry shares."""

    routine_id: str | None = None
    trigger: str | None = None
    service: str | None = None
    entity_id: str | None = None
    """Another entity, whose own change came first."""
    user_id: str | None = None
    """Never leaves the bridge. Beside a routine, it is only whoever tripped the trigger."""


@dataclass(frozen=True, slots=True)
class LogbookRow:
    """One entry of the logbook: a change of state, or an event such as the start of an automation."""

    at: float
    entity_id: str | None
    link: ContextSource
    state: str | None = None
    domain: str | None = None
    name: str | None = None
    message: str | None = None
    context_id: str | None = None
    """Only the start of an automation or a script has this, and `run_id`."""
    run_id: str | None = None
    trigger: str | None = None
    zone: str | None = field(default=None, repr=False)
    """Where a person went. Show only `permitted_state`."""


class LogbookReader:
    """Yields entries newest first, hidden entities included. Those about entities that no longer exist are left out.

    Unless entities are named, an entry lacks its link when that lies in an earlier slice of the period.
    """

    def __init__(
        self, hub: Hub, period: Period, entity_ids: Collection[str] | None = None, context_id: str | None = None
    ) -> None:
        self._hub, self._context_id = hub, context_id
        self._entity_ids = None if entity_ids is None else sorted(entity_ids)
        self.period = period
        """What is read. Its start moves up if the hub has more records than one question may read."""

    async def __aiter__(self) -> AsyncIterator[LogbookRow]:
        if self._entity_ids == []:
            return  # to the hub, an empty list means everything
        hub, fields = self._hub, {"entity_ids": self._entity_ids, "context_id": self._context_id}
        async for part in read_slices(hub, "logbook/get_events", self.period, **fields):
            if part.is_last:
                self.period = replace(self.period, start=part.start)
            async for rows in in_turns(hub, part.reply[::-1]):
                for row in rows:
                    if not row.get("entity_id") or str(row["entity_id"]) in hub.home.entities:
                        yield _entry(hub, row)


async def read_logbook(
    hub: Hub, period: Period, entity_ids: Collection[str] | None = None, *, context_id: str | None = None
) -> list[LogbookRow]:
    """Return all the entries, oldest first, or raise. For a period that may hold many, use a `LogbookReader`."""
    reader, entries = LogbookReader(hub, period, entity_ids, context_id), []
    async for entry in reader:
        entries.append(entry)
        if len(entries) > _MOST_ROWS_IN_A_LIST:
            raise TooManyRecords
    if reader.period != period:
        raise TooManyRecords
    return entries[::-1]


def trigger_words(description: object) -> str | None:
    """Return the hub's description of a trigger as it may be shown."""
    text = text_or_none(description)
    for pattern, replacement in _PRIVATE_TRIGGERS:
        text = text and pattern.sub(replacement, text)
    return text


def _entry(hub: Hub, row: dict[str, Any]) -> LogbookRow:
    entity = hub.home.entities.get(row.get("entity_id") or "")
    trigger = trigger_words(row.get("source"))
    return LogbookRow(
        at=row["when"],
        entity_id=entity.id if entity else None,
        link=_link(row),
        state=shown_state(entity, row["state"]) if entity and row.get("state") else None,
        domain=row.get("domain"),
        name=text_or_none(row.get("name")),
        message=f"triggered by {trigger}" if trigger else _message(row),
        context_id=row.get("context_id"),
        run_id=row.get("run_id"),
        trigger=trigger,
        zone=zone_of(entity, row.get("state") or "") if entity else None,
    )


def _message(row: dict[str, Any]) -> str | None:
    if "source" in row:
        return "triggered"
    return redact_prose(row["message"], _MESSAGE_LENGTH) if row.get("message") else None


def _link(row: dict[str, Any]) -> ContextSource:
    user_id, other = row.get("context_user_id"), row.get("context_entity_id")
    if row.get("context_event_type") in _ROUTINE_EVENTS:
        return ContextSource(routine_id=other, trigger=trigger_words(row.get("context_source")), user_id=user_id)
    if row.get("context_service"):
        return ContextSource(service=f"{row.get('context_domain')}.{row['context_service']}", user_id=user_id)
    return ContextSource(
        entity_id=other if "context_state" in row and other != row.get("entity_id") else None, user_id=user_id
    )
