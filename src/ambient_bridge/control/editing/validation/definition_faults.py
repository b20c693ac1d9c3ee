"""Every action, entity, place and state in a definition that is not there, at any depth.

A template is not run, so an action or a target that one chooses is not checked.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ambient_bridge.control.editing.validation.faults import Fault, FaultType
from ambient_bridge.control.editing.validation.home_zone import HOME_ZONE, require_presence_only
from ambient_bridge.control.editing.validation.named_actions import action_faults, call_faults, key_faults
from ambient_bridge.control.editing.validation.named_states import comparisons
from ambient_bridge.control.editing.validation.named_things import entity_faults, place_faults
from ambient_bridge.control.editing.validation.possible_states import comparison_faults
from ambient_bridge.control.editing.withholding.parts import has_placeholder
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.fields import fields_of
from ambient_bridge.home.routines.model import SWEEPING, TARGET_KEYS, By, Call, Name, Routine
from ambient_bridge.home.routines.spelling import entity_ids_in
from ambient_bridge.home.routines.walk import mentions, walk
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.definitions import ServiceTargets
from ambient_bridge.hub.edits import Definition
from ambient_bridge.hub.syntax.calls import parse_call, parse_device_action
from ambient_bridge.hub.syntax.names import listed, named_by_key, switched
from ambient_bridge.hub.syntax.routines import parse_automation, parse_script
from ambient_bridge.redaction import Json

_BRANCHES = frozenset({"choose", "default", "then", "else", "repeat"})
_HOLDS_STEPS = _BRANCHES | {"triggers", "trigger", "conditions", "condition", "actions", "action", "sequence"}
_HOLDS_STEPS |= {"parallel", "if", "while", "until", "wait_for_trigger", "and", "or", "not"}
_ACTION = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_HOLDS_ENTITIES = re.compile(r"(?:\w+_)?entit(?:y|ies|y_ids?)|group_members")
# These are spelled as entity IDs are.
_EVENT_OR_FILE = re.compile(r"timer\.(?:started|restarted|paused|cancelled|finished)|.*\.(?:jpe?g|png|gif|mp[34]|wav)")


class _Step(NamedTuple):
    """A trigger, a condition, an action, or the definition itself, as it was written."""

    raw: Mapping[str, Json]
    enabled: bool
    always_runs: bool


@dataclass(frozen=True, slots=True)
class Checker:
    """Finds the faults of definitions in the home as one client sees it."""

    home: VisibleHome
    services: ServiceTargets | None = None
    """The hub's actions, with the domains that each takes. Without them, no action but a script's is checked."""
    made: Set[str] = frozenset()
    """The IDs that may be named although they are not there: a new routine's own, a scene's that a routine makes,
    and a device's that the hub has split."""
    fields: Mapping[str, Set[str]] = field(default_factory=dict)
    """By action, the keys of its data that it lists."""

    def faults_in(self, definition: Definition) -> list[Fault]:
        """Return the faults of an automation or a script that has its own steps."""
        routine = parsed(definition)
        checker = replace(self, made=self.made | entities_made_by(routine))
        sets_options = "input_select.set_options" in str(definition)
        faults: list[Fault] = []
        for step in _steps_in(definition, enabled=True, always_runs=True):
            faults += checker._of_step(step, sets_options)
        for reference in sorted(_entities_in(definition, routine).difference(self.services or ())):
            faults += checker._of_entity(definition, reference)
        for comparison in comparisons(definition):
            if not has_placeholder([*comparison.states]):
                faults += comparison_faults(self.home, comparison, sets_options=sets_options)
        return faults

    def faults_in_all(self, versions: Iterable[Definition]) -> list[Fault]:
        """Return the faults of the saved versions. Give them as the client is shown them, or it could learn more."""
        faults = []
        for version in versions:
            faults += self.faults_in(version)
        return faults

    def _of_entity(self, definition: Definition, reference: str) -> Iterator[Fault]:
        if reference != HOME_ZONE or self.home.get(HOME_ZONE):
            yield from entity_faults(self.home, reference, self.made)
            return
        try:
            require_presence_only(definition)
        except InvalidArgument as error:
            yield Fault(FaultType.VALUE, HOME_ZONE, error.message, hint=error.hint)

    def _of_step(self, step: _Step, sets_options: bool) -> Iterator[Fault]:
        call, action = _call_of(step.raw)
        takes_a_target = self.services is not None and self.services.get(action or "") is not None
        for name in _places_in(step.raw, call if takes_a_target else None):
            if name.value not in self.made:
                yield from place_faults(self.home, name, enabled=step.enabled)
        calls_a_script = call is not None and call.service != action
        if action and action not in self.made and (self.services or calls_a_script):
            absent = list(action_faults(self.home, self.services or {}, action, enabled=step.enabled))
            for fault in absent:
                yield replace(fault, always_runs=step.always_runs)
            if not absent:
                yield from key_faults(action, self.fields.get(action, frozenset()), step.raw.get("data"))
        if self.services and call and step.enabled:
            yield from call_faults(self.home, self.services, call, sets_options=sets_options)


def parsed(definition: Definition) -> Routine:
    """Return an automation or a script as the planner reads it."""
    if "sequence" in definition:
        return parse_script(definition)
    return parse_automation(definition)


def entities_made_by(routine: Routine) -> set[str]:
    """Return the IDs of the scenes and the groups that a routine makes as it runs."""
    made = set()
    for step, _ in walk(routine):
        if step.call and step.call.service == "scene.create":
            made.add(f"scene.{step.call.data.get('scene_id')}")
        elif step.call and step.call.service == "group.set":
            made.add(f"group.{step.call.data.get('object_id')}")
    return made


def _steps_in(value: Json, *, enabled: bool, always_runs: bool) -> Iterator[_Step]:
    for raw in listed(value):
        if isinstance(raw, list):
            yield from _steps_in(raw, enabled=enabled, always_runs=always_runs)
        elif isinstance(raw, dict):
            is_on = enabled and switched(raw) is not False
            is_sure = always_runs and switched(raw) is True and not raw.get("continue_on_error")
            yield _Step(raw, is_on, is_sure)
            for key, inner in raw.items():
                if key in _HOLDS_STEPS:
                    yield from _steps_in(inner, enabled=is_on, always_runs=is_sure and key not in _BRANCHES)


def _call_of(raw: Mapping[str, Json]) -> tuple[Call | None, str | None]:
    """Return the call that a step makes, and the action that it spells out, if it does."""
    if not raw.keys().isdisjoint({"trigger", "platform", "condition"}):
        return None, None
    if "device_id" in raw:
        return parse_device_action(raw), None
    action = raw.get("action", raw.get("service", raw.get("service_template")))
    if isinstance(action, str):
        action = action.strip().lower()
        if _ACTION.fullmatch(action):
            return parse_call(raw), action
    return None, None


def _places_in(raw: Mapping[str, Json], call: Call | None) -> list[Name]:
    """Return the areas, floors, labels and devices that a step is aimed at.

    Data counts only through `call`. In an event's, or that of an action with no target, a `device_id` may be another
    system's.
    """
    names: list[Name] = []
    if call:
        names += [*call.target.names, *call.target.excluded]
    target = raw.get("target")
    if isinstance(target, dict):
        for key in TARGET_KEYS:
            names += named_by_key(key, target.get(key))
    names += named_by_key("device_id", raw.get("device_id"))
    return [name for name in dict.fromkeys(names) if name.by in SWEEPING]


def _entities_in(definition: Definition, routine: Routine) -> set[str]:
    """Return the entity IDs and registry UUIDs that a definition names, also in its variables and its data."""
    ids = {mention.name.value for mention in mentions(routine) if mention.name.by in (By.ID, By.TEMPLATE)}
    values = [field.default for field in fields_of(routine).values() if field.selector == "entity"]
    for step in _steps_in(definition, enabled=True, always_runs=True):
        values += _values_with_entities(step.raw)
    for value in values:
        for text in listed(value):
            if isinstance(text, str):
                ids.update(id for id in entity_ids_in(text) if not _EVENT_OR_FILE.fullmatch(id))
    return ids


def _values_with_entities(raw: Mapping[str, Json]) -> Iterator[Json]:
    """Yield the values of a step that may be entity IDs, although they are no target."""
    yield raw.get("for_each")
    for key in ("variables", "trigger_variables", "data", "data_template"):
        given = raw.get(key)
        if isinstance(given, dict):
            for name, value in given.items():
                if key.endswith("variables") or _HOLDS_ENTITIES.fullmatch(name):
                    yield value
