"""What the steps of a routine show of a relay: which entities they operate, and which of those they pulse."""

from collections.abc import Iterator, Sequence

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import By, Call, Form, Instruction, Routine, Target
from ambient_bridge.home.routines.targets import select
from ambient_bridge.home.routines.walk import walk
from ambient_bridge.home.templates.values import constant
from ambient_bridge.planner.timing import duration_of

_LONGEST_PULSE_SECONDS = 10
_OPERATING = ("turn_on", "turn_off", "toggle", "press")


def steps_of(home: Home, configuration: Configuration, routine: Routine) -> list[Instruction]:
    """Return the routine's enabled steps in order, each call of a script followed by that script's own."""
    followed: set[str] = set()

    def steps_within(inner: Routine) -> Iterator[Instruction]:
        for step, enabled in walk(inner):
            if not enabled:
                continue
            yield step
            for script in _named_by(home, step.call):
                definition = configuration.scripts.routines.get(script.id)
                if definition and script.id not in followed:
                    followed.add(script.id)
                    yield from steps_within(definition)

    return list(steps_within(routine))


def operated_by(home: Home, step: Instruction) -> list[Entity]:
    """Return the entities that the step switches or presses by name. A whole room is nobody's relay."""
    call = step.call
    if call is None or call.name not in _OPERATING:
        return []
    return [entity for entity in _named_by(home, call) if call.domain in (entity.domain, "homeassistant")]


def pulsed_in(home: Home, steps: Sequence[Instruction]) -> Iterator[Entity]:
    """Yield the buttons that are pressed, and the switches that are turned on and within moments off again."""
    seconds_on: dict[str, float] = {}
    for step in steps:
        if step.form is Form.WAIT:
            seconds_on.clear()
        elif step.form is Form.DELAY:
            delay = duration_of(constant(step.duration)).latest
            seconds_on = {entity_id: seconds + delay for entity_id, seconds in seconds_on.items()}
        service = step.call.name if step.call else None
        for entity in operated_by(home, step):
            if service == "press":
                yield entity
            elif service == "turn_on" or (service == "toggle" and entity.id not in seconds_on):
                seconds_on[entity.id] = 0
            # With no delay between them, the two steps are most likely in different branches.
            elif 0 < seconds_on.pop(entity.id, 0) <= _LONGEST_PULSE_SECONDS:
                yield entity


def _named_by(home: Home, call: Call | None) -> list[Entity]:
    """Return the entities that a call names by their ID or their device, and not by area, floor or label."""
    if call is None:
        return []
    names = tuple(name for name in call.target.names if name.by in (By.ID, By.DEVICE, By.SCRIPT_KEY))
    return [selected.entity for selected in select(home, Target(names))]
