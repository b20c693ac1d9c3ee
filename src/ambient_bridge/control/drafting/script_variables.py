"""The variables that a client gives to a script, checked against its fields.

Home Assistant takes any variable, and lets it replace one of the script's own, `this` or a template function. So only
declared fields are passed.

A default counts as the owner's own value, and `null` leaves an optional field undefined. With no `variables` at all
the script runs with none, as it would from an automation, and `{}` gives it the defaults.
"""

from collections.abc import Iterator, Mapping

import orjson

from ambient_bridge.control.drafting.field_values import field_value
from ambient_bridge.control.drafting.plain_text import require_plain
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.json_texts import texts_within
from ambient_bridge.home.routines.fields import SET_BY_THE_HUB, ScriptField, fields_of, is_code_key
from ambient_bridge.home.routines.model import Routine, is_template
from ambient_bridge.home.routines.shown_fields import shown_default
from ambient_bridge.home.routines.spelling import entity_ids_in
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.planner.service_kinds import is_of_a_device_type
from ambient_bridge.redaction import Json

MOST_BYTES = 4000
"""The largest that `variables` may be, since the owner reads them all before approving."""
_MOST_NESTING = 8
_NO_CODES = "Codes and secrets are never arguments. The owner can keep one in the script itself."


def bound_variables(home: VisibleHome, script: Entity, routine: Routine, given: Mapping[str, Json]) -> dict[str, Json]:
    """Return the variables to send, with names resolved to IDs. A field that is left out gets its default."""
    _require_small(given)
    fields = {key: field for key, field in fields_of(routine).items() if key not in SET_BY_THE_HUB}
    for name in given:
        if name not in fields:
            hint = f"Its fields are: {', '.join(fields)}." if fields else "It has no fields, so leave variables out."
            raise InvalidArgument(f"{script.id} has no field {name[:80]!r}.", hint)
    bound: dict[str, Json] = {}
    for name, field in fields.items():
        value = given.get(name)
        if value is None:
            is_needed = field.required and name not in routine.defaults
            takes_default = is_needed or name not in given
            default = _default_of(home, field) if takes_default else None
            if default is not None:
                bound[name] = default
            elif is_needed:
                hint = _NO_CODES if field.is_secret else "ha_get_routine says what each field takes."
                raise InvalidArgument(f"{script.id} needs a value for {name} in variables.", hint)
            continue
        if field.is_secret:
            raise InvalidArgument(f"The field {name} takes a code or a secret.", _NO_CODES)
        bound[name] = field_value(home, field, value)
        _require_literal(home, name, bound[name])
    return bound


def _default_of(home: VisibleHome, field: ScriptField) -> Json:
    """Return a field's default as it was written, as Home Assistant's own form does, unless it holds a template."""
    default = shown_default(home, field)
    if any(map(is_template, texts_within(default))):
        return None
    return default


def _require_small(given: Mapping[str, Json]) -> None:
    """Refuse variables that are too long or too deeply nested, or that hold a huge number or more than plain text."""
    for leaf in _leaves(dict(given), _MOST_NESTING):
        if isinstance(leaf, int | float) and not abs(leaf) < 2**63:
            raise InvalidArgument("variables holds a number that Home Assistant does not take.")
        if isinstance(leaf, str):
            require_plain("value in variables", leaf, lines=True)
    if len(orjson.dumps(given)) > MOST_BYTES:
        raise InvalidArgument(f"variables is longer than {MOST_BYTES:,} bytes.", "Send less.")


def _require_literal(home: VisibleHome, name: str, value: Json) -> None:
    """Refuse a value that holds a code, or the ID of an entity that is missing or hidden, whatever its field."""
    if any(is_code_key(key) for key in _keys(value)):
        raise InvalidArgument(f"The value of {name} holds a code.", _NO_CODES)
    for leaf in _leaves(value, _MOST_NESTING):
        if not isinstance(leaf, str):
            continue
        for entity_id in entity_ids_in(leaf):
            is_a_service = entity_id.startswith("notify.") or is_of_a_device_type(entity_id)
            if not is_a_service and home.get(entity_id) is None:
                raise NotFound(f"No entity is called {entity_id!r}, which {name} names.")


def _leaves(value: Json, depth: int) -> Iterator[Json]:
    """Yield every key and every plain value."""
    if not isinstance(value, dict | list):
        yield value
        return
    if not depth:
        raise InvalidArgument(f"variables is nested more than {_MOST_NESTING} levels deep.")
    items = [*value.keys(), *value.values()] if isinstance(value, dict) else value
    for item in items:
        yield from _leaves(item, depth - 1)


def _keys(value: Json) -> Iterator[str]:
    """Yield every key, at any depth."""
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _keys(item)
