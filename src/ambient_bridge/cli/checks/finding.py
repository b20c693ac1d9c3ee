"""One line of the doctor's report."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    OFF = "off"
    """An optional feature that is not in use, or a check that could not be made."""
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class CheckResult:
    check: str
    status: Health
    message: str
    fix: str | None = None
