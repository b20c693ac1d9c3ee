"""What a comparison finds, in words for the caller and for the owner."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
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
    """The position in the request of the change to blame, counted from 0."""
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
    """Collects the loosenings and the cautions.

    In its methods, `among` are the positions of the changes that a scenario makes, and the one of those that bears most
    directly on the entities `causes` is blamed. `reason` has a `{}` for each of `ids`, so that it can be worded for the
    caller, from whom some may be hidden, and for the owner.
    """

    def __init__(self, scenarios: Scenarios, hidden: Set[str]) -> None:
        self._scenarios = scenarios
        self._hidden = hidden
        self._loosenings: dict[Loosening, None] = {}
        self._denied: set[int] = set()
        self._unattributed: list[Loosening] = []
        self._cautions: dict[Caution, None] = {}
        self.reached_by: dict[int, list[str]] = {}

    def deny(self, among: Sequence[int], causes: Iterable[str], rules: Iterable[str], reason: str, *ids: str) -> None:
        """Deny the change that is to blame."""
        position = self._scenarios.to_blame(causes, among)
        # A rule's name may say what it is about.
        names = tuple(sorted(set(rules))) if self._hidden.isdisjoint(ids) else ()
        if position is None:
            self._unattributed.append(Loosening(among[0], names, self._for_caller(reason, ids)))
        else:
            self._loosenings[Loosening(position, names, self._for_caller(reason, ids))] = None
            self._denied.add(position)

    def deny_a_route(
        self, among: Sequence[int], causes: Sequence[str], rules: Iterable[str], reason: str, *ids: str
    ) -> None:
        """Deny the change that is to blame for what a routine would do, unless it only disables or enables an entity.

        To disable an entity takes it from every routine, and to enable it gives it back. That is the owner's to decide.
        """
        changes = self._scenarios.changes
        others = [position for position in among if not _only_disables_or_enables(changes[position])]
        if self._scenarios.to_blame(causes, others) is None and len(others) < len(among):
            self.caution(among, causes, reason, *ids)
        else:
            self.deny(others, causes, rules, reason, *ids)

    def has_denied(self, entity_id: str) -> bool:
        """Tell whether the change that bears most directly on this entity is denied already."""
        return bool(self._denied) and self._scenarios.to_blame([entity_id]) in self._denied

    def caution(self, among: Sequence[int], causes: Iterable[str], reason: str, *ids: str) -> None:
        """Have the owner shown something about the change that is to blame, or about the first if none is."""
        position = self._scenarios.to_blame(causes, among)
        if position is None:
            position = among[0]
        for_caller = reason.format(*ids) if self._hidden.isdisjoint(ids) else None
        for_owner = reason.format(*map(self._name_for_owner, ids))
        self._cautions[Caution(position, for_caller, for_owner)] = None

    def note_a_new_target(self, among: Sequence[int], causes: Iterable[str], routine_id: str) -> None:
        """Note that a routine would begin to control one of the entities `causes`, where that needs no caution."""
        position = self._scenarios.to_blame(causes, among)
        routine = known(self._scenarios.home, routine_id)
        if position is None or routine is None:
            return
        names = self.reached_by.setdefault(position, [])
        if routine.name not in names:
            names.append(routine.name)

    @property
    def loosenings(self) -> list[Loosening]:
        """Return the first few reasons to deny each change, in the order of the changes.

        One for which no change is to blame mostly follows from another, so it is given only if there is no other.
        """
        by_position: dict[int, list[Loosening]] = defaultdict(list)
        for loosening in self._loosenings or self._unattributed[:1]:
            by_position[loosening.position].append(loosening)
        loosenings = []
        for position in sorted(by_position):
            loosenings += by_position[position][:_MOST_FOR_A_CHANGE]
        return loosenings

    @property
    def cautions(self) -> list[Caution]:
        """Return the cautions in the order of the changes."""
        return sorted(self._cautions, key=lambda caution: caution.position)

    def _for_caller(self, reason: str, ids: Iterable[str]) -> str:
        return reason.format(*map(self._name_for_caller, ids))

    def _name_for_caller(self, id: str) -> str:
        return SOMETHING_HIDDEN if id in self._hidden else id

    def _name_for_owner(self, id: str) -> str:
        entity = known(self._scenarios.home, id)
        return f"“{entity.name}”" if entity else id


class LinkFindings:
    """Denies links that are gained or lost. An undo may give back what its change took, so that is only a caution."""

    def __init__(self, findings: Findings, scenarios: Scenarios, restoring: Set[int]) -> None:
        """`restoring` are the positions of the changes that only reverse the links of the request that is undone."""
        self.findings = findings
        self._scenarios = scenarios
        self._restoring = restoring

    def deny(
        self,
        among: Sequence[int],
        causes: Collection[str],
        rules: Iterable[str],
        reason: str,
        *ids: str,
        in_an_undo_too: bool = False,
    ) -> None:
        """Deny the change that is to blame, as `Findings.deny_a_route` does, unless it only restores links."""
        if not in_an_undo_too and self._scenarios.to_blame(causes, among) in self._restoring:
            self.findings.caution(among, causes, f"as before, {reason}", *ids)
        else:
            self.findings.deny_a_route(among, list(causes), rules, reason, *ids)


def verb_of(action: Action) -> str:
    """Return an action as it is said in a sentence: `turn on`."""
    return "switch on and off" if action is Action.PULSE else verb(action).lower()


def _only_disables_or_enables(change: RegistryChange) -> bool:
    if not isinstance(change, EntityUpdate) or change.disabled is KEEP:
        return False
    return only_names(replace(change, disabled=KEEP))
