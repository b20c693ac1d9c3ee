"""The bridge's own calls, from which all that is followed descends. A call is known by its context and by a tag."""

import sqlite3
from collections import deque
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import orjson
from cachetools import LRUCache

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.approvals.operations import Operations
from ambient_bridge.control.execution.senders import Senders
from ambient_bridge.control.following.aftermath import Aftermath
from ambient_bridge.errors import NotFound, StorageError
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.entity import Context, Entity
from ambient_bridge.hub.client import Hub
from ambient_bridge.redaction import Json
from ambient_bridge.store.database import Database

_MOST_CONTEXTS = 5_000
_MOST_AT_HAND = 32


class Root(NamedTuple):
    aftermath: Aftermath
    step: int
    """The position, in the owner's report, of the effect of the call."""

    @property
    def tag(self) -> str:
        """Return the name by which any process on the database finds it."""
        return _tag(self.aftermath.operation.caller.id, self.aftermath.operation.op_id, self.step)


class Roots:
    def __init__(self, database: Database, hub: Hub, senders: Senders) -> None:
        self._database, self._hub, self._senders = database, hub, senders
        self._aftermaths: WeakValueDictionary[tuple[str, str], Aftermath] = WeakValueDictionary()
        self._at_hand: deque[Aftermath] = deque(maxlen=_MOST_AT_HAND)
        """The latest stay in memory. Any other is read back from the database when something follows from it."""
        self._by_context: LRUCache[str, tuple[str, str, int]] = LRUCache(_MOST_CONTEXTS)
        self._expected: list[tuple[Root, ServiceCall, dict[str, int]]] = []

    def aftermath_of(self, operation: Operation) -> Aftermath:
        """Start to follow an operation."""
        aftermath = self._aftermaths[operation.caller.id, operation.op_id] = Aftermath(operation)
        self._at_hand.append(aftermath)
        return aftermath

    async def find(self, tag: str) -> Root:
        """Return the call with this tag. Raises `NotFound` if its operation is no longer on record."""
        caller_id, op_id, step = orjson.loads(tag)
        if (aftermath := self._aftermaths.get((caller_id, op_id))) is None:
            if (operation := await Operations(self._database).get(caller_id, op_id)) is None:
                raise NotFound("The operation is no longer on record.")
            aftermath = self.aftermath_of(operation)
        return Root(aftermath, step)

    def expect(self, root: Root, call: ServiceCall, contexts: dict[str, int]) -> None:
        """Look out for the context of a call, and put it into `contexts`. The hub names it only in a good reply,
        which comes after much of what follows."""
        self._expected.append((root, call, contexts))

    def claim(self, context: Context, service: str | None, target: Json) -> bool:
        """Tell whether this is the first sign of an expected call. With no `service`, it is a change of its target."""
        if context.user_id != self._hub.user_id or context.parent_id or context.id in self._by_context:
            return False
        for position, (root, call, contexts) in enumerate(self._expected):
            if service in (None, call.service) and (
                call.entity_id is None or target in (call.entity_id, [call.entity_id])
            ):
                del self._expected[position]
                self.learn(root, context.id, contexts)
                return True
        return False

    def learn(self, root: Root, context_id: str | None, contexts: dict[str, int]) -> None:
        """Take note of a call's context, or that it has none, and look out for it no longer."""
        self._expected = [each for each in self._expected if each[0] != root]
        if context_id:
            operation = root.aftermath.operation
            self._by_context[context_id] = operation.caller.id, operation.op_id, root.step
            contexts[context_id] = root.step

    def stir(self, context_id: str, changed: Entity) -> None:
        """Take note that an entity changed in a context that descends from this one."""
        if (known := self._by_context.get(context_id)) and (aftermath := self._aftermaths.get(known[:2])):
            step = aftermath.operation.owner_report.effects[known[2]]
            aftermath.changes.append((step, changed))
            aftermath.activity += step.entity_id != changed.id
            aftermath.has_reactions |= changed.context.parent_id is not None

    def tag_of(self, context_id: str) -> str | None:
        """Return the tag of the call that had this context, if it is this process's to follow."""
        if known := self._by_context.get(context_id):
            return _tag(*known)
        with suppress(StorageError):
            row = self._database.glance(partial(_recorded, context_id=context_id))
            if row and (row["sender"] == self._senders.own or not self._senders.is_alive(row["sender"])):
                return _tag(row["caller_id"], row["op_id"], row["step"])
        return None


def _tag(caller_id: str, op_id: str, step: int) -> str:
    return orjson.dumps([caller_id, op_id, step]).decode()


def _recorded(connection: sqlite3.Connection, context_id: str) -> sqlite3.Row | None:
    query = (
        "SELECT caller_id, op_id, sender, step FROM operation_contexts JOIN operations ON operation = id "
        "WHERE context_id = ? AND step IS NOT NULL"
    )
    row: sqlite3.Row | None = connection.execute(query, (context_id,)).fetchone()
    return row
