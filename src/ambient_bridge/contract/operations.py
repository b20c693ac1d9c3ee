"""What every write tool answers."""

from enum import StrEnum
from typing import Any

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.effects import Decision

UNAVAILABLE = "It is unavailable."
"""The reason of an effect that was skipped because its device could not be reached."""
RAN_IN_PART = "It ran in part."
"""How the reason of an `unverified` routine starts, where some of its steps are known not to have been done."""


class Status(StrEnum):
    """What has become of a request. `done` says that it was sent, and each effect's `Outcome` says how it went."""

    DRY_RUN = "dry_run"
    DENIED = "denied"
    PENDING = "pending"
    DECLINED = "declined"
    EXPIRED = "expired"
    DONE = "done"
    SCHEDULED = "scheduled"
    WATCHING = "watching"
    CANCELLED = "cancelled"


class Outcome(StrEnum):
    """What was seen to come of one effect."""

    VERIFIED = "verified"
    UNCHANGED = "unchanged"
    IN_PROGRESS = "in_progress"
    UNVERIFIED = "unverified"
    FAILED = "failed"
    UNKNOWN = "unknown"
    SKIPPED = "skipped"
    STOPPED = "stopped"


class EffectReport(Answer):
    """One effect, with the policy's verdict on it and, once it is sent, its outcome."""

    entity_id: str
    name: str | None = None
    action: str | None = None
    values: dict[str, Any] = Field(default_factory=dict)
    directions: dict[str, int] = Field(default_factory=dict)
    via: list[str] = Field(default_factory=list)
    knock_on: bool | None = None
    conditional: bool | None = None
    unplanned: bool | None = None
    deferred: bool | None = None
    supplied: bool | None = None
    put_back: bool | None = None
    step_service: str | None = None
    decision: Decision | None = None
    rules: list[str] = Field(default_factory=list)
    outcome: Outcome | None = None
    state: str | None = None
    reason: str | None = None


class CallReport(Answer):
    """One call to Home Assistant, without any code or other private data."""

    service: str
    entity_id: str | None = None
    data: dict[str, Any] = Field(default_factory=dict)


class ApprovalReport(Answer):
    """The approval that a pending request waits for, and where the owner can answer it."""

    id: str
    url: str | None = None
    expires_at: str


class ScheduleReport(Answer):
    """When a request is sent or put back, or which state it waits for."""

    at: str | None = None
    duration: str | None = None
    put_back_at: str | None = None
    put_back_op_ids: list[str] = Field(default_factory=list)
    follows: str | None = None
    when: str | None = None
    until: str | None = None


class OperationReport(Answer):
    """The answer to one request: the decision, what has become of it, and its effects."""

    op_id: str | None = None
    decision: Decision
    status: Status
    summary: str
    effects: list[EffectReport] = Field(default_factory=list)
    omitted_effects: int | None = None
    calls: list[CallReport] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    trust_items: list[str] | None = None
    approval: ApprovalReport | None = None
    schedule: ScheduleReport | None = None
    cli: str | None = None


class Listed(Answer):
    """An operation among others, or the error that kept one of a batch from becoming one."""

    op_id: str | None = None
    decision: Decision | None = None
    status: Status | None = None
    summary: str | None = None
    effects: list[EffectReport] | None = None
    omitted_effects: int | None = None
    calls: list[CallReport] | None = None
    notes: list[str] | None = None
    trust_items: list[str] | None = None
    approval: ApprovalReport | None = None
    schedule: ScheduleReport | None = None
    cli: str | None = None
    error: str | None = None
    message: str | None = None
    hint: str | None = None
    candidates: list[str] | None = None


class OperationList(Listed):
    """One operation, or a batch with its operations, or a caller's recent ones."""

    operations: list[Listed] | None = None
