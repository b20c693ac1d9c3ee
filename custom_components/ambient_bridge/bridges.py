"""Put a question to the bridge whose call it descends from. Several processes may serve one bridge.

Where two bridges use one Home Assistant, each is asked only about its own writes. A bridge that was away hears of the
last 100 refusals when it is back.
"""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .marks import Mark

ANSWER_SECONDS = 2


@dataclass(slots=True)
class Process:
    bridge: str
    name: str
    send: Callable[[dict[str, Any]], None]
    questions: dict[int, asyncio.Future[str]] = field(default_factory=dict)
    is_silent: bool = False
    """It has let a question go unanswered, so no call waits for it until it is heard from again."""


class Bridges:
    def __init__(self) -> None:
        self.processes: dict[object, Process] = {}
        """By their connection."""
        self._numbers = itertools.count()
        self._untold: deque[tuple[Mark, dict[str, Any]]] = deque(maxlen=100)

    async def ask(self, mark: Mark, call: dict[str, Any]) -> str:
        """Return `pass`, `stop` or `skip`, or `unsure` if the bridge gives none of them in time."""
        while process := self._process_for(mark):
            number = next(self._numbers)
            answer = process.questions[number] = asyncio.Future()
            process.send({"question": number, **call})
            try:
                await asyncio.wait([answer], timeout=ANSWER_SECONDS)
            finally:
                del process.questions[number]
            if not answer.done():
                process.is_silent = True
                break
            if not answer.cancelled():
                return answer.result()
        return "unsure"

    def answer(self, connection: object, number: int, answer: str) -> bool:
        """Take an answer, and tell whether the question was still waiting for one from this process."""
        self.heard_from(connection)
        process = self.processes.get(connection)
        if not process or number not in process.questions or process.questions[number].done():
            return False
        process.questions[number].set_result(answer)
        return True

    def heard_from(self, connection: object) -> None:
        """Ask a process again if it was silent, and tell it what it has missed."""
        if process := self.processes.get(connection):
            process.is_silent = False
            self.tell_refusals()

    def leave(self, connection: object) -> None:
        """Forget a process. Its open questions go to the next one of its bridge."""
        if process := self.processes.pop(connection, None):
            for question in process.questions.values():
                question.cancel()

    def tell_refusals(self, *new: tuple[Mark, dict[str, Any]]) -> None:
        """Tell each bridge that listens which calls were refused without its word. The others hear it later."""
        self._untold.extend(new)
        for mark, call in [self._untold.popleft() for _ in range(len(self._untold))]:
            if process := self._process_for(mark):
                process.send(call)
            else:
                self._untold.append((mark, call))

    def _process_for(self, mark: Mark) -> Process | None:
        """Return the process that made the call, or else that bridge's oldest, which is its server."""
        awake = [one for one in self.processes.values() if one.bridge == mark.bridge and not one.is_silent]
        return min(awake, key=lambda one: one.name != mark.sender, default=None)
