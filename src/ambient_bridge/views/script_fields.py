"""What a script takes as `variables`."""

import orjson
from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.routines.fields import SET_BY_THE_HUB, ScriptField, fields_of
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.redacting import MOST_ITEMS, redact_definition
from ambient_bridge.home.routines.shown_fields import shown_default, shown_options
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import Json

_LONGEST_PROSE = 2000


class FieldDetail(Answer):
    name: str
    label: str | None = None
    description: str | None = None
    required: bool | None = None
    default: str | None = None
    """Any but text is given as JSON, since a schema has one type for it."""
    selector: str | None = None
    multiple: bool | None = None
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    options: list[str] = Field(default_factory=list)
    custom_value: bool | None = None
    domains: list[str] = Field(default_factory=list)
    note: str | None = None


def field_details(home: VisibleHome, script: Routine) -> list[FieldDetail]:
    """Return the fields of a script, each under the name by which `variables` gives it."""
    fields = [field for field in fields_of(script).values() if field.key not in SET_BY_THE_HUB]
    return [_detail(home, field) for field in fields[:MOST_ITEMS]]


def _as_text(value: Json) -> str | None:
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()


def _detail(home: VisibleHome, field: ScriptField) -> FieldDetail:
    if field.is_secret:
        note = "It takes a code or a secret, and those are never arguments."
        return FieldDetail(name=field.key, required=field.required or None, note=note)
    if field.offers_codes:
        note = "It is a choice between codes, which are not shown."
        return FieldDetail(name=field.key, required=field.required or None, selector=field.selector, note=note)
    least, most = field.bounds
    unit = field.settings.get("unit_of_measurement", field.settings.get("unit"))
    return FieldDetail(
        name=field.key,
        label=_prose(home, field.name),
        description=_prose(home, field.description),
        required=field.required or None,
        default=_as_text(shown_default(home, field)),
        selector=field.selector,
        multiple=field.multiple or None,
        min=least,
        max=most,
        unit=None if unit is None else str(unit),
        options=list(shown_options(home, field))[:MOST_ITEMS] if home.only_areas is None else [],
        custom_value=field.takes_other_text or None,
        domains=field.domains,
    )


def _prose(home: VisibleHome, text: str | None) -> str | None:
    """The owner's words may name any room, so a client that is kept to some gets none of them."""
    if text is None or home.only_areas is not None:
        return None
    shown = redact_definition({"description": text[:_LONGEST_PROSE]}, home)
    assert isinstance(shown, dict)
    return str(shown["description"])
