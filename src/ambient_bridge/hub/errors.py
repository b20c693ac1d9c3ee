"""The ways in which one command to Home Assistant can fail, for the readers and the writer to tell apart."""

from ambient_bridge.errors import HubError, HubUnreachable


class NoReply(HubUnreachable):
    """The command left, and may have been carried out."""


class Refused(HubError):
    """The hub answered with an error. Its text may hold anything, so `reason` is the part to act on."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(f"Home Assistant answered: {message}")
        self.reason = reason


class MessageTooLarge(NoReply):
    """The hub began a message over the socket's limit, which ended the connection."""
