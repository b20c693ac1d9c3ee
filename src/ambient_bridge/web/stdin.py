"""Standard input that a shutdown can stop reading. The SDK's own reader holds the process until another line comes."""

import asyncio
import sys
from concurrent.futures import Future
from threading import Thread

import anyio


class Stdin(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        # Not sys.stdin, whose lock the interpreter needs at exit and an abandoned read still holds.
        super().__init__(open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False))  # noqa: SIM115

    async def readline(self) -> str:
        line: Future[str] = Future()
        line.set_running_or_notify_cancel()
        # The interpreter waits at exit for the threads of any pool, and not for a daemon.
        Thread(target=self._read_into, args=[line], daemon=True).start()
        return await asyncio.wrap_future(line)

    def _read_into(self, line: Future[str]) -> None:
        try:
            line.set_result(self.wrapped.readline())
        except OSError as error:
            line.set_exception(error)
