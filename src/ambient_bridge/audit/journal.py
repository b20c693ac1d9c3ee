"""Append to the audit log. Each row's hash covers the row before it, so an edit or a gap breaks the chain."""

import hashlib
import sqlite3
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum

import orjson

from ambient_bridge.contract.operations import EffectReport, ScheduleReport
from ambient_bridge.redaction import Json, redact

FIRST_HASH = "0" * 64
MOST_ITEMS = 500
"""A longer list in an entry is cut."""


class AuditEvent(StrEnum):
    """What a row of the audit log records. One operation usually has several rows, such as `sending` and `done`."""

    DRY_RUN = "dry_run"
    DENIED = "denied"
    REFUSED = "refused"
    """It never came to a decision: a bad argument, an unknown entity, a rate limit, the hub down."""
    PENDING = "pending"
    DECLINED = "declined"
    EXPIRED = "expired"
    SCHEDULED = "scheduled"
    """It was allowed or approved, and waits for its time."""
    WATCHING = "watching"
    """It was allowed or approved, and waits for a state."""
    CANCELLED = "cancelled"
    MISSED = "missed"
    """It was scheduled, and could not be sent when it was due."""
    SENDING = "sending"
    """Written before the first call leaves. With no `done` after it, the bridge died and the outcome is unknown."""
    DONE = "done"
    SETTLED = "settled"
    """A later outcome of an operation that is `done`: a slow device has arrived, or a long script has ended."""
    STOPPED = "stopped"
    """The guard refused a call that followed from the operation."""
    UNPLANNED = "unplanned"
    """The operation led to an opening, or to a denied change, that its plan lacked."""
    FORGOTTEN = "forgotten"
    """The owner had a remembered route forgotten."""
    POLICY_EDITED = "policy_edited"
    """The owner changed the policy file through the bridge."""
    ACCESS_CHANGED = "access_changed"
    """The owner let a client in, changed what it may do or ended it, or changed how the console is opened."""
    PRUNED = "pruned"
    """Retention records itself in the chain, so that a deleted head cannot pass for it."""


WITH_OUTCOMES = (AuditEvent.DONE, AuditEvent.SETTLED)


@dataclass(frozen=True, slots=True)
class Entry:
    """The content of one row of the audit log. It names hidden entities, so it is only for the owner."""

    event: AuditEvent
    client: str
    caller_id: str
    scope: str
    tool: str
    request: Mapping[str, Json]
    summary: str
    op_id: str | None = None
    trace_id: str | None = None
    decision: str | None = None
    effects: Sequence[Mapping[str, Json]] = ()
    """Each has `entity_id`, `name`, `kind`, `action`, `decision`, and where they apply `values`, `possible`,
    `same_as`, `implies`, `via`, `within`, `inside`, `service`, `step_service`, `unseen`, `asks`, `trustable`, `delay`,
    `lateness`, `rules`, `reason`, `knock_on`, `conditional`, `deferrable`, `deferred`, `unplanned`,
    `put_back`, `left_out` and `outcome`."""
    calls: Sequence[Mapping[str, Json]] = ()
    policy_hash: str | None = None
    approval_id: str | None = None
    approver: str | None = None
    contexts: Sequence[str] = ()
    """The hub's context IDs for the calls that it accepted."""
    trust_items: Sequence[str] = ()
    """The IDs that would end its asking, by which `policy trust` finds the entry."""
    approver_name: str | None = None
    """Whose phone it was, where `approver` is `phone`."""
    schedule: Mapping[str, Json] | None = None
    """The times of a request that is sent later or put back, as its answer gives them."""

    def times(self) -> ScheduleReport | None:
        """Return `schedule` as a tool's answer gives it, or None for a request that has no timing."""
        if not self.schedule:
            return None
        return ScheduleReport.model_validate(self.schedule)

    def reported_effects(self) -> list[EffectReport]:
        """Return `effects` as a tool's answer lists them."""
        reports = []
        for effect in self.effects:
            # A very long list ends in a mark that it was shortened.
            if not isinstance(effect, dict):
                continue
            if "left_out" in effect:
                effect = effect | {"reason": effect["left_out"]}
            reports.append(EffectReport.model_validate(effect, extra="ignore"))
        return reports


def owner_entry(event: AuditEvent, by: str, summary: str, request: Mapping[str, Json]) -> Entry:
    """Return the entry for something that the owner did. `by` says who did it, or where."""
    return Entry(event, by, by, "", event.replace("_", " "), request, summary)


def row_hash(previous_hash: str, seq: int, at: float, entry: str) -> str:
    """Return the hash of a row. Every stored log was hashed this way, so the formula can never change."""
    return hashlib.sha256(f"{previous_hash}\n{seq}\n{at:.6f}\n{entry}".encode()).hexdigest()


def append(connection: sqlite3.Connection, entry: Entry) -> None:
    """Redact the entry, and add it to the end of the chain.

    Call this inside `Database.write`, in the same transaction as whatever the entry records.
    """
    text = _stored_text(entry)
    last_row = connection.execute("SELECT hash FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
    previous_hash = last_row["hash"] if last_row else FIRST_HASH
    # Numbers are never used twice, so rows cut from the end leave a gap.
    counter = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'audit'").fetchone()
    seq = counter["seq"] + 1 if counter else 1
    at = time.time()
    connection.execute(
        "INSERT INTO audit (seq, at, entry, previous_hash, hash) VALUES (?, ?, ?, ?, ?)",
        (seq, at, text, previous_hash, row_hash(previous_hash, seq, at, text)),
    )


def _stored_text(entry: Entry) -> str:
    """Return the entry as redacted JSON, without its empty fields."""
    values = {}
    for field in fields(entry):
        value = getattr(entry, field.name)
        if value:
            values[field.name] = value
    return orjson.dumps(redact(values, depth=10, items=MOST_ITEMS, length=2000)).decode()
