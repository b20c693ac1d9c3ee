"""The way in: the port, the public address, the console's password, and the clients."""

import ssl
from collections.abc import Iterator, Sequence
from contextlib import suppress

import httpx
import truststore

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.silent import perhaps_stopped_by_a_cdn
from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.cli.checks.finding import CheckResult, Health
from ambient_bridge.cli.invocation import command
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.caller import Scope
from ambient_bridge.policy.loader import load_policy
from ambient_bridge.policy.presets import may_manage
from ambient_bridge.settings import Settings
from ambient_bridge.web.listener import bind
from ambient_bridge.web.stranded import is_stranded

_PUBLIC = "public address"
_BOT_RULE = (
    "Suspect a CDN's or firewall's bot rule (such as Cloudflare's Block AI bots or Bot Fight Mode) or a sign-in page "
    "in front of the bridge, and exempt /mcp from it."
)


def check_server(settings: Settings) -> CheckResult:
    if url := running_console(settings.data_dir):
        return CheckResult("server", Health.OK, f"Running, with its console at {url}.")
    try:
        bind(settings).close()
    except ConfigurationError as error:
        return CheckResult("server", Health.PROBLEM, error.message, error.hint)
    return CheckResult("server", Health.OFF, f"Not running. Port {settings.mcp_port} is free for `{command('serve')}`.")


async def check_public_address(settings: Settings) -> CheckResult:
    if not (url := settings.public_url):
        return CheckResult(
            _PUBLIC, Health.OFF, "None is set.", "ChatGPT and claude.ai need PUBLIC_URL; local clients do not."
        )
    if not running_console(settings.data_dir):
        return CheckResult(_PUBLIC, Health.OFF, f"{url} was not checked, as the bridge is not running.")
    # By itself, httpx would not trust an authority that the owner has added to the operating system.
    trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        async with httpx.AsyncClient(verify=trust, timeout=settings.request_timeout_seconds, trust_env=False) as http:
            discovery = await http.get(f"{url}/.well-known/oauth-protected-resource/mcp")
            challenge = await http.post(f"{url}/mcp", json={})
    except httpx.HTTPError as error:
        fix = "Check that the tunnel or proxy is running, and its DNS name and certificate."
        return CheckResult(_PUBLIC, Health.PROBLEM, f"{url} cannot be reached: {str(error) or 'it timed out'}.", fix)
    return _judge(settings, discovery, challenge)


def _judge(settings: Settings, discovery: httpx.Response, challenge: httpx.Response) -> CheckResult:
    url, resource = settings.public_url, None
    with suppress(ValueError, LookupError, TypeError):
        resource = discovery.json()["resource"]
    if resource not in (None, f"{url}/mcp") or discovery.status_code == 421:
        message = f"A bridge answers at {url}, but it does not know that as its address."
        return CheckResult(_PUBLIC, Health.PROBLEM, message, "Restart it, so that it reads PUBLIC_URL again.")
    if not resource or "resource_metadata" not in challenge.headers.get("www-authenticate", ""):
        status = (challenge if resource else discovery).status_code
        forward = f"Make the tunnel or proxy forward every path to port {settings.mcp_port}."
        message = f"{url} answers HTTP {status}, and not as the bridge does."
        return CheckResult(_PUBLIC, Health.PROBLEM, message, _BOT_RULE if status in (302, 401, 403) else forward)
    if not url.startswith("https://"):
        return CheckResult(
            _PUBLIC, Health.WARNING, f"{url} works, but is not HTTPS.", "ChatGPT and claude.ai need HTTPS."
        )
    return CheckResult(_PUBLIC, Health.OK, f"{url}/mcp leads here, and asks for sign-in.")


def check_clients(settings: Settings, callers: Sequence[CallerRecord], has_password: bool) -> Iterator[CheckResult]:
    if has_password:
        yield CheckResult("console", Health.OK, "It has a password.")
    else:
        status = Health.WARNING if settings.public_url else Health.OFF
        fix = f"Set one with `{command('owner', 'password')}`."
        yield CheckResult("console", status, "It has no password, so only a one-time link signs in.", fix)
    if active := [record for record in callers if record.active]:
        yield CheckResult("clients", Health.OK, ", ".join(f"{record.name} ({record.scope})" for record in active) + ".")
    else:
        fix = f"`{command('connect', 'CLIENT')}` has the steps."
        yield CheckResult("clients", Health.OFF, "There is no token or connection yet.", fix)
    for record in active:
        if is_stranded(record, settings):
            message = f"{record.name} is refused: it connected at {record.resource}, and the address has changed."
            yield CheckResult("clients", Health.WARNING, message, "Connect the app again, and pick it to replace.")
    if silent := [record for record in active if record.never_called and not is_stranded(record, settings)]:
        may_be_stopped = perhaps_stopped_by_a_cdn(silent, settings.public_url)
        fix = _BOT_RULE if may_be_stopped else "Ask it something about the home to try it."
        names = ", ".join(record.name for record in silent)
        yield CheckResult("clients", Health.WARNING, f"{names} signed in, and no call has come since.", fix)
    yield from _managers_without_a_rule(settings, active)


def _managers_without_a_rule(settings: Settings, active: Sequence[CallerRecord]) -> Iterator[CheckResult]:
    try:
        policy = load_policy(settings.policy_in_force)
    except ConfigurationError:
        return  # the policy's own check reports it
    for record in active:
        if record.scope is Scope.MANAGE and not may_manage(policy, record.name):
            yield CheckResult(
                "clients",
                Health.WARNING,
                f"{record.name} has the scope manage, but no rule allows it to manage.",
                "Save its access under Clients in the console, or add the [[allow]] in docs/managing.md.",
            )
