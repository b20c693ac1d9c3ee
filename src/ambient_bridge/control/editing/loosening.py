"""Whether changes to the registries would let any client do or see what it cannot now."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ambient_bridge.control.editing.predicted_home import home_after
from ambient_bridge.control.editing.registry_changes import KEEP, EntityUpdate, RegistryChange
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.home import Home
from ambient_bridge.policy.binding import bind
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.rules import Policy
from ambient_bridge.worker import in_worker


@dataclass(frozen=True, slots=True)
class Loosening:
    """One reason to deny a change."""

    position: int
    """Of the change to blame, counted from 0."""
    rules: tuple[str, ...]
    """The names of the rules that would stop holding, or begin to permit. There may be none."""
    reason: str
    """A clause in plain words, as in a `Verdict`. It names nothing that is hidden from the caller."""


async def loosenings(context: PlanContext, changes: Sequence[RegistryChange]) -> list[Loosening]:
    """Return why these changes must be denied, in their order. With none, no subset of them loosens anything."""
    copy = context.home.whole.copier()
    return await in_worker(partial(_compare, context.policy, copy(), changes))


def _compare(policy: Policy, home: Home, changes: Sequence[RegistryChange]) -> list[Loosening]:
    found = []
    places = [change for change in changes if not hasattr(change, "labels")]
    for position, change in enumerate(changes):
        after = home_after(home, [*places, change])
        bound, names = bind(policy, after), []
        for old, new in zip(policy.rules, bound.rules, strict=True):
            was, now = covered_by(old, policy, home), covered_by(new, bound, after)
            is_renamed = isinstance(change, EntityUpdate) and change.new_entity_id is not KEEP
            if is_renamed and isinstance(change, EntityUpdate) and change.entity_id in (old.entities or ()):
                now.discard(change.entity_id)
            if now - was if old.type.permits else was - now:
                names.append(old.name)
        if names:
            found.append(Loosening(position, tuple(sorted(names)), "it would loosen what a rule says of it"))
    return found
