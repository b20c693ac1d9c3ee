"""Buttons. The state is the time of the last press."""

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Goal
from ambient_bridge.home.devices.controllable import Controllable, Verb
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind


class Button(Controllable):
    """A button on a device, or a helper button. Pressing it is `run`."""

    domains = ("button", "input_button")
    kind = Kind.BUTTON
    attributes = frozenset({"editable"})
    verbs = {Action.RUN: Verb("press")}

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """Return a goal only for a helper. The hub stamps a device's button before it tells the device."""
        if entity.domain == "button":
            return None
        return Goal(lambda now: now.available and now.state != entity.state)


TYPE = Button()
