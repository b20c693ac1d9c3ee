"""Read the audit log, filtered and a page at a time. Rows are for the owner: hidden entities are named in them."""

import sqlite3
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime

import orjson

from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.errors import StorageError
from ambient_bridge.redaction import Json
from ambient_bridge.store.database import Database

_PAGE = 500
_FIELDS = {column.name for column in fields(Entry)}
# The journal leaves out what is empty.
_BLANK = {"client": "", "caller_id": "", "scope": "", "tool": "", "request": {}, "summary": ""}


@dataclass(frozen=True, slots=True)
class Filters:
    """All that are given must hold."""

    client: str | None = None
    entity: str | None = None
    """An entity's ID or name, in any letter case: among the effects, on the way to one, or in the request."""
    decision: str | None = None
    events: Collection[str] = ()
    """Any of these."""
    op_id: str | None = None
    trace_id: str | None = None
    since: float | None = None
    until: float | None = None
    trust_item: str | None = field(default=None, kw_only=True)


EVERYTHING = Filters()


@dataclass(frozen=True, slots=True)
class Record:
    seq: int
    at: float
    entry: Entry
    hash: str
    previous_hash: str
    text: str
    """The entry exactly as it was hashed."""

    def as_json(self) -> dict[str, Json]:
        stored: Mapping[str, Json] = orjson.loads(self.text)
        time = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds")
        return {"seq": self.seq, "time": time, **stored, "hash": self.hash}


@dataclass(frozen=True, slots=True)
class RecordPage:
    records: list[Record]
    older: int | None
    """Pass it as `before` for the next page. None on the last."""


async def list_entries(
    database: Database, filters: Filters = EVERYTHING, *, limit: int = 50, before: int | None = None
) -> RecordPage:
    """Newest first."""
    found = await _select(database, filters, {"seq < ?": before}, "DESC", limit + 1)
    return RecordPage(found[:limit], found[limit - 1].seq if len(found) > limit else None)


async def all_entries(database: Database, filters: Filters = EVERYTHING) -> AsyncIterator[Record]:
    """Oldest first, with one page in memory at a time."""
    after = None
    while found := await _select(database, filters, {"seq > ?": after}, "ASC", _PAGE):
        for record in found:
            yield record
        after = found[-1].seq


async def _select(
    database: Database, filters: Filters, paging: Mapping[str, int | None], order: str, limit: int
) -> list[Record]:
    tests: dict[str, object] = {
        **paging,
        "at >= ?": filters.since,
        "at <= ?": filters.until,
        "json_extract(entry, '$.client') = ? COLLATE NOCASE": filters.client or None,
        "json_extract(entry, '$.decision') = ?": filters.decision or None,
        "json_extract(entry, '$.op_id') = ?": filters.op_id or None,
        "json_extract(entry, '$.trace_id') = ?": filters.trace_id or None,
        "json_extract(entry, '$.event') IN (SELECT value FROM json_each(?))": (
            orjson.dumps(list(filters.events)).decode() if filters.events else None
        ),
        "? IN (SELECT value FROM json_each(entry, '$.trust_items'))": filters.trust_item,
        "names_entity(entry, ?)": filters.entity.strip().casefold() if filters.entity else None,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    # A damaged row matches no filter on its content. It is reported when no such filter is given.
    guarded = (f"CASE WHEN json_valid(entry) THEN {test} END" if "(entry" in test else test for test in given)
    query = f"SELECT * FROM audit WHERE {' AND '.join(guarded) or 1} ORDER BY seq {order} LIMIT {limit:d}"

    def work(connection: sqlite3.Connection) -> list[Record]:
        connection.create_function("names_entity", 2, _names_entity, deterministic=True)
        return [_record(row) for row in connection.execute(query, tuple(given.values()))]

    return await database.read(work)


def _names_entity(text: str, wanted: str) -> bool:
    if orjson.dumps(wanted).decode() not in text.casefold():
        return False
    stored = orjson.loads(text)
    effects = [[effect.get(key) for key in ("entity_id", "name", "via")] for effect in stored.get("effects", ())]
    return _holds([effects, stored.get("request")], wanted)


def _holds(value: object, wanted: str) -> bool:
    if isinstance(value, dict | list):
        return any(_holds(item, wanted) for item in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and value.casefold() == wanted


def _record(row: sqlite3.Row) -> Record:
    try:
        stored = _BLANK | orjson.loads(row["entry"])
        stored["event"] = AuditEvent(stored["event"])
    except (ValueError, TypeError, KeyError):
        raise StorageError(
            f"Row {row['seq']} of the audit log cannot be read.", "`ambient-bridge audit verify` checks the whole log."
        ) from None
    entry = Entry(**{name: value for name, value in stored.items() if name in _FIELDS})
    return Record(row["seq"], row["at"], entry, row["hash"], row["previous_hash"], row["entry"])
