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
        self._checking = asyncio.Lock()
        hub.on_event(f"{DOMAIN}_guard_changed", self._notice)

    async def is_active(self) -> bool:
        """Tell whether the guard will ask about what follows from a call. From then on its questions are heard."""
        async with self._checking:
            # The guard is checked anew on each connection, and whenever it announces that it has started or stopped.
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
        """Tell whether the guard is active, and if so subscribe to its questions, once for each connection."""
        if not self._changes:
            home = await self._hub.current()
            if DOMAIN not in home.info.components:
                return False
        check = await check_guard(self._hub)
        if check.status is not GuardStatus.ACTIVE:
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
        call = RealCall(
            service=event["service"],
            data=data,
            context_id=event["context"],
            automations=tuple(event["automations"]),
            knock_on=event["knock_on"],
            enclosing=tuple(tuple(outer_call) for outer_call in event["enclosing"]),
        )
        assert self._on_question
        self._on_question(GuardQuestion(event.get("question"), event["tag"], call))
