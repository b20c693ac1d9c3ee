"""Conditions in all their spellings. One that is not understood is `OTHER`, which may or may not hold."""

import re
from collections.abc import Mapping
from typing import Any

from ambient_bridge.home.devices.dials import as_number
from ambient_bridge.home.routines.model import ConditionType, Name, RoutineCondition, is_template
from ambient_bridge.hub.syntax.names import listed, named_by_key, names_in, switched

_MOST_NESTING = 24
# Where a state is the ID of a helper, Home Assistant compares with that helper's state.
_HELPER_ID = re.compile(r"input_(?:select|text|number|boolean|datetime)\.\w+")


def parse_conditions(raw: Any, depth: int = 0) -> tuple[RoutineCondition, ...]:
    """Return the conditions of a list, all of which must hold, without those that are switched off."""
    found = []
    for item in listed(raw):
        enabled = switched(item) if isinstance(item, dict) else True
        if enabled is None or depth > _MOST_NESTING:
            found.append(_other(item))
        elif enabled:
            found.append(parse_condition(item, depth))
    return tuple(found)


def parse_condition(raw: Any, depth: int = 0) -> RoutineCondition:
    """Return one condition, whatever its `enabled` says."""
    if is_template(raw):
        return RoutineCondition(ConditionType.TEMPLATE, source=raw)
    if not isinstance(raw, dict):
        return _other(raw)
    written = raw.get("condition")
    for type in (ConditionType.AND, ConditionType.OR, ConditionType.NOT):
        if written == type or (written is None and type in raw):
            parts = raw.get("conditions") if written else raw[type]
            return RoutineCondition(type, parse_conditions(parts, depth + 1))
    if isinstance(written, list):
        return RoutineCondition(ConditionType.AND, parse_conditions(written, depth + 1))
    if is_template(written):
        return RoutineCondition(ConditionType.TEMPLATE, source=written)
    if written == "template" and is_template(raw.get("value_template")):
        return RoutineCondition(ConditionType.TEMPLATE, source=raw["value_template"])
    if written == "trigger":
        return RoutineCondition(ConditionType.TRIGGER, values=frozenset(map(str, listed(raw.get("id")))))
    if written == "state":
        return _state(raw)
    if written == "numeric_state":
        return _numeric_state(raw)
    return _other(raw)


def _state(raw: Mapping[str, Any]) -> RoutineCondition:
    states = listed(raw.get("state"))
    are_plain = all(isinstance(state, str) and not _HELPER_ID.fullmatch(state) for state in states)
    if "attribute" in raw or not are_plain:
        return _other(raw)
    return RoutineCondition(
        ConditionType.STATE,
        names=_entities(raw),
        values=frozenset(states),
        any_entity=str(raw.get("match")).lower() == "any",
        lasting="for" in raw,
    )


def _numeric_state(raw: Mapping[str, Any]) -> RoutineCondition:
    limits = {key: as_number(raw[key]) for key in ("above", "below") if key in raw}
    if "attribute" in raw or "value_template" in raw or None in limits.values():
        return _other(raw)
    return RoutineCondition(
        ConditionType.NUMERIC_STATE, names=_entities(raw), above=limits.get("above"), below=limits.get("below")
    )


def _entities(raw: Mapping[str, Any]) -> tuple[Name, ...]:
    return tuple(named_by_key("entity_id", raw.get("entity_id")))


def _other(raw: Any) -> RoutineCondition:
    return RoutineCondition(ConditionType.OTHER, source=raw, names=tuple(sorted(names_in(raw))))
