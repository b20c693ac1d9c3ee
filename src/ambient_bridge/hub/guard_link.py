"""Hear the guard's questions and answer them. It sends the guard's `subscribe` and `answer` commands, and no other.

An answer lets a waiting call go ahead or stops it, so an import contract keeps this module for the follower.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from ambient_bridge.errors import BridgeError
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.guard import DOMAIN, GuardAnswer, GuardQuestion, GuardStatus, check_guard
from ambient_bridge.hub.lineage import RealCall
from ambient_bridge.hub.transport import transport_of


class GuardLink:
    """One process's link to the guard. With no `on_question` it only knows whether there is one."""

    def __init__(self, hub: Hub, bridge: str, sender: str, on_question: Callable[[GuardQuestion], None] | None) -> None:
        self._hub, self._on_question = hub, on_question
        self.bridge, self.sender = bridge, sender
        self.was_active = False
        """What `is_active` last said."""
        self._changes = 0
        self._checked: tuple[int, int] | None = None
        self._subscribed_on: int | None = None
        self._turn = asyncio.Lock()
        hub.on_event(f"{DOMAIN}_guard_changed", self._notice)

    async def is_active(self) -> bool:
        """Tell whether the guard will ask about what follows from a call. From then on its questions are heard."""
        async with self._turn:
            while (version := (self._hub.connections, self._changes)) != self._checked:
                try:
                    self.was_active = await self._attach()
                except BridgeError:
                    self.was_active = False
                    break
                self._checked = version
        return self.was_active

    async def answer(self, number: int, answer: GuardAnswer) -> bool:
        """Answer a question, and tell whether the guard was still waiting for that."""
        fields = {"question": number, "answer": answer}
        socket = await transport_of(self._hub).socket()
        return bool(await socket.command(f"{DOMAIN}/answer", fields))

    async def _attach(self) -> bool:
        is_loaded = self._changes or DOMAIN in (await self._hub.current()).info.components
        if not is_loaded or (await check_guard(self._hub)).status is not GuardStatus.ACTIVE:
            return False
        socket = await transport_of(self._hub).socket()
        connection = self._hub.connections
        if self._on_question and self._subscribed_on != connection:
            await socket.subscribe(f"{DOMAIN}/subscribe", {"bridge": self.bridge, "sender": self.sender}, self._hear)
            self._subscribed_on = connection
        return True

    def _notice(self, _event: object) -> None:
        self._changes += 1

    def _hear(self, event: dict[str, Any]) -> None:
        data = event["data"] if isinstance(event["data"], dict) else {}
        enclosing = tuple(map(tuple, event["enclosing"]))
        way = (tuple(event["automations"]), event["knock_on"], enclosing)
        call = RealCall(event["service"], data, event["context"], *way)
        assert self._on_question
        self._on_question(GuardQuestion(event.get("question"), event["tag"], call))
