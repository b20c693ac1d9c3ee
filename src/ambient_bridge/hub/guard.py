"""The guard, which is an optional integration in the hub: whether it is there, and what it is told and asks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ambient_bridge.errors import Unsupported
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.lineage import RealCall

PROTOCOL = 1
"""The version of the guard's commands that this bridge speaks."""
DOMAIN = "ambient_bridge"
_COPY = (
    "Update the guard and the bridge to the same release, the guard in HACS or by copying its folder again. "
    "Then restart Home Assistant."
)


class GuardStatus(StrEnum):
    """Whether the bridge can use the guard, or why it cannot."""

    ABSENT = "absent"
    NOT_RUNNING = "not_running"
    NEEDS_ADMIN = "needs_admin"
    OTHER_VERSION = "other_version"
    ACTIVE = "active"


class GuardAnswer(StrEnum):
    """What the bridge tells the guard to do with a call that is waiting."""

    PASS = "pass"
    """The call goes ahead."""
    STOP = "stop"
    """The call fails, which ends its run."""
    SKIP = "skip"
    """The call is left out, and its run goes on."""
    UNSURE = "unsure"
    """The guard does as it would if the bridge were gone."""


@dataclass(frozen=True, slots=True)
class GuardCheck:
    """The guard's status, with a message for the owner and what they can do about it."""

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
        """Return the marking as the fields of the guard's `call` command."""
        return {
            "bridge": self.bridge,
            "sender": self.sender,
            "tag": self.tag,
            "denied": self.fallback.denied,
            "openings": self.fallback.openings,
            "guarded": self.fallback.guarded,
        }


@dataclass(frozen=True, slots=True)
class MarkedCall(ServiceCall):
    """A call that goes through the guard, or is not sent at all."""

    marking: Marking = field(kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class GuardQuestion:
    """The guard's question whether a call may go ahead. `tag` is that of the `Marking` that the call follows from."""

    number: int | None
    """None where it is no question any more: the guard has refused the call, as the bridge did not answer."""
    tag: str
    call: RealCall


async def check_guard(hub: Hub) -> GuardCheck:
    """Ask the hub whether it has a guard that this bridge can use. With the hub down, it raises as any read does."""
    entries = []
    with suppress(Unsupported):
        entries = await hub.query("config_entries/get", domain=DOMAIN)
    if not any(entry.get("domain") == DOMAIN for entry in entries):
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
        info = await hub.query(f"{DOMAIN}/info")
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
