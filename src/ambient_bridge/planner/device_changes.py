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
        self.choices: dict[str, tuple[Json, ...]] = {}
        self.ranges: dict[str, tuple[float, float]] = {}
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
            if ends := bounds(value):
                self.ranges[key] = ends
            elif known:
                self.choices[key] = known
        self.is_templated = open_ended or NOT_KNOWN_TEXT in self.plain.values()


def changes_to(entity: Entity, service: str, data: CallData, info: HubInfo) -> Sequence[Change] | None:
    """Return every change that a service of the entity's own domain may make, or None if it is not known."""
    known = data.worked_out.get((entity.id, service))
    if known is None or known[0] is not entity:
        known = data.worked_out[entity.id, service] = entity, _changes_to(entity, service, data, info)
    return known[1]


def _changes_to(entity: Entity, service: str, data: CallData, info: HubInfo) -> Sequence[Change] | None:
    if actions := ON_ROUTINES.get(f"{entity.domain}.{service}"):
        return [routine_change(entity, action) for action in actions]
    changes = device_type(entity.domain).interpret(entity, service, data.plain, info)
    if not changes or entity.domain in FREE_TEXT_DOMAINS:
        return changes and [without_text(entity, change) for change in changes]
    for key, candidates in (*data.choices.items(), *data.ranges.items()):
        tried = [
            device_type(entity.domain).interpret(entity, service, {**data.plain, key: one}, info) for one in candidates
        ]
        changes = tuple(_narrowed(change, [each or () for each in tried]) for change in changes)
    return changes


def without_text(entity: Entity, change: Change) -> Change:
    """The owner's text may be a message or a code, and an effect's values reach the caller and the audit log."""
    if entity.domain in FREE_TEXT_DOMAINS and "value" in change.values:
        return replace(change, values={"value": UNKNOWN_VALUE})
    return change


def _narrowed(change: Change, tried: Sequence[Sequence[Change]]) -> Change:
    """`tried` has the changes for each value that one key may have, or for the two ends of its range."""
    possible = dict(change.possible)
    for name, value in change.values.items():
        if value != UNKNOWN_VALUE or name in possible:
            continue
        found: list[Value] = []
        for changes in tried:
            found += [each.values[name] for each in changes if name in each.values] or [_when_absent(name, changes)]
        if UNKNOWN_VALUE not in found:
            possible[name] = tuple(dict.fromkeys(found))
    return replace(change, possible=possible) if possible else change


def _when_absent(name: str, changes: Sequence[Change]) -> Value:
    """A brightness or a speed of nought is read as turning off, with no value."""
    turns_off = all(change.action is Action.TURN_OFF for change in changes)
    return 0 if turns_off and name in ("brightness_percent", "speed_percent") else UNKNOWN_VALUE
