"""What each kind of edit has to provide. `revisions.py` does the rest, in the same way for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import ClassVar, TypeAlias

from ambient_bridge.control.editing.revising.diffs import diff_of
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import CHANGED_SINCE, Step
from ambient_bridge.home.changes import Edit
from ambient_bridge.home.registry_changes import RegistryChange
from ambient_bridge.home.subjects import Subject
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

Check: TypeAlias = Callable[[], Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class Revision:
    """One change to one thing in the hub's configuration. Its versions hold their secrets."""

    editable: "Editable"
    id: str
    before: Definition | None
    """None for something that is created."""
    after: Definition | None
    """None for something that is deleted."""
    shown: Json = None
    """`after` as the owner is to read it, where that is more than its redacted form."""

    @property
    def latest(self) -> Definition:
        """Return the version after the change, or the one before it for something that is deleted."""
        return self.after or self.before or {}


@dataclass(frozen=True, slots=True)
class Remainder:
    """How much of an undo can still be made."""

    revision: Revision | None
    """What is still to be sent, or None if nothing is."""
    why_left: str | None = None
    """A sentence, if some or all of it is left as it is."""


class UndoOrder(Enum):
    """Where an undo stands among the others of its request.

    An area is created `FIRST`, since others move into it. It is deleted `LAST`, once they have moved out.
    """

    FIRST = auto()
    USUAL = auto()
    LAST = auto()


class Editable(ABC):
    """A kind of thing that the hub stores and the bridge edits.

    `editing/table.py` finds each instance that is a global of a module in `editing/`, or in a folder directly below it.
    """

    key: ClassVar[str]
    """Its name in stored undo records, which therefore never changes. It cannot be a key that `undo_data.py` uses."""
    is_shown_in_table: ClassVar[bool] = False
    """The owner reads its revisions as the rows of one table."""

    @abstractmethod
    async def read(self, context: PlanContext, id: str) -> Definition | None:
        """Return the version that the hub stores now, or None if there is no such thing."""

    @abstractmethod
    def subject(self, context: PlanContext, revision: Revision) -> Subject:
        """Return the thing as the policy sees it, whether or not it is hidden from the caller."""

    @abstractmethod
    async def judge(self, context: PlanContext, revision: Revision) -> Step:
        """Return the step with its effect, what it entails and who must approve it, but no moves."""

    @abstractmethod
    def edit(self, revision: Revision) -> Edit:
        """Return what the hub is sent."""

    def comparable(self, version: Json) -> Json:
        """Return a version without the differences that the hub makes as it saves."""
        return version

    def redacted(self, version: Definition | None) -> Json:
        """Return a stored version as the owner is shown it."""
        return version

    def diff(self, revision: Revision) -> str | None:
        """Return the change as the owner is to read it. This runs in the worker."""
        after = revision.shown
        if after is None:
            after = self.redacted(revision.after)
        return diff_of(self.comparable(self.redacted(revision.before)), self.comparable(after))

    async def is_at(self, context: PlanContext, id: str, version: Definition | None) -> bool:
        """Tell whether the hub stores this version now."""
        return self.comparable(await self.read(context, id)) == self.comparable(version)

    async def check_for(self, context: PlanContext, revision: Revision) -> Check:
        """Return what verifies the revision once it is sent."""
        return partial(self.is_at, context, revision.id, revision.after)

    def registry_change(self, revision: Revision) -> RegistryChange | None:
        """Return what the revision does to the registries that the policy goes by, if anything."""
        return None

    def is_hidden(self, context: PlanContext, revision: Revision) -> bool:
        """Tell whether the thing does not exist for the caller."""
        return self.subject(context, revision).id in context.home.hidden

    def inverse(self, context: PlanContext, revision: Revision) -> Revision:
        """Return the revision that would undo one that was made."""
        return Revision(self, revision.id, before=revision.after, after=revision.before)

    def undo_order(self, revision: Revision) -> UndoOrder:
        """Return where an inverse revision stands among the others of its request."""
        return UndoOrder.USUAL

    async def remainder(self, context: PlanContext, revision: Revision, earlier: Sequence[Revision]) -> Remainder:
        """Return what can still be made of an inverse revision. The `earlier` ones will be made too."""
        if await self.is_at(context, revision.id, revision.before):
            return Remainder(revision)
        return Remainder(None, CHANGED_SINCE)
