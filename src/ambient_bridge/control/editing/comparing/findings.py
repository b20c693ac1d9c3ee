"""What a comparison finds, in words for the caller and for the owner."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.approvals.effect_words import verb
from ambient_bridge.control.editing.comparing.scenarios import Scenarios, only_names
from ambient_bridge.home.actions import Action
from ambient_bridge.home.registry_changes import KEEP, EntityUpdate, RegistryChange
from ambient_bridge.home.visible import SOMETHING_HIDDEN
from ambient_bridge.policy.related import known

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
    """Something that a change does which is no reason to deny it, but which the owner has to be shown."""

    position: int
    reason: str | None
    """A clause for the caller, with IDs. There is none where it would tell of something hidden."""
    for_owner: str
    """The same clause with names, those of hidden things too."""


class Findings:
    """Collects the loosenings and the cautions. A reason has `{}` for each entity, which is worded for each reader."""

    def __init__(self, scenarios: Scenarios, hidden: Set[str]) -> None:
        self._scenarios, self._hidden = scenarios, hidden
        self._loosenings: dict[Loosening, None] = {}
        self._denied: set[int] = set()
        self._unattributed: list[Loosening] = []
        self._cautions: dict[Caution, None] = {}
        self.reached_by: dict[int, list[str]] = {}

    def deny(self, among: Sequence[int], causes: Iterable[str], rules: Iterable[str], reason: str, *ids: str) -> None:
        """Deny the change, among those at these positions, that bears on one of the entities `causes`."""
        position = self._scenarios.to_blame(causes, among)
        # A rule's name may say what it is about.
        names = tuple(sorted(set(rules))) if self._hidden.isdisjoint(ids) else ()
        if position is None:
            self._unattributed.append(Loosening(among[0], names, self._worded(reason, ids)))
        else:
            self._loosenings[Loosening(position, names, self._worded(reason, ids))] = None
            self._denied.add(position)

    def deny_a_route(
        self, among: Sequence[int], causes: Sequence[str], rules: Iterable[str], reason: str, *ids: str
    ) -> None:
        """As `deny`, for what a routine would do.

        To disable an entity takes it from every routine, and to enable it gives it back. That is the owner's to decide.
        """
        changes = self._scenarios.changes
        others = [position for position in among if not _only_switches(changes[position])]
        if self._scenarios.to_blame(causes, others) is None and len(others) < len(among):
            self.caution(among, causes, reason, *ids)
        else:
            self.deny(others, causes, rules, reason, *ids)

    def has_denied(self, entity_id: str) -> bool:
        """Tell whether the change that bears most directly on this entity is denied already."""
        return bool(self._denied) and self._scenarios.to_blame([entity_id]) in self._denied

    def caution(self, among: Sequence[int], causes: Iterable[str], reason: str, *ids: str) -> None:
        """Have the owner shown something about the change that bears on one of the entities `causes`."""
        position = self._scenarios.to_blame(causes, among)
        for_caller = reason.format(*ids) if self._hidden.isdisjoint(ids) else None
        entities = ((id, known(self._scenarios.home, id)) for id in ids)
        for_owner = reason.format(*(f"“{entity.name}”" if entity else id for id, entity in entities))
        self._cautions[Caution(among[0] if position is None else position, for_caller, for_owner)] = None

    def note_a_new_target(self, among: Sequence[int], causes: Iterable[str], routine_id: str) -> None:
        """Note that a routine would begin to control one of the entities `causes`, where that needs no caution."""
        position, routine = self._scenarios.to_blame(causes, among), known(self._scenarios.home, routine_id)
        if position is not None and routine and routine.name not in self.reached_by.setdefault(position, []):
            self.reached_by[position].append(routine.name)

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


def verb_of(action: Action) -> str:
    """Return an action as it is said in a sentence: `turn on`."""
    return "switch on and off" if action is Action.PULSE else verb(action).lower()


def _only_switches(change: RegistryChange) -> bool:
    return (
        isinstance(change, EntityUpdate) and change.disabled is not KEEP and only_names(replace(change, disabled=KEEP))
    )
