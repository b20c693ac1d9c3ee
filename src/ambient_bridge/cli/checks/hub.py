"""Home Assistant: its address, socket, token, recorder and guard, and the phone that it notifies."""

import re
import time
from collections.abc import AsyncIterator, Iterator

from ambient_bridge.approvals.phone_check import PhoneStatus, check_phone
from ambient_bridge.cli.checks.finding import CheckResult, Health
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.periods import Period
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.guard import GuardStatus, check_guard
from ambient_bridge.hub.history import read_history
from ambient_bridge.hub.probe import Probe, probe

_OLDEST_TRIED = (2025, 12)

_PHONE = {PhoneStatus.OFF: Health.OFF, PhoneStatus.BROKEN: Health.PROBLEM, PhoneStatus.LINK_ONLY: Health.WARNING}


async def check_hub(hub: Hub) -> AsyncIterator[CheckResult]:
    found = await probe(hub)
    if not found.connected:
        for finding in _why_not(found, hub.settings.home_assistant_url):
            yield finding
        return
    home = hub.home
    yield CheckResult("hub", Health.OK, f"Home Assistant {home.info.version} at {hub.settings.home_assistant_url}.")
    if too_old := _too_old(home.info.version):
        yield too_old
    yield CheckResult("socket", Health.OK, f"Connected, with {len(home.entities):,} entities.")
    yield _role(bool(found.admin))
    for name, check in (("recorder", _recorder), ("guard", _guard), ("notifications", _phone)):
        try:
            yield await check(hub)
        except BridgeError as error:
            yield CheckResult(name, Health.WARNING, error.message, error.hint)
    for entity_id in sorted(hub.settings.device_codes.keys() - home.entities.keys()):
        message = f"DEVICE_CODES names {entity_id}, which the hub lacks."
        yield CheckResult("codes", Health.WARNING, message, "Correct the entity ID.")


def _too_old(version: str) -> CheckResult | None:
    """A warning, unless the hub is known to be no older than the oldest release that was tried."""
    release = re.match(r"(\d+)\.(\d+)", version)
    if release and (int(release[1]), int(release[2])) >= _OLDEST_TRIED:
        return None
    oldest = ".".join(map(str, _OLDEST_TRIED))
    return CheckResult(
        "version",
        Health.WARNING,
        f"This hub's release is {version or 'unknown'}, and the oldest that the bridge was tried on is {oldest}. "
        "Some tools may fail, and the policy may misjudge what a script or a group does.",
        "Update Home Assistant, or set READ_ONLY=true.",
    )


def _why_not(found: Probe, url: str) -> Iterator[CheckResult]:
    assert found.problem
    failed = "socket" if found.rest_only else "token" if found.authenticated is False else "hub"
    if failed != "hub":
        yield CheckResult("hub", Health.OK, f"It answers at {url}.")
    yield CheckResult(failed, Health.PROBLEM, found.problem.message, found.problem.hint)
    for name in ("recorder", "guard", "notifications"):
        yield CheckResult(name, Health.OFF, "Not checked, as the hub is not connected.")


def _role(admin: bool) -> CheckResult:
    if admin:
        return CheckResult("token", Health.OK, "It is an administrator's.")
    return CheckResult(
        "token",
        Health.WARNING,
        "It is not an administrator's, so definitions, traces and logs cannot be read, and more writes will ask.",
        "Make an administrator just for the bridge, and set HOME_ASSISTANT_TOKEN to its token.",
    )


async def _recorder(hub: Hub) -> CheckResult:
    now = time.time()
    await read_history(hub, [Entity("zone.home")], Period(now - 60, now))
    return CheckResult("recorder", Health.OK, "History can be read.")


async def _guard(hub: Hub) -> CheckResult:
    """A guard that cannot be used is only a warning, as the bridge then asks for all that it would leave to it."""
    guard = await check_guard(hub)
    message, health = guard.message, Health.WARNING
    if guard.status is GuardStatus.ACTIVE:
        health = Health.OK
    elif guard.status is GuardStatus.ABSENT or hub.settings.read_only:
        health = Health.OFF
    if hub.settings.read_only:
        message += " It is not needed while READ_ONLY is on."
    return CheckResult("guard", health, message, guard.fix)


async def _phone(hub: Hub) -> CheckResult:
    phone = await check_phone(hub)
    return CheckResult("notifications", _PHONE.get(phone.reach, Health.OK), phone.message, phone.fix)
