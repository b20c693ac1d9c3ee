"""Whether the plan of an operation already covers an effect that really comes: what was allowed or approved passes."""

from collections import defaultdict
from collections.abc import Iterator, Set

from ambient_bridge.approvals.operation import Operation
from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.actions import CLIENT_SOUNDS, UNKNOWN_VALUE, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.planner.judge import Judge, is_denied_by_a_rule, opens
from ambient_bridge.redaction import redact


class Clearance:
    """It needs only the owner's report, so any process on the database can work it out.

    Where a method takes a `path`, that is every routine, entity and service within which the real call is made.
    """

    def __init__(self, operation: Operation) -> None:
        self._is_approved = operation.approver is not None
        self._planned: dict[str, list[tuple[int, EffectReport]]] = defaultdict(list)
        self._unseen: list[EffectReport] = []
        for position, effect in enumerate(operation.owner_report.effects):
            if effect.outcome is not Outcome.SKIPPED and not effect.unplanned:
                self._planned[effect.entity_id].append((position, effect))
                self._unseen += [effect] if effect.action == Action.RUN_UNSEEN else []

    @property
    def planned(self) -> list[EffectReport]:
        """Return the effects of the plan that were to happen."""
        return [effect for effects in self._planned.values() for _, effect in effects]

    def names(self, entity_id: str) -> bool:
        """Tell whether the plan has any effect on an entity."""
        return entity_id in self._planned

    def position_of(self, effect: Effect, path: Set[str]) -> int | None:
        """Return the position of the planned effect that this one is, if there is one."""
        ways = [(at, planned) for at, planned in self._on_the_way(effect, path) if _is_same_action(planned, effect)]
        ways.sort(
            key=lambda way: (
                bool(way[1].knock_on) != effect.knock_on,
                not _has_its_values(way[1], effect, or_unknown=True),
            )
        )
        return ways[0][0] if ways else None

    def position_if_stopped(self, effect: Effect, path: Set[str], *, is_at_fault: bool) -> int | None:
        """As `position_of`, for an effect of a stopped call. One at fault is none that the plan had cleared."""
        for position, planned in self._on_the_way(effect, path) if effect.unseen is None else ():
            is_it = _is_same_action(planned, effect) and _has_its_values(planned, effect, or_unknown=True)
            if is_it and not (is_at_fault and self._is_cleared(planned)):
                return position
        return None

    def has_cleared(self, effect: Effect, path: Set[str]) -> bool:
        """Tell whether this very effect was allowed or approved, with all that follows from it."""
        for _, planned in self._on_the_way(effect, path):
            # A trust never covers a call with the client's data, though it covers the same service elsewhere.
            is_cleared = self._is_cleared(planned) and (planned.decision is Decision.CONFIRM or not effect.supplied)
            if is_cleared and _is_same_action(planned, effect) and _has_its_values(planned, effect):
                return True
        return False

    def covers(self, judge: Judge, effect: Effect, verdict: Verdict, path: Set[str]) -> bool:
        """Tell whether an effect that the policy does not allow by itself is part of what was allowed or approved."""
        if self.has_cleared(effect, path):
            return True
        is_opening, is_denied = opens(judge, effect), is_denied_by_a_rule(judge, effect)
        for _, planned in self._on_the_way(effect, path) if effect.unseen is None else ():
            if not self._is_cleared(planned) or planned.action == Action.RUN_UNSEEN:
                continue
            was_asked = planned.decision is Decision.CONFIRM and set(verdict.rules) <= set(planned.rules)
            # A scene sets a member by several calls, and none of them need be the change that the plan lists.
            scenes = (step for step in planned.via if step.startswith("scene."))
            is_by_a_scene = not path.isdisjoint(scenes) and (was_asked or not is_denied)
            is_as_asked = was_asked and _is_same_action(planned, effect)
            if is_as_asked and _has_its_values(planned, effect, or_unknown=True):
                return True
            if is_opening and is_by_a_scene and _opens(judge, as_entity(effect.subject), planned):
                return True
            if not is_opening and (was_asked or is_by_a_scene):
                return True
        return not (is_opening or is_denied) and self._is_behind_something_unseen(effect, path)

    def has_opening(self, judge: Judge, home: Home, entity_id: str | None = None) -> bool:
        """Tell whether the opening of this guarded device, or of any, was allowed or approved."""
        for id in self._planned if entity_id is None else [entity_id]:
            cleared = (planned for _, planned in self._planned.get(id, ()) if self._is_cleared(planned))
            if id in home.entities and any(_opens(judge, home.entities[id], planned) for planned in cleared):
                return True
        return False

    def cleared_actions(self, entity_id: str) -> set[str | None]:
        """Return what was allowed or approved on an entity, by whichever way."""
        return {planned.action for _, planned in self._planned.get(entity_id, ()) if self._is_cleared(planned)}

    def is_supplied(self, path: Set[str]) -> bool:
        """Tell whether a call on this path may come from a step that was left to the guard, with the client's data."""
        return any(planned.supplied and planned.deferred and planned.entity_id in path for planned in self._unseen)

    def _is_cleared(self, planned: EffectReport) -> bool:
        if planned.decision is Decision.CONFIRM:
            return self._is_approved
        return planned.decision is Decision.ALLOW and not planned.deferred

    def _on_the_way(self, effect: Effect, path: Set[str]) -> Iterator[tuple[int, EffectReport]]:
        """Yield the planned effects on its entity whose own routine is one that the real effect comes through."""
        way = {*path, *effect.via}
        for position, planned in self._planned.get(effect.subject.id, ()):
            routines = [step for step in planned.via if _is_traced(step)]
            if effect.unseen or (routines[-1] in way if routines else not _has_an_automation(way)):
                yield position, planned

    def _is_behind_something_unseen(self, effect: Effect, path: Set[str]) -> bool:
        """A yes to what cannot be seen covers what that turns out to do, short of an opening or a denial."""
        for planned in filter(self._is_cleared, self._unseen):
            if effect.supplied and planned.decision is not Decision.CONFIRM:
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


def _is_traced(entity_id: str) -> bool:
    return entity_id.startswith(("automation.", "script."))


def _has_an_automation(path: Set[str]) -> bool:
    return any(step.startswith("automation.") for step in path)


def _is_same_action(planned: EffectReport, effect: Effect) -> bool:
    if effect.unseen:
        return planned.action == Action.RUN_UNSEEN and planned.step_service == effect.opaque_service
    if planned.action in CLIENT_SOUNDS and effect.change.action is Action.PLAY:
        return True  # speech reaches a player as a call to play
    return planned.action in (effect.change.action, *effect.change.same_as)


def _has_its_values(planned: EffectReport, effect: Effect, *, or_unknown: bool = False) -> bool:
    """A value that the plan did not know counts only with `or_unknown`: it may have been allowed for its bounds."""
    real = redact(effect.change.values)  # as those of a report are
    assert isinstance(real, dict)
    known = {
        name: value for name, value in real.items() if not (or_unknown and planned.values.get(name) == UNKNOWN_VALUE)
    }
    return all(planned.values.get(name) == value for name, value in known.items())


def _opens(judge: Judge, entity: Entity, planned: EffectReport) -> bool:
    return planned.action is not None and opens(judge, Effect(entity, Change(Action(planned.action))))
