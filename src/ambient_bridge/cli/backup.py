"""`backup` and `restore`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ambient_bridge.backups.restoring import Restoration, restore_backup
from ambient_bridge.backups.taking import take_backup
from ambient_bridge.cli import context, output
from ambient_bridge.cli.invocation import command
from ambient_bridge.home.phrases import counted
from ambient_bridge.settings import Settings


def backup(file: Path, /) -> None:
    """Copy tokens, approvals, the audit log and DATA_DIR's policy.toml to one file. The bridge may be running.

    Parameters
    ----------
    file
        A new file. Only you can read it.
    """
    settings = context.settings()
    made = take_backup(settings, file)
    if output.wants_json():
        head = made.log.head._asdict() if made.log.head else None
        facts = {"rows": made.log.rows, "head": head, "faults": made.log.faults, "has_policy": made.has_policy}
        output.print_json({"ok": True, "file": str(file), **facts})
        return
    policy = ", and policy.toml" if made.has_policy else ""
    output.line(f"Wrote and checked {file}: the database, with {counted(made.log.rows, 'audit row')}{policy}.")
    if settings.policy_file:
        output.note(f"It does not hold your settings or POLICY_FILE ({settings.policy_file}).")
    if made.log.faults:
        output.note(f"The copy is true, but the audit log itself is not whole. {made.log.faults[0]}", "yellow")


def restore(file: Path, /, *, accept_faults: bool = False) -> None:
    """Put a backup in place, while the bridge is stopped. The old files are set aside.

    Parameters
    ----------
    file
        What `backup` wrote.
    accept_faults
        Restore it even if its audit log does not verify.
    """
    settings = context.settings()
    done = restore_backup(settings, file, accept_faults=accept_faults)
    if output.wants_json():
        paths = {"file": file, "set_aside": done.set_aside, "policy_file": done.policy_file}
        facts = {name: str(path) if path else None for name, path in paths.items()}
        log = {"rows": done.log.rows, "faults": done.log.faults}
        notes = list(_consequences(done, settings))
        output.print_json({"ok": True, **facts, **log, **asdict(done.carried_over), "notes": notes})
        return
    newest = f", the newest from {output.local_time(done.newest_row_at)}" if done.newest_row_at else ""
    output.line(f"Restored {file}: {counted(done.log.rows, 'audit row')}{newest}.")
    for sentence in _consequences(done, settings):
        output.line(sentence)


def _consequences(done: Restoration, settings: Settings) -> Iterator[str]:
    carried = done.carried_over
    if done.set_aside:
        yield f"The old files are in {done.set_aside}. What happened after the backup is recorded only there."
    if done.log.faults:
        yield f"Its audit log is not whole. {done.log.faults[0]}"
    if carried.still_revoked:
        yield f"Revoked since the backup, and still revoked: {', '.join(carried.still_revoked)}."
    if carried.unconfirmed:
        yield (
            f"These work again, and the old database could not say whether you had revoked them since: "
            f"{', '.join(carried.unconfirmed)}. If you had, run `{command('token', 'revoke', 'NAME')}` now."
        )
    if carried.lost:
        yield f"Made after the backup, and no longer working: {', '.join(carried.lost)}."
    if carried.expired_approvals:
        yield f"Expired, as you may have answered since: {counted(carried.expired_approvals, 'pending approval')}."
    if carried.expired_schedules:
        scheduled = counted(carried.expired_schedules, "scheduled request")
        yield f"Expired, as they may have been sent or cancelled since: {scheduled}."
    if done.policy_file == settings.default_policy_file:
        yield f"{done.policy_file} was missing, and is now the backup's."
    elif done.policy_file:
        yield f"Your policy.toml was kept. The backup's differs, and is in {done.policy_file}."
    password = "your newer password" if carried.kept_password else "the password of that time"
    yield f"Sign in to the console again, with {password} or a link. Hosted clients may have to connect again."
