"""The audit log as lines of JSON or CSV, one record at a time."""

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
    chained = {"at": record.at, "previous_hash": record.previous_hash}
    return f"{printable_json(record.as_json() | chained)}\n".encode()


def csv_heading() -> bytes:
    """With a byte-order mark, without which Excel does not read UTF-8."""
    return _csv(COLUMNS).encode("utf-8-sig")


def csv_line(record: Record) -> bytes:
    values = record.as_json()
    return _csv(_cell(values.get(column, "")) for column in COLUMNS).encode()


def _cell(value: object) -> str:
    text = printable(value) if isinstance(value, str) else printable_json(value)
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each one, quoted or not.
    parts = text.split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)


def _csv(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
