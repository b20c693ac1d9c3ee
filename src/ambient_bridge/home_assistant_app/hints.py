"""The advice that errors give by default, for an owner who has no shell, no `.env` and no token to replace."""

from ambient_bridge.errors import BridgeError, ConfigurationError, HubUnauthorized, HubUnreachable, StorageError
from ambient_bridge.web.refusals import Unauthorized

APP_HINTS: dict[type[BridgeError], str] = {
    BridgeError: "The app's Log tab in Home Assistant has the details.",
    ConfigurationError: "Open Ambient Bridge in Home Assistant: its Status page checks the whole set-up.",
    HubUnauthorized: "Restart the Ambient Bridge app, which gives it a new token.",
    HubUnreachable: "Home Assistant may be restarting. The bridge connects again by itself.",
    StorageError: "Check that Home Assistant's disk has space left, and restart the Ambient Bridge app.",
    Unauthorized: "Sign in with OAuth, or send `Authorization: Bearer TOKEN` with one from the console's Clients page.",
}


def use_app_hints() -> None:
    """Make these the default hints for the rest of the process, wherever the error is raised."""
    for error_type, hint in APP_HINTS.items():
        error_type.default_hint = hint
