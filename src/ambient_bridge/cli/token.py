"""`token`: who may call over HTTP."""

from datetime import timedelta
from typing import Annotated, Literal

from cyclopts import App, Parameter

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.tokens import Tokens, by_id_or_name, end_after, revoke_by_mark
from ambient_bridge.cli import context, output
from ambient_bridge.cli.client_access import access_with
from ambient_bridge.control.policy_edits.client_access import Access, revoke_client
from ambient_bridge.control.policy_edits.client_rules import WrittenRules
from ambient_bridge.errors import InvalidArgument, StorageError
from ambient_bridge.home.caller import CLI, Scope
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.policy.presets import Preset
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
    preset: Literal["full", "everyday", "guest"] = "full",
    area: Annotated[list[str] | None, Parameter(negative=())] = None,
) -> None:
    """Make a token, read only unless you say otherwise. It is shown once.

    Parameters
    ----------
    name
        What policy rules and the audit log call this client.
    control
        Let it ask for changes, as far as the policy allows.
    manage
        Control, and also build and tidy the home. It adds a rule to the policy for that.
    trust_prompts
        Count an answer to a prompt inside this client as your own approval.
    expires
        Its life, such as 90d or 12h. Without this it lasts until it is revoked.
    preset
        With everyday it opens no door, gate or alarm. A guest has only its areas, and needs --expires.
    area
        A guest's room. Repeat it for each.
    """
    scope = Scope.MANAGE if manage else Scope.CONTROL if control else Scope.READ
    ends_at = None if expires is None else end_after(_lifetime(expires))
    if preset == "guest" and ends_at is None:
        raise InvalidArgument("A guest needs an end date.", "Give --expires, such as 3d.")
    async with access_with(Preset(preset), area or ()) as (clients, choice):
        made = await clients.create_token(name, Access(scope, choice, ends_at), trusts_prompts=trust_prompts)
    record, secret, notes = made.record, made.secret, _notes_on(made.rules)
    if output.wants_json():
        output.print_json({"ok": True, **_as_json(record), "token": secret, "preset": preset, "notes": notes})
        return
    life = f"expires {output.local_time(record.expires_at)}" if record.expires_at else "no expiry"
    output.note(
        f"Token {record.id} for {record.name}: scope {scope}, preset {preset}, {life}. It is shown only this once."
    )
    output.line(secret)
    for note in notes:
        output.note(note, "yellow")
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
            record, problem = await revoke_client(database, wanted, by=CLI), database.problem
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


def _notes_on(written: WrittenRules) -> list[str]:
    notes = [f"An earlier client had this name, so its {rule} was removed from the policy." for rule in written.dropped]
    if written.allowed_managing:
        notes.append("A rule that lets it manage every kind was added to the policy. Narrow it as you like.")
    if problem := written.managing_problem:
        notes += [f"It cannot manage yet. {problem.message} {problem.hint}", *problem.lines]
    return notes


def _lifetime(text: str) -> timedelta:
    try:
        return timedelta(seconds=parse_duration(text))
    except InvalidArgument as error:
        raise InvalidArgument(error.message, "Give --expires a number with a unit, such as 90d or 12h.") from None


def _row(record: CallerRecord) -> tuple[output.Cell, ...]:
    scope = f"{record.scope}, trusts prompts" if record.trusts_prompts else record.scope
    used, expires = (output.local_time(moment)[:-3] for moment in (record.last_used_at, record.valid_until))
    return record.id, record.name, record.kind, scope, output.verdict(record.status), used or "never", expires


def _as_json(record: CallerRecord) -> dict[str, object]:
    plain = ("id", "name", "kind", "scope", "trusts_prompts", "status")
    times = ("created_at", "expires_at", "ends_at", "last_used_at", "revoked_at")
    return {key: getattr(record, key) for key in plain} | {key: output.iso_time(getattr(record, key)) for key in times}
