"""One way to call the tools, wherever the bridge is. The commands here know nothing that a client would not."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from ambient_bridge.errors import BridgeError

Data: TypeAlias = dict[str, Any]
"""JSON as a tool gives it."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    data: Data
    chart: Data | None = None
    image: bytes | None = None


class ToolClient(Protocol):
    async def call(self, tool: str, arguments: Mapping[str, object]) -> ToolResult:
        """A tool's failure is raised."""

    async def tools(self) -> list[Data]:
        """Those that this caller may use, as MCP lists them."""

    def changes(self) -> AbstractAsyncContextManager[AsyncIterator[Data]]:
        """Readings of the change feed, from the moment of entering."""


def given(**arguments: object) -> dict[str, object]:
    """Without the options that were left out. One that was given blank goes on, so that the tool can object."""
    return {name: value for name, value in arguments.items() if value is not None and value is not False}


def failure(body: Data) -> BridgeError:
    """The error that a tool's `{error, message, hint}` stands for."""
    kind = next((kind for kind in BridgeError.__subclasses__() if kind.code == body.get("error")), BridgeError)
    return kind(body["message"], body.get("hint"), candidates=body.get("candidates", ()))
