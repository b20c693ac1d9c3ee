"""What the bridge knows of Home Assistant without asking. The transport keeps it up to date, and a `Hub` shows it."""

from ambient_bridge.errors import BridgeError, HubUnreachable
from ambient_bridge.home.home import Home


class HubStatus:
    """The mirrored home, and how the connection to it stands."""

    def __init__(self) -> None:
        self.home = Home()
        """The home as it was last seen. Only what `Hub.current()` returns may be served."""
        self.problem: BridgeError | None = HubUnreachable("The bridge is still connecting to Home Assistant.")
        """The reason why the bridge is not connected, or None while it is."""
        self.is_admin: bool | None = None
        """Whether the token is an administrator's, or None before the first sign-in."""
        self.user_id: str | None = None
        """The ID of the token's user in Home Assistant, or None before the first sign-in."""
        self.connections = 0
        """How often the bridge has connected. What was cached under an earlier count may have missed events."""
