"""What the hub made of one call that was sent to it."""

from dataclasses import dataclass
from enum import Enum, auto

CODE_REFUSED = "The code was refused."
"""The reason in the receipt for a call that a lock or an alarm turned down for its code."""


class Delivery(Enum):
    """How far a call got."""

    ACCEPTED = auto()
    """The hub reported success. Whether the device followed is for verification to find out."""
    ERROR = auto()
    """The hub reported a failure. The device may have moved all the same."""
    NO_REPLY = auto()
    """The call left and no answer came, so it may have been carried out."""
    NOT_SENT = auto()
    """The call was certainly not carried out."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """What is known of one call straight after sending it."""

    delivery: Delivery
    context_id: str | None = None
    """The context that Home Assistant gave an accepted service call. The changes that it causes carry the same."""
    reason: str | None = None
    """Why the call was not accepted."""
