"""`doctor`: every check that can be made is made, whatever the ones before it found."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import asdict

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.owner import Owner
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.bridge import open_bridge
from ambient_bridge.cli import context, output
from ambient_bridge.cli.checks.access import check_clients, check_public_address, check_server
from ambient_bridge.cli.checks.files import check_data, check_policy, check_settings
from ambient_bridge.cli.checks.finding import CheckResult, Health
from ambient_bridge.cli.checks.hub import check_hub
from ambient_bridge.cli.checks.storage import check_writing
from ambient_bridge.cli.invocation import Exit, command, invocation
from ambient_bridge.cli.running_bridge import fault_of_running_bridge
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.home import Home
from ambient_bridge.home.phrases import counted
from ambient_bridge.hub.client import Hub
from ambient_bridge.policy.loader import load_policy
from ambient_bridge.settings import DEFAULT_ENV_FILE, Settings
from ambient_bridge.store.database import Database
from ambient_bridge.store.faults import DatabaseFault


async def doctor() -> Exit:
    """Check the whole set-up, and say how to fix what is wrong. Exits 1 on a problem, and 0 on mere warnings."""
    findings = [finding async for finding in _examine()]
    problems = [finding for finding in findings if finding.status is Health.PROBLEM]
    if output.wants_json():
        first = {"error": "check_failed", "message": problems[0].message, "hint": problems[0].fix} if problems else {}
        output.print_json({"ok": not problems, **first, "checks": [asdict(finding) for finding in findings]})
    else:
        _show(findings)
    return Exit.NO if problems else Exit.OK


async def _examine() -> AsyncIterator[CheckResult]:
    try:
        settings = context.settings()
    except BridgeError as error:
        yield _problem("settings", error)
        return
    of_hub, home = await _hub(settings)
    of_settings = check_settings(settings, invocation.get().env_file or DEFAULT_ENV_FILE)
    running = await asyncio.to_thread(fault_of_running_bridge, settings)
    if running and running.fault in (DatabaseFault.GONE, DatabaseFault.REPLACED):
        # The other checks would make a new folder or database in the very place to which the owner must move it back.
        for finding in (*of_settings, *of_hub, _problem("data", running)):
            yield finding
        return
    stored, callers = await _stored(settings)
    if running and not any(finding.status is Health.PROBLEM for finding in stored):
        stored.append(_problem("data", running))
    for finding in (
        *of_settings,
        *of_hub,
        *check_policy(settings, home, callers),
        *(await _lapsed_trusts(settings) if home else ()),
        check_server(settings),
        await check_public_address(settings),
        *stored,
    ):
        yield finding


async def _hub(settings: Settings) -> tuple[list[CheckResult], Home | None]:
    try:
        async with Hub(settings).running() as hub:
            return [finding async for finding in check_hub(hub)], None if hub.problem else hub.home
    except BridgeError as error:
        return [_problem("hub", error)], None


async def _lapsed_trusts(settings: Settings) -> list[CheckResult]:
    """What keeps the policy, the hub or the database from opening is a finding of its own."""
    with suppress(BridgeError):
        if load_policy(settings.policy_in_force).trusted_routines:
            async with open_bridge(settings) as bridge:
                lapses = await bridge.pipeline.trust_pins.lapses()
            fix = f"It asks again. Answer `{command('policy', 'review')}` afresh, or remove the rule."
            return [CheckResult("policy", Health.WARNING, lapse, fix) for lapse in lapses]
    return []


async def _stored(settings: Settings) -> tuple[list[CheckResult], list[CallerRecord]]:
    try:
        with Database(settings.data_dir) as database:
            callers = await Tokens(database).list()
            clients = check_clients(settings, callers, await Owner(database).has_password())
            return [*clients, *await check_data(settings, database), *await check_writing(database)], callers
    except BridgeError as error:
        return [_problem("data", error)], []


def _problem(check: str, error: BridgeError) -> CheckResult:
    return CheckResult(check, Health.PROBLEM, error.message, error.hint)


def _show(findings: list[CheckResult]) -> None:
    rows: list[tuple[output.Cell, ...]] = []
    for finding in findings:
        rows.append((output.verdict(finding.status), finding.check, finding.message))
        if finding.fix:
            rows.append(("", "", output.styled(finding.fix, "dim" if finding.status is Health.OFF else "bold")))
    output.table(("", "", ""), rows)
    counts = {status: sum(finding.status is status for finding in findings) for status in Health}
    tally = [counted(n, status) for status in (Health.PROBLEM, Health.WARNING) if (n := counts[status])]
    output.line()
    output.line(f"{' and '.join(tally)}." if tally else "All is well.")
