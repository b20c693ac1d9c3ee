"""The options that every command takes, and the exit codes. `--help` imports this, so it imports next to nothing."""

import shlex
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path


class Exit(IntEnum):
    OK = 0
    NO = 1
    """A condition is false, or a check found a fault."""
    ERROR = 2
    DENIED = 3
    PENDING = 4
    FAILED = 5
    UNCONFIRMED = 6
    INTERRUPTED = 130
    BROKEN_PIPE = 141


@dataclass(frozen=True, slots=True)
class Invocation:
    json: bool = False
    """Print JSON, and never prompt."""
    env_file: Path | None = None
    trace_id: str | None = None


invocation: ContextVar[Invocation] = ContextVar("invocation")


def command(*words: str) -> str:
    """A command line for the same home as this one."""
    file = invocation.get().env_file
    return shlex.join(["ambient-bridge", *(["--env-file", str(file)] if file else []), *words])
