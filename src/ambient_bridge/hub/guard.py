"""The guard, which is an optional integration in the hub: whether it is there, and the questions that it asks."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ambient_bridge.errors import BridgeError, Unsupported
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.lineage import RealCall

PROTOCOL = 1
"""The version of the guard's commands that this bridge speaks."""
_DOMAIN = "ambient_bridge"
_COPY = (
    "Update the guard and the bridge to the same release, the guard in HACS or by copying its folder again. "
    "Then restart Home Assistant."
)


class GuardStatus(StrEnum):
    ABSENT = "absent"
    NOT_RUNNING = "not_running"
    NEEDS_ADMIN = "needs_admin"
    OTHER_VERSION = "other_version"
    ACTIVE = "active"


class GuardAnswer(StrEnum):
    PASS = "pass"
    STOP = "stop"
    """The call fails, which ends its run."""
    SKIP = "skip"
    """The call is left out, and its run goes on."""
    UNSURE = "unsure"
    """The guard does as it would if the bridge were gone."""


@dataclass(frozen=True, slots=True)
class GuardCheck:
    status: GuardStatus
    message: str
    fix: str | None = None


@dataclass(frozen=True, slots=True)
class Fallback:
    """What the guard is to refuse if the bridge cannot be asked. A call is written `domain.service entity_id`."""

    denied: Sequence[str]
    openings: Sequence[str]
    guarded: Sequence[str]
    """The entities whose own actions may be openings, as a template cover's relay is."""


@dataclass(frozen=True, slots=True)
class Marking:
    """What the guard is given with a call: which bridge and process to ask about what follows, and under what tag."""

    bridge: str
    sender: str
    tag: str
    fallback: Fallback

    def as_fields(self) -> dict[str, object]:
        """Return it as the guard's command takes it."""
        lists = {"denied": self.fallback.denied, "openings": self.fallback.openings, "guarded": self.fallback.guarded}
        return {"bridge": self.bridge, "sender": self.sender, "tag": self.tag, **lists}


@dataclass(frozen=True, slots=True)
class MarkedCall(ServiceCall):
    """A call that goes through the guard, or is not sent at all."""

    marking: Marking = field(kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class GuardQuestion:
    number: int | None
    """None where it is no question any more: the guard has refused the call, as the bridge did not answer."""
    tag: str
    call: RealCall


async def check_guard(hub: Hub) -> GuardCheck:
    """Ask the hub whether it has a guard that this bridge can use. With the hub down, it raises as any read does."""
    entries = []
    with suppress(Unsupported):
        entries = await hub.query("config_entries/get", domain=_DOMAIN)
    if not any(entry.get("domain") == _DOMAIN for entry in entries):
        fix = (
            "It is optional. It stops what a plan cannot foresee, so that fewer requests ask. Download it with HACS as "
            "docs/guard.md shows, restart Home Assistant, and add Ambient Bridge guard under Settings → Devices & "
            "services."
        )
        return GuardCheck(GuardStatus.ABSENT, "The guard is not installed in Home Assistant.", fix)
    if not hub.is_admin:
        message = "The guard is installed, but is not used, as the bridge's token is not an administrator's."
        fix = (
            "In Home Assistant, under Settings → People, make the bridge's user an administrator. "
            "Then restart the bridge."
        )
        return GuardCheck(GuardStatus.NEEDS_ADMIN, message, fix)
    info: dict[str, Any] = {}
    with suppress(Unsupported):
        info = await hub.query(f"{_DOMAIN}/info")
    if not info.get("active"):
        fix = "In Home Assistant, under Settings → Devices & services, enable or reload Ambient Bridge guard."
        message = "The guard is installed, but is not running, so it stops nothing."
        return GuardCheck(GuardStatus.NOT_RUNNING, message, fix)
    if info.get("protocol") != PROTOCOL:
        message = (
            f"The guard's version does not fit this bridge's, so it is not used. This bridge needs protocol {PROTOCOL}."
        )
        return GuardCheck(GuardStatus.OTHER_VERSION, message, _COPY)
    return GuardCheck(GuardStatus.ACTIVE, "The guard is running, and its version fits.")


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
        hub.on_event(f"{_DOMAIN}_guard_changed", self._notice)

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
        return bool(await (await self._hub.socket()).command(f"{_DOMAIN}/answer", fields))

    async def _attach(self) -> bool:
        is_loaded = self._changes or _DOMAIN in (await self._hub.current()).info.components
        if not is_loaded or (await check_guard(self._hub)).status is not GuardStatus.ACTIVE:
            return False
        socket, connection = await self._hub.socket(), self._hub.connections
        if self._on_question and self._subscribed_on != connection:
            await socket.subscribe(f"{_DOMAIN}/subscribe", {"bridge": self.bridge, "sender": self.sender}, self._hear)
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
