"""Which parts of a routine can bear on what it does. The wording of a message cannot, and is most of a real home.

What cannot is not evaluated, and stays unknown. So a mistake here makes a plan vaguer, and never wrong.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import (
    ANY,
    BusEvent,
    Call,
    Instruction,
    Routine,
    RoutineCondition,
    Trigger,
    WrittenCall,
    is_template,
)
from ambient_bridge.home.routines.targets import select
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.home.services.table import ServiceClass
from ambient_bridge.planner.evaluator import Evaluator
from ambient_bridge.planner.service_kinds import CHANGES_ONLY_A_STATE, table_row_for
from ambient_bridge.redaction import Json

_PROSE = frozenset({"message", "title", "data", "media_content_id"})
_SETS_A_TEXT = frozenset({"input_text.set_value", "text.set_value"})


@dataclass(frozen=True, slots=True, eq=False)
class SplitCall:
    """A call's arguments, split into those that matter and the rest. Each is equal only to itself, as a cache key."""

    evaluated: tuple[Json, ...]
    """The call's arguments, less the keys that are passed over."""
    passed_over: Mapping[str, Json]
    names: tuple[str, ...]
    """The variables that any part of the call may use."""


class ConditionCheck(NamedTuple):
    """One of an automation's conditions, with those of the automation's own variables that it needs."""

    condition: RoutineCondition
    defaults: Mapping[str, Json]


class Relevance:
    """Works out which variables of a routine, and which keys of a call, need to be evaluated."""

    def __init__(self, evaluator: Evaluator, configuration: Configuration) -> None:
        self._evaluator = evaluator
        self._configuration = configuration
        self._variables: dict[str, frozenset[str] | None] = {}
        self._checks: dict[str, list[ConditionCheck]] = {}
        self._calls: dict[int, tuple[Call, SplitCall]] = {}

    def variables_of(self, routine: Routine) -> frozenset[str] | None:
        """Return the names of the variables that matter. None stands for all, in a routine that calls itself."""
        if routine.fingerprint not in self._variables:
            self._variables[routine.fingerprint] = None
            self._variables[routine.fingerprint] = self._work_out(routine)
        return self._variables[routine.fingerprint]

    def checks_of(self, routine: Routine) -> list[ConditionCheck]:
        """Return an automation's conditions in the order in which to try them. The caller may improve that order."""
        if routine.fingerprint not in self._checks:
            checks = []
            for condition in routine.conditions:
                names = self._used_by(_in_conditions((condition,)), list(routine.defaults.items()))
                needed = {name: config for name, config in routine.defaults.items() if name in names}
                checks.append(ConditionCheck(condition, needed))
            self._checks[routine.fingerprint] = sorted(checks, key=lambda check: len(check.defaults))
        return self._checks[routine.fingerprint]

    def split(self, call: Call) -> SplitCall:
        """Return the arguments of a call that matter, and the rest."""
        # A call holds mappings and cannot be hashed, so its `id` is the key. That is safe: a parsed definition is never
        # changed, and the entry holds on to the call, so no other object can get that `id`.
        if id(call) not in self._calls:
            self._calls[id(call)] = call, self._split(call)
        return self._calls[id(call)][1]

    def is_heard(self, event: BusEvent) -> bool:
        """Tell whether the data of an event may matter, as it does where something listens or it names a device."""
        return not self._event_types.isdisjoint({event.type, ANY}) or "device_id" in str(event.data)

    @cached_property
    def _event_types(self) -> set[str]:
        configuration = self._configuration
        triggers: list[Trigger] = []
        for wiring in configuration.wiring.values():
            triggers += wiring.triggers
        for index in (configuration.automations, configuration.scripts):
            triggers += [listener.trigger for listener in index.all_listeners()]
        event_types = set()
        for trigger in triggers:
            for event in trigger.events:
                event_types.add(event.type)
        return event_types

    def _work_out(self, routine: Routine) -> frozenset[str]:
        assignments = list(routine.defaults.items())
        deciding = list(_in_conditions(routine.conditions))
        for instruction, enabled in walk(routine):
            if enabled:
                assignments += instruction.variables.items()
                deciding += self._deciding_parts(instruction)
        return self._used_by(deciding, assignments)

    def _used_by(self, parts: Iterable[Json], assignments: Sequence[tuple[str, Json]]) -> frozenset[str]:
        """Return the variables in these parts, and those that they are made from by these assignments."""
        names: set[str] = set()
        waiting = list(parts)
        while waiting:
            new = set(self._evaluator.piece(waiting.pop()).names) - names
            names |= new
            if new:
                waiting += [config for name, config in assignments if name in new]
        return frozenset(names)

    def _deciding_parts(self, instruction: Instruction) -> Iterator[Json]:
        """Yield the parts of a step that can bear on what the run does."""
        yield from (instruction.enabled_by, instruction.duration)
        for conditions in instruction.conditions:
            yield from _in_conditions(conditions)
        loop = instruction.loop
        if loop:
            yield from (loop.count, loop.for_each, *_in_conditions(loop.while_ or loop.until or ()))
        if instruction.event and self.is_heard(instruction.event):
            yield from instruction.event.data
        if instruction.call and instruction.call.written:
            yield from (instruction.call.written.service, *self.split(instruction.call).evaluated)
        # A run that is waiting is judged by what it waits for.
        for trigger in instruction.awaits:
            yield trigger.source.get("value_template")

    def _split(self, call: Call) -> SplitCall:
        assert call.written
        passed_over: dict[str, Json] = {}

        def keep(part: Json, matters: Callable[[str, Json], bool], prefix: str = "") -> Json:
            if not isinstance(part, dict) or any(map(is_template, part)):
                return part
            kept = {}
            for key, value in part.items():
                if matters(key, value) or not self._evaluator.piece(value).templates:
                    kept[key] = value
                else:
                    passed_over[prefix + key] = value
            return kept

        asked_for = self._asked_for_by_scripts(call)
        is_by_name = call.service == "script.turn_on" and call.written.service.strip().lower() != call.service
        evaluated = []
        for part in call.written.arguments:
            if is_by_name:
                part = keep(part, lambda key, _: asked_for is None or key in asked_for)
            elif asked_for is not None and isinstance(part, dict) and "variables" in part:
                part = part | {"variables": keep(part["variables"], lambda key, _: key in asked_for, "variables.")}
            else:
                part = keep(part, lambda key, value: _matters(call, key, value))
            evaluated.append(part)
        return SplitCall(tuple(evaluated), passed_over, self._names_in(call.written))

    def _names_in(self, written: WrittenCall) -> tuple[str, ...]:
        parts = (written.service, *written.arguments)
        return tuple({name for part in parts for name in self._evaluator.piece(part).names})

    def _asked_for_by_scripts(self, call: Call) -> frozenset[str] | None:
        """Return the variables that matter to the scripts which a call runs, or None if those scripts are not known."""
        if call.service != "script.turn_on" or call.target.templated:
            return None
        asked_for: frozenset[str] = frozenset()
        for found in select(self._evaluator.environment.home, call.target):
            routine = self._configuration.routine(found.entity.id)
            names = self.variables_of(routine) if routine else None
            if names is None:
                return None
            asked_for |= names
        return asked_for


class AllRelevant(Relevance):
    """Takes everything as relevant, for a run with a client's variables: a message may be a command for a phone."""

    def variables_of(self, routine: Routine) -> None:
        """Return None, which stands for all the variables."""
        return

    def _split(self, call: Call) -> SplitCall:
        assert call.written
        return SplitCall(call.written.arguments, {}, self._names_in(call.written))


def _matters(call: Call, key: str, value: Json) -> bool:
    """Tell whether a key of a call's data can bear on what the call does."""
    if call.service in CHANGES_ONLY_A_STATE or (key == "message" and "command_" in str(value)):
        return True
    if key in _PROSE or (key == "value" and call.service in _SETS_A_TEXT):
        return False
    if not call.service or (call.service == "mqtt.publish" and key == "topic"):
        return True
    row = table_row_for(call.service, None if call.open_ended else call.data.keys())
    return row is None or row.service_class is ServiceClass.ON_TARGET


def _in_conditions(conditions: tuple[RoutineCondition, ...]) -> Iterator[Json]:
    for condition in conditions:
        yield condition.source
        yield from _in_conditions(condition.parts)
