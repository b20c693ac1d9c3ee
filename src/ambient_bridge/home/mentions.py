"""Recognise free text from the hub, such as a log line, that speaks of something hidden."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold, words_of
from ambient_bridge.home.visible import VisibleHome

# It is named after the home, most often "Home", which says nothing about anyone.
_HOME_ZONE = "zone.home"


def hidden_detector(home: VisibleHome) -> Callable[[str], bool]:
    """Return a test for whether a text holds a hidden entity's ID or name, or the name of a wholly hidden device.

    A name of one word counts only in its own letter case: a zone called Work is not in "does not work".
    """
    return _detector(home.whole, home.whole.shape, frozenset(home.hidden))


@lru_cache(maxsize=4)
def _detector(whole: Home, shape: int, hidden: frozenset[str]) -> Callable[[str], bool]:
    phrases: dict[tuple[str, ...], set[str]] = {}
    for name in (*hidden, *_names_of_hidden_only(VisibleHome(whole, hidden))):
        phrases.setdefault(tuple(words_of(name)), set()).add(name)
    lengths = set(map(len, phrases)) - {0}

    def mentions(text: str) -> bool:
        words = tuple(words_of(text))
        for length in lengths:
            for start in range(len(words) - length + 1):
                names = phrases.get(words[start : start + length])
                if names and (length > 1 or any(name in text for name in names)):
                    return True
        return False

    return mentions


def _names_of_hidden_only(home: VisibleHome) -> Iterator[str]:
    """Yield the names of hidden entities and devices that no area and nothing visible has too."""
    whole = home.whole
    area_names: set[str] = set()
    for area in whole.areas.values():
        area_names.update(area.names)
    for id in home.hidden:
        entity = whole.entities.get(id) or whole.disabled.get(id)
        if entity is None or id == _HOME_ZONE:
            continue
        names = [entity.name, *entity.aliases]
        object_id = id.partition(".")[2]
        if "_" in object_id:
            names.append(object_id)
        device = whole.devices.get(entity.device_id or "")
        if device and whole.ids("device", device.id) <= home.hidden:
            names.append(device.name)
        for name in names:
            if fold(name) not in area_names and whole.ids("name", fold(name)) <= home.hidden:
                yield name
