"""What each MCP client needs, as steps for a person and a snippet to paste. No snippet holds a real token.

Only MCP Inspector has been tried: with a token in the tests, and with OAuth once outside them. The other recipes follow
their makers' documentation and users' reports. By those, Claude Code and VS Code show MCP prompts, and ChatGPT,
claude.ai and Claude Desktop do not. Inspector's command line shows none. For Cursor and Gemini CLI it is not known.
"""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass

TOKEN_VARIABLE = "AMBIENT_BRIDGE_TOKEN"
NAME = "ambient-bridge"


@dataclass(frozen=True, slots=True)
class ServerAddress:
    url: str
    """Of /mcp."""
    stdio: tuple[str, ...]
    """The command that serves this home on stdio."""


@dataclass(frozen=True, slots=True)
class Recipe:
    where: str
    """What to do with the snippet."""
    snippet: str
    needs_token: bool = True
    hosted: bool = False
    """It calls from its maker's servers, and signs in with OAuth."""


def inspector_command(url: str, token: str) -> str:
    return (
        f'npx --yes @modelcontextprotocol/inspector --cli {shlex.quote(url)} --header "Authorization: Bearer {token}" '
        "--method tools/call --tool-name ha_get_home_summary"
    )


def _servers(key: str, server: Mapping[str, object], **more: object) -> str:
    return json.dumps({**more, key: {NAME: server}}, indent=2, ensure_ascii=False)


def _bearer(reference: str) -> dict[str, object]:
    return {"headers": {"Authorization": f"Bearer {reference}"}}


def _chatgpt(address: ServerAddress) -> Recipe:
    where = "In ChatGPT, open Plugins, choose Add custom MCP server, pick OAuth, and paste:"
    return Recipe(where, address.url, needs_token=False, hosted=True)


def _claude_ai(address: ServerAddress) -> Recipe:
    where = "In claude.ai, open Settings, then Connectors, choose Add custom connector, and paste:"
    return Recipe(where, address.url, needs_token=False, hosted=True)


def _claude_code(address: ServerAddress) -> Recipe:
    header = f'--header "Authorization: Bearer ${TOKEN_VARIABLE}"'
    return Recipe("Run:", f"claude mcp add --transport http {NAME} {shlex.quote(address.url)} {header}")


def _claude_desktop(address: ServerAddress) -> Recipe:
    where = "Add this to claude_desktop_config.json (Settings, Developer, Edit Config), and restart Claude:"
    command, *arguments = address.stdio
    return Recipe(where, _servers("mcpServers", {"command": command, "args": arguments}), needs_token=False)


def _vscode(address: ServerAddress) -> Recipe:
    asked = [{"type": "promptString", "id": "bridge-token", "description": "Ambient Bridge token", "password": True}]
    server = {"type": "http", "url": address.url, **_bearer("${input:bridge-token}")}
    return Recipe(
        "Add this to .vscode/mcp.json. It asks for the token once:", _servers("servers", server, inputs=asked)
    )


def _cursor(address: ServerAddress) -> Recipe:
    server = {"url": address.url, **_bearer(f"${{env:{TOKEN_VARIABLE}}}")}
    return Recipe("Add this to ~/.cursor/mcp.json:", _servers("mcpServers", server))


def _gemini(address: ServerAddress) -> Recipe:
    server = {"httpUrl": address.url, **_bearer(f"${TOKEN_VARIABLE}")}
    return Recipe("Add this to ~/.gemini/settings.json:", _servers("mcpServers", server))


def _inspector(address: ServerAddress) -> Recipe:
    return Recipe("With Node 22.19 or later, run:", inspector_command(address.url, f"${TOKEN_VARIABLE}"))


RECIPES: Mapping[str, Callable[[ServerAddress], Recipe]] = {
    "chatgpt": _chatgpt,
    "claude.ai": _claude_ai,
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "vscode": _vscode,
    "cursor": _cursor,
    "gemini-cli": _gemini,
    "inspector": _inspector,
}
