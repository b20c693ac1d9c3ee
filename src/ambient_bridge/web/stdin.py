"""Standard input that a shutdown can stop reading. The SDK's own reader holds the process until another line comes."""

import sys

import anyio
import anyio.to_thread


class Stdin(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        # Not sys.stdin, whose lock the interpreter needs at exit and an abandoned read still holds.
        super().__init__(open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False))  # noqa: SIM115

    async def readline(self) -> str:
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)
