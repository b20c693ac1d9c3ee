"""The table of operations. Functions on a connection join the caller's transaction; `Operations` only reads."""

import math
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict

import orjson
from pydantic import TypeAdapter

from ambient_bridge.approvals.change_table import Row
from ambient_bridge.approvals.operation import WAITING, Memento, Operation, Question, Stage
from ambient_bridge.approvals.remembering import Remembered, TrustOffer
from ambient_bridge.approvals.schedule import StoredSchedule
from ambient_bridge.contract.operations import OperationReport
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.store.database import Database

OPEN_STAGES = "('pending', 'scheduled', 'watching', 'sending')"
"""For SQL: the stages of an operation that has not ended."""

_SCHEDULE = TypeAdapter(StoredSchedule)
_TABLE = TypeAdapter(list[Row])


class Operations:
    """Reads operations from the database, each method in a transaction of its own."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, caller_id: str, op_id: str) -> Operation | None:
        """Return a caller's operation with this `op_id`, if there is one."""
        return await self._database.read(lambda connection: find(connection, caller_id, op_id))

    async def by_approval(self, approval_id: str) -> Operation | None:
        """Return the operation that first asked for this approval. Repeats of the request share it, and its answer."""
        return _first(await self._select("approval_id = ? ORDER BY id LIMIT 1", approval_id))

    async def by_context(self, context_id: str) -> Operation | None:
        """Return the operation that made the call with this Home Assistant context."""
        where = "id = (SELECT operation FROM operation_contexts WHERE context_id = ?)"
        return _first(await self._select(where, context_id))

    async def by_schedule(self, schedule_id: str) -> Operation | None:
        """Return the first of the operations that share this schedule."""
        return _first(await self._database.read(lambda connection: sharing_schedule(connection, schedule_id)))

    async def waiting(self) -> list[Operation]:
        """Return every caller's operations that wait for a time or a state, the soonest first."""
        return await self._database.read(waiting)

    async def contexts_of(self, caller_id: str, op_id: str) -> list[str]:
        """Return Home Assistant's context IDs for the calls that an operation made."""
        query = (
            "SELECT context_id FROM operation_contexts JOIN operations ON operation = id "
            "WHERE caller_id = ? AND op_id = ?"
        )

        def read(connection: sqlite3.Connection) -> list[str]:
            return [row["context_id"] for row in connection.execute(query, (caller_id, op_id))]

        return await self._database.read(read)

    async def sent_between(self, start: float, end: float) -> list[Operation]:
        """Return the newest 200 operations, of any caller, that were sent between these moments."""
        return await self._select("sent_at BETWEEN ? AND ? ORDER BY sent_at DESC LIMIT 200", start, end)

    async def recent(self, caller_id: str, *, but_for: str, start: int, limit: int) -> tuple[list[Operation], int]:
        """Return a page of a caller's operations, newest first, and how many it has in all.

        The operations of the tool `but_for` are left out.
        """
        where = "caller_id = ? AND tool != ?"

        def read(db: sqlite3.Connection) -> tuple[list[Operation], int]:
            total = db.execute(f"SELECT count(*) FROM operations WHERE {where}", (caller_id, but_for)).fetchone()[0]
            page = f"{where} ORDER BY id DESC LIMIT ? OFFSET ?"
            return select(db, page, caller_id, but_for, limit, min(start, total)), total

        return await self._database.search(read)

    async def made_with(self, caller_id: str, tool: str) -> list[Operation]:
        """Return those of a caller's operations with this tool that changed something."""
        return await self._select("caller_id = ? AND tool = ? AND mementos != '[]'", caller_id, tool)

    async def _select(self, where: str, *parameters: object) -> list[Operation]:
        return await self._database.read(lambda connection: select(connection, where, *parameters))


def select(connection: sqlite3.Connection, where: str, *parameters: object) -> list[Operation]:
    """Return the operations that match an SQL condition, which may end in `ORDER BY` and `LIMIT`."""
    return [_operation(row) for row in connection.execute(f"SELECT * FROM operations WHERE {where}", parameters)]


def find(connection: sqlite3.Connection, caller_id: str, op_id: str) -> Operation | None:
    """Return a caller's operation with this `op_id`, if there is one."""
    return _first(select(connection, "caller_id = ? AND op_id = ?", caller_id, op_id))


def unfinished(connection: sqlite3.Connection) -> list[Operation]:
    """Return the operations that wait for the owner or are being sent, oldest first."""
    return select(connection, "stage IN ('pending', 'sending') ORDER BY +id")


def waiting(connection: sqlite3.Connection) -> list[Operation]:
    """Return one operation for each schedule that waits: the soonest first, and those that watch for a state last."""
    by_schedule: dict[str, Operation] = {}
    for operation in select(connection, "stage IN ('scheduled', 'watching') ORDER BY +id"):
        assert operation.schedule
        by_schedule.setdefault(operation.schedule.id, operation)
    return sorted(by_schedule.values(), key=_due_at)


def _due_at(operation: Operation) -> float:
    assert operation.schedule
    return operation.schedule.timing.due_at or math.inf


def any_scheduled(connection: sqlite3.Connection) -> bool:
    """Tell whether any operation on record has a timing."""
    return connection.execute("SELECT 1 FROM operations WHERE schedule_id IS NOT NULL").fetchone() is not None


def sharing_schedule(connection: sqlite3.Connection, schedule_id: str) -> list[Operation]:
    """Return the operation that has this schedule, and then its repeats."""
    return select(connection, "schedule_id = ? ORDER BY id", schedule_id)


def sent_since(connection: sqlite3.Connection, client: str, moment: float) -> int:
    """Return how many entities a client's operations have moved since this moment, for the rate limit."""
    query = "SELECT total(weight) FROM operations WHERE client = ? AND sent_at > ?"
    return int(connection.execute(query, (client, moment)).fetchone()[0])


def save(connection: sqlite3.Connection, operation: Operation, contexts: Iterable[str] = ()) -> None:
    """Insert or replace an operation, and link these context IDs of Home Assistant's to it."""
    row = _row(operation)
    columns = ", ".join(row)
    placeholders = ", ".join("?" * len(row))
    updates = ", ".join(f"{column} = excluded.{column}" for column in row)
    (row_id,) = connection.execute(
        f"INSERT INTO operations ({columns}) VALUES ({placeholders}) "
        f"ON CONFLICT (caller_id, op_id) DO UPDATE SET {updates} RETURNING id",
        tuple(row.values()),
    ).fetchone()
    connection.executemany(
        "INSERT OR IGNORE INTO operation_contexts VALUES (?, ?, NULL)",
        ((context_id, row_id) for context_id in contexts),
    )


def save_roots(connection: sqlite3.Connection, operation: Operation, roots: Mapping[str, int]) -> None:
    """Store the context of each call of a saved operation, with the position of its step in the owner's report."""
    connection.executemany(
        "INSERT OR REPLACE INTO operation_contexts SELECT ?, id, ? FROM operations WHERE caller_id = ? AND op_id = ?",
        ((context_id, step, operation.caller.id, operation.op_id) for context_id, step in roots.items()),
    )


def forget_before(connection: sqlite3.Connection, moment: float) -> None:
    """Delete the ended operations that were made before this moment. Their `op_id`s are then free again."""
    connection.execute(f"DELETE FROM operations WHERE created_at < ? AND stage NOT IN {OPEN_STAGES}", (moment,))


def _first(operations: list[Operation]) -> Operation | None:
    return operations[0] if operations else None


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _row(operation: Operation) -> dict[str, object]:
    """Return the value of each column. A None clears what an earlier save of the operation stored."""
    row: dict[str, object] = {
        "caller_id": operation.caller.id,
        "op_id": operation.op_id,
        "client": operation.caller.name,
        "scope": operation.caller.scope,
        "tool": operation.tool,
        "arguments": None,
        "arguments_hash": operation.arguments_hash,
        "stage": operation.stage,
        "digest": operation.digest,
        "report": operation.report.model_dump_json(exclude_defaults=True),
        "owner_report": operation.owner_report.model_dump_json(exclude_defaults=True),
        "approval_id": operation.approval_id,
        "question": None,
        "expires_at": operation.expires_at,
        "approver": operation.approver,
        "approver_name": operation.approver_name,
        "sender": operation.sender,
        "mementos": _json(operation.mementos),
        "trace_id": operation.trace_id,
        "created_at": operation.created_at,
        "sent_at": operation.sent_at,
        "ended_at": operation.ended_at,
        "weight": operation.weight,
        "parts": _json(operation.parts),
        "watched": None,
        "remembered": None,
        "schedule": None,
        "schedule_id": None,
    }
    if operation.stage in (Stage.PENDING, *WAITING):
        row["arguments"] = _json(operation.arguments)
    if operation.question:
        row["question"] = _json(asdict(operation.question))
    if operation.watched:
        row["watched"] = _json(operation.watched)
    if operation.remembered:
        row["remembered"] = _json(operation.remembered)
    if operation.schedule:
        row["schedule"] = _SCHEDULE.dump_json(operation.schedule).decode()
        row["schedule_id"] = operation.schedule.id
    return row


def _operation(row: sqlite3.Row) -> Operation:
    return Operation(
        caller=Caller(row["caller_id"], row["client"], Scope(row["scope"])),
        op_id=row["op_id"],
        tool=row["tool"],
        arguments=orjson.loads(row["arguments"]) if row["arguments"] else None,
        arguments_hash=row["arguments_hash"],
        stage=Stage(row["stage"]),
        digest=row["digest"],
        report=OperationReport.model_validate_json(row["report"]),
        owner_report=OperationReport.model_validate_json(row["owner_report"]),
        created_at=row["created_at"],
        approval_id=row["approval_id"],
        question=_question(row["question"]) if row["question"] else None,
        expires_at=row["expires_at"],
        approver=row["approver"],
        approver_name=row["approver_name"],
        sender=row["sender"],
        sent_at=row["sent_at"],
        mementos=tuple(Memento(**memento) for memento in orjson.loads(row["mementos"] or "[]")),
        trace_id=row["trace_id"],
        ended_at=row["ended_at"],
        weight=row["weight"],
        parts=tuple(orjson.loads(row["parts"])),
        watched=tuple(orjson.loads(row["watched"] or "[]")),
        remembered=Remembered(**orjson.loads(row["remembered"])) if row["remembered"] else None,
        schedule=_SCHEDULE.validate_json(row["schedule"]) if row["schedule"] else None,
    )


def _question(stored: str) -> Question:
    fields = orjson.loads(stored)
    offer = fields.pop("offer", None)
    table = _TABLE.validate_python(fields.pop("table", []))
    return Question(**fields, offer=TrustOffer(**offer) if offer else None, table=table)
