"""What the hub says of itself: its integrations, its repairs and its log."""

from dataclasses import dataclass
from typing import Any

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.states import text_or_none
from ambient_bridge.redaction import redact_prose

_FAILED = frozenset({"setup_error", "setup_retry", "migration_error", "failed_unload"})
_MESSAGE_LENGTH = 500


@dataclass(frozen=True, slots=True)
class Integration:
    """One config entry of an integration, and the state that it is in."""

    entry_id: str
    domain: str
    title: str | None
    state: str
    reason: str | None

    @property
    def failed(self) -> bool:
        """Whether the entry is in one of the states that mean a failure."""
        return self.state in _FAILED


@dataclass(frozen=True, slots=True)
class Repair:
    """An open issue on Home Assistant's Repairs page.

    The hub has no text for one. Its ID is left behind, since that often holds an entity's.
    """

    domain: str
    issue: str
    severity: str


@dataclass(frozen=True, slots=True)
class LogEntry:
    """One entry of Home Assistant's system log."""

    level: str
    source: str
    messages: tuple[str, ...]
    """Oldest first: the hub folds what one line of code logs into one entry."""
    exception: str | None
    count: int
    first_at: float
    last_at: float


async def integrations(hub: Hub) -> list[Integration]:
    """Return the hub's config entries, without the discoveries that the owner chose to ignore."""
    return [
        Integration(
            entry_id=str(row.get("entry_id")),
            domain=text_or_none(row.get("domain")) or "unknown",
            title=text_or_none(row.get("title")),
            state="disabled" if row.get("disabled_by") else text_or_none(row.get("state")) or "unknown",
            reason=_free_text(row["reason"]) if row.get("reason") else None,
        )
        for row in await hub.query("config_entries/get")
        if row.get("source") != "ignore"
    ]


async def repairs(hub: Hub) -> list[Repair]:
    """Return the hub's open repairs, without those that the owner dismissed."""
    return [
        Repair(
            domain=text_or_none(row.get("issue_domain") or row.get("domain")) or "unknown",
            issue=text_or_none(row.get("translation_key")) or "unnamed",
            severity=text_or_none(row.get("severity")) or "warning",
        )
        for row in (await hub.query("repairs/list_issues"))["issues"]
        if not row.get("ignored")
    ]


async def log_entries(hub: Hub) -> list[LogEntry]:
    """Return the entries of the system log. It takes an administrator's token."""
    return [_log_entry(row) for row in await hub.query("system_log/list")]


def _log_entry(row: dict[str, Any]) -> LogEntry:
    traceback = str(row.get("exception") or "").strip()
    return LogEntry(
        level=str(row["level"]).lower(),
        source=_free_text(row["name"]),
        messages=tuple(_free_text(message) for message in row["message"]),
        exception=_free_text(traceback.rpartition("\n")[2]) if traceback else None,
        count=int(row.get("count", 1)),
        first_at=float(row.get("first_occurred", row["timestamp"])),
        last_at=float(row["timestamp"]),
    )


def _free_text(value: object) -> str:
    return redact_prose(value, _MESSAGE_LENGTH)
