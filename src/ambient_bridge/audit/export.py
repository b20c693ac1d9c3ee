"""The audit log as lines of JSON or CSV, one record at a time.

Times are in UTC, and control and direction characters are escaped. In CSV, text that a spreadsheet would run as a
formula gets a leading `'`.
"""

import csv
import io
from collections.abc import Iterable

from ambient_bridge.audit.reading import Record
from ambient_bridge.logs import printable, printable_json

COLUMNS = (
    *("seq", "time", "event", "client", "scope", "tool", "decision", "summary", "op_id", "trace_id"),
    *("approval_id", "approver", "request", "effects", "calls", "policy_hash", "hash"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def json_line(record: Record) -> bytes:
    """Return a record as a line of JSON, with the exact time and the previous hash, which its own hash covers."""
    chained = {"at": record.at, "previous_hash": record.previous_hash}
    return f"{printable_json(record.as_json() | chained)}\n".encode()


def csv_heading() -> bytes:
    """Return the first line of the CSV. It has a byte-order mark, without which Excel does not read UTF-8."""
    return _csv(COLUMNS).encode("utf-8-sig")


def csv_line(record: Record) -> bytes:
    """Return a record as a line of CSV, in the order of `COLUMNS`."""
    values = record.as_json()
    return _csv(_cell(values.get(column, "")) for column in COLUMNS).encode()


def _cell(value: object) -> str:
    text = printable(value) if isinstance(value, str) else printable_json(value)
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one, quoted or not.
    parts = []
    for part in text.split(";"):
        if part.lstrip(' "').startswith(_FORMULA_STARTS):
            part = f"'{part}"
        parts.append(part)
    return ";".join(parts)


def _csv(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
