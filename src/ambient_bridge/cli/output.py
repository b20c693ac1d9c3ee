"""Printing. Whatever is passed in stays text: it is never read as markup and cannot steer the terminal."""

import errno
import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TypeAlias

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ambient_bridge.cli.invocation import invocation
from ambient_bridge.logs import printable, printable_json

Cell: TypeAlias = object
"""Anything with a `str`, None for a blank, or what `styled` returns."""

_UNWRAPPED = 10_000
_COLOURS = {
    word: colour
    for colour, words in {
        "green": "ok allow done verified unchanged active",
        "yellow": "warning confirm_required pending sending in_progress unverified unknown skipped "
        "underway partly unconfirmed",
        "cyan": "deferred",
        "red": "problem deny denied refused declined expired revoked stopped unplanned failed unavailable",
    }.items()
    for word in words.split()
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


def console(*, stderr: bool = False) -> Console:
    """Into a pipe, a row is one line however long, for `grep` and `cut`."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        # A pipe on Windows has a code page, which lacks most letters.
        stream.reconfigure(errors="backslashreplace")
    return _Console(file=stream, width=None if stream.isatty() else _UNWRAPPED, markup=False, highlight=False)


def wants_json() -> bool:
    return invocation.get().json


def print_json(value: object) -> None:
    """One line of UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{printable_json(value)}\n".encode())
    sys.stdout.buffer.flush()


def styled(value: Cell, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text("" if value is None else printable(str(value)), style)


def verdict(word: object, coloured_as: str | None = None) -> Text:
    """Return a decision, status or outcome in its colour, or in that of another word."""
    return styled(word, _COLOURS.get(coloured_as or str(word), ""))


def line(*parts: Cell) -> None:
    """Never wrapped, so that a token or a command can be copied."""
    console().print(Text.assemble(*map(styled, parts)), soft_wrap=True)


def prose(*parts: Cell, stderr: bool = False) -> None:
    """Wrapped at the terminal's width."""
    console(stderr=stderr).print(Text.assemble(*map(styled, parts)))


def note(text: str, style: str = "") -> None:
    """On stderr: for the person, and no part of the result."""
    console(stderr=True).print(styled(text, style), soft_wrap=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Columns that are blank in every row are left out."""
    cells = [[styled(cell) for cell in row] for row in rows]
    kept = [at for at in range(len(headings)) if any(row[at] for row in cells)]
    grid = Table(box=None, pad_edge=False, show_header=any(headings), header_style="bold")
    screen = console()
    for at in kept:
        # The first column is what a person copies, so the others give way first.
        whole = at == 0 and max(row[0].cell_len for row in cells) <= screen.width * 0.55
        grid.add_column(styled(headings[at]), overflow="fold", no_wrap=whole)
    for row in cells:
        grid.add_row(*(row[at] for at in kept))
    for segments in screen.render_lines(grid, pad=False) if kept else ():
        text = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        text.rstrip()
        screen.print(text, soft_wrap=True)


def fields(pairs: Mapping[str, Cell]) -> None:
    """Labels and values. A blank value is left out."""
    table(("", ""), ((styled(label, "dim"), value) for label, value in pairs.items() if styled(value)))


def local_time(epoch: float | None) -> str:
    return f"{datetime.fromtimestamp(epoch, UTC).astimezone():%Y-%m-%d %H:%M:%S}" if epoch else ""


def iso_time(epoch: float | None) -> str | None:
    return datetime.fromtimestamp(epoch, UTC).astimezone().isoformat(timespec="seconds") if epoch else None
