"""Keep track of the bridge's own calls, from which all that is followed descends. Each has a context and a tag."""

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
_MOST_RECENT = 32


class _StepId(NamedTuple):
    """Names one step of one operation, without keeping the operation in memory."""

    caller_id: str
    op_id: str
    step: int

    @property
    def tag(self) -> str:
        return orjson.dumps([self.caller_id, self.op_id, self.step]).decode()


class Root(NamedTuple):
    """One step of an operation, as the origin of all that descends from its calls."""

    aftermath: Aftermath
    step: int
    """The position, in the owner's report, of the effect of the call."""

    @property
    def tag(self) -> str:
        """The name by which any process on the database finds it. The guard hands it back with each question."""
        return _id_of(self).tag


class _ExpectedCall(NamedTuple):
    """A call that is being sent, and whose context is not known yet."""

    root: Root
    call: ServiceCall
    contexts: dict[str, int]
    """Where its context is to be noted, with its step."""

    def matches(self, service: str | None, target: Json) -> bool:
        if service is not None and service != self.call.service:
            return False
        return self.call.entity_id is None or target in (self.call.entity_id, [self.call.entity_id])


class Roots:
    """Finds the step of an operation that a context of Home Assistant's, or a tag from the guard, belongs to."""

    def __init__(self, database: Database, hub: Hub, senders: Senders) -> None:
        self._database = database
        self._hub = hub
        self._senders = senders
        self._aftermaths: WeakValueDictionary[tuple[str, str], Aftermath] = WeakValueDictionary()
        self._recent: deque[Aftermath] = deque(maxlen=_MOST_RECENT)
        """The latest stay in memory. Any other is read back from the database when something follows from it."""
        self._by_context: LRUCache[str, _StepId] = LRUCache(_MOST_CONTEXTS)
        self._expected: list[_ExpectedCall] = []

    def aftermath_of(self, operation: Operation) -> Aftermath:
        """Start to follow an operation, and return its aftermath, which is still empty."""
        aftermath = self._aftermaths[operation.caller.id, operation.op_id] = Aftermath(operation)
        self._recent.append(aftermath)
        return aftermath

    async def find(self, tag: str) -> Root:
        """Return the call with this tag. Raises `NotFound` if its operation is no longer on record."""
        caller_id, op_id, step = orjson.loads(tag)
        aftermath = self._aftermaths.get((caller_id, op_id))
        if aftermath is None:
            operation = await Operations(self._database).get(caller_id, op_id)
            if operation is None:
                raise NotFound("The operation is no longer on record.")
            aftermath = self.aftermath_of(operation)
        return Root(aftermath, step)

    def expect(self, root: Root, call: ServiceCall, contexts: dict[str, int]) -> None:
        """Look out for the context of a call, and put it into `contexts` once it is known.

        The hub names it only in a good reply, which comes after much of what follows from the call.
        """
        self._expected.append(_ExpectedCall(root, call, contexts))

    def claim(self, context: Context, service: str | None, target: Json) -> bool:
        """Take this context for that of an expected call if the event fits one, and tell whether it did.

        The event is a call of `service` on `target`, or with no `service` a change of the target's state.
        """
        if context.user_id != self._hub.user_id or context.parent_id or context.id in self._by_context:
            return False
        for expected in self._expected:
            if expected.matches(service, target):
                self.learn(expected.root, context.id, expected.contexts)
                return True
        return False

    def learn(self, root: Root, context_id: str | None, contexts: dict[str, int]) -> None:
        """Take note of a call's context, or that it has none, and look out for it no longer."""
        self._expected = [expected for expected in self._expected if expected.root != root]
        if context_id:
            self._by_context[context_id] = _id_of(root)
            contexts[context_id] = root.step

    def note_change(self, context_id: str, changed: Entity) -> None:
        """Take note that an entity changed in a context that descends from this one."""
        step_id = self._by_context.get(context_id)
        if step_id is None:
            return
        aftermath = self._aftermaths.get((step_id.caller_id, step_id.op_id))
        if aftermath is None:
            return
        step = aftermath.operation.owner_report.effects[step_id.step]
        aftermath.changes.append((step, changed))
        if changed.id != step.entity_id:
            aftermath.activity += 1
        if changed.context.parent_id is not None:
            aftermath.has_reactions = True

    def tag_of(self, context_id: str) -> str | None:
        """Return the tag of the call that had this context, if its sender is this process or one that has ended."""
        step_id = self._by_context.get(context_id)
        if step_id:
            return step_id.tag
        with suppress(StorageError):
            row = self._database.glance(partial(_recorded, context_id=context_id))
            if row and (row["sender"] == self._senders.own or not self._senders.is_alive(row["sender"])):
                return _StepId(row["caller_id"], row["op_id"], row["step"]).tag
        return None


def _id_of(root: Root) -> _StepId:
    operation = root.aftermath.operation
    return _StepId(operation.caller.id, operation.op_id, root.step)


def _recorded(connection: sqlite3.Connection, context_id: str) -> sqlite3.Row | None:
    query = (
        "SELECT caller_id, op_id, sender, step FROM operation_contexts JOIN operations ON operation = id "
        "WHERE context_id = ? AND step IS NOT NULL"
    )
    row: sqlite3.Row | None = connection.execute(query, (context_id,)).fetchone()
    return row
