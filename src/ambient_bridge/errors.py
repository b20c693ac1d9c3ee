"""Every failure that a user can meet: a stable `code`, a message that names the cause, and a `hint` at the fix."""

from collections.abc import Sequence
from typing import ClassVar

from ambient_bridge.redaction import Json, redact, redact_text

MOST_CANDIDATES = 10
"""How many of the things that a name may mean an error lists."""


class BridgeError(Exception):
    code: ClassVar[str] = "internal_error"
    default_hint: ClassVar[str] = "The bridge's log has the details."

    def __init__(
        self, message: str, hint: str | None = None, *, candidates: Sequence[str] = (), lines: Sequence[str] = ()
    ) -> None:
        self.message = str(redact(message, length=2000))
        self.hint = str(redact(hint or self.default_hint, length=2000))
        self.candidates = [str(redact(candidate, length=300)) for candidate in candidates]
        self.lines = [redact_text(line) for line in lines]
        """Text for the owner to copy, to which the hint refers."""
        super().__init__(self.message)

    def as_json(self) -> dict[str, Json]:
        body: dict[str, Json] = {"error": self.code, "message": self.message, "hint": self.hint}
        if self.lines:
            body["lines"] = list(self.lines)
        return body | {"candidates": list(self.candidates)} if self.candidates else body


class NotFound(BridgeError):
    code = "not_found"
    default_hint = "Look for it with ha_search_entities."


class Ambiguous(BridgeError):
    code = "ambiguous"
    default_hint = "Repeat the request with the ID of one of the candidates."


class InvalidArgument(BridgeError):
    code = "invalid_argument"
    default_hint = "Correct the argument and try again."


class Unsupported(BridgeError):
    code = "unsupported"
    default_hint = "ha_get_entity lists what an entity takes."


class Forbidden(BridgeError):
    code = "forbidden"
    default_hint = "ha_get_permissions says what this client may do. Only the owner can change it."


class RateLimited(BridgeError):
    code = "rate_limited"
    default_hint = "Wait a minute and try again."


class HubUnreachable(BridgeError):
    code = "hub_unreachable"
    default_hint = "Check that Home Assistant is running and that HOME_ASSISTANT_URL is its address."


class HubUnauthorized(BridgeError):
    code = "hub_unauthorized"
    default_hint = (
        "Create a long-lived access token in your Home Assistant profile, set HOME_ASSISTANT_TOKEN to it, "
        "and restart the bridge."
    )


class HubAdminRequired(BridgeError):
    code = "hub_admin_required"
    default_hint = "To use this, give the bridge the token of a Home Assistant administrator."


class HubError(BridgeError):
    code = "hub_error"
    default_hint = "Home Assistant's log may say more."


class ConfigurationError(BridgeError):
    """A setting or the policy file is wrong. The owner can fix it; a client cannot."""

    code = "configuration_error"
    default_hint = "`ambient-bridge doctor` checks the whole set-up."


class ReadOnlyPolicy(ConfigurationError):
    """The policy file cannot be written. `lines` are what the owner can add by hand."""

    default_hint = "Make the file and its folder writable, or edit it yourself."


class ChangedMeanwhile(ConfigurationError):
    """The policy file is no longer the one on which an edit was based."""

    default_hint = "Look at what would change now, and save again."


class StorageError(BridgeError):
    code = "storage_error"
    default_hint = "Check that DATA_DIR is writable, has space left, and is not locked by another program."
