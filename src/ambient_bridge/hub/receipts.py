"""What the hub made of one call that was sent to it."""

from dataclasses import dataclass
from enum import Enum, auto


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
