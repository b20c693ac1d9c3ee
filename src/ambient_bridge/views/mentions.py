"""Recognise free text from the hub, such as a log line, that speaks of something hidden."""

import re
from collections.abc import Callable, Iterator

from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome


def hidden_detector(home: VisibleHome) -> Callable[[str], bool]:
    """Whether a text holds a hidden entity's ID or name, or the name of a device that has only hidden entities."""
    names = set(_hidden_names(home))

    def mentions(text: str) -> bool:
        folded = fold(text)
        return any(_stands_alone(name, folded) for name in names if name in folded)

    return mentions


def _stands_alone(name: str, text: str) -> bool:
    return re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text) is not None


def _hidden_names(home: VisibleHome) -> Iterator[str]:
    whole = home.whole
    for id in home.hidden:
        yield fold(id)
        if not (entity := whole.entities.get(id) or whole.disabled.get(id)):
            continue
        names = [entity.name, *entity.aliases]
        if "_" in (object_id := id.partition(".")[2]):
            names.append(object_id)
        if (device := whole.devices.get(entity.device_id or "")) and not home.ids("device", device.id):
            names.append(device.name)
        yield from (name for name in map(fold, names) if name and not home.ids("name", name))
