"""Tell whether what the owner typed as a target is an area or a floor."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from ambient_bridge.control.requests.control import ControlRequest
from ambient_bridge.errors import Ambiguous
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome

_PLACE_ACTIONS = get_args(ControlRequest.model_fields["action"].annotation)


class _Place(NamedTuple):
    noun: str
    """`area` or `floor`."""
    id: str
    name: str


def place_meant(home: VisibleHome, action: str, targets: Sequence[str]) -> dict[str, str]:
    """Return the `area` or `floor` argument that a lone target stands for, or nothing if it is no place.

    `area:Kitchen` is always the area. A bare name that also fits something else raises `Ambiguous`.
    """
    for target in targets:
        noun, _, name = target.partition(":")
        if len(targets) == 1 and name and fold(noun) in ("area", "floor"):
            return {fold(noun): name}
        if action not in _PLACE_ACTIONS:
            continue
        places = _places_called(home, target)
        if not places:
            continue
        namesakes = home.having("name", fold(target))
        if namesakes or len(places) > 1:
            candidates = [f"{place.noun}:{place.id} (the {place.noun} {place.name})" for place in places]
            raise Ambiguous(
                f"More than one place or entity is called {target!r}.",
                candidates=[*candidates, *map(home.describe, namesakes)],
            )
        if len(targets) == 1:
            return {places[0].noun: places[0].id}
    return {}


def _places_called(home: VisibleHome, text: str) -> list[_Place]:
    """Return the areas and floors that have this name, alias or ID."""
    fitting = []
    for noun, places in (("area", home.whole.areas), ("floor", home.whole.floors)):
        for place in places.values():
            if fold(text) in place.names or text == place.id:
                fitting.append(_Place(noun, place.id, place.name))
    return fitting
