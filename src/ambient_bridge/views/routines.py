"""What a scene or a script would do."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import orjson
from pydantic import Field

from ambient_bridge.contract.answers import MOST_CHARACTERS, Answer
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.views.automations import local_time
from ambient_bridge.views.script_fields import FieldDetail, field_details

MOST_EFFECTS = 100

_ROOM_FOR_THE_REST = 4000
_Row = TypeVar("_Row", bound=Answer)


class Deed(Answer):
    entity_id: str
    name: str
    action: Action
    values: dict[str, Any] = Field(default_factory=dict)
    via: list[str] = Field(default_factory=list)
    conditional: bool | None = None
    knock_on: bool | None = None


class RoutineDetail(Answer):
    entity_id: str
    name: str
    running: bool | None = None
    last_run: str | None = None
    fields: list[FieldDetail] = Field(default_factory=list)
    effects: list[Deed]
    total: int
    truncated: bool
    complete: bool
    notes: list[str] = Field(default_factory=list)
    definition: dict[str, Any] = Field(default_factory=dict)


def shows_definition(home: VisibleHome, entity: Entity) -> bool:
    """Tell whether a client may read a definition. A script's templates and descriptions may name any room."""
    return entity.domain == "scene" or home.only_areas is None


def routine_detail(
    home: VisibleHome,
    entity: Entity,
    routine: Routine,
    effects: Sequence[Effect],
    notes: Sequence[str],
    definition: Mapping[str, Any] | None = None,
) -> RoutineDetail:
    """Return what a scene or a script would do. `definition` is given where it has been redacted already."""
    shown = [effect for effect in effects if effect.subject.id not in home.hidden]
    deeds = [_deed(home, effect) for effect in shown if effect.subject.id != entity.id]
    if any(setting.state is None for setting in routine.settings):
        notes = [*notes, "The states that it sets cannot be read, so all that it might do to each member is listed."]
    is_script = entity.domain == "script"
    if definition is None:
        redacted = redact_definition(routine.source, home) if shows_definition(home, entity) else None
        definition = redacted if isinstance(redacted, dict) else {}
    # The lists give way, since a definition that was cut could not be saved again.
    room = MOST_CHARACTERS - _ROOM_FOR_THE_REST - len(orjson.dumps(definition))
    all_fields = field_details(home, routine)
    fields = _as_many_as_fit(all_fields, room * 2 // 3)
    listed = _as_many_as_fit(deeds[:MOST_EFFECTS], room - sum(map(_size, fields)))
    if len(fields) < len(all_fields):
        notes = [*notes, f"Only {len(fields)} fields are listed. The definition's part named fields has them all."]
    return RoutineDetail(
        entity_id=entity.id,
        name=home.conceal(entity.name),
        running=entity.state == "on" if is_script else None,
        last_run=local_time(home, entity.text("last_triggered") if is_script else entity.state),
        fields=fields,
        effects=listed,
        total=len(deeds),
        truncated=len(deeds) > len(listed),
        complete=all(effect.change.action is not Action.RUN_UNSEEN for effect in shown),
        notes=[note for note in notes if home.conceal(note) == note],
        definition=dict(definition),
    )


def unreadable_detail(home: VisibleHome, entity: Entity, why: str) -> RoutineDetail:
    return RoutineDetail(
        entity_id=entity.id,
        name=home.conceal(entity.name),
        effects=[],
        total=0,
        truncated=False,
        complete=False,
        notes=[why],
    )


def _as_many_as_fit(rows: Sequence[_Row], room: int) -> list[_Row]:
    return [row for row, used in zip(rows, accumulate(map(_size, rows)), strict=True) if used <= room]


def _size(row: Answer) -> int:
    return len(row.model_dump_json(exclude_defaults=True)) + 1


def _deed(home: VisibleHome, effect: Effect) -> Deed:
    return Deed(
        entity_id=effect.subject.id,
        name=home.conceal(effect.subject.name),
        action=effect.change.action,
        values=dict(effect.change.values),
        via=[SOMETHING_HIDDEN if id in home.hidden else id for id in effect.via[1:]],
        conditional=True if not effect.certain and not effect.knock_on else None,
        knock_on=effect.knock_on or None,
    )
