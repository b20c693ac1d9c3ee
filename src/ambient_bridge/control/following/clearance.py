"""Tell whether an operation's plan covers an effect that really comes. What was allowed or approved passes."""

from collections import defaultdict
from collections.abc import Iterator, Set

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.actions import CLIENT_SOUNDS, UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule, opens
from ambient_bridge.redaction import redact


class Clearance:
    """What one operation was allowed or approved to do.

    It needs only the owner's report, so any process on the database can work it out. Where a method takes a `path`,
    that is every routine, entity and service within which the real call is made.
    """

    def __init__(self, operation: Operation) -> None:
        self._is_approved = operation.approver is not None
        self._planned: dict[str, list[tuple[int, EffectReport]]] = defaultdict(list)
        """The planned effects with their positions, by entity ID."""
        self._unseen: list[EffectReport] = []
        """The planned effects that stand for steps which the bridge could not read."""
        for position, effect in enumerate(operation.owner_report.effects):
            if effect.outcome is Outcome.SKIPPED or effect.unplanned:
                continue
            self._planned[effect.entity_id].append((position, effect))
            if effect.action == Action.RUN_UNSEEN:
                self._unseen.append(effect)

    @property
    def planned(self) -> list[EffectReport]:
        """The effects of the plan that were to happen."""
        effects = []
        for on_one_entity in self._planned.values():
            effects += [effect for _, effect in on_one_entity]
        return effects

    def names(self, entity_id: str) -> bool:
        """Tell whether the plan has any effect on an entity."""
        return entity_id in self._planned

    def position_of(self, effect: Effect, path: Set[str]) -> int | None:
        """Return the position of the planned effect that a real one is, or None if the plan has none.

        Of several, it prefers one whose `knock_on` flag is that of the real effect, and then one with the same values.
        """
        mismatches = {}
        for position, planned in self._on_the_path(effect, path):
            if _is_same_action(planned, effect):
                has_its_values = _has_its_values(planned, effect, or_unknown=True)
                mismatches[position] = (bool(planned.knock_on) != effect.knock_on, not has_its_values)
        return min(mismatches, key=lambda position: mismatches[position], default=None)

    def position_if_stopped(self, effect: Effect, path: Set[str], *, is_at_fault: bool) -> int | None:
        """Return the position of the planned effect that an effect of a stopped call is, or None.

        The effect that `is_at_fault`, for which the call was stopped, cannot be one that the plan had cleared.
        """
        if effect.unseen is not None:
            return None
        for position, planned in self._on_the_path(effect, path):
            if is_at_fault and self._is_cleared(planned):
                continue
            if _is_same_action(planned, effect) and _has_its_values(planned, effect, or_unknown=True):
                return position
        return None

    def has_cleared(self, effect: Effect, path: Set[str]) -> bool:
        """Tell whether this very effect was allowed or approved, with all that follows from it."""
        for _, planned in self._on_the_path(effect, path):
            if self._clears(planned, effect) and _is_same_action(planned, effect) and _has_its_values(planned, effect):
                return True
        return False

    def covers(self, judge: Judge, effect: Effect, verdict: Verdict, path: Set[str]) -> bool:
        """Tell whether an effect that the policy does not allow by itself is part of what was allowed or approved."""
        if self.has_cleared(effect, path):
            return True
        is_opening = opens(judge, effect)
        is_denied = is_denied_by_a_rule(judge, effect)
        for planned in self._cleared_changes(effect, path):
            # The owner approved a change to this entity, under all the rules that now object.
            was_asked = planned.decision is Decision.CONFIRM and set(verdict.rules) <= set(planned.rules)
            if was_asked and _is_same_action(planned, effect) and _has_its_values(planned, effect, or_unknown=True):
                return True
            # A scene sets a member by several calls, and none of them need be the change that the plan lists.
            is_by_its_scene = _shares_a_scene(planned, path) and (was_asked or not is_denied)
            if is_opening:
                if is_by_its_scene and _opens(judge, effect.subject, planned):
                    return True
            elif was_asked or is_by_its_scene:
                return True
        if is_opening or is_denied:
            return False
        return self._is_behind_something_unseen(effect, path)

    def has_opening(self, judge: Judge, home: Home, entity_id: str | None = None) -> bool:
        """Tell whether the opening of this guarded device, or with None of any, was allowed or approved."""
        entity_ids = list(self._planned) if entity_id is None else [entity_id]
        for planned_id in entity_ids:
            entity = home.entities.get(planned_id)
            if entity and any(_opens(judge, entity, planned) for planned in self._cleared_on(planned_id)):
                return True
        return False

    def cleared_actions(self, entity_id: str) -> set[str | None]:
        """Return the actions that were allowed or approved on an entity, by whichever path."""
        return {planned.action for planned in self._cleared_on(entity_id)}

    def is_supplied(self, path: Set[str]) -> bool:
        """Tell whether a call on this path may come from a step that was left to the guard, with the client's data."""
        return any(planned.supplied and planned.deferred and planned.entity_id in path for planned in self._unseen)

    def _is_cleared(self, planned: EffectReport) -> bool:
        """Tell whether a planned effect was approved, or allowed outright and not merely left to the guard."""
        if planned.decision is Decision.CONFIRM:
            return self._is_approved
        return planned.decision is Decision.ALLOW and not planned.deferred

    def _clears(self, planned: EffectReport, effect: Effect) -> bool:
        """Tell whether a planned effect was cleared in a way that can extend to this real one.

        A trust never covers a call with the client's data, though it covers the same service elsewhere.
        """
        if effect.supplied and planned.decision is not Decision.CONFIRM:
            return False
        return self._is_cleared(planned)

    def _cleared_on(self, entity_id: str) -> list[EffectReport]:
        return [planned for _, planned in self._planned.get(entity_id, ()) if self._is_cleared(planned)]

    def _cleared_changes(self, effect: Effect, path: Set[str]) -> Iterator[EffectReport]:
        """Yield the cleared changes to a real effect's entity on its path. Unseen steps, planned or real, have none."""
        if effect.unseen is not None:
            return
        for _, planned in self._on_the_path(effect, path):
            if self._is_cleared(planned) and planned.action != Action.RUN_UNSEEN:
                yield planned

    def _on_the_path(self, effect: Effect, path: Set[str]) -> Iterator[tuple[int, EffectReport]]:
        """Yield the planned effects on a real effect's entity that come the same way, each with its position."""
        whole_path = {*path, *effect.via}
        for position, planned in self._planned.get(effect.subject.id, ()):
            if effect.unseen or _comes_the_same_way(planned, whole_path):
                yield position, planned

    def _is_behind_something_unseen(self, effect: Effect, path: Set[str]) -> bool:
        """Tell whether an effect comes from a step that was cleared although the bridge could not read it.

        A yes to such a step covers what it turns out to do, short of an opening or a denial.
        """
        for planned in self._unseen:
            if not self._clears(planned, effect):
                continue
            if planned.step_service:
                if effect.unseen is None and planned.step_service in path:
                    return True
            elif planned.entity_id in path:
                return True
            elif "" in path and planned.entity_id.partition(".")[0] not in DEFINED:
                # A helper, such as a thermostat, acts in a context of its own that bears no name.
                return True
        return False


def _comes_the_same_way(planned: EffectReport, path: Set[str]) -> bool:
    """Tell whether a real call's path has the script or automation that makes a planned effect.

    An effect that no such routine makes matches any path that has no automation.
    """
    for entity_id in reversed(planned.via):
        if entity_id.startswith(("automation.", "script.")):
            return entity_id in path
    return not any(name.startswith("automation.") for name in path)


def _shares_a_scene(planned: EffectReport, path: Set[str]) -> bool:
    return any(entity_id.startswith("scene.") and entity_id in path for entity_id in planned.via)


def _is_same_action(planned: EffectReport, effect: Effect) -> bool:
    if effect.unseen:
        return planned.action == Action.RUN_UNSEEN and planned.step_service == effect.opaque_service
    if planned.action in CLIENT_SOUNDS and effect.change.action is Action.PLAY:
        return True  # speech reaches a player as a call to play
    return planned.action in (effect.change.action, *effect.change.same_as)


def _has_its_values(planned: EffectReport, effect: Effect, *, or_unknown: bool = False) -> bool:
    """Tell whether the plan has every value of a real effect.

    A value that the plan did not know counts only with `or_unknown`, as it may have been allowed for its bounds.
    """
    real_values = redact(effect.change.values)  # as those of a report are
    assert isinstance(real_values, dict)
    for name, value in real_values.items():
        planned_value = planned.values.get(name)
        if or_unknown and planned_value == UNKNOWN_VALUE:
            continue
        if planned_value != value:
            return False
    return True


def _opens(judge: Judge, subject: Subject, planned: EffectReport) -> bool:
    return planned.action is not None and opens(judge, Effect(subject, Change(Action(planned.action))))
