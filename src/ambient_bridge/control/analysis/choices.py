"""What the owner means by a target that is to be tried, and which actions and values fit it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from ambient_bridge.control.analysis.places import place_meant
from ambient_bridge.control.drafting.targets import TargetResolver, leaves, tool_for
from ambient_bridge.control.requests.table import request_types
from ambient_bridge.errors import NotFound, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY
from ambient_bridge.home.registries import Area, Floor
from ambient_bridge.home.visible import VisibleHome

# Of a door, the owner wants to know who may open it.
_USUAL_ACTIONS = (Action.RUN, Action.UNLOCK, Action.DISARM, Action.TURN_ON, Action.OPEN, Action.START, Action.SET)
_WITH_A_TOOL_OF_THEIR_OWN = (Action.NOTIFY, Action.EDIT_TODO, Action.EDIT_CALENDAR)


@dataclass(frozen=True, slots=True)
class Choices:
    """What can be asked of one entity, group or place."""

    target: str
    """An entity's ID, or a place as `area:ID` or `floor:ID`."""
    name: str
    actions: list[Action]
    values: dict[str, list[Accepts]]
    """By the tools' name for a value, what each device that has it accepts."""

    def usual_action(self, *, with_value: bool) -> Action:
        """Return the action to try where the owner has chosen none."""
        if with_value and Action.SET in self.actions:
            return Action.SET
        for action in _USUAL_ACTIONS:
            if action in self.actions:
                return action
        return self.actions[0]


def choices_for(home: VisibleHome, text: str, action: str) -> Choices:
    """Return the choices for what the text names. The action, which may be empty, only tells namesakes apart.

    Raises `NotFound`, `Ambiguous`, or `Unsupported` if nothing can be asked of it.
    """
    place = place_meant(home, action or Action.TURN_ON, [text])
    if not place:
        try:
            entity = home.entity(text)
        except NotFound:
            place = place_meant(home, Action.TURN_ON, [text])
            if not place:
                raise
        else:
            return _choices(home, entity.id, entity.name, [member for member, _ in leaves(home, entity)])
    [(noun, reference)] = place.items()
    named: Area | Floor
    if noun == "area":
        named = home.area(reference)
        ids = home.ids("area", named.id)
    else:
        named = home.floor(reference)
        ids = home.ids("floor", named.id)
    present = TargetResolver(home, EVERYDAY, Action.TURN_ON, {}).in_plain_sight(ids)
    everyday = [entity for entity in present if home.kind_of(entity) in EVERYDAY]
    return _choices(home, f"{noun}:{named.id}", named.name, everyday)


def actions_of(tool: str) -> tuple[str, ...]:
    """Return the actions that one of the tools for devices and routines takes."""
    return get_args(request_types()[tool].model_fields["action"].annotation)


def _choices(home: VisibleHome, target: str, name: str, entities: Iterable[Entity]) -> Choices:
    actions: set[Action] = set()
    values: dict[str, list[Accepts]] = {}
    for entity in entities:
        offer = device_type(entity.domain).offers(entity, home.whole.info)
        offered = set(offer.actions)
        actions |= offered.intersection(_WITH_A_TOOL_OF_THEIR_OWN)
        tool = tool_for(home.kind_of(entity))
        if not tool:
            continue
        actions |= offered.intersection(actions_of(tool))
        for value, accepts in offer.values.items():
            if value in request_types()[tool].model_fields:
                values.setdefault(value, []).append(accepts)
    if not actions:
        raise Unsupported(f"“{name}” cannot be controlled.", "Name a device, a room with devices, a scene or a script.")
    return Choices(target, name, [action for action in Action if action in actions], values)
