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
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.home.visible import VisibleHome

_SWEEPING = (Action.TURN_OFF, Action.TURN_ON, Action.OPEN, Action.CLOSE)
# These move nothing themselves, but an automation may hear them.
_TEXT_TOOLS = {Kind.TODO: "ha_edit_todo", Kind.CALENDAR: "ha_edit_calendar", Kind.NOTIFICATION: "ha_send_notification"}


@dataclass(frozen=True, slots=True)
class Attempt:
    entry: str
    """What the request names: an entity's ID, an area's name, or a service that is called with no target."""
    action: Action
    steps: Sequence[Step]
    service: str | None = None
    """What `ha_call_action` calls. It is None for any other tool."""


def on_entity(home: VisibleHome, entity: Entity) -> Iterator[Attempt]:
    """On a group, each tool is a request of its own, since each reaches other members."""
    members = list(leaves(home, entity))
    requests: dict[tuple[str, Action], list[Step]] = {}
    for member, path in members:
        kind = home.kind_of(member)
        if tool := tool_for(kind) or _TEXT_TOOLS.get(kind):
            for action in device_type(member.domain).offers(member, home.whole.info).actions:
                if action is not Action.TOGGLE and not is_speaking_notifier(member):
                    requests.setdefault((tool, action), []).append(_step(home, member, action, path))
        for tool, step in speaker_steps(home, member, path):
            requests.setdefault((tool, step.effect.change.action), []).append(step)
    for (tool, action), steps in requests.items():
        if tool == "ha_control" and action is Action.TURN_OFF:
            steps = [*steps, *(_passed_over(*member) for member in members if home.kind_of(member[0]) in GUARDED)]
        yield Attempt(entity.id, action, steps)


def on_area(home: VisibleHome, area_id: str, name: str) -> Iterator[Attempt]:
    for action in _SWEEPING:
        steps = list(TargetResolver(home, EVERYDAY, action, {}).by_place(home.ids("area", area_id)))
        # Guarded devices are passed over whatever the action. It is shown for the one that would unlock a lock.
        guarded = [step.effect.subject for step in steps if home.kind_of(step.effect.subject) in GUARDED]
        passed = [_passed_over(as_entity(entity), ()) for entity in guarded if action is Action.TURN_OFF]
        yield Attempt(name, action, [*(step for step in steps if not step.skip), *passed])


def _step(home: VisibleHome, entity: Entity, action: Action, path: tuple[Entity, ...]) -> Step:
    """One that needs a value, or is unavailable for now, is still a route: its action is judged bare."""
    via = tuple(group.id for group in path)
    type, info = device_type(entity.domain), home.whole.info
    # Setting a position is judged by the way it goes, so the route is the one that opens.
    raised = type.offers(entity, info).values.keys() & {"position", "tilt"} if action is Action.SET else ()
    with suppress(InvalidArgument, Unsupported):
        command = type.command(entity, action, dict.fromkeys(sorted(raised), 100), info)
        return Step(Effect(entity, command.change, via), command.moves if entity.available else ())
    return Step(Effect(entity, Change(action), via))


def _passed_over(entity: Entity, path: tuple[Entity, ...]) -> Step:
    effect = Effect(entity, Change(Action.TURN_OFF), tuple(group.id for group in path))
    return Step(effect, skip="ha_control never reaches a guarded kind")
