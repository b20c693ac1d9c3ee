"""An answer made of several requests to the hub: one that fails costs only its own part, and the answer says so."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import TypeVar

from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported

T = TypeVar("T")


@dataclass(slots=True)
class Gaps:
    not_checked: list[str] = field(default_factory=list)

    async def attempt(self, part: str, request: Awaitable[list[T]]) -> list[T]:
        """A hub that is down is no gap: that error ends the whole answer."""
        try:
            return await request
        except (HubAdminRequired, HubError, Unsupported) as error:
            self.not_checked.append(f"{part}: {error.message}")
            return []
