"""How a command fails: a line for the cause and a line for the fix on stderr, or one JSON object on stdout."""

import re
from difflib import get_close_matches

import structlog
from cyclopts import CycloptsError, UnknownCommandError

from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import invocation
from ambient_bridge.errors import BridgeError, InvalidArgument

_COMMANDS = {"ha_search_entities": "ls", "ha_get_entity": "get", "ha_get_entity_history": "history"}


def usage_error(error: CycloptsError) -> BridgeError:
    command = " ".join(["ambient-bridge", *(error.command_chain or ())])
    if isinstance(error, UnknownCommandError) and error.unused_tokens:
        # Its own text would import every command.
        word = error.unused_tokens[0]
        near = get_close_matches(word, [name for name in error.app or () if not name.startswith("-")], 1)
        guess = f" Did you mean {near[0]}?" if near else ""
        return InvalidArgument(f"{command} has no command {word!r}.{guess}", f"See `{command} --help`.")
    return InvalidArgument(" ".join(str(error).split()), f"See `{command} --help`.")


def report(error: Exception) -> None:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if not isinstance(error, BridgeError):
        if structlog.is_configured():
            structlog.get_logger().debug("A command failed", exc_info=error)
        error = BridgeError(f"{type(error).__name__}: {error}", "Run it again with LOG_LEVEL=DEBUG to see where.")
    if invocation.get().json:
        output.print_json({"ok": False} | error.as_json())
        return
    output.note(f"Error: {error.message}", "red")
    output.note(f"Did you mean: {'; '.join(error.candidates)}" if error.candidates else _for_the_shell(error.hint))
    for line in error.lines:
        output.note(line)


def _for_the_shell(hint: str) -> str:
    """A hint is written for a model, and names tools."""
    return re.sub(
        r"(?<!`)\bha_[a-z_]+\b", lambda tool: f"`ambient-bridge {_COMMANDS.get(tool[0], f'call {tool[0]}')}`", hint
    )
