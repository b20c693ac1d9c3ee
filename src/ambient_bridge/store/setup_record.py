"""What the first-run checklist remembers. Whatever the policy or the home can show is not kept here."""

import sqlite3
from collections.abc import Iterable
from enum import StrEnum

from ambient_bridge.store.database import Database


class SetupStep(StrEnum):
    """The steps in which the owner can say no."""

    BLINDS = "blinds"
    RELAYS = "relays"
    QUESTIONS = "questions"


class SetupRecord:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def is_closed(self) -> bool:
        """Tell whether the owner has finished or dismissed the checklist."""
        return bool((await self._database.read(_progress))["closed"])

    async def close(self) -> None:
        """Stop leading the owner to the checklist."""
        await self._database.write(lambda connection: connection.execute("UPDATE setup_progress SET closed = 1"))

    async def open_questions(self) -> int | None:
        """Return how many questions had no answer at the last review, or None if there has been none."""
        count: int | None = (await self._database.read(_progress))["open_questions"]
        return count

    async def note_open_questions(self, count: int) -> None:
        """Keep the result of a review, which takes too long for the checklist to repeat."""
        if count != await self.open_questions():
            update = "UPDATE setup_progress SET open_questions = ?"
            await self._database.write(lambda connection: connection.execute(update, (count,)))

    async def declined(self, step: SetupStep) -> set[str]:
        """Return the IDs to which the owner has said no in this step."""

        def read(connection: sqlite3.Connection) -> set[str]:
            rows = connection.execute("SELECT subject FROM setup_declined WHERE step = ?", (step,))
            return {row["subject"] for row in rows}

        return await self._database.read(read)

    async def decline(self, step: SetupStep, subjects: Iterable[str]) -> None:
        """Remember a no to each of these IDs."""
        rows = [(step, subject) for subject in subjects]
        insert = "INSERT OR IGNORE INTO setup_declined VALUES (?, ?)"
        await self._database.write(lambda connection: connection.executemany(insert, rows))


def _progress(connection: sqlite3.Connection) -> sqlite3.Row:
    row: sqlite3.Row = connection.execute("SELECT * FROM setup_progress").fetchone()
    return row
