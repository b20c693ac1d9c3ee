"""Check the audit log's hash chain.

The chain has no key. It shows damage and careless edits by itself; against someone who rewrites every later hash it
is as good as a head hash that was kept somewhere else.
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
    seq: int
    hash: str


@dataclass(frozen=True, slots=True)
class Verification:
    rows: int
    pruned: int
    """How many rows retention has removed from the start."""
    head: Link | None
    faults: tuple[str, ...]


def verify(connection: sqlite3.Connection, expected_hash: str | None = None) -> Verification:
    """`expected_hash` is a head noted earlier, which must still be in the chain."""
    start = last_pruned(connection)
    last = connection.execute("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
    head = Link(*last) if last else None
    end = head.seq if head else 0
    faults = list(islice(faults_through(connection, end), _MOST_FAULTS))
    issued = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'audit'").fetchone()
    if issued and issued[0] > end:
        faults.append(f"{_rows(end + 1, issued[0])} missing from the end.")
    kept = connection.execute("SELECT 1 FROM audit WHERE hash = ?", (expected_hash,))
    if expected_hash and expected_hash != start.hash and not kept.fetchone():
        otherwise = ", unless that row is among those that retention removed" if start.seq else ""
        faults.append(f"No row has the expected hash: the log was cut short or rewritten{otherwise}.")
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
            yield f"{_rows(before.seq + 1, seq - 1)} missing, and retention did not do it."
        elif previous_hash != before.hash:
            yield f"Row {seq} does not follow from the row before it: one of the two was rewritten."
        if not isinstance(at, float) or hash != row_hash(previous_hash, seq, at, entry.decode(errors="replace")):
            yield f"Row {seq} was changed after it was written."
        before = Link(seq, hash)


def last_pruned(connection: sqlite3.Connection) -> Link:
    """Return the last link that retention removed. Only a row of the chain itself can say that there was one."""
    found = connection.execute(
        "SELECT json_extract(entry, '$.request.last_seq'), json_extract(entry, '$.request.last_hash') FROM audit "
        f"WHERE {field_sql('event')} = '{AuditEvent.PRUNED}' ORDER BY seq DESC LIMIT 1"
    ).fetchone()
    return Link(*found) if found and isinstance(found[0], int) else Link(0, FIRST_HASH)


def _rows(first: int, last: int) -> str:
    return f"Row {first} is" if first == last else f"Rows {first} to {last} are"
