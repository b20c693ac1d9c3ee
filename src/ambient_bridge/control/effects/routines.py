"""What one run of a scene, a script or an automation does, one level deep."""

from collections.abc import Iterator
from dataclasses import replace

from ambient_bridge.control.effects.calls import performed, staged
from ambient_bridge.control.effects.leads import Lead, Signal, Stir, Trail, Unseen
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.goals import is_running
from ambient_bridge.home.routines.model import BusEvent, By, Form, Routine
from ambient_bridge.home.routines.walk import walk

_START_EVENTS = {"script": "script_started", "automation": "automation_triggered"}
# Entities of every kind react to these, so a forged one may do anything.
_HUB_EVENTS = frozenset({"state_changed", "state_reported", "call_service"})


def run_of(home: Home, outer: Trail, entity: Entity, routine: Routine) -> Iterator[Lead]:
    trail = outer.into(entity, routine.fingerprint).unless(is_running(entity))
    if type := _START_EVENTS.get(entity.domain):
        yield Signal(trail, BusEvent(type, {"entity_id": entity.id}))
    if entity.domain == "automation":
        # A run changes its attributes, though not its state.
        yield Stir(trail, entity, frozenset())
    yield from staged(home, trail, routine.settings)
    for step, enabled, certain, delay in walk(routine):
        here = trail.unless(not certain).after(delay)
        if not enabled:
            continue
        if step.call:
            yield from performed(home, here, step.call)
        elif step.event and (step.event.type in _HUB_EVENTS or step.event.type.startswith("homeassistant_")):
            yield Unseen(here, "fires an event that only Home Assistant should")
        elif step.event:
            devices = frozenset(name for name in step.reads if name.by is By.DEVICE)
            yield Signal(here, replace(step.event, names=devices))
        elif step.form is Form.UNKNOWN:
            yield Unseen(here, "has a step that the bridge cannot read")
