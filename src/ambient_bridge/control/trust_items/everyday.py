"""The requests that people make all day, which `policy review` tries on every entity of a home."""

from collections.abc import Iterable, Iterator, Mapping

from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.control.requests.routine import RoutineRequest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome

_SWITCHED = ("light", "fan", "media_player", "input_boolean")
_ROOM_TEMPERATURE = {"C": 21, "F": 70}


def everyday_requests(home: VisibleHome, entities: Iterable[Entity] | None = None) -> Iterator[Request]:
    """Yield each everyday request on these entities, or on each that the caller can see."""
    for entity in list(home if entities is None else entities):
        for arguments in _arguments(entity, home):
            if entity.domain in ("scene", "script"):
                yield RoutineRequest.parse({"routine": entity.id, **arguments})
            else:
                yield ControlRequest.parse({"targets": [entity.id], **arguments})


def _arguments(entity: Entity, home: VisibleHome) -> list[Mapping[str, object]]:
    """Return the arguments, apart from the target, of each everyday request on this entity."""
    if entity.domain in ("scene", "script"):
        return [{}]
    if entity.domain in _SWITCHED:
        return [{"action": "turn_on"}, {"action": "turn_off"}]
    if entity.domain == "cover" and home.kind_of(entity) is Kind.BLIND:
        return [{"action": "open"}, {"action": "close"}]
    if entity.domain == "climate":
        return [{"action": "set", "temperature": _ROOM_TEMPERATURE[home.whole.info.temperature_unit]}]
    for value in _values_to_try(entity):
        if value != entity.state:
            return [{"action": "set", "value": value}]
    return []


def _values_to_try(helper: Entity) -> list[str]:
    if helper.domain == "input_select":
        return list(helper.options("options"))
    if helper.domain == "input_number":
        return [str(end) for end in (helper.number("min"), helper.number("max")) if end is not None]
    return []
