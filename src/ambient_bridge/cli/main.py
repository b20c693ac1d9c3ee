"""The `ambient-bridge` command. A command's module is imported only when it is run, so that `--help` is quick.

A command is a function, sync or async, that prints through `output`, raises `BridgeError`, and may return an `Exit`.
"""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Group, Parameter

from ambient_bridge.cli.invocation import Exit, Invocation, invocation

_COMMANDS = {
    "Run": {
        "serve": ("serve:serve", "Run the bridge, over HTTP or stdio."),
        "demo": ("demo:demo", "Run the bridge on an embedded home. It needs no Home Assistant."),
    },
    "Set up": {
        "init": ("init:init", "Ask for the hub's address and token, and write .env and a policy."),
        "doctor": ("doctor:doctor", "Check the whole set-up, and say how to fix what is wrong."),
        "connect": ("connect:connect", "Print what an MCP client needs."),
        "completion": ("main:completion", "Print the completion script for a shell."),
    },
    "Oversee": {
        "token": ("token:app", "Create, list and revoke client tokens."),
        "owner": ("owner:app", "Sign in to the console."),
        "approvals": ("approvals:app", "Answer the requests that wait for you."),
        "audit": ("audit:app", "Read, export and verify the audit log."),
        "policy": ("policy:app", "Write, check and try the policy."),
        "backup": ("backup:backup", "Copy the database to a file, while the bridge runs."),
        "restore": ("backup:restore", "Put a backup in place, while the bridge is stopped."),
    },
    "Use the home": {
        "ls": ("shell.look:ls", "List or search entities."),
        "get": ("shell.look:get", "Show one entity."),
        "history": ("shell.history:history", "Plot and list an entity's past."),
        "do": ("shell.do:do", "Control devices and run routines, under the policy."),
        "if": ("shell.condition:condition", "Test a state: exit 0 if true, 1 if false, 2 on an error."),
        "watch": ("shell.watch:watch", "Print each change of state as a line of JSON."),
        "call": ("shell.call:call", "Call any tool."),
        "schema": ("shell.call:schema", "List the tools, or print one's schemas."),
    },
}
_EVERYWHERE = Group("Options of every command", sort_key=len(_COMMANDS))

app = App(
    name="ambient-bridge",
    help="The safe way to give an AI assistant a Home Assistant home.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=lambda default: str(default) if default else None),
    result_action="return_value",
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
)
for _rank, (_title, _commands) in enumerate(_COMMANDS.items()):
    _group = Group(_title, sort_key=_rank)
    for _place, (_name, (_path, _help)) in enumerate(_commands.items()):
        app.command(f"ambient_bridge.cli.{_path}", name=_name, help=_help, group=_group, sort_key=_place)
for _flag in ("--help", "--version"):
    app[_flag].group = app.meta[_flag].group = (_EVERYWHERE,)


@app.meta.default
def _launch(
    *words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    output: Annotated[
        Literal["text", "json"], Parameter(alias="-o", group=_EVERYWHERE, help="With json, nothing is ever asked.")
    ] = "text",
    env_file: Annotated[
        Path | None, Parameter(group=_EVERYWHERE, help="The settings of the home to use, in place of ./.env.")
    ] = None,
    trace_id: Annotated[
        str | None, Parameter(group=_EVERYWHERE, help="Your own mark for this run, in the logs and the audit log.")
    ] = None,
) -> object:
    from ambient_bridge.cli.context import begin

    begin(Invocation(output == "json", env_file, trace_id))
    return app(_command_first(words))


def _command_first(words: Sequence[str]) -> list[str]:
    """`--url URL ls` means `ls --url URL`."""
    at = next((at for at, word in enumerate(words) if word in app), 0) if words and words[0].startswith("-") else 0
    return [*words[at : at + 1], *words[:at], *words[at + 1 :]]


def completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print the completion script for a shell. For bash: source <(ambient-bridge completion bash)"""
    print(app.generate_completion(shell=shell))


def _show_whole_help(words: Sequence[str]) -> None:
    """The line in the list of commands would otherwise stand in for the command's own docstring."""
    command = next((app[word] for word in words if word in app and not word.startswith("-")), None)
    if command is not None and command.default_command:
        command.help = command.default_command.__doc__


def run(words: Sequence[str]) -> int:
    """Run one command line, and return its exit code. Nothing is raised."""
    # Known before parsing, so that a mistake in the command line is reported in the form that was asked for.
    pairs = {*words, *map("=".join, zip(words, words[1:], strict=False))}  # noqa: RUF007
    invocation.set(Invocation(json=bool(pairs & {"-o=json", "-ojson", "--output=json"})))
    try:
        if {"--help", "-h"} & {*words}:
            _show_whole_help(words)
        code = app.meta(list(words))
        sys.stdout.flush()
    except (KeyboardInterrupt, EOFError):
        print(end="\n" * sys.stderr.isatty(), file=sys.stderr)
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    except Exception as error:  # noqa: BLE001 - the command's boundary
        from ambient_bridge.cli.failure import report, usage_error

        report(usage_error(error) if isinstance(error, CycloptsError) else error)
        return Exit.ERROR
    return code if isinstance(code, int) else Exit.OK


def main() -> None:
    # Reading a large home makes a million objects that stay, and by default they are searched again and again.
    gc.set_threshold(20_000)
    code = run(sys.argv[1:])
    # Python would search them once more as it exits.
    gc.freeze()
    sys.exit(code)
