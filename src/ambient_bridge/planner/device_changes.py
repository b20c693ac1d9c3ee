"""What a call whose data is only partly known does to one device, in the terms of its type."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.home.routines.goals import routine_change
from ambient_bridge.home.templates.inspection import bounds, options
from ambient_bridge.home.templates.values import Abstract
from ambient_bridge.planner.service_kinds import ON_ROUTINES
from ambient_bridge.planner.variables import may_be_undefined
from ambient_bridge.redaction import Json

FREE_TEXT_DOMAINS = frozenset({"input_text", "text"})
NOT_KNOWN_TEXT = "{{ not known }}"
"""A type of device takes template text for a value, or for a key, that may be anything."""


class CallData:
    """A call's data as a type of device takes it, and what the values that are not known may be."""

    def __init__(self, data: Mapping[str, Abstract], open_ended: bool) -> None:
        self.plain: dict[str, Json] = {NOT_KNOWN_TEXT: None} if open_ended else {}
        """The data, with `NOT_KNOWN_TEXT` for each value that is not known."""
        self.choices: dict[str, tuple[Json, ...]] = {}
        """For such a value, all that it may be."""
        self.ranges: dict[str, tuple[float, float]] = {}
        """For such a number, the least and the greatest that it may be."""
        self.worked_out: dict[tuple[str, str], tuple[Entity, Sequence[Change] | None]] = {}
        """By entity ID and service: the entity as it was then, and the changes to it."""
        for key, value in data.items():
            known = options(value)
            if known and len(known) == 1 and not may_be_undefined(value):
                self.plain[key] = known[0]
                continue
            self.plain[key] = NOT_KNOWN_TEXT
            if may_be_undefined(value):
                continue
            ends = bounds(value)
            if ends:
                self.ranges[key] = ends
            elif known:
                self.choices[key] = known
        self.is_templated = open_ended or NOT_KNOWN_TEXT in self.plain.values()


def changes_to(entity: Entity, service: str, data: CallData, info: HubInfo) -> Sequence[Change] | None:
    """Return every change that a service of the entity's own domain may make, or None if it is not known."""
    as_it_was, changes = data.worked_out.get((entity.id, service), (None, None))
    if as_it_was is not entity:
        changes = _changes_to(entity, service, data, info)
        data.worked_out[entity.id, service] = entity, changes
    return changes


def _changes_to(entity: Entity, service: str, data: CallData, info: HubInfo) -> Sequence[Change] | None:
    actions = ON_ROUTINES.get(f"{entity.domain}.{service}")
    if actions:
        return [routine_change(entity, action) for action in actions]
    its_type = device_type(entity.domain)
    changes = its_type.interpret(entity, service, data.plain, info)
    if not changes:
        return changes
    if entity.domain in FREE_TEXT_DOMAINS:
        return [without_text(entity, change) for change in changes]
    for key, candidates in (*data.choices.items(), *data.ranges.items()):
        tried = []
        for candidate in candidates:
            tried.append(its_type.interpret(entity, service, {**data.plain, key: candidate}, info) or ())
        changes = tuple(_narrowed(change, tried) for change in changes)
    return changes


def without_text(entity: Entity, change: Change) -> Change:
    """Return a change without the free text that it stores.

    The owner's text may be a message or a code, and an effect's values reach the caller and the audit log.
    """
    if entity.domain in FREE_TEXT_DOMAINS and "value" in change.values:
        return replace(change, values={"value": UNKNOWN_VALUE})
    return change


def _narrowed(change: Change, tried: Sequence[Sequence[Change]]) -> Change:
    """Return a change with what its unknown values may be.

    `tried` has the changes for each value that one key of the call may have, or for the two ends of its range.
    """
    possible = dict(change.possible)
    for name, value in change.values.items():
        if value != UNKNOWN_VALUE or name in possible:
            continue
        results: list[Value] = []
        for changes in tried:
            values = [other.values[name] for other in changes if name in other.values]
            results += values or [_when_absent(name, changes)]
        if UNKNOWN_VALUE not in results:
            possible[name] = tuple(dict.fromkeys(results))
    if not possible:
        return change
    return replace(change, possible=possible)


def _when_absent(name: str, changes: Sequence[Change]) -> Value:
    """Return the value that changes without it stand for. A brightness or a speed of nought is read as turning off."""
    turns_off = all(change.action is Action.TURN_OFF for change in changes)
    if turns_off and name in ("brightness_percent", "speed_percent"):
        return 0
    return UNKNOWN_VALUE
