"""The options that choose which bridge a command calls. Only the chosen client is imported, as each is slow to load."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from cyclopts import Group, Parameter

from ambient_bridge.cli.shell.client import ToolClient
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Scope


@Parameter(name="*", group=Group("Which bridge"))
@dataclass(frozen=True, kw_only=True)
class Where:
    url: str | None = None
    """A running bridge, called with the token in AMBIENT_BRIDGE_TOKEN. Without it, this process is the bridge."""
    scope: Scope | None = None
    """What this process may ask for, as the client `cli`. Without it, control."""

    def open(self) -> AbstractAsyncContextManager[ToolClient]:
        if self.url is None:
            from ambient_bridge.cli.shell.local import local_client

            return local_client(self.scope or Scope.CONTROL)
        if self.scope:
            raise InvalidArgument("--scope does not go with --url.", "There the token has a scope of its own.")
        from ambient_bridge.cli.shell.remote import remote_client

        return remote_client(self.url)


HERE = Where()
