"""Recognise free text from the hub, such as a log line, that speaks of something hidden."""

import re
from collections.abc import Callable, Iterator

from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome

# It is named after the home, most often "Home", which says nothing about anyone.
_HOME_ZONE = "zone.home"


def hidden_detector(home: VisibleHome) -> Callable[[str], bool]:
    """Whether a text holds a hidden entity's ID or name, or the name of a device that has only hidden entities.

    A name of one word counts only in its own letter case: a zone called Work is not in "does not work".
    """
    places = {name for area in home.whole.areas.values() for name in area.names}
    names = {name: fold(name) for name in _hidden_names(home)}
    names = {name: bare for name, bare in names.items() if bare and bare not in places and not home.ids("name", bare)}
    words = {name for name, bare in names.items() if " " not in bare}
    phrases = {bare for bare in names.values() if " " in bare} | set(map(fold, home.hidden))

    def mentions(text: str) -> bool:
        return _holds_any(text, words) or _holds_any(fold(text), phrases)

    return mentions


def _holds_any(text: str, names: set[str]) -> bool:
    return any(re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", text) for name in names if name in text)


def _hidden_names(home: VisibleHome) -> Iterator[str]:
    whole = home.whole
    for id in home.hidden:
        if id == _HOME_ZONE or not (entity := whole.entities.get(id) or whole.disabled.get(id)):
            continue
        yield from (entity.name, *entity.aliases)
        if "_" in (object_id := id.partition(".")[2]):
            yield object_id
        if (device := whole.devices.get(entity.device_id or "")) and not home.ids("device", device.id):
            yield device.name
