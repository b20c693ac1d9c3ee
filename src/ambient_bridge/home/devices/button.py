"""Buttons. The state is the time of the last press."""

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.changes import Goal
from ambient_bridge.home.devices.controllable import Controllable, Verb
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind


class Button(Controllable):
    domains = ("button", "input_button")
    kind = Kind.BUTTON
    attributes = frozenset({"editable"})
    verbs = {Action.RUN: Verb("press")}

    def goal(self, entity: Entity, action: Action, values: Values) -> Goal | None:
        """The hub stamps a device's button before it tells the device, so that stamp proves nothing."""
        if entity.domain == "button":
            return None
        return Goal(lambda now: now.available and now.state != entity.state)


TYPE = Button()
