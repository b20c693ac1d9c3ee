"""`audit`: every attempt to change the home, whatever became of it."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, TypeAlias

from cyclopts import App, Group, Parameter, validators

from ambient_bridge.approvals.endings import ending_from
from ambient_bridge.audit import chain, export
from ambient_bridge.audit.journal import FIRST_HASH, WITH_OUTCOMES, AuditEvent
from ambient_bridge.audit.reading import Filters, Record, all_entries, list_entries
from ambient_bridge.cli import context, output
from ambient_bridge.cli.invocation import Exit
from ambient_bridge.cli.private_file import create_private
from ambient_bridge.cli.whole_number import WHOLE_NUMBER
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.periods import parse_duration, parse_moment
from ambient_bridge.home.phrases import counted
from ambient_bridge.store.database import FILE_NAME, Database, Searchable
from ambient_bridge.store.database_file import DatabaseFile

app = App(name="audit", help="Read, export and verify the audit log.")


@Parameter(name="*", group=Group("Filters"))
@dataclass(frozen=True, kw_only=True)
class Narrowing:
    client: str | None = None
    """A token's or connection's name, or stdio or cli."""
    entity: str | None = None
    """An entity's ID or name."""
    decision: Literal["allow", "deny", "confirm_required"] | None = None
    event: tuple[AuditEvent, ...] = ()
    op_id: str | None = None
    trace: str | None = None
    """What was given as --trace-id."""
    since: str | None = None
    """Such as 24h, 7d, yesterday or 2026-03-01T07:30, in this machine's time."""
    until: str | None = None

    def filters(self) -> Filters:
        times = (_moment(text) if text else None for text in (self.since, self.until))
        return Filters(self.client, self.entity, self.decision, self.event, self.op_id, self.trace, *times)


_ALL = Narrowing()
_Backup: TypeAlias = Annotated[Path | None, Parameter(help="Read this backup in place of the database in DATA_DIR.")]


@app.command(name="list")
async def list_rows(
    *,
    narrowing: Narrowing = _ALL,
    limit: Annotated[int, WHOLE_NUMBER, Parameter(alias="-n", validator=validators.Number(gte=1, lte=10_000))] = 25,
    before: Annotated[int | None, WHOLE_NUMBER, Parameter(validator=validators.Number(gte=1, lt=2**63))] = None,
    backup: _Backup = None,
) -> None:
    """Show the latest rows, newest first. With -o json each has its request, effects, rules and calls.

    Parameters
    ----------
    before
        Only rows before this one, for the next page.
    """
    with _log_in(backup) as database:
        page = await list_entries(database, narrowing.filters(), limit=limit, before=before)
    if output.wants_json():
        entries = [record.as_json() for record in page.records]
        output.print_json({"ok": True, "entries": entries, "next_before": page.older})
        return
    output.table(("Row", "Time", "Client", "Event", "Summary", "Approved by"), map(_row, page.records))
    if page.older:
        output.note(f"For older rows, add --before {page.older}")
    elif not page.records:
        output.note("The audit log is empty." if narrowing == _ALL and not before else "No row matches.")
        _note_if_missing(backup)


@app.command(name="export")
async def export_rows(
    file: Path | None = None,
    /,
    *,
    format: Literal["jsonl", "csv"] | None = None,
    narrowing: Narrowing = _ALL,
    backup: _Backup = None,
) -> None:
    """Write rows out, oldest first.

    Parameters
    ----------
    file
        A new file. Without it, standard output.
    format
        Without it: csv for a file that ends in .csv, else jsonl.
    """
    as_csv = format == "csv" if format else file is not None and file.suffix.lower() == ".csv"
    filters, count = narrowing.filters(), 0
    with _log_in(backup) as database, create_private(file) if file else nullcontext(sys.stdout.buffer) as stream:
        stream.write(export.csv_heading() if as_csv else b"")
        async for record in all_entries(database, filters):
            stream.write(export.csv_line(record) if as_csv else export.json_line(record))
            count += 1
    if file and output.wants_json():
        output.print_json({"ok": True, "file": str(file), "rows": count})
    elif file:
        output.line(f"Wrote {counted(count, 'row')} to {file}.")


@app.command
async def verify(*, expect: str | None = None, backup: _Backup = None) -> Exit:
    """Check that no row was changed or removed. Exits 1 if one was.

    Parameters
    ----------
    expect
        A head hash from an earlier run. It shows whether the log was cut short or rewritten since.
    """
    expected = None if expect is None else expect.strip().lower()
    if expected is not None and len(expected) != len(FIRST_HASH):
        raise InvalidArgument("That is not a head hash.", "Give --expect all 64 characters of one.")
    with _log_in(backup) as database:
        found = await database.search(lambda connection: chain.verify(connection, expected))
    if output.wants_json():
        head = found.head._asdict() if found.head else None
        facts = {"rows": found.rows, "pruned": found.pruned, "head": head, "faults": found.faults}
        facts |= {"notes": (note,)} if (note := _missing(backup)) else {}
        output.print_json({"ok": not found.faults, **facts})
    else:
        _show(found, bool(expected))
        _note_if_missing(backup)
    return Exit.NO if found.faults else Exit.OK


@contextmanager
def _log_in(backup: Path | None) -> Iterator[Searchable]:
    """Nothing is created or written, so that it works on a full or read-only disk."""
    path = backup or context.settings_with_database().data_dir / FILE_NAME
    if backup or path.exists():
        with DatabaseFile(path, is_live=not backup) as file:
            yield file
        return
    with TemporaryDirectory() as folder, Database(Path(folder)) as empty:
        yield empty


def _missing(backup: Path | None) -> str | None:
    if not backup and not (path := context.settings().data_dir / FILE_NAME).exists():
        return f"There is no database at {path}."
    return None


def _note_if_missing(backup: Path | None) -> None:
    if note := _missing(backup):
        output.note(note, "yellow")


def _show(found: chain.Verification, expected: bool) -> None:
    for fault in found.faults:
        output.line(output.styled(fault, "red"))
    if found.faults:
        return
    if not found.head:
        output.line("The audit log is empty.")
        return
    pruned = f" Retention removed the first {counted(found.pruned, 'row')}." if found.pruned else ""
    output.line(f"The chain is whole: {counted(found.rows, 'row')}.{pruned}{' It holds the expected hash.' * expected}")
    output.line(f"Head: row {found.head.seq}, {found.head.hash}")
    output.prose(
        "Whoever can write the file can cut off or rewrite its newest rows unseen. To catch that, keep this hash "
        "somewhere else and pass it to --expect next time.",
        stderr=True,
    )


def _moment(text: str) -> float:
    with suppress(InvalidArgument):
        return time.time() - parse_duration(text)
    # The machine's zone is known only as an offset, so a second pass takes the offset in force at that moment.
    moment = now = time.time()
    for _ in range(2):
        moment = parse_moment(text, now, datetime.fromtimestamp(moment, UTC).astimezone().tzinfo or UTC)
    return moment


def _row(record: Record) -> tuple[output.Cell, ...]:
    entry = record.entry
    approver = entry.approver if entry.event is AuditEvent.SENDING else None
    ending = ending_from(entry.reported_effects()) if entry.event in WITH_OUTCOMES else None
    event = output.verdict(entry.event, coloured_as=ending)
    return record.seq, output.local_time(record.at), entry.client, event, entry.summary, approver
