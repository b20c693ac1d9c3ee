"""Texts, as helpers and on devices. A password field is never set: the request would put it on record."""

from collections.abc import Iterable
from dataclasses import dataclass

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import UNKNOWN_VALUE, Action, Value, Values
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.base import Accepts
from ambient_bridge.home.devices.dials import Dial, is_template
from ambient_bridge.home.devices.variable import Variable
from ambient_bridge.home.entity import Entity
from ambient_bridge.redaction import REDACTED


@dataclass(frozen=True)
class Words(Dial):
    """A text entity's value."""

    def fitted(self, entity: Entity) -> bool:
        """Offer no value on a password field."""
        return entity.text("mode") != "password"

    def checked(self, entity: Entity, name: str, asked: Value, accepts: Accepts) -> Value:
        """Refuse a text of the wrong length, and one that holds a template or the mark of a redaction."""
        text = str(asked)
        shortest, longest = entity.number("min") or 0, entity.number("max") or 255
        if not shortest <= len(text) <= longest:
            raise InvalidArgument(f"{entity.id} takes {shortest:g} to {longest:g} characters, not {len(text)}.")
        if REDACTED in text:
            raise InvalidArgument(f"The text holds {REDACTED}, which would overwrite the secret that it stands for.")
        if is_template(text):
            raise InvalidArgument("The text holds a template. The bridge sends only plain text.")
        return text


class Text(Variable):
    """A text on a device, or a text helper."""

    domains = ("text", "input_text")
    attributes = frozenset({"editable", "min", "max", "mode"})
    dials = {"value": Words("set_value", "value")}

    def changes(self, entity: Entity, action: Action, values: Values) -> Iterable[Change]:
        """Take what a routine stores in a password field as unknown, so that it is never shown."""
        if not self.dials["value"].fitted(entity):
            values = {"value": UNKNOWN_VALUE}
        return super().changes(entity, action, values)


TYPE = Text()
