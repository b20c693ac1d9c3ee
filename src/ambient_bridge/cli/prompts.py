"""Ask the person, on stderr. A secret is typed unseen or piped in: an argument would show in `ps` and the history."""

import sys
from getpass import getpass

from ambient_bridge.cli import output
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.logs import printable


def can_ask() -> bool:
    return sys.stdin.isatty() and not output.wants_json()


def ask(question: str, default: str = "") -> str:
    print(printable(f"{question}{f' [{default}]' if default else ''}: "), end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise EOFError
    return answer.strip() or default


def agree(question: str) -> bool:
    return ask(f"{question} (y/N)").lower() in ("y", "yes")


def secret(label: str) -> str:
    """From the keyboard, or else the next line of standard input."""
    if can_ask():
        given = getpass(printable(f"{label}: "))
    else:
        given = "" if sys.stdin.isatty() else sys.stdin.readline().removeprefix("\ufeff")
    if not given.strip():
        raise InvalidArgument(f"{label} is needed.", "Type it when asked, or pipe it in as a line of standard input.")
    return given.strip()
