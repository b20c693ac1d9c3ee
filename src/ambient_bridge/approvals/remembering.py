"""An approval that also holds for later requests: what the owner is offered, and what came of that answer."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Remember(StrEnum):
    """How long an approval holds."""

    ONCE = "once"
    HOUR = "hour"
    ALWAYS = "always"


@dataclass(frozen=True, slots=True)
class TrustOffer:
    """The `[[trust]]` rules that would let a request run at once for its client. It may name what is hidden."""

    tables: list[dict[str, Any]]
    """The keys of each rule, as the policy file would have them but for `until`."""
    deeds: list[str]
    """All that they let through, such as `turn on Coffee Maker`."""
    cautions: list[str] = field(default_factory=list)
    """Whole sentences on how far that goes."""
    was_writable: bool = True
    """Whether the policy file could be written when the request was made."""
    warnings: list[str] = field(default_factory=list)
    """A sentence on each likely relay that the request works, and that the owner has not yet answered for."""


@dataclass(frozen=True, slots=True)
class Remembered:
    """What came of an approval for an hour or for always."""

    until: float | None = None
    """When the trust ends, or None if it is for always."""
    edit_id: str | None = None
    """The change of the policy file. There is none where it had the rules already, or where there is a `problem`."""
    problem: str | None = None
    """Why nothing was remembered."""
    lines: list[str] = field(default_factory=list)
    """What the owner can add to a file that the bridge cannot write."""
