"""Automations: the list, one definition, and those that refer to an entity."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import Field

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.arguments import Arguments, EntityName, Name
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.concealing import UUID
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.references import Library, Reference, missing_entities, references_to

MOST_REFERENCES = 10
_NO_ID = "It has no ID, so Home Assistant keeps no traces of it, and it can be changed only in its YAML file."
_NOT_LOADED = "Home Assistant could not load it, so it never runs. Its repairs page says why."


class AutomationFilter(Paged):
    query: Name | None = Field(None, description="Words in its name or ID")
    enabled: bool | None = None
    missing_entities: bool = Field(False, description="Only those that name an entity that is gone")


class ReferenceQuery(Paged):
    entity_id: EntityName
    refresh: bool = Field(False, description="Read the definitions again first")


class DefinitionQuery(Arguments):
    part: Name | None = Field(None, description="Such as actions/20-39")
    expanded: bool = Field(False, description="A blueprint's steps")


class AutomationRow(Answer):
    entity_id: str
    name: str
    enabled: bool
    available: bool | None = None
    running: bool | None = None
    last_triggered: str | None = None
    missing_entities: list[str] = Field(default_factory=list)


class AutomationList(Page):
    automations: list[AutomationRow]
    complete: bool | None = None
    unchecked: list[str] = Field(default_factory=list)


class AutomationDetail(AutomationRow):
    definition: dict[str, Any]
    ids: dict[str, str] = Field(default_factory=dict, description="What each opaque ID in the definition stands for")
    notes: list[str] = Field(default_factory=list)


class ReferenceRow(Answer):
    role: Role
    by: str
    service: str | None = None
    via: list[str] = Field(default_factory=list)
    path: str | None = None
    step_disabled: bool | None = None


class ReferrerRow(Answer):
    entity_id: str
    name: str
    enabled: bool
    references: list[ReferenceRow]
    more_references: int | None = None


class Referrers(Page):
    entity_id: str
    automations: list[ReferrerRow]
    complete: bool
    unchecked: list[str] = Field(default_factory=list)


def find_automation(home: VisibleHome, reference: str) -> Entity:
    """By entity ID, name, alias, or the `id` in its definition."""
    by_id = [entity for entity in home.having("domain", "automation") if entity.unique_id == reference]
    entity = by_id[0] if by_id and not home.get(reference) else home.entity(reference, domains=["automation"])
    if entity.domain != "automation":
        raise InvalidArgument(f"{entity.id} is not an automation.", "ha_get_routine reads scenes and scripts.")
    return entity


def automation_list(home: VisibleHome, wanted: AutomationFilter, library: Library | None) -> AutomationList:
    """`library` is needed only to look for missing entities."""
    missing = missing_entities(library, home) if library else None
    words = fold(wanted.query or "").split()
    found = [
        entity
        for entity in home.having("domain", "automation")
        if wanted.enabled in (None, entity.state == "on")
        and (missing is None or entity.id in missing.found)
        and all(any(word in name for name in (fold(entity.id), *entity.names)) for word in words)
    ]
    part, page = wanted.page(found, "add a query")
    return AutomationList(
        automations=[_row(home, entity, missing.found[entity.id] if missing else ()) for entity in part],
        complete=not missing.unchecked if missing else None,
        unchecked=missing.unchecked if missing else [],
        **page,
    )


def automation_detail(
    home: VisibleHome,
    entity: Entity,
    routine: Routine,
    shown: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
) -> AutomationDetail:
    """Return an automation with its definition. `shown` is that definition, where it has been redacted already."""
    definition = redact_definition(routine.source, home) if shown is None else dict(shown)
    assert isinstance(definition, dict)
    notes = [_NO_ID] * (not routine.source.get("id")) + [_NOT_LOADED] * (not entity.available) + list(notes)
    return AutomationDetail(
        **dict(_row(home, entity)), definition=definition, ids=_legend(home, definition), notes=notes
    )


def referrers(home: VisibleHome, wanted: ReferenceQuery, entity: Entity, library: Library) -> Referrers:
    references = references_to(library, home, entity)
    grouped: dict[str, list[Reference]] = {}
    # What acts on it comes first: that is what most questions are after.
    for reference in sorted(references.found, key=lambda found: found.role is not Role.ACTION):
        grouped.setdefault(reference.routine.id, []).append(reference)
    part, page = wanted.page(list(grouped.values()), "ask about one automation")
    return Referrers(
        entity_id=entity.id,
        automations=[_referrer(home, found) for found in part],
        complete=not references.unchecked,
        unchecked=references.unchecked,
        **page,
    )


def local_time(home: VisibleHome, moment: str | None) -> str | None:
    try:
        return home.whole.stamp(datetime.fromisoformat(moment or "").timestamp())
    except ValueError:
        return None


def _row(home: VisibleHome, entity: Entity, missing: Iterable[str] = ()) -> AutomationRow:
    return AutomationRow(
        entity_id=entity.id,
        name=home.conceal(entity.name),
        enabled=entity.state == "on",
        available=None if entity.available else False,
        running=bool(entity.number("current")) or None,
        last_triggered=local_time(home, entity.text("last_triggered")),
        missing_entities=list(missing),
    )


def _legend(home: VisibleHome, definition: Mapping[str, object]) -> dict[str, str]:
    legend = {}
    for uuid in UUID.findall(str(definition)):
        if entity := home.get(entity_id_of(home.whole, uuid)):
            legend[uuid] = entity.id
        elif uuid in home.whole.devices and home.ids("device", uuid):
            legend[uuid] = home.whole.devices[uuid].name
    return legend


def _referrer(home: VisibleHome, references: list[Reference]) -> ReferrerRow:
    automation = references[0].routine
    rows = [
        ReferenceRow(
            role=found.role,
            by=found.by,
            service=found.service,
            via=list(found.via),
            path=found.path,
            step_disabled=None if found.enabled else True,
        )
        for found in references[:MOST_REFERENCES]
    ]
    return ReferrerRow(
        entity_id=automation.id,
        name=home.conceal(automation.name),
        enabled=automation.state == "on",
        references=rows,
        more_references=max(len(references) - MOST_REFERENCES, 0) or None,
    )
