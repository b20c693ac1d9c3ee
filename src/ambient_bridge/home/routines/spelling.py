"""The entity IDs that a text spells. The answer never depends on which entities a home has."""

import re

from ambient_bridge.home.devices.table import device_types

_ENTITY_ID = re.compile(r"([a-z_]+)\.[a-z0-9_]+")


def entity_ids_in(text: str) -> list[str]:
    """Return the IDs that a text is, alone or between commas, as Home Assistant would take them for a target."""
    found = []
    for part in text.split(","):
        spelled = _ENTITY_ID.fullmatch(part.strip().lower())
        if spelled and (spelled[1] == "group" or spelled[1] in device_types()):
            found.append(spelled[0])
    return found
