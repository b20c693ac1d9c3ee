"""A step: what a request asks for, before the planner expands it and the policy judges it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from ambient_bridge.approvals.change_table import Row
from ambient_bridge.home.changes import Move
from ambient_bridge.home.effects import Effect, Verdict
from ambient_bridge.redaction import Json

ALREADY_SO = "It is already so, and nothing was sent."
"""As the reason why a step is futile, this makes its outcome `unchanged`."""
CHANGED_SINCE = "It has changed since, and is left as it is."
"""Why a device is not put back when someone else has changed it."""


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that the bridge itself would do to one subject, with the calls that do it."""

    effect: Effect
    """The step's own effect, without anything that follows from it."""
    moves: tuple[Move, ...] = ()
    """The calls to Home Assistant that make the effect, in order."""
    swept: bool = False
    """A place or a kind led to it, not a name. It is left out unless all its effects are allowed without asking."""
    skip: str | None = None
    """Why it is only listed, and neither judged nor sent."""
    futile: str | None = None
    """Why sending it would do nothing just now. It is judged all the same, and a denial stands."""
    entails: tuple[Effect, ...] = ()
    """Effects that are judged with it but not done now, such as what an automation being saved would do."""
    owner_only: bool = False
    """Only the owner's own answer can approve it. One that is given inside the MCP client does not count."""
    detail: str | None = None
    """Redacted text for the owner to read before approving, such as a diff. An approval is bound to it."""
    headline: str | None = field(default=None, kw_only=True)
    """A sentence for the owner alone, which goes before the approval's title."""
    warnings: tuple[str, ...] = field(default=(), kw_only=True)
    """Sentences for the owner alone, which the approval's page shows above all else. An approval is bound to them."""
    undo_data: Json = None
    """What `ha_undo` needs. It is stored with the operation, unredacted, and never shown."""
    check: Callable[[], Awaitable[bool]] | None = None
    """Verifies what no state shows. It is awaited once, after the hub accepts, and cancelled after a few seconds."""
    created: Callable[[], str | None] | None = None
    """Gives the ID of the entity that the step made, once its check holds."""
    precondition: Callable[[], Awaitable[bool]] | None = None
    """Awaited just before the step is sent. Unless it holds, nothing of the step is sent."""
    settled_arguments: Mapping[str, Json] | None = None
    """The arguments by which to plan it again on approval, where the request's own mean "as things are now"."""
    denial: Verdict | None = None
    """A verdict that denies its own effect even where the rules allow that, because it would loosen the policy."""
    needs: tuple[str, ...] = ()
    """The entity IDs of the steps of the same request that must be verified before this one is sent."""
    is_counted: bool = True
    """False where neither `max_entities` nor `max_writes_per_minute` counts it."""
    row: Row | None = None
    """Its `detail` as a row of a table."""
    notes: tuple[str, ...] = ()
    """Sentences for the caller alone. The owner reads the same in `detail`."""
