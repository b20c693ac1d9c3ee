"""What a request asks for, before it is expanded and judged."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from ambient_bridge.approvals.change_table import Row
from ambient_bridge.home.changes import Move
from ambient_bridge.home.effects import Effect, Verdict
from ambient_bridge.redaction import Json

ALREADY_SO = "It is already so, and nothing was sent."
"""As the reason why a step is futile, this makes its outcome `unchanged`."""
CHANGED_SINCE = "It has changed since, and is left as it is."


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that the bridge would do to one entity."""

    effect: Effect
    moves: tuple[Move, ...] = ()
    swept: bool = False
    """Reached by a place or a kind, not by name: it is skipped unless it and all that follows is plainly allowed."""
    skip: str | None = None
    """Why it is only listed, and neither judged nor sent."""
    futile: str | None = None
    """Why sending it would do nothing just now. It is judged all the same, and a denial stands."""
    entails: tuple[Effect, ...] = ()
    """Judged with it and not done now, such as what an automation being saved would do."""
    owner_only: bool = False
    """An answer given inside the client does not count."""
    detail: str | None = None
    """Redacted text for the owner to read before approving, such as a diff. An approval is bound to it."""
    headline: str | None = field(default=None, kw_only=True)
    """A sentence for the owner alone, which goes before the approval's title."""
    warnings: tuple[str, ...] = field(default=(), kw_only=True)
    """Sentences for the owner alone, which the approval's page shows above all else. An approval is bound to them."""
    undo_data: Json = None
    """Stored with the operation, unredacted and never shown, for `ha_undo`."""
    check: Callable[[], Awaitable[bool]] | None = None
    """Verifies what no state shows. It is awaited once, after the hub accepts, and cancelled after a few seconds."""
    created: Callable[[], str | None] | None = None
    """Gives the ID of the entity that the step made, once its check holds."""
    precondition: Callable[[], Awaitable[bool]] | None = None
    """Awaited just before the step is sent. Unless it holds, nothing of the step is sent."""
    settled_arguments: Mapping[str, Json] | None = None
    """The arguments by which to plan it again on approval, where the request's own mean "as things are now"."""
    denial: Verdict | None = None
    """Stands for its own effect, whatever the rules say of that: it would loosen the policy."""
    needs: tuple[str, ...] = ()
    """The entity IDs of the steps of the same request that must be verified before this one is sent."""
    is_counted: bool = True
    """False where neither `max_entities` nor `max_writes_per_minute` counts it."""
    row: Row | None = None
    """Its `detail` as a row of a table."""
    notes: tuple[str, ...] = ()
    """For the caller alone. The owner reads the same in `detail`."""
