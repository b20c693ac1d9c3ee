"""MCP on standard input and output, ending as HTTP does: calls that were made get a few seconds to answer.

Left to itself, the SDK drops them at the end of input, and a signal cannot stop it until another line comes.
"""

import asyncio
import sys
from collections.abc import AsyncIterable
from concurrent.futures import Future
from threading import Thread
from typing import Any

import anyio
from anyio.abc import ObjectSendStream
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCError, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse

_Heard = SessionMessage | Exception


async def converse(server: Server[Any], stop: asyncio.Event, grace_seconds: float) -> None:
    """Until the input ends or `stop` is set."""
    to_server, heard = anyio.create_memory_object_stream[_Heard]()
    said, from_server = anyio.create_memory_object_stream[SessionMessage]()
    calls = _Calls()
    try:
        async with stdio_server(_Stdin(stop)) as (incoming, outgoing), outgoing, anyio.create_task_group() as group:
            group.start_soon(calls.relay, incoming, to_server, grace_seconds)
            group.start_soon(server.run, heard, said, server.create_initialization_options())
            async for item in from_server:
                await outgoing.send(item)
                if isinstance(item.message, JSONRPCResponse | JSONRPCError):
                    calls.settle(item.message.id)
    except* (BrokenPipeError, anyio.BrokenResourceError):
        pass  # the client has gone
    finally:
        from_server.close()


class _Calls:
    def __init__(self) -> None:
        self._unanswered: set[str] = set()
        self._settled = asyncio.Event()

    def settle(self, request_id: object) -> None:
        self._unanswered.discard(str(request_id))
        self._settled.set()

    async def relay(self, incoming: AsyncIterable[_Heard], server: ObjectSendStream[_Heard], grace: float) -> None:
        async with server:
            async for item in incoming:
                self._note(item)
                await server.send(item)
            with anyio.move_on_after(grace):
                while self._unanswered:
                    self._settled.clear()
                    await self._settled.wait()

    def _note(self, item: _Heard) -> None:
        match item:
            case SessionMessage(message=JSONRPCRequest() as request) if request.method != "subscriptions/listen":
                self._unanswered.add(str(request.id))
            case SessionMessage(message=JSONRPCNotification(method="notifications/cancelled", params=params)):
                self.settle((params or {}).get("requestId"))


class _Stdin(anyio.AsyncFile[str]):
    """It reaches its end early when `stop` is set."""

    def __init__(self, stop: asyncio.Event) -> None:
        # Not sys.stdin, whose lock the interpreter needs at exit and an abandoned read still holds.
        super().__init__(open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False))  # noqa: SIM115
        self._stopped = asyncio.create_task(stop.wait())

    async def readline(self) -> str:
        line: Future[str] = Future()
        # The interpreter waits at exit for the threads of any pool, and not for a daemon.
        Thread(target=self._read_into, args=[line], daemon=True).start()
        reading = asyncio.wrap_future(line)
        either: list[asyncio.Future[Any]] = [reading, self._stopped]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return "" if self._stopped.done() else reading.result()

    def _read_into(self, line: Future[str]) -> None:
        try:
            line.set_result(self.wrapped.readline())
        except OSError as error:
            line.set_exception(error)
