"""`serve`: run the bridge, and say at the start what is in force. Under stdio all of that goes to stderr."""

import asyncio
from dataclasses import replace

from ambient_bridge.bridge import Bridge, open_bridge
from ambient_bridge.cli import context, homes, output
from ambient_bridge.cli.invocation import invocation
from ambient_bridge.errors import HubUnauthorized, InvalidArgument
from ambient_bridge.home.caller import STDIO, Caller, Scope
from ambient_bridge.home.phrases import counted
from ambient_bridge.policy.rules import Policy
from ambient_bridge.settings import DEFAULT_ENV_FILE, Settings, misspelt
from ambient_bridge.tasks import cancel_and_wait


def serve(*, stdio: bool = False, scope: Scope | None = None) -> None:
    """Run the bridge: MCP, the console and OAuth on one port.

    Parameters
    ----------
    stdio
        Serve one client on standard input and output, and open no port.
    scope
        What the stdio client may ask for. Without it, control.
    """
    caller = stdio_caller(stdio, scope)
    asyncio.run(serve_with(context.settings_with_database(serving=True), caller))


async def serve_with(settings: Settings, caller: Caller | None = None) -> None:
    """Serve until a signal: over HTTP, or over stdio to `caller`."""
    async with open_bridge(settings) as bridge:
        from ambient_bridge import app

        telling: list[asyncio.Task[None]] = []

        def started(url: str | None) -> None:
            _announce(bridge, url, caller)
            if not settings.is_app:
                _warn_of_settings(settings)
            telling.append(asyncio.create_task(_tell_of_hub(bridge)))

        try:
            if caller:
                started(None)
            await (app.serve_stdio(bridge, caller) if caller else app.serve_http(bridge, started))
        finally:
            await cancel_and_wait(telling)


def stdio_caller(stdio: bool, scope: Scope | None) -> Caller | None:
    """Call it outside the event loop, whose tasks change only a copy of the context."""
    if not stdio:
        if scope:
            raise InvalidArgument("--scope goes with --stdio.", "Over HTTP each token has a scope of its own.")
        return None
    # Standard output now belongs to the protocol, so an error goes to stderr whatever -o says.
    invocation.set(replace(invocation.get(), json=False))
    return Caller(STDIO, STDIO, scope or Scope.CONTROL, trusts_prompts=True)


def mode_in_words(settings: Settings) -> str:
    if not settings.read_only:
        return "control on, under the policy"
    if settings.is_app:
        return "read only (the app's Configuration tab turns control on)"
    return "read only (READ_ONLY=false turns control on)"


def policy_in_words(policy: Policy) -> str:
    return f"{policy.source}, {counted(len(policy.rules), 'rule')} ({policy.digest[:12]})"


def _announce(bridge: Bridge, url: str | None, caller: Caller | None) -> None:
    settings, policy = bridge.settings, bridge.policy.current()
    console = settings.public_url or url
    if output.wants_json():
        addresses = {"url": f"{url}/mcp", "public_url": settings.public_url or None, "console_url": console}
        in_force = {"read_only": settings.read_only, "policy": policy.source, "policy_hash": policy.digest}
        output.print_json({"ok": True, **addresses, **in_force})
        return
    facts = {
        "MCP": f"stdio, scope {caller.scope}" if caller else f"{url}/mcp",
        "Public": url and settings.public_url and f"{settings.public_url}/mcp",
        "Console": url and console,
        "Mode": mode_in_words(settings),
        "Policy": policy_in_words(policy),
        "Data": settings.data_dir,
    }
    if app := settings.installed_app:
        facts["MCP"] = f"http://{app.hostname}:{settings.mcp_port}/mcp, for a tunnel or another app"
        facts["Console"] = "in Home Assistant: choose Open web UI on the app's Info tab"
    say = output.note if caller else output.line
    say("Ambient Bridge is running.")
    for label, fact in facts.items():
        if fact:
            say(f"  {label:<8} {fact}")


def _warn_of_settings(settings: Settings) -> None:
    for name, meant in misspelt(invocation.get().env_file or DEFAULT_ENV_FILE).items():
        if meant:
            output.note(f"{name} is not a setting, and is ignored. Did you mean {meant}?", "yellow")
    if homes.serves_another_hub(settings.data_dir, settings.home_assistant_url):
        output.note(f"{homes.SHARED_DATA} {homes.SHARED_DATA_FIX}", "yellow")


async def _tell_of_hub(bridge: Bridge) -> None:
    """A rejected token does not end the process: a supervisor would start it again, until the hub banned this host."""
    hub = bridge.hub
    await hub.first_attempt()
    if problem := hub.problem:
        retry = "" if isinstance(problem, HubUnauthorized) else " and keeps trying"
        output.note(f"{problem.message} The bridge is degraded{retry}.", "yellow")
        output.note(problem.hint)
        return
    homes.remember_hub(bridge.settings)
    output.note(f"Connected to Home Assistant {hub.home.info.version}: {len(hub.home.entities):,} entities.")
    for fault in bridge.policy.bound(hub.home).missing:
        output.note(f"Writes are refused until the policy is fixed: {fault}", "yellow")
