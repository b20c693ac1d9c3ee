"""The blueprints from which an automation or a script can be made, with their inputs."""

from collections.abc import Iterable

import orjson
from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.blueprints import Blueprint
from ambient_bridge.home.routines.fields import ScriptField
from ambient_bridge.home.routines.shown_fields import shown_default, shown_options
from ambient_bridge.home.routines.template_literals import without_codes
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import redact_prose
from ambient_bridge.views.script_fields import FieldDetail

_MOST_OF_A_DESCRIPTION = 400
_MOST_OF_A_LABEL = 100
_MOST_OF_A_DEFAULT = 200
_MOST_OF_ALL_INPUT_DESCRIPTIONS = 6000
_MOST_OPTIONS = 50
_USAGE = "To use one, save a definition such as {alias: NAME, use_blueprint: {path: PATH, input: {NAME: VALUE}}}."


class BlueprintQuery(Paged):
    query: str | None = None


class InputDetail(FieldDetail):
    more_options: int | None = None
    device_classes: list[str] = Field(default_factory=list)
    integrations: list[str] = Field(default_factory=list)


class BlueprintDetail(Answer):
    domain: str
    path: str
    name: str | None = None
    description: str | None = None
    inputs: list[InputDetail] = Field(default_factory=list)
    broken: str | None = None


class BlueprintList(Page):
    blueprints: list[BlueprintDetail]
    usage: str | None = None


def blueprint_list(home: VisibleHome, wanted: BlueprintQuery, blueprints: Iterable[Blueprint]) -> BlueprintList:
    """Return a page of the blueprints that have every word of the query in their domain, path, name or description."""
    words = fold(wanted.query or "").split()
    found = [blueprint for blueprint in blueprints if _has_words(home, blueprint, words)]
    rows, page = wanted.page(found, "add a query")
    return BlueprintList(blueprints=[_detail(home, row) for row in rows], usage=_USAGE if rows else None, **page)


def _has_words(home: VisibleHome, blueprint: Blueprint, words: list[str]) -> bool:
    """Only what the caller is shown is searched, or it could try out guesses at the rest."""
    text = fold(" ".join(filter(None, [blueprint.domain, blueprint.path, *_name_and_description(home, blueprint)])))
    return all(word in text for word in words)


def _name_and_description(home: VisibleHome, blueprint: Blueprint) -> tuple[str | None, str | None]:
    return _prose(home, blueprint.name, _MOST_OF_A_LABEL), _prose(home, blueprint.description, _MOST_OF_A_DESCRIPTION)


def _detail(home: VisibleHome, blueprint: Blueprint) -> BlueprintDetail:
    name, description = _name_and_description(home, blueprint)
    length = min(_MOST_OF_A_DESCRIPTION, _MOST_OF_ALL_INPUT_DESCRIPTIONS // max(len(blueprint.inputs), 1))
    return BlueprintDetail(
        domain=blueprint.domain,
        path=blueprint.path,
        name=name,
        description=description,
        inputs=[_input(home, field, length) for field in blueprint.inputs.values()],
        broken=blueprint.why_broken(home),
    )


def _input(home: VisibleHome, field: ScriptField, description_length: int) -> InputDetail:
    if field.is_secret or field.offers_codes:
        note = "It takes a code or a secret."
        return InputDetail(name=field.key, description=note, required=field.required or None, selector=field.selector)
    least, most = field.bounds
    unit = field.settings.get("unit_of_measurement", field.settings.get("unit"))
    options = list(shown_options(home, field)) if home.only_areas is None else []
    return InputDetail(
        name=field.key,
        label=_prose(home, field.name, _MOST_OF_A_LABEL),
        description=_prose(home, field.description, description_length),
        required=field.required or None,
        default=_default(home, field),
        selector=field.selector,
        multiple=field.multiple or None,
        min=least,
        max=most,
        unit=None if unit is None else str(unit),
        options=options[:_MOST_OPTIONS],
        more_options=len(options[_MOST_OPTIONS:]) or None,
        custom_value=field.takes_other_text or None,
        domains=field.domains,
        device_classes=field.filtered_by("device_class"),
        integrations=field.filtered_by("integration"),
    )


def _default(home: VisibleHome, field: ScriptField) -> str | None:
    default = shown_default(home, field)
    if default is None:
        return None
    return redact_prose(default if isinstance(default, str) else orjson.dumps(default).decode(), _MOST_OF_A_DEFAULT)


def _prose(home: VisibleHome, text: str | None, length: int) -> str | None:
    """The author's words may name any room, so a client that is kept to some gets none of them."""
    if text is None or home.only_areas is not None:
        return None
    return redact_prose(home.conceal(without_codes(" ".join(text.split()))), length)
