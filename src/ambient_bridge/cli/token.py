"""`token`: who may call over HTTP."""

from datetime import timedelta

from cyclopts import App

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.tokens import Tokens, by_id_or_name, revoke_by_mark
from ambient_bridge.cli import context, output
from ambient_bridge.errors import InvalidArgument, StorageError
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.store.database import FILE_NAME, Database
from ambient_bridge.store.database_file import DatabaseFile

app = App(name="token", help="Create, list and revoke client tokens.")


@app.command
async def create(
    name: str,
    /,
    *,
    control: bool = False,
    manage: bool = False,
    trust_prompts: bool = False,
    expires: str | None = None,
) -> None:
    """Make a token, read only unless you say otherwise. It is shown once.

    Parameters
    ----------
    name
        What policy rules and the audit log call this client.
    control
        Let it ask for changes, as far as the policy allows.
    manage
        Control, and also edit automations, helpers and entities where the policy allows.
    trust_prompts
        Count an answer to a prompt inside this client as your own approval.
    expires
        Its life, such as 90d or 12h. Without this it lasts until it is revoked.
    """
    scope = Scope.MANAGE if manage else Scope.CONTROL if control else Scope.READ
    lifetime = None if expires is None else _lifetime(expires)
    with context.database() as database:
        record, secret = await Tokens(database).create(name, scope, trust_prompts, lifetime)
    if output.wants_json():
        output.print_json({"ok": True, **_as_json(record), "token": secret})
        return
    life = f"expires {output.local_time(record.expires_at)}" if record.expires_at else "no expiry"
    output.note(f"Token {record.id} for {record.name}: scope {scope}, {life}. It is shown only this once.")
    output.line(secret)
    if scope is not Scope.READ and context.settings().read_only:
        output.note("READ_ONLY is on, so it can only read until you set READ_ONLY=false.", "yellow")


@app.command(name="list")
async def list_tokens() -> None:
    """List tokens and OAuth connections."""
    with context.database() as database:
        records = await Tokens(database).list()
    if output.wants_json():
        output.print_json({"ok": True, "tokens": [_as_json(record) for record in records]})
    elif records:
        output.table(("ID", "Name", "Kind", "Scope", "Status", "Last used", "Expires"), map(_row, records))
    else:
        output.note("There are no tokens. `ambient-bridge token create NAME` makes one.")


@app.command
async def revoke(id: str, /) -> None:
    """End a token or a connection at once, with its streams and its pending requests.

    Parameters
    ----------
    id
        Its ID or its name.
    """
    folder = context.settings().data_dir
    problem: StorageError | None
    # The file alone can often still be read when it is too damaged to be opened for writing.
    with DatabaseFile(folder / FILE_NAME, is_live=True) as file:
        wanted = file.read(lambda connection: by_id_or_name(connection, id))
    try:
        with Database(folder) as database:
            record, problem = await Tokens(database).revoke(wanted.id), database.problem
    except StorageError as error:
        with DatabaseFile(folder / FILE_NAME, is_live=True) as file:
            file.read(lambda connection: revoke_by_mark(connection, wanted))
            record, problem = file.read(lambda connection: by_id_or_name(connection, wanted.id)), error
    warning = f"The revocation holds. {problem.message} {problem.hint}" if problem else None
    if output.wants_json():
        output.print_json({"ok": True, **_as_json(record), **({"warning": warning} if warning else {})})
        return
    output.line(f"The {record.kind} {record.id} ({record.name}) is revoked.")
    if warning:
        output.note(warning, "yellow")


def _lifetime(text: str) -> timedelta:
    try:
        return timedelta(seconds=parse_duration(text))
    except InvalidArgument as error:
        raise InvalidArgument(error.message, "Give --expires a number with a unit, such as 90d or 12h.") from None


def _row(record: CallerRecord) -> tuple[output.Cell, ...]:
    scope = f"{record.scope}, trusts prompts" if record.trusts_prompts else record.scope
    used, expires = (output.local_time(moment)[:-3] for moment in (record.last_used_at, record.expires_at))
    return record.id, record.name, record.kind, scope, output.verdict(record.status), used or "never", expires


def _as_json(record: CallerRecord) -> dict[str, object]:
    plain = ("id", "name", "kind", "scope", "trusts_prompts", "status")
    times = ("created_at", "expires_at", "last_used_at", "revoked_at")
    return {key: getattr(record, key) for key in plain} | {key: output.iso_time(getattr(record, key)) for key in times}
