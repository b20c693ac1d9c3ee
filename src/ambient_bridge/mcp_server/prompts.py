"""The prompts, whose words are in `prompts.toml`."""

import tomllib
from functools import cache
from importlib.resources import files

import mcp_types as types
import orjson
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel

from ambient_bridge.mcp_server.peers import Context

_MOST_CHARACTERS = 2000


class Prompt(BaseModel, extra="forbid", frozen=True):
    title: str
    description: str
    text: str
    argument: types.PromptArgument | None = None
    subject_line: str = ""


@cache
def prompts() -> dict[str, Prompt]:
    table = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text(encoding="utf-8"))
    return {name: Prompt(**fields) for name, fields in table.items()}


async def list_prompts(_: Context, __: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(
                name=name, title=p.title, description=p.description, arguments=[p.argument] if p.argument else []
            )
            for name, p in prompts().items()
        ]
    )


async def get_prompt(_: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    if not (prompt := prompts().get(params.name)):
        raise MCPError(types.INVALID_PARAMS, f"There is no prompt {params.name[:80]!r}.")
    given = {name: value.strip() for name, value in (params.arguments or {}).items() if value.strip()}
    subject = given.pop(prompt.argument.name, "") if prompt.argument else ""
    if given:
        raise MCPError(types.INVALID_PARAMS, f"{params.name} has no argument {next(iter(given))[:80]!r}.")
    if prompt.argument and ((prompt.argument.required and not subject) or len(subject) > _MOST_CHARACTERS):
        raise MCPError(types.INVALID_PARAMS, f"{prompt.argument.name} takes 1 to {_MOST_CHARACTERS} characters.")
    words = " ".join(f"{prompt.text} {prompt.subject_line if subject else ''}".split())
    content = types.TextContent(text=words.replace("{subject}", orjson.dumps(subject).decode()))
    return types.GetPromptResult(
        description=prompt.description, messages=[types.PromptMessage(role="user", content=content)]
    )
