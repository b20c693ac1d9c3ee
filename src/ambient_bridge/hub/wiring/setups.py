"""What a helper is set up with, taken from its attributes or from the form of its options."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ambient_bridge.home.json_texts import texts_within
from ambient_bridge.home.routines.model import Routine, is_template
from ambient_bridge.hub.syntax.routines import parse_script

# An entity ID, or the ID of an entity's entry in the registry.
_REFERENCE = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+|[0-9a-f]{32}")


@dataclass(slots=True, repr=False)
class HelperSetup:
    """The parts of one helper's configuration that lead to other entities."""

    references: dict[str, list[str]] = field(default_factory=dict)
    """By attribute or option, the entity IDs or registry IDs that it holds."""
    templates: list[str] = field(default_factory=list)
    actions: dict[str, Routine] = field(default_factory=dict)
    """By option, such as `set_level`."""


def setup_in_attributes(attributes: Any, names: tuple[str, ...]) -> HelperSetup | None:
    """Return what the attributes with these names hold, or None if they name nothing."""
    setup = HelperSetup()
    for name in names:
        for value in _values_under(name, attributes):
            _take_references(setup, name, value)
            setup.templates.extend(filter(is_template, texts_within(value)))
    return setup if setup.references or setup.templates else None


def setup_in_form(fields: list[Any]) -> HelperSetup | None:
    """Return what a form's entity, template and action fields are filled in with, or None if it has no such value."""
    setup = HelperSetup()
    is_template_form = False
    for name, selector, value in _fields(fields):
        if "entity" in selector:
            _take_references(setup, name, value)
        elif "template" in selector:
            is_template_form = True
            setup.templates.extend(filter(is_template, texts_within(value)))
        elif "action" in selector and value:
            setup.actions[name] = parse_script({"sequence": value})
    # A template entity may be a constant, but any other helper has a source.
    return setup if setup.references or setup.actions or is_template_form else None


def _take_references(setup: HelperSetup, name: str, value: Any) -> None:
    for text in texts_within(value):
        if _REFERENCE.fullmatch(text.lower()):
            setup.references.setdefault(name, []).append(text.lower())


def _fields(fields: Any) -> Iterator[tuple[str, Mapping[str, Any], Any]]:
    """Each field's name, selector and present value, those in a form's sections included."""
    for item in fields if isinstance(fields, list) else ():
        if not isinstance(item, dict):
            continue
        yield from _fields(item.get("schema"))
        if isinstance(item.get("selector"), dict):
            description = item.get("description")
            value = description.get("suggested_value") if isinstance(description, dict) else None
            yield str(item.get("name")), item["selector"], value


def _values_under(name: str, attributes: Any) -> Iterator[Any]:
    if isinstance(attributes, dict):
        for key, value in attributes.items():
            if key == name:
                yield value
            else:
                yield from _values_under(name, value)
