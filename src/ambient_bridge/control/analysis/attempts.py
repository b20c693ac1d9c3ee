"""Every request that a client could make of one entity, group or area, as steps for the planner."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ambient_bridge.control.analysis.speaker_steps import is_speaking_notifier, speaker_steps
from ambient_bridge.control.drafting.targets import TargetResolver, leaves, tool_for
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, GUARDED, Kind
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome

_AREA_ACTIONS = (Action.TURN_OFF, Action.TURN_ON, Action.OPEN, Action.CLOSE)
# These move nothing themselves, but an automation may hear them.
_TEXT_TOOLS = {Kind.TODO: "ha_edit_todo", Kind.CALENDAR: "ha_edit_calendar", Kind.NOTIFICATION: "ha_send_notification"}


@dataclass(frozen=True, slots=True)
class Attempt:
    """One request that a client could make, as the steps that it would come to."""

    entry: str
    """What the request names: an entity's ID, an area's name, or a service that is called with no target."""
    action: Action
    steps: Sequence[Step]
    service: str | None = None
    """What `ha_call_action` calls. It is None for any other tool."""


def on_entity(home: VisibleHome, entity: Entity) -> Iterator[Attempt]:
    """Yield an attempt for each tool and action that an entity or a group takes.

    On a group, each tool is a request of its own, since each reaches other members.
    """
    requests: dict[tuple[str, Action], list[Step]] = {}
    skipped_by_turn_off = []
    for member, path in leaves(home, entity):
        kind = home.kind_of(member)
        if kind in GUARDED:
            skipped_by_turn_off.append(_skipped_step(member, path))
        tool = any_tool_for(kind)
        if tool and not is_speaking_notifier(member):
            for action in device_type(member.domain).offers(member, home.whole.info).actions:
                if action is not Action.TOGGLE:
                    requests.setdefault((tool, action), []).append(_step(home, member, action, path))
        for tool, step in speaker_steps(home, member, path):
            requests.setdefault((tool, step.effect.change.action), []).append(step)
    for (tool, action), steps in requests.items():
        if tool == "ha_control" and action is Action.TURN_OFF:
            steps += skipped_by_turn_off
        yield Attempt(entity.id, action, steps)


def on_area(home: VisibleHome, area_id: str, name: str) -> Iterator[Attempt]:
    """Yield an attempt for turning a whole area on and off, and for opening and closing it."""
    for action in _AREA_ACTIONS:
        steps = []
        skipped = []
        for step in TargetResolver(home, EVERYDAY, action, {}).by_place(home.ids("area", area_id)):
            if not step.skip:
                steps.append(step)
            # Guarded devices are skipped whatever the action. It is shown for the one that would unlock a lock.
            if action is Action.TURN_OFF and home.kind_of(step.effect.subject) in GUARDED:
                skipped.append(_skipped_step(step.effect.subject, ()))
        yield Attempt(name, action, steps + skipped)


def any_tool_for(kind: Kind) -> str | None:
    """Return the tool that acts on this kind, counting those for lists, calendars and messages."""
    return tool_for(kind) or _TEXT_TOOLS.get(kind)


def _step(home: VisibleHome, entity: Entity, action: Action, path: tuple[Entity, ...]) -> Step:
    """Return the step for one action. One that needs a value, or is unavailable for now, is judged with no calls."""
    via = tuple(group.id for group in path)
    type = device_type(entity.domain)
    info = home.whole.info
    values = {}
    if action is Action.SET:
        # Setting a position is judged by the way it goes, so the route is the one that opens.
        offered = type.offers(entity, info).values
        values = {name: 100 for name in ("position", "tilt") if name in offered}
    with suppress(InvalidArgument, Unsupported):
        command = type.command(entity, action, values, info)
        return Step(Effect(entity, command.change, via), command.moves if entity.available else ())
    return Step(Effect(entity, Change(action), via))


def _skipped_step(subject: Subject, path: tuple[Entity, ...]) -> Step:
    """Return the step that shows a guarded device being left out of a `turn_off`."""
    effect = Effect(subject, Change(Action.TURN_OFF), tuple(group.id for group in path))
    return Step(effect, skip="ha_control never reaches a guarded kind")
