"""Read the audit log, filtered and a page at a time. Rows are for the owner: hidden entities are named in them.

A search goes through the log in short steps, so that searches take turns and one that is given up ends at once.
"""

import sqlite3
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import partial

import orjson

from ambient_bridge.audit.entity_filter import glob_pattern_for_part, glob_patterns, mentions, names_entity
from ambient_bridge.audit.fields import field_sql, table_by_fields
from ambient_bridge.audit.journal import AuditEvent, Entry
from ambient_bridge.errors import StorageError
from ambient_bridge.redaction import Json
from ambient_bridge.store.database import Searchable

_PAGE = 500
_ROWS_A_STEP = 10_000
_FIELDS = {column.name for column in fields(Entry)}
# The journal leaves out what is empty.
_BLANK = {"client": "", "caller_id": "", "scope": "", "tool": "", "request": {}, "summary": ""}
_MENTIONS = """CASE
    WHEN NOT json_valid(entry) THEN 0
    WHEN entry GLOB ? AND mentions(entry, ?) THEN 1
    ELSE EXISTS (SELECT 1 FROM json_tree(entry) WHERE atom IN (SELECT value FROM json_each(?)))
END"""


@dataclass(frozen=True, slots=True)
class LooseSearch:
    """What the owner typed into a search box. A row passes if it matches `text` or `entity_ids`."""

    text: str
    """Part of a name or an ID as it was recorded, in any letter case."""
    entity_ids: Sequence[str] = ()
    """Any of these, such as all that are in a room."""


@dataclass(frozen=True, slots=True)
class Filters:
    """Which rows to read. A row must pass every filter that is given."""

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
    caller_id: str | None = field(default=None, kw_only=True)
    """One token or connection, where `client` is all that ever had a name."""
    mention: LooseSearch | None = field(default=None, kw_only=True)


EVERYTHING = Filters()


@dataclass(frozen=True, slots=True)
class Record:
    """One row of the audit log, with its place in the chain."""

    seq: int
    at: float
    entry: Entry
    hash: str
    previous_hash: str
    text: str
    """The entry exactly as it was hashed."""

    def as_json(self) -> dict[str, Json]:
        """Return the stored entry's fields, with the row's number, its time in UTC and its hash."""
        stored: Mapping[str, Json] = orjson.loads(self.text)
        time = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds")
        return {"seq": self.seq, "time": time, **stored, "hash": self.hash}


@dataclass(frozen=True, slots=True)
class RecordPage:
    """One page of the rows that match, newest first."""

    records: list[Record]
    older: int | None
    """Pass it as `before` for the next page. None on the last."""


async def list_entries(
    database: Searchable, filters: Filters = EVERYTHING, *, limit: int = 50, before: int | None = None
) -> RecordPage:
    """Return a page of the rows that match, newest first."""
    first, last = await database.search(_span)
    if before is not None:
        last = min(last, before - 1)
    matches: list[Record] = []
    # One row beyond the limit shows that there is another page.
    while last >= first and len(matches) <= limit:
        still_wanted = limit + 1 - len(matches)
        step = partial(_step, filters=filters, start=last, stop=first, newest_first=True, limit=still_wanted)
        records, last = await database.search(step)
        matches += records
    if len(matches) > limit:
        return RecordPage(matches[:limit], older=matches[limit - 1].seq)
    return RecordPage(matches, older=None)


async def all_entries(database: Searchable, filters: Filters = EVERYTHING) -> AsyncIterator[Record]:
    """Yield the rows that match, oldest first, with one page in memory at a time."""
    first, last = await database.search(_span)
    while first <= last:
        step = partial(_step, filters=filters, start=first, stop=last, newest_first=False, limit=_PAGE)
        records, first = await database.search(step)
        for record in records:
            yield record


def settled_after(connection: sqlite3.Connection, seq: int) -> set[tuple[str, str | None]]:
    """Return the caller's ID and the `op_id` of the operations that got a later outcome soon after this row."""
    query = (
        f"SELECT {field_sql('caller_id')}, {field_sql('op_id')} FROM {table_by_fields(connection)} "
        f"WHERE seq > ? AND seq <= ? AND {field_sql('event')} = ?"
    )
    return {(row[0], row[1]) for row in connection.execute(query, (seq, seq + _ROWS_A_STEP, AuditEvent.SETTLED))}


def _span(connection: sqlite3.Connection) -> tuple[int, int]:
    """Return the numbers of the first and the last row. For an empty log, that is an empty range."""
    first, last = connection.execute("SELECT (SELECT min(seq) FROM audit), (SELECT max(seq) FROM audit)").fetchone()
    return (1, 0) if first is None else (first, last)


def _step(
    connection: sqlite3.Connection, *, filters: Filters, start: int, stop: int, newest_first: bool, limit: int
) -> tuple[list[Record], int]:
    """Search some way from `start` towards `stop`. Returns what matches, and where the next step starts."""
    order, direction = ("DESC", -1) if newest_first else ("ASC", 1)
    # Counted in rows, so that a gap in the numbers costs nothing however wide it is.
    table = table_by_fields(connection)
    furthest = f"SELECT seq FROM {table} WHERE seq BETWEEN ? AND ? ORDER BY seq {order} LIMIT 1 OFFSET {_ROWS_A_STEP}"
    row = connection.execute(furthest, sorted((start, stop))).fetchone()
    end = row["seq"] if row else stop
    tests = {"seq >= ?": min(start, end), "seq <= ?": max(start, end), **_tests(filters)}
    conditions = list(tests)
    parameters = list(tests.values())
    if filters.mention:
        text = filters.mention.text.strip().casefold()
        conditions.append(_MENTIONS)
        parameters += [glob_pattern_for_part(text), text, orjson.dumps(filters.mention.entity_ids).decode()]
    query = f"SELECT * FROM {table} WHERE {' AND '.join(conditions)} ORDER BY seq {order} LIMIT {limit:d}"
    connection.create_function("names_entity", 2, names_entity, deterministic=True)
    connection.create_function("mentions", 2, mentions, deterministic=True)
    records = [_record(row) for row in connection.execute(query, parameters)]
    reached = records[-1].seq if len(records) == limit else end
    return records, reached + direction


def _tests(filters: Filters) -> dict[str, object]:
    """Return each SQL test with its one parameter. A damaged row passes no test of its content."""
    events = orjson.dumps(list(filters.events)).decode() if filters.events else None
    tests: dict[str, object] = {
        "at >= ?": filters.since,
        "at <= ?": filters.until,
        f"{field_sql('client')} = ? COLLATE NOCASE": filters.client or None,
        f"{field_sql('caller_id')} = ?": filters.caller_id or None,
        f"{field_sql('decision')} = ?": filters.decision or None,
        f"{field_sql('op_id')} = ?": filters.op_id or None,
        f"{field_sql('trace_id')} = ?": filters.trace_id or None,
        f"{field_sql('event')} IN (SELECT value FROM json_each(?))": events,
    }
    if filters.trust_item is not None:
        tests[f"instr({field_sql('trust_items')}, json_quote(?))"] = filters.trust_item
    if filters.entity:
        wanted = filters.entity.strip().casefold()
        quick_pattern, close_pattern = glob_patterns(wanted)
        # These two are the same test, spelt differently so that each has its own key.
        tests["entry GLOB ?"] = quick_pattern
        tests["glob(?, entry)"] = close_pattern
        tests["CASE WHEN json_valid(entry) THEN names_entity(entry, ?) END"] = wanted
    return {test: value for test, value in tests.items() if value is not None}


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
