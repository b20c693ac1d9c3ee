"""The settings file, the data folder and the policy file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.approvals.console_address import running_console
from ambient_bridge.audit.chain import verify
from ambient_bridge.cli import homes
from ambient_bridge.cli.checks.finding import CheckResult, Health
from ambient_bridge.cli.invocation import command
from ambient_bridge.cli.serve import mode_in_words, policy_in_words
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.home.caller import CLI, STDIO
from ambient_bridge.home.home import Home
from ambient_bridge.policy import review
from ambient_bridge.policy.loader import load_policy
from ambient_bridge.policy.slips import slips
from ambient_bridge.settings import Settings, from_environment, misspelt, read_env_file
from ambient_bridge.store.database import Database


def check_settings(settings: Settings, file: Path) -> Iterator[CheckResult]:
    written = read_env_file(file)
    source = f"Read from {file}" if file.exists() else f"There is no {file}, so they come from the environment"
    yield CheckResult("settings", Health.OK, f"{source}. Mode: {mode_in_words(settings)}.")
    for name, meant in misspelt(file).items():
        fix = f"Did you mean {meant}?" if meant else "Remove it, unless another program reads it."
        yield CheckResult("settings", Health.WARNING, f"{name} is not a setting, and is ignored.", fix)
    for name, value in from_environment().items():
        if written.get(name, value) != value:
            message = f"{name.upper()} in the environment overrides the one in {file}."
            yield CheckResult("settings", Health.WARNING, message, "Unset it, or make them agree.")
    if "home_assistant_token" in written and os.name == "posix" and file.stat().st_mode & 0o004:
        yield CheckResult("settings", Health.WARNING, f"Any user can read the token in {file}.", f"chmod 600 {file}")


async def check_data(settings: Settings, database: Database) -> list[CheckResult]:
    log = await database.search(verify)
    found = [CheckResult("data", Health.OK, f"{database.path}, with {log.rows:,} audit rows.")]
    if log.faults:
        fix = f"`{command('audit', 'verify')}` says more. Find out who can write to the file."
        found = [CheckResult("data", Health.PROBLEM, f"The audit log is not whole. {log.faults[0]}", fix)]
    if settings.home_assistant_url and homes.serves_another_hub(settings.data_dir, settings.home_assistant_url):
        found.append(CheckResult("data", Health.WARNING, homes.SHARED_DATA, homes.SHARED_DATA_FIX))
    return found


def check_policy(settings: Settings, home: Home | None, callers: Sequence[CallerRecord]) -> Iterator[CheckResult]:
    try:
        policy = load_policy(settings.policy_in_force)
    except ConfigurationError as error:
        running = running_console(settings.data_dir)
        effect = "The running bridge keeps its last good policy." if running else "The bridge will not start."
        yield CheckResult("policy", Health.PROBLEM, f"{error.message} {effect}", error.hint)
        return
    yield CheckResult("policy", Health.OK, f"In force: {policy_in_words(policy)}.")
    for fault in review.faults(policy, home) if home else ():
        fix = "Writes are refused until you correct it, or mark the rule optional = true."
        yield CheckResult("policy", Health.PROBLEM, fault, fix)
    clients = [STDIO, CLI, *(record.name for record in callers if record.active)]
    for slip in slips(policy, home, clients):
        yield CheckResult("policy", Health.PROBLEM, slip, "Correct the rule, or remove it.")
    for warning in review.warnings(policy, home, clients):
        yield CheckResult("policy", Health.WARNING, warning, "Correct the rule, or remove it.")
