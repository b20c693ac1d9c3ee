"""Which phone is told about approvals: the one that APPROVAL_NOTIFY_SERVICE names, or else the owner's choice."""

import asyncio
import sqlite3
from dataclasses import dataclass

from ambient_bridge.approvals import notifications
from ambient_bridge.settings import Settings
from ambient_bridge.store.database import FILE_NAME, Database
from ambient_bridge.store.database_file import DatabaseFile


@dataclass(frozen=True, slots=True)
class PhoneChoice:
    """The phone that is told about approvals, by its notify service."""

    service: str
    name: str
    """What it was called when it was chosen, for when the hub no longer has it."""
    is_setting: bool = False
    """It comes from APPROVAL_NOTIFY_SERVICE, and not from the console."""


async def phone_in_force(settings: Settings, database: Database | None = None) -> PhoneChoice | None:
    """Return the phone that is told, if any. Without an open database, the file is read and never created."""
    service = settings.approval_notify_service.lower()
    if service:
        if "." not in service:
            service = f"notify.{service}"
        return PhoneChoice(service, service, is_setting=True)
    if database:
        return await database.read(stored)
    return await asyncio.to_thread(_from_the_file, settings)


def stored(connection: sqlite3.Connection) -> PhoneChoice | None:
    """Return the choice that was made in the console, if any."""
    row = connection.execute("SELECT service, name FROM chosen_phone").fetchone()
    return PhoneChoice(row["service"], row["name"]) if row else None


def store(connection: sqlite3.Connection, choice: PhoneChoice | None) -> bool:
    """Keep the choice, and tell whether it is another phone. What is waiting then moves to that phone."""
    earlier = stored(connection)
    connection.execute("DELETE FROM chosen_phone")
    if choice:
        connection.execute("INSERT INTO chosen_phone VALUES (1, ?, ?)", (choice.service, choice.name))
    if (earlier and earlier.service) == (choice and choice.service):
        return False
    notifications.withdraw_all(connection)
    return True


def _from_the_file(settings: Settings) -> PhoneChoice | None:
    path = settings.data_dir / FILE_NAME
    if not path.is_file():
        return None
    with DatabaseFile(path, is_live=True) as file:
        return file.read(_stored_in_any_format)


def _stored_in_any_format(connection: sqlite3.Connection) -> PhoneChoice | None:
    has_table = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'chosen_phone'").fetchone()
    return stored(connection) if has_table else None
