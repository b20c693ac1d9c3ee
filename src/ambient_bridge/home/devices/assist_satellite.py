"""A voice satellite, which the bridge can only have announce something. What routines do to one is in the table of
services."""

from ambient_bridge.home.actions import ON_OTHER, Action
from ambient_bridge.home.changes import Change, Command, Goal, Move, ServiceCall
from ambient_bridge.home.entity import Entity

ANNOUNCE = 1

_HAS_SPOKEN = Goal(
    lambda satellite: satellite.state == "idle", frozenset({"responding"}), partial=True, shows_failure=False
)


def announcement(satellite: Entity, message: str) -> Command:
    """Return the command that has it speak. The hub replies only when it has finished."""
    call = ServiceCall("assist_satellite.announce", satellite.id, {"message": message})
    change = Change(Action.ANNOUNCE, {"message": message}, implies=ON_OTHER, goal=_HAS_SPOKEN)
    return Command(change, (Move(call, _HAS_SPOKEN, blocks=True),))
