"""Doors, windows, garage doors and gates, known by device class and never by name."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, field_validator

from ambient_bridge.contract.answers import Answer, Page, Paged
from ambient_bridge.contract.arguments import Place
from ambient_bridge.home.devices.assumed import is_assumed
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import first_few, titled
from ambient_bridge.views.selection import each, narrowed, of_classes, singly

_MOST_SILENT = 20


class OpeningType(StrEnum):
    DOOR = "door"
    WINDOW = "window"
    GARAGE_DOOR = "garage_door"
    GATE = "gate"
    OPENING = "opening"


_TYPES: dict[str | None, OpeningType] = {
    **{type.value: type for type in OpeningType},
    "garage": OpeningType.GARAGE_DOOR,
}


class OpeningFilter(Paged, Place):
    opening_type: OpeningType | None = None
    state: Literal["open", "closed", "any"] = "open"

    @field_validator("opening_type", mode="before")
    @classmethod
    def _by_either_class(cls, word: object) -> object:
        return _TYPES.get(str(word).lower(), word)


class OpeningRow(Answer):
    entity_id: str
    name: str
    area: str | None = None
    type: OpeningType | None
    state: str
    position: float | None = None
    since: str
    assumed: bool | None = None


class Openings(Page):
    openings: list[OpeningRow]
    checked: int
    not_reporting: list[str]
    assumed_closed: list[str] = Field(default_factory=list)


def opening_type(entity: Entity) -> OpeningType | None:
    """A garage door that was told to look like a blind is still a garage door."""
    if entity.domain == "cover":
        return _TYPES.get(entity.device_class) or _TYPES.get(entity.original_device_class)
    return _TYPES.get(entity.device_class) if entity.domain == "binary_sensor" else None


def opening_state(entity: Entity) -> str:
    """`open`, `closed`, `opening`, `closing`, `unavailable` or `unknown`."""
    return {"on": "open", "off": "closed"}.get(entity.state, entity.state)


def all_openings(home: VisibleHome, within: set[str] | None = None) -> list[Entity]:
    ids = narrowed(of_classes(home, "binary_sensor", *OpeningType) | home.ids("domain", "cover"), within)
    return singly(filter(opening_type, each(home, ids)))


def is_open(home: VisibleHome, opening: Entity) -> bool:
    """One that is still moving is open."""
    return opening.id not in home.whole.unavailable and opening_state(opening) != "closed"


def openings(home: VisibleHome, asked: OpeningFilter) -> Openings:
    found = all_openings(home, home.place(asked.area, asked.floor))
    found = [entity for entity in found if asked.opening_type in (None, opening_type(entity))]
    silent = [entity for entity in found if entity.id in home.whole.unavailable]
    wanted = {
        "open": [entity for entity in found if is_open(home, entity)],
        "closed": [entity for entity in found if opening_state(entity) == "closed"],
        "any": found,
    }
    shown, page = asked.page(wanted[asked.state], "name an area, a floor or an opening_type")
    rows = [
        OpeningRow(
            entity_id=entity.id,
            name=home.conceal(entity.name),
            area=home.area_name(entity),
            type=opening_type(entity),
            state=home.conceal(opening_state(entity)),
            position=entity.number("current_position"),
            since=home.whole.stamp(entity.changed_at),
            assumed=is_assumed(home.whole, entity) or None,
        )
        for entity in shown
    ]
    lines = first_few(silent, _MOST_SILENT, lambda entity: f"{titled(home, entity)}: {entity.state}")
    # An empty list of open ones would otherwise vouch for these.
    doubtful = [entity for entity in wanted["closed"] if asked.state == "open" and is_assumed(home.whole, entity)]
    assumed = first_few(doubtful, _MOST_SILENT, lambda entity: titled(home, entity))
    return Openings(openings=rows, checked=len(found), not_reporting=lines, assumed_closed=assumed, **page)
