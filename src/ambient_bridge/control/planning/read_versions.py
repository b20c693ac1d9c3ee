"""Which version of a routine or a dashboard each client was last shown. It is kept in memory, for a day.

After that day or a restart, a save is no longer compared with the version that its client read.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

from cachetools import TTLCache

from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import A_DAY

Thing: TypeAlias = tuple[str, str]
"""A kind of edit and an ID."""

_MOST_THINGS = 10_000
_MOST_PROPOSALS = 50


@dataclass(slots=True)
class _Known:
    """The versions of one thing that one client knows of."""

    read: str
    proposed: list[str] = field(default_factory=list)
    """What the client has asked to save since. Another process may have saved it for the owner."""


class ReadVersions:
    """Keeps a client from overwriting a version that it has not seen. A version is given by its fingerprint."""

    def __init__(self) -> None:
        self._known: TTLCache[tuple[str, Thing], _Known] = TTLCache(_MOST_THINGS, A_DAY)

    def note_read(self, caller: Caller, thing: Thing, version: str) -> None:
        """Remember the version that the caller has just been shown."""
        known = self._known.get((caller.id, thing))
        if known is None or known.read != version:
            known = _Known(version)
        self._known[caller.id, thing] = known  # Storing it again starts its day anew.

    def note_proposed(self, caller: Caller, thing: Thing, version: str) -> None:
        """Remember a version that the caller wrote itself."""
        known = self._known.get((caller.id, thing))
        if known:
            known.proposed = [*known.proposed, version][-_MOST_PROPOSALS:]

    def note_saved(self, caller: Caller, thing: Thing, version: str) -> None:
        """Remember that the caller's own version is now the stored one."""
        self._known[caller.id, thing] = _Known(version)

    def is_outdated(self, caller: Caller, thing: Thing, stored: str) -> bool:
        """Tell whether the caller knows this thing, but not the version that is stored now."""
        known = self._known.get((caller.id, thing))
        return known is not None and stored != known.read and stored not in known.proposed
