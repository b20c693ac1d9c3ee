"""One way to call the tools, wherever the bridge is. The commands here know nothing that a client would not."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from cyclopts import Group, Parameter

from ambient_bridge.errors import BridgeError, InvalidArgument
from ambient_bridge.home.caller import Scope

Data: TypeAlias = dict[str, Any]
"""JSON as a tool gives it."""


@dataclass(frozen=True, slots=True)
class Result:
    data: Data
    chart: Data | None = None
    image: bytes | None = None


class Face(Protocol):
    async def call(self, tool: str, arguments: Mapping[str, object]) -> Result:
        """A tool's failure is raised."""

    async def tools(self) -> list[Data]:
        """Those that this caller may use, as MCP lists them."""

    def changes(self) -> AbstractAsyncContextManager[AsyncIterator[Data]]:
        """Readings of the change feed, from the moment of entering."""


@Parameter(name="*", group=Group("Which bridge"))
@dataclass(frozen=True, kw_only=True)
class Where:
    url: str | None = None
    """A running bridge, called with the token in AMBIENT_BRIDGE_TOKEN. Without it, this process is the bridge."""
    scope: Scope | None = None
    """What this process may ask for, as the client `cli`. Without it, control."""

    def open(self) -> AbstractAsyncContextManager[Face]:
        if self.url is None:
            from ambient_bridge.cli.shell.local import local_face

            return local_face(self.scope or Scope.CONTROL)
        if self.scope:
            raise InvalidArgument("--scope does not go with --url.", "There the token has a scope of its own.")
        from ambient_bridge.cli.shell.remote import remote_face

        return remote_face(self.url)


HERE = Where()


def given(**arguments: object) -> dict[str, object]:
    """Without the options that were left out. One that was given blank goes on, so that the tool can object."""
    return {name: value for name, value in arguments.items() if value is not None and value is not False}


def failure(body: Data) -> BridgeError:
    """The error that a tool's `{error, message, hint}` stands for."""
    kind = next((kind for kind in BridgeError.__subclasses__() if kind.code == body.get("error")), BridgeError)
    return kind(body["message"], body.get("hint"), candidates=body.get("candidates", ()))
