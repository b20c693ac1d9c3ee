"""What a comparison finds, in words that name nothing which is hidden from the caller."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.control.editing.comparing.outcomes import Outcomes, only_names
from ambient_bridge.home.registry_changes import KEEP, EntityUpdate, RegistryChange
from ambient_bridge.home.visible import SOMETHING_HIDDEN

_MOST_FOR_A_CHANGE = 3


@dataclass(frozen=True, slots=True)
class Loosening:
    """One reason to deny a change."""

    position: int
    """Of the change to blame, counted from 0."""
    rules: tuple[str, ...]
    """The names of the rules that would stop holding, or begin to permit. There may be none."""
    reason: str
    """A clause in plain words, as in a `Verdict`. It names nothing that is hidden from the caller."""


@dataclass(frozen=True, slots=True)
class Caution:
    """Something that a change does which loosens no verdict, but which the owner has to be shown and to approve."""

    position: int
    reason: str
    """As in `Loosening`."""


class Findings:
    """Collects them. A reason is given with `{}` for each entity, so that a hidden one is never put into it."""

    def __init__(self, outcomes: Outcomes, hidden: Set[str]) -> None:
        self._outcomes, self._hidden = outcomes, hidden
        self._loosenings: dict[Loosening, None] = {}
        self._unattributed: list[Loosening] = []
        self._cautions: dict[Caution, None] = {}

    def deny(self, among: Sequence[int], causes: Iterable[str], rules: Iterable[str], reason: str, *ids: str) -> None:
        """Deny the change, among those at these positions, that bears on one of the entities `causes`."""
        position = self._outcomes.to_blame(causes, among)
        # A rule's name may say what it is about.
        names = tuple(sorted(set(rules))) if self._hidden.isdisjoint(ids) else ()
        if position is None:
            self._unattributed.append(Loosening(among[0], names, self._worded(reason, ids)))
        else:
            self._loosenings[Loosening(position, names, self._worded(reason, ids))] = None

    def deny_a_route(
        self, among: Sequence[int], causes: Sequence[str], rules: Iterable[str], reason: str, *ids: str
    ) -> None:
        """As `deny`, for what a routine would do.

        To disable an entity takes it from every routine, and to enable it gives it back. That is the owner's to decide.
        """
        changes = self._outcomes.changes
        others = [position for position in among if not _only_switches(changes[position])]
        if self._outcomes.to_blame(causes, others) is None and len(others) < len(among):
            self.caution(among, causes, reason, *ids)
        else:
            self.deny(others, causes, rules, reason, *ids)

    def has_denied(self, entity_id: str) -> bool:
        """Tell whether the change that bears most directly on this entity is denied already."""
        position = self._outcomes.to_blame([entity_id], range(len(self._outcomes.changes)))
        return any(found.position == position for found in self._loosenings)

    def caution(self, among: Sequence[int], causes: Iterable[str], reason: str, *ids: str) -> None:
        """Have the owner shown something about the change that bears on one of the entities `causes`."""
        position = self._outcomes.to_blame(causes, among)
        self._cautions[Caution(among[0] if position is None else position, self._worded(reason, ids))] = None

    @property
    def loosenings(self) -> list[Loosening]:
        """In the order of the changes. What no change bears on directly mostly follows from another finding."""
        found = list(self._loosenings) or self._unattributed[:1]
        kept: list[Loosening] = []
        for position in sorted({each.position for each in found}):
            kept += [each for each in found if each.position == position][:_MOST_FOR_A_CHANGE]
        return kept

    @property
    def cautions(self) -> list[Caution]:
        """In the order of the changes."""
        return sorted(self._cautions, key=lambda caution: caution.position)

    def _worded(self, reason: str, ids: Iterable[str]) -> str:
        return reason.format(*(SOMETHING_HIDDEN if id in self._hidden else id for id in ids))


def _only_switches(change: RegistryChange) -> bool:
    return (
        isinstance(change, EntityUpdate) and change.disabled is not KEEP and only_names(replace(change, disabled=KEEP))
    )
