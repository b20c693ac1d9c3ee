"""Home Assistant: its address, socket, token and recorder, and the phone that it notifies."""

import re
import time
from collections.abc import AsyncIterator, Iterator

from ambient_bridge.approvals.phone_check import Reach, check_phone
from ambient_bridge.cli.checks.finding import Finding, Health
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.history import read_history
from ambient_bridge.hub.probe import Probe, probe

_OLDEST_TRIED = (2025, 12)

_PHONE = {Reach.OFF: Health.OFF, Reach.BROKEN: Health.PROBLEM, Reach.LINK_ONLY: Health.WARNING}


async def check_hub(hub: Hub) -> AsyncIterator[Finding]:
    found = await probe(hub)
    if not found.connected:
        for finding in _why_not(found, hub.settings.home_assistant_url):
            yield finding
        return
    home = hub.home
    yield Finding("hub", Health.OK, f"Home Assistant {home.info.version} at {hub.settings.home_assistant_url}.")
    if too_old := _too_old(home.info.version):
        yield too_old
    yield Finding("socket", Health.OK, f"Connected, with {len(home.entities):,} entities.")
    yield _role(bool(found.admin))
    for name, check in (("recorder", _recorder), ("notifications", _phone)):
        try:
            yield await check(hub)
        except BridgeError as error:
            yield Finding(name, Health.WARNING, error.message, error.hint)
    for entity_id in sorted(hub.settings.device_codes.keys() - home.entities.keys()):
        message = f"DEVICE_CODES names {entity_id}, which the hub lacks."
        yield Finding("codes", Health.WARNING, message, "Correct the entity ID.")


def _too_old(version: str) -> Finding | None:
    """A warning, unless the hub is known to be no older than the oldest release that was tried."""
    release = re.match(r"(\d+)\.(\d+)", version)
    if release and (int(release[1]), int(release[2])) >= _OLDEST_TRIED:
        return None
    oldest = ".".join(map(str, _OLDEST_TRIED))
    return Finding(
        "version",
        Health.WARNING,
        f"This hub's release is {version or 'unknown'}, and the oldest that the bridge was tried on is {oldest}. "
        "Some tools may fail, and the policy may misjudge what a script or a group does.",
        "Update Home Assistant, or set READ_ONLY=true.",
    )


def _why_not(found: Probe, url: str) -> Iterator[Finding]:
    assert found.problem
    failed = "socket" if found.rest_only else "token" if found.authenticated is False else "hub"
    if failed != "hub":
        yield Finding("hub", Health.OK, f"It answers at {url}.")
    yield Finding(failed, Health.PROBLEM, found.problem.message, found.problem.hint)
    for name in ("recorder", "notifications"):
        yield Finding(name, Health.OFF, "Not checked, as the hub is not connected.")


def _role(admin: bool) -> Finding:
    if admin:
        return Finding("token", Health.OK, "It is an administrator's.")
    return Finding(
        "token",
        Health.WARNING,
        "It is not an administrator's, so definitions, traces and logs cannot be read, and more writes will ask.",
        "Make an administrator just for the bridge, and set HOME_ASSISTANT_TOKEN to its token.",
    )


async def _recorder(hub: Hub) -> Finding:
    now = time.time()
    await read_history(hub, [Entity("zone.home")], Period(now - 60, now))
    return Finding("recorder", Health.OK, "History can be read.")


async def _phone(hub: Hub) -> Finding:
    phone = await check_phone(hub)
    return Finding("notifications", _PHONE.get(phone.reach, Health.OK), phone.message, phone.fix)
