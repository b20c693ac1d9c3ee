"""What a request to a place or a kind reaches. An argument that was left blank never makes that the whole home."""

from collections.abc import Sequence

from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.visible import VisibleHome


def require_a_clear_reach(given: Arguments, targets: Sequence[str] | None, has_place: bool, kind: Kind | None) -> None:
    """Raise unless the request says what it is for: some targets, a place, or outright all of a kind."""
    if targets or has_place:
        if not targets and "targets" in given.blank_lists:
            raise InvalidArgument("targets holds a blank name.", "Name the entities, or leave targets out.")
        return
    if not kind:
        raise InvalidArgument("There is nothing to act on.", "Give targets, an area, a floor or a kind.")
    blank = sorted(given.blanks & {"targets", "area", "floor"})
    if blank:
        raise InvalidArgument(
            f"{blank[0]} is blank, which would leave every {kind} in the home.",
            "Fill it in. To mean the whole home, pass kind with no targets, area or floor at all.",
        )


def ids_in_reach(home: VisibleHome, place: set[str] | None, kind: Kind | None) -> set[str]:
    """Return the IDs of what is in the place and of the kind. At least one of them is given."""
    id_sets = []
    if place is not None:
        id_sets.append(place)
    if kind:
        id_sets.append(home.ids("kind", kind))
    return set.intersection(*id_sets)
