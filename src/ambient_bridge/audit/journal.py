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
    """For the owner's eyes: hidden entities are named here."""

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
        """Return `schedule` as an answer gives it."""
        return ScheduleReport.model_validate(self.schedule) if self.schedule else None

    def reported_effects(self) -> list[EffectReport]:
        """Return the effects as an answer lists them. A very long list ends in a mark that it was shortened."""
        stored = [effect for effect in self.effects if isinstance(effect, dict)]
        told = [effect | {"reason": effect["left_out"]} if "left_out" in effect else effect for effect in stored]
        return [EffectReport.model_validate(effect, extra="ignore") for effect in told]


def owner_entry(event: AuditEvent, by: str, summary: str, request: Mapping[str, Json]) -> Entry:
    """Return the entry for something that the owner did. `by` says who did it, or where."""
    return Entry(event, by, by, "", event.replace("_", " "), request, summary)


def row_hash(previous_hash: str, seq: int, at: float, entry: str) -> str:
    return hashlib.sha256(f"{previous_hash}\n{seq}\n{at:.6f}\n{entry}".encode()).hexdigest()


def append(connection: sqlite3.Connection, entry: Entry) -> None:
    """Call it inside `Database.write`, in the same transaction as whatever it records."""
    given = {f.name: value for f in fields(entry) if (value := getattr(entry, f.name))}
    text = orjson.dumps(redact(given, depth=10, items=MOST_ITEMS, length=2000)).decode()
    last = connection.execute("SELECT hash FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
    # Numbers are never used twice, so rows cut from the end leave a gap.
    used = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'audit'").fetchone()
    seq, previous, at = used["seq"] + 1 if used else 1, last["hash"] if last else FIRST_HASH, time.time()
    connection.execute(
        "INSERT INTO audit (seq, at, entry, previous_hash, hash) VALUES (?, ?, ?, ?, ?)",
        (seq, at, text, previous, row_hash(previous, seq, at, text)),
    )
