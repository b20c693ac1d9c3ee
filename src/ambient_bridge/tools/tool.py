"""How a tool is declared. A module of this package adds tools by decorating functions with `read_tool` or
`write_tool`: the docstring is the description, and the annotations give the two schemas."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, get_type_hints

from ambient_bridge.bridge import Bridge
from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.rules import Policy
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class Picture:
    content: bytes
    media_type: str


@dataclass(slots=True)
class ToolCall:
    """One call of one tool."""

    bridge: Bridge
    origin: Origin
    picture: Picture | None = None
    """Set by a tool, to go beside its answer."""
    chart: dict[str, Json] | None = None
    """Set by a tool, for the chart view. It never reaches the model's text."""

    @property
    def caller(self) -> Caller:
        return self.origin.caller

    async def home(self) -> VisibleHome:
        return await self.bridge.visible(self.caller)

    async def past(self) -> VisibleHome:
        """Return the home without the things whose history is hidden from the caller."""
        return (await self.home()).past()


Handler: TypeAlias = Callable[[ToolCall, Any], Awaitable[Answer]]


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    title: str
    handler: Handler
    scope: Scope = Scope.READ
    destructive: bool = False
    charted: bool = False
    offered: Callable[[Policy], bool] | None = None
    open_world: bool = False
    looks_back: bool = False
    """It tells of the past, so a `hide` with `history` takes it away."""
    only_reads: bool = field(default=False, kw_only=True)
    """It changes nothing, although it needs more than the scope `read`."""
    description: str = field(init=False)
    arguments: type[Arguments] = field(init=False)
    answer: type[Answer] = field(init=False)

    def __post_init__(self) -> None:
        _, arguments, answer = get_type_hints(self.handler).values()
        object.__setattr__(self, "description", " ".join((inspect.getdoc(self.handler) or "").split()))
        object.__setattr__(self, "arguments", arguments)
        object.__setattr__(self, "answer", answer)

    @property
    def writes(self) -> bool:
        """Whether it can change the home."""
        return self.scope is not Scope.READ and not self.only_reads


def read_tool(
    title: str, *, charted: bool = False, looks_back: bool = False, scope: Scope = Scope.READ
) -> Callable[[Handler], Tool]:
    """Make a tool of a function that only reads. One that `looks_back` takes its view from `ToolCall.past`."""
    return lambda handler: Tool(
        handler.__name__, title, handler, scope, charted=charted, looks_back=looks_back, only_reads=True
    )


def write_tool(
    title: str,
    *,
    destructive: bool,
    open_world: bool = False,
    scope: Scope = Scope.CONTROL,
    offered: Callable[[Policy], bool] | None = None,
) -> Callable[[Handler], Tool]:
    """Make a tool of a function that changes the home. Its hints follow OpenAI's definitions.

    ChatGPT decides by these hints whether to ask its user before a call.
    It is `destructive` if it can delete, overwrite what someone wrote, or do what cannot be called back.
    It is `open_world` if what it is asked to do can reach people or services outside the home.
    """
    return lambda handler: Tool(
        handler.__name__, title, handler, scope, destructive, offered=offered, open_world=open_world
    )
