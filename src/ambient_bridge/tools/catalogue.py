"""Every tool, and the one way to call one. Whatever goes wrong comes back as an error reply."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache

import orjson
import structlog

from ambient_bridge import tools
from ambient_bridge.bridge import Bridge
from ambient_bridge.contract.answers import render
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.discovery import modules_of
from ambient_bridge.errors import BridgeError, Forbidden, NotFound
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.visible import ONLY_THE_PRESENT
from ambient_bridge.redaction import Json
from ambient_bridge.tools.tool import Picture, Tool, ToolCall

_COMMAND = "`ambient-bridge "
_WITHOUT_A_SHELL = "Only the owner can put that right. The app's log in Home Assistant says more."

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    data: dict[str, Json]
    is_error: bool = False
    picture: Picture | None = None
    chart: dict[str, Json] | None = None


@cache
def all_tools() -> Mapping[str, Tool]:
    """By name, reads first."""
    modules = modules_of(tools)
    found = [item for module in modules for item in vars(module).values() if isinstance(item, Tool)]
    return {tool.name: tool for tool in sorted(found, key=lambda tool: (tool.writes, tool.name))}


def tools_for(bridge: Bridge, caller: Caller) -> list[Tool]:
    return [tool for tool in all_tools().values() if not _barred(bridge, caller, tool)]


def _barred(bridge: Bridge, caller: Caller, tool: Tool) -> Forbidden | None:
    if tool.writes and bridge.settings.read_only:
        how = "turn it off on the app's Configuration tab" if bridge.settings.is_app else "set READ_ONLY=false"
        return Forbidden("The bridge is in read-only mode.", f"The owner can {how} and restart it.")
    if not caller.scope.covers(tool.scope):
        return Forbidden(f"{tool.name} needs the scope {tool.scope}, and this client has {caller.scope}.")
    if tool.offered and not tool.offered(bridge.policy.current()):
        return Forbidden(f"The policy does not offer {tool.name}.")
    return history_refusal(bridge, caller) if tool.looks_back else None


def history_refusal(bridge: Bridge, caller: Caller) -> Forbidden | None:
    """Return the error for any question about the past, if the policy hides all of that from this caller."""
    if bridge.policy.current().hides_all_history_from(caller):
        return Forbidden("The home's history is hidden from this client.", ONLY_THE_PRESENT)
    return None


async def invoke(bridge: Bridge, origin: Origin, name: str, given: Mapping[str, object]) -> Reply:
    with structlog.contextvars.bound_contextvars(**({"trace_id": origin.trace_id} if origin.trace_id else {})):
        try:
            reply = await _invoke(ToolCall(bridge, origin), name, given)
        except BridgeError as error:
            is_unusable = bridge.settings.is_app and _COMMAND in error.hint
            reply = failure(error, hint=_WITHOUT_A_SHELL if is_unusable else None)
        except Exception:  # the request's boundary: the cause goes to the log, not to the model
            log.exception("A tool failed", tool=name)
            reply = failure(BridgeError("The bridge met an error of its own."))
        log.debug("Tool called", tool=name, client=origin.caller.name, error=reply.is_error and reply.data["error"])
    return reply


async def _invoke(call: ToolCall, name: str, given: Mapping[str, object]) -> Reply:
    if not (tool := all_tools().get(name)):
        near = get_close_matches(name[:80], [tool.name for tool in tools_for(call.bridge, call.caller)])
        raise NotFound(f"There is no tool called {name[:80]!r}.", "List the tools again.", candidates=near)
    try:
        if refusal := _barred(call.bridge, call.caller, tool):
            raise refusal
        arguments = tool.arguments.parse(given)
    except BridgeError as error:
        if tool.writes:
            await call.bridge.pipeline.record_refusal(call.origin, name, given, error)
        raise
    rendered = render(await tool.handler(call, arguments), getattr(arguments, "cursor", None))
    return Reply(rendered.text, rendered.data, picture=call.picture, chart=call.chart)


def failure(error: BridgeError, *, hint: str | None = None) -> Reply:
    """Return the reply for an error, with another hint in the place of its own if one is given."""
    body = error.as_json() | {"hint": hint or error.hint}
    return Reply(orjson.dumps(body).decode(), body, is_error=True)
