"""Put a question to the bridge whose call it descends from. Several processes may serve one bridge."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .marks import Mark

ANSWER_SECONDS = 2


@dataclass(slots=True)
class Process:
    bridge: str
    name: str
    send: Callable[[dict[str, Any]], None]
    is_silent: bool = False
    """It has let a question go unanswered, so no call waits for it until it answers one."""


class Bridges:
    def __init__(self) -> None:
        self.processes: dict[object, Process] = {}
        """By their connection."""
        self._numbers = itertools.count()
        self._questions: dict[int, asyncio.Future[str]] = {}
        self._untold: deque[tuple[Mark, dict[str, Any]]] = deque(maxlen=100)

    async def ask(self, mark: Mark, call: dict[str, Any]) -> str:
        """Return `pass`, `stop` or `skip`, or `unsure` if the bridge gives none of them in time."""
        if (process := self._process_for(mark)) is None:
            return "unsure"
        number = next(self._numbers)
        answer = self._questions[number] = asyncio.get_running_loop().create_future()
        process.send({"question": number, **call})
        try:
            return await asyncio.wait_for(answer, ANSWER_SECONDS)
        except TimeoutError:
            process.is_silent = True
            return "unsure"
        finally:
            del self._questions[number]

    def answer(self, connection: object, number: int, answer: str) -> bool:
        """Take an answer, and tell whether it came in time."""
        if process := self.processes.get(connection):
            process.is_silent = False
        self.tell_refusals()
        if (question := self._questions.get(number)) is None or question.done():
            return False
        question.set_result(answer)
        return True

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
