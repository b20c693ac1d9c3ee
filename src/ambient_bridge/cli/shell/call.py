"""`call` and `schema`: any tool, by its MCP name."""

import base64
import sys
from difflib import get_close_matches
from pathlib import Path

import orjson

from ambient_bridge.cli import output
from ambient_bridge.cli.invocation import Exit, command
from ambient_bridge.cli.private_file import create_private
from ambient_bridge.cli.shell.client import Data, given
from ambient_bridge.cli.shell.where import HERE, Where
from ambient_bridge.cli.shell.writes import conclude
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.logs import printable_json


async def call(
    tool: str,
    arguments: str | None = None,
    /,
    *,
    stdin: bool = False,
    dry_run: bool = False,
    op_id: str | None = None,
    wait: bool = False,
    save: Path | None = None,
    where: Where = HERE,
) -> Exit:
    """Call a tool. A write exits as `do` does.

    Parameters
    ----------
    tool
        From `schema`, such as ha_get_home_summary.
    arguments
        A JSON object.
    stdin
        Read the arguments from standard input.
    dry_run
        For a write: show the plan and send nothing.
    op_id
        For a write: your own key. A repeat sends nothing.
    wait
        For a write: if the owner must approve, wait for the answer.
    save
        For ha_get_image: a new file for the picture.
    """
    if stdin and arguments is not None:
        raise InvalidArgument("The arguments are given twice.", "Leave out either the JSON or --stdin.")
    text = sys.stdin.read() if stdin else "{}" if arguments is None else arguments
    values = _decoded(text) | given(dry_run=dry_run, op_id=op_id)
    async with where.open() as client:
        result = await client.call(tool, values)
        if {"decision", "status"} <= result.data.keys():
            return await conclude(client, result.data, wait=wait)
    if result.image and save:
        with create_private(save) as stream:
            stream.write(result.image)
    if not output.wants_json():
        _print_indented(result.data)
        if result.image:
            output.note(f"The picture is in {save}." if save else "To keep the picture, add --save FILE")
    elif result.image and not save:
        output.print_json(result.data | {"image_base64": base64.b64encode(result.image).decode()})
    else:
        output.print_json(result.data)
    return Exit.OK


async def schema(tool: str | None = None, /, *, where: Where = HERE) -> None:
    """List the tools that this client may call, or show one's arguments. With -o json, their whole schemas."""
    async with where.open() as client:
        tools = {listed["name"]: listed for listed in await client.tools()}
    if tool is not None and tool not in tools:
        raise NotFound(
            f"This client has no tool called {tool!r}.",
            f"`{command('schema')}` lists those that its scope and READ_ONLY permit.",
            candidates=get_close_matches(tool, tools, cutoff=0.8),
        )
    if output.wants_json():
        output.print_json(tools[tool] if tool else {"tools": list(tools.values())})
    elif tool:
        _show_arguments(tools[tool])
    else:
        output.table(("Tool", "Title"), ((name, listed["title"]) for name, listed in tools.items()))


def _decoded(text: str) -> Data:
    hint = """Give one JSON object in single quotes, such as '{"entity_id": "light.desk"}'"""
    try:
        values = orjson.loads(text.removeprefix("\ufeff"))
    except orjson.JSONDecodeError as error:
        raise InvalidArgument(f"The arguments are not JSON: {error}.", hint) from None
    if not isinstance(values, dict):
        raise InvalidArgument("The arguments are not a JSON object.", hint)
    return values


def _print_indented(data: Data) -> None:
    for text in printable_json(data, indent=True).split("\n"):
        output.line(text)


def _show_arguments(tool: Data) -> None:
    output.prose(output.styled(tool["name"], "bold"), f": {tool['description']}")
    output.line()
    required = tool["inputSchema"].get("required", ())
    output.table(
        ("Argument", "Type", "Meaning"),
        (
            (f"{name} (required)" if name in required else name, part.get("type"), _meaning(part))
            for name, part in tool["inputSchema"]["properties"].items()
        ),
    )


def _meaning(part: Data) -> str:
    default = f"default {part['default']}" if "default" in part else ""
    return "; ".join(filter(None, [part.get("description"), ", ".join(part.get("enum", ())), default]))
