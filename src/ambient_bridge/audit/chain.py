"""Check the audit log's hash chain.

Each row's SHA-256 hash covers its number, its time, its content and the hash of the row before it. The chain has no
key, so by itself it shows only damage and careless edits. It does not show that every later hash was rewritten, that
the file was replaced by an older copy, or that the end was deleted and SQLite's row counter set back. Finding those
takes a head hash that was kept somewhere else, and nothing vouches for the rows after that one.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ambient_bridge.audit.fields import field_sql
from ambient_bridge.audit.journal import FIRST_HASH, AuditEvent, row_hash

_MOST_FAULTS = 20
# As bytes, so that a row that is no longer UTF-8 is a finding and not a failure.
_ROWS = "SELECT seq, at, CAST(entry AS BLOB), previous_hash, hash FROM audit WHERE seq <= ? ORDER BY seq"


class Link(NamedTuple):
    """A place in the chain: a row's number and its hash."""

    seq: int
    hash: str


@dataclass(frozen=True, slots=True)
class Verification:
    """The result of checking the chain. The log is intact if there are no `faults`."""

    rows: int
    pruned: int
    """How many rows retention has removed from the start."""
    head: Link | None
    """The newest row, or None if the log is empty."""
    faults: tuple[str, ...]


def verify(connection: sqlite3.Connection, expected_hash: str | None = None) -> Verification:
    """Check the whole log, and return its first faults as sentences.

    `expected_hash` is a head that was noted earlier, which must still be in the chain.
    """
    start = last_pruned(connection)
    last_row = connection.execute("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
    head = None
    last_seq = 0
    if last_row:
        head = Link(*last_row)
        last_seq = head.seq
    faults = list(islice(faults_through(connection, last_seq), _MOST_FAULTS))
    counter = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'audit'").fetchone()
    if counter and counter[0] > last_seq:
        faults.append(f"{_rows_are(last_seq + 1, counter[0])} missing from the end.")
    expected_row = connection.execute("SELECT 1 FROM audit WHERE hash = ?", (expected_hash,))
    if expected_hash and expected_hash != start.hash and not expected_row.fetchone():
        unless_pruned = ", unless that row is among those that retention removed" if start.seq else ""
        faults.append(f"No row has the expected hash: the log was cut short or rewritten{unless_pruned}.")
    rows = connection.execute("SELECT count(*) FROM audit").fetchone()[0]
    return Verification(rows, start.seq, head, tuple(faults))


def faults_through(connection: sqlite3.Connection, last_seq: int) -> Iterator[str]:
    """Yield what is wrong with the chain, up to this row."""
    before = last_pruned(connection)
    first = connection.execute("SELECT seq, previous_hash FROM audit ORDER BY seq LIMIT 1").fetchone()
    if first and 0 < first[0] <= before.seq:
        # Retention is part of the way through these rows. Those that are left must still lead to the ones after them.
        before = Link(first[0] - 1, first[1])
    for seq, at, entry, previous_hash, hash in connection.execute(_ROWS, (last_seq,)):
        if seq > before.seq + 1:
            yield f"{_rows_are(before.seq + 1, seq - 1)} missing, and retention did not do it."
        elif previous_hash != before.hash:
            yield f"Row {seq} does not follow from the row before it: one of the two was rewritten."
        if not isinstance(at, float) or hash != row_hash(previous_hash, seq, at, entry.decode(errors="replace")):
            yield f"Row {seq} was changed after it was written."
        before = Link(seq, hash)


def last_pruned(connection: sqlite3.Connection) -> Link:
    """Return the last link that retention removed. Only a row of the chain itself can say that there was one."""
    row = connection.execute(
        "SELECT json_extract(entry, '$.request.last_seq'), json_extract(entry, '$.request.last_hash') FROM audit "
        f"WHERE {field_sql('event')} = '{AuditEvent.PRUNED}' ORDER BY seq DESC LIMIT 1"
    ).fetchone()
    if row and isinstance(row[0], int):
        return Link(*row)
    return Link(0, FIRST_HASH)


def _rows_are(first: int, last: int) -> str:
    return f"Row {first} is" if first == last else f"Rows {first} to {last} are"
