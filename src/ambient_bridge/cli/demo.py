"""`demo`: the bridge on the embedded home. It reads no settings file, and its data goes when it stops."""

import asyncio
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from ambient_bridge.access.owner import Owner
from ambient_bridge.access.recipes import inspector_command
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.bridge import Bridge, open_bridge
from ambient_bridge.cli import output
from ambient_bridge.cli.clients import program
from ambient_bridge.cli.invocation import invocation
from ambient_bridge.cli.private_file import write_env_file
from ambient_bridge.cli.serve import mode_in_words, policy_in_words, stdio_caller
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.logs import configure_logging
from ambient_bridge.settings import from_environment, settings_from

# How the bridge is reached. Nothing that describes the owner's own home is among them.
_TAKEN_FROM_ENVIRONMENT = ("mcp_", "public_url", "trusted_proxies", "oauth_", "log_level")


def demo(*, stdio: bool = False, scope: Scope | None = None, policy: Path | None = None) -> None:
    """Run the bridge on an embedded home, with control on. It never touches your own hub or data.

    Parameters
    ----------
    stdio
        Serve one client on standard input and output.
    scope
        What the stdio client may ask for. Without it, control.
    policy
        A policy file to try, in place of the packaged one.
    """
    caller = stdio_caller(stdio, scope)
    if invocation.get().env_file:
        raise InvalidArgument("The demo reads no settings file.", "Leave out --env-file. MCP_PORT picks its port.")
    asyncio.run(_run(caller, policy))


async def _run(caller: Caller | None, policy: Path | None) -> None:
    from ambient_bridge import app
    from ambient_bridge.demo.hub import demo_hub

    taken = {name: value for name, value in from_environment().items() if name.startswith(_TAKEN_FROM_ENVIRONMENT)}
    configure_logging(settings_from(taken).log_level)
    with TemporaryDirectory(prefix="ambient-demo-") as folder:
        async with demo_hub() as hub:
            values = taken | {"home_assistant_url": hub.url, "home_assistant_token": hub.token, "read_only": "false"}
            values |= {"data_dir": folder} | ({"policy_file": str(policy.absolute())} if policy else {})
            env_file = Path(folder, "demo.env")
            write_env_file(env_file, values)
            async with open_bridge(settings_from(values)) as bridge:
                await bridge.hub.current()
                if caller:
                    output.note(f"The demo home is on stdio, with {mode_in_words(bridge.settings)}.")
                    output.note(f"To see what waits for you: {_beside(env_file)} approvals list")
                    await app.serve_stdio(bridge, caller)
                    return
                _, token = await Tokens(bridge.database).create("demo", Scope.CONTROL)
                sign_in = await Owner(bridge.database).sign_in_link("")
                await app.serve_http(bridge, lambda url: _announce(bridge, url, token, sign_in, env_file))


def _beside(env_file: Path) -> str:
    """The start of a command on the demo home, whatever this shell has exported for a real one."""
    exported = [name.upper() for name in from_environment() if not name.startswith(_TAKEN_FROM_ENVIRONMENT)]
    unset = ["env", *(word for name in exported for word in ("-u", name))] if exported else []
    return shlex.join([*unset, program(), "--env-file", str(env_file)])


def _announce(bridge: Bridge, url: str, token: str, sign_in: str, env_file: Path) -> None:
    base = bridge.settings.public_url or url
    address, link = f"{base}/mcp", f"{base}{sign_in}"
    inspector = inspector_command(f"{url}/mcp", token)
    if output.wants_json():
        facts = {"url": address, "token": token, "console_url": link, "inspector": inspector, "env_file": str(env_file)}
        output.print_json({"ok": True, **facts})
        return
    output.line(output.styled("Ambient Bridge is running on a demo home.", "bold"), " Ctrl-C stops it.")
    output.line()
    output.line("  MCP      ", address)
    output.line("  Token    ", token)
    output.line("  Console  ", link, output.styled("  (works once)", "dim"))
    output.line("  Mode     ", mode_in_words(bridge.settings))
    output.line("  Policy   ", policy_in_words(bridge.policy.current()))
    output.line()
    output.line("Call a tool with MCP Inspector (it needs Node 22.19 or later):")
    output.line()
    output.line("  ", inspector)
    output.line()
    output.line("Or, in another terminal, turn on a light and be asked about a door:")
    output.line()
    output.line(f'  demo() {{ {_beside(env_file)} "$@"; }}')
    for words in (
        "ls --kind light",
        "do turn_on 'Bedroom Dimmer Ceiling'",
        "do unlock 'Main Entrance'",
        "approvals list",
        "audit list",
    ):
        output.line(f"  demo {words}")
