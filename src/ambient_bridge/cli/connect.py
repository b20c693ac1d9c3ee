"""`connect`: print what a client needs. It changes nothing."""

import re

from ambient_bridge.access.recipes import RECIPES, TOKEN_VARIABLE, Recipe, ServerAddress
from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.cli import context, output
from ambient_bridge.cli.clients import program
from ambient_bridge.cli.invocation import command, invocation
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.settings import DEFAULT_ENV_FILE, Settings

_ALSO_CALLED = {"claude": "claude.ai", "gemini": "gemini-cli", "code": "vscode", "mcpinspector": "inspector"}
_SOME_HOST = "https://YOUR-HOST"


def connect(client: str, /) -> None:
    """Print the steps and the snippet for an MCP client.

    Parameters
    ----------
    client
        chatgpt, claude.ai, claude-code, claude-desktop, vscode, cursor, gemini-cli or inspector.
    """
    name = ({_letters(name): name for name in RECIPES} | _ALSO_CALLED).get(_letters(client))
    if not name:
        raise InvalidArgument(f"There is no recipe for {client!r}.", f"The clients are: {', '.join(RECIPES)}.")
    settings = context.settings()
    file = invocation.get().env_file or DEFAULT_ENV_FILE
    stdio = (program(), "serve", "--stdio", *(("--env-file", str(file.absolute())) if file.exists() else ()))
    recipe = RECIPES[name](ServerAddress(f"{_own_address(settings)}/mcp", stdio))
    if recipe.hosted and not settings.public_url.startswith("https://"):
        recipe = RECIPES[name](ServerAddress(f"{_SOME_HOST}/mcp", stdio))
    steps = [*_preparations(name, recipe, settings), recipe.where]
    notes = ["Sign in on the page that opens, name the connection and choose what it may do."] * recipe.hosted
    notes += ["READ_ONLY is on: the client can only read until you set READ_ONLY=false."] * settings.read_only
    if output.wants_json():
        output.print_json({"ok": True, "client": name, "steps": steps, "snippet": recipe.snippet, "notes": notes})
        return
    numbered = [f"{number}. {step}" for number, step in enumerate(steps, 1)] if steps[1:] else steps
    for text in [*numbered, "", *recipe.snippet.splitlines(), *([""] if notes else []), *notes]:
        output.line(text)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _own_address(settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.mcp_host, settings.mcp_host)
    configured = f"http://{f'[{host}]' if ':' in host else host}:{settings.mcp_port}"
    return settings.public_url or running_console(settings.data_dir) or configured


def _preparations(name: str, recipe: Recipe, settings: Settings) -> list[str]:
    steps = []
    if _SOME_HOST in recipe.snippet:
        steps.append(
            f"This client calls from the internet. Put a tunnel or an HTTPS reverse proxy in front of port "
            f"{settings.mcp_port}, and set PUBLIC_URL to its https:// address (see docs/chatgpt.md)."
        )
    if recipe.hosted:
        steps.append(f"Set the password that you will sign in with: {command('owner', 'password')}")
    if recipe.needs_token:
        create = command("token", "create", name, "--control")
        use = f'export {TOKEN_VARIABLE}="$({create})"' if TOKEN_VARIABLE in recipe.snippet else create
        steps.append(f"Make a token (without --control it only reads): {use}")
    if recipe.hosted or recipe.needs_token:
        steps.append(f"Keep the bridge running: {command('serve')}")
    return steps
