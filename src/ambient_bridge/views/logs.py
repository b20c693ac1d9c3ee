"""The hub's recent warnings and errors. A message about something hidden is not there at all.

Of a traceback, only the last line is given.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.arguments import Name
from ambient_bridge.contract.windows import Span, Window
from ambient_bridge.home.mentions import hidden_detector
from ambient_bridge.home.names import fold
from ambient_bridge.home.periods import DAY
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.health import LogEntry

_LEVELS = {"warning": 1, "error": 2, "critical": 3}


class LogFilter(Paged, Window):
    level: Literal["warning", "error", "critical"] = "warning"
    source: Name | None = None
    query: Name | None = None


class LogRow(Answer):
    at: str
    level: str
    source: str
    message: str
    exception: str | None = None
    count: int | None = None
    first_at: str | None = None


class Logs(Page):
    window: Span | None = None
    entries: list[LogRow]


def logs(home: VisibleHome, entries: list[LogEntry], asked: LogFilter) -> Logs:
    """Newest first. With no window: all that the hub has kept since it started."""
    period = asked.past(home.whole, DAY) if asked.has_window else None
    is_hidden = hidden_detector(home)
    found = [
        match
        for entry in sorted(entries, key=lambda entry: -entry.last_at)
        if _LEVELS.get(entry.level, 0) >= _LEVELS[asked.level]
        and (period is None or (entry.last_at >= period.start and entry.first_at <= period.end))
        and (match := _matching(_visible_part(entry, is_hidden), asked)).messages
    ]
    shown, page = asked.page(found, "narrow it by level, source or query")
    rows = [
        LogRow(
            at=home.whole.stamp(entry.last_at),
            level=entry.level,
            source=entry.source,
            message=entry.messages[-1],
            exception=entry.exception,
            count=entry.count if entry.count > 1 else None,
            first_at=home.whole.stamp(entry.first_at) if entry.count > 1 else None,
        )
        for entry in shown
    ]
    return Logs(window=Span.of(home.whole, period) if period else None, entries=rows, **page)


def _visible_part(entry: LogEntry, is_hidden: Callable[[str], bool]) -> LogEntry:
    if is_hidden(f"{entry.source} {entry.exception or ''}"):
        return replace(entry, messages=())
    messages = tuple(message for message in entry.messages if not is_hidden(message))
    # The hub's count and exception may belong to the messages that were left out.
    return entry if messages == entry.messages else replace(entry, messages=messages, count=1, exception=None)


def _matching(entry: LogEntry, asked: LogFilter) -> LogEntry:
    if fold(asked.source or "") not in fold(entry.source):
        return replace(entry, messages=())
    words = fold(asked.query or "").split()
    texts = {message: fold(f"{entry.source} {message} {entry.exception or ''}") for message in entry.messages}
    return replace(entry, messages=tuple(m for m, text in texts.items() if all(word in text for word in words)))
