"""One request to change the home, as it stands on record."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from ambient_bridge.approvals.change_table import Row
from ambient_bridge.approvals.remembering import Remembered, TrustOffer
from ambient_bridge.approvals.schedule import StoredSchedule
from ambient_bridge.contract.operations import OperationReport, Outcome
from ambient_bridge.home.caller import Caller
from ambient_bridge.redaction import Json

APPROVAL_SECONDS = 300
MOST_CODE_TRIES = 3
WATCH_SECONDS = 3600
"""No operation is watched for longer, so this is how long a script or an automation may run."""


class Stage(StrEnum):
    """How far an operation has come. `PENDING` waits for the owner, and `DONE` was sent, whatever the outcome."""

    PENDING = "pending"
    SCHEDULED = "scheduled"
    WATCHING = "watching"
    SENDING = "sending"
    DONE = "done"
    DENIED = "denied"
    DECLINED = "declined"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


WAITING = (Stage.SCHEDULED, Stage.WATCHING)
"""The stages of an operation that may be sent, and waits for its time or for a state."""


@dataclass(frozen=True, slots=True)
class Question:
    """What the owner is asked, in the bridge's words."""

    title: str
    """Such as `Unlock Main Entrance?`. It may name hidden entities, so it is not for the caller."""
    caller_title: str
    codes: Mapping[str, str] = field(default_factory=dict)
    """The names, by entity ID, of the devices whose code the owner must type."""
    owner_only: bool = False
    """An answer given inside the client does not count."""
    detail: str | None = None
    outline: str = ""
    """The `outline` of the plan that the owner is shown."""
    offer: TrustOffer | None = None
    """What an approval for an hour or for always would trust. Without one, it can be approved only once."""
    refusals: int = 0
    """How many tries have ended in a refused code."""
    sent: list[str] = field(default_factory=list)
    """The entities whose steps those tries did send."""
    table: list[Row] = field(default_factory=list)
    """What `detail` says, where a page can show it as a table."""
    warnings: list[str] = field(default_factory=list)
    """What the owner must not miss, and could not tell from the effects or from `detail`."""

    @property
    def to_read(self) -> list[str]:
        """Return the lines of `detail` and `warnings`, for a place that cannot show the console's page."""
        lines = (self.detail or "").splitlines()
        for warning in self.warnings:
            lines.append(f"⚠ {warning}")
        return lines

    @property
    def tries_left(self) -> int:
        """How many more times a code may be typed."""
        return MOST_CODE_TRIES - self.refusals

    @property
    def refusal(self) -> str:
        """What the owner is told after a refused code."""
        left = "One try is" if self.tries_left == 1 else f"{self.tries_left} tries are"
        return f"The code was refused by {' and '.join(self.codes.values())}. {left} left."


@dataclass(frozen=True, slots=True)
class Memento:
    """What `ha_undo` needs about one entity that an operation changed."""

    entity_id: str
    action: str
    values: Mapping[str, Json]
    state_before: str
    attributes_before: Mapping[str, Json]
    state_after: str
    attributes_after: Mapping[str, Json]
    kept: Json = None
    """The step's `undo_data`. Operations are stored with these field names."""


@dataclass(frozen=True, slots=True)
class Operation:
    """A request on record, from its first verdict to its outcome. Its caller and `op_id` identify it."""

    caller: Caller
    op_id: str
    tool: str
    arguments: Mapping[str, Json] | None
    """The tool's arguments. They are stored only until the operation is sent or ends."""
    arguments_hash: str
    stage: Stage
    digest: str
    """The digest of its plan, which is what an approval covers."""
    report: OperationReport
    """For the caller. While sending, it is what stands if the bridge dies: every outcome unknown."""
    owner_report: OperationReport
    """The same, with hidden entities named."""
    created_at: float
    approval_id: str | None = None
    question: Question | None = None
    expires_at: float | None = None
    approver: str | None = None
    sender: str | None = None
    """The bridge process that sends it."""
    sent_at: float | None = None
    ended_at: float | None = None
    mementos: tuple[Memento, ...] = ()
    trace_id: str | None = None
    weight: int = 0
    """How many entities it moves, which is what the rate limit counts."""
    parts: tuple[str, ...] = ()
    """For a batch, the `op_id`s of its operations."""
    watched: tuple[int, ...] = ()
    """The positions, in the owner's report, of the effects whose outcome may still change. `sender` watches them."""
    approver_name: str | None = field(default=None, kw_only=True)
    """Who answered, where `approver` says only that it was the phone."""
    remembered: Remembered | None = None
    schedule: StoredSchedule | None = field(default=None, kw_only=True)
    """Set for a request that is sent later or put back, and for the putting back."""

    @property
    def is_underway(self) -> bool:
        """Whether a device of it is still on its way, or a routine still runs."""
        if not self.watched and time.time() > (self.ended_at or 0) + WATCH_SECONDS:
            return False  # Database version 5 has operations whose end nothing watched for.
        return any(effect.outcome is Outcome.IN_PROGRESS for effect in self.owner_report.effects)

    @property
    def sending_key(self) -> object:
        """Return a key that is equal for operations which are sent as one, as the repeats under one approval are."""
        return self.approval_id or (self.caller.id, self.op_id)
