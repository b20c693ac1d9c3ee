"""What the hub made of one call that was sent to it."""

from dataclasses import dataclass
from enum import Enum, auto

CODE_REFUSED = "The code was refused."
"""The reason in the receipt for a call that a lock or an alarm turned down for its code."""


class Delivery(Enum):
    ACCEPTED = auto()
    ERROR = auto()
    """The hub reported a failure. The device may have moved all the same."""
    NO_REPLY = auto()
    NOT_SENT = auto()


@dataclass(frozen=True, slots=True)
class Receipt:
    delivery: Delivery
    context_id: str | None = None
    reason: str | None = None
