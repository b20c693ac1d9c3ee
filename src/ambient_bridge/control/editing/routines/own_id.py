"""The entity ID that a new routine will get. Its definition may name it, as one that turns itself off does."""

import re
from typing import NamedTuple

from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json


class OwnId(NamedTuple):
    """The entity ID that the client expects a new routine to get, and the one that it will get.

    The two differ where something that is hidden from the client already has the expected ID.
    """

    expected: str
    real: str

    def put_into(self, definition: Definition) -> Definition:
        """Return a definition that names the real ID wherever it named the expected one."""
        if self.expected == self.real:
            return definition
        expected = re.compile(rf"\b{re.escape(self.expected)}\b", re.IGNORECASE)
        return {key: _replaced(value, expected, self.real) for key, value in definition.items()}


def _replaced(value: Json, old: re.Pattern[str], new: str) -> Json:
    if isinstance(value, dict):
        return {old.sub(new, key): _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    if isinstance(value, str):
        return old.sub(new, value)
    return value
