"""How an entity appears in a list, and how a list inside a summary is kept short."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ambient_bridge.contract.answers import Answer
from ambient_bridge.home.entity import Entity, numeric
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import LOCATING_DOMAINS, present_state

T = TypeVar("T")


class EntityRow(Answer):
    entity_id: str
    name: str
    state: str
    unit: str | None = None
    area: str | None = None
    kind: str | None = None


def entity_row(home: VisibleHome, entity: Entity) -> EntityRow:
    return EntityRow(
        entity_id=entity.id,
        name=home.conceal(entity.name),
        state=_state(home, entity),
        unit=entity.unit,
        area=home.area_name(entity),
        kind=home.kind_of(entity),
    )


def _state(home: VisibleHome, entity: Entity) -> str:
    return present_state(home, entity) if entity.domain in LOCATING_DOMAINS else home.conceal(displayed(entity))


def displayed(entity: Entity) -> str:
    """Return its state with no more decimals than the hub shows. A shorter one is not padded."""
    precision = entity.precision
    if precision is None or len(entity.state.partition(".")[2]) <= precision:
        return entity.state
    value = numeric(entity)
    return entity.state if value is None else f"{value:z.{precision}f}"


def reading(home: VisibleHome, entity: Entity) -> str:
    """Its state with its unit, such as `19.5 °C`."""
    state = _state(home, entity)
    return f"{state} {entity.unit}" if entity.unit and entity.id not in home.whole.unavailable else state


def titled(home: VisibleHome, entity: Entity) -> str:
    """`Name [Area]`, which every tool takes in place of an ID. An area that starts the name is not repeated."""
    name, area = home.conceal(entity.name), home.area_name(entity)
    return f"{name} [{area}]" if area and not name.casefold().startswith(area.casefold()) else name


def first_few(items: Sequence[T], most: int, line: Callable[[T], str]) -> list[str]:
    """A line for each of the first `most`, and a last one that counts the rest."""
    rest = len(items) - most
    return [line(item) for item in items[:most]] + ([f"and {rest} more"] if rest > 0 else [])
