"""Recognise free text from the hub, such as a log line, that speaks of something hidden."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold, words_of
from ambient_bridge.home.visible import VisibleHome

# It is named after the home, most often "Home", which says nothing about anyone.
_HOME_ZONE = "zone.home"


def hidden_detector(home: VisibleHome) -> Callable[[str], bool]:
    """Whether a text holds a hidden entity's ID or name, or the name of a device that has only hidden entities.

    A name of one word counts only in its own letter case: a zone called Work is not in "does not work".
    """
    return _detector(home.whole, home.whole.shape, frozenset(home.hidden))


@lru_cache(maxsize=4)
def _detector(whole: Home, shape: int, hidden: frozenset[str]) -> Callable[[str], bool]:
    phrases: dict[tuple[str, ...], set[str]] = {}
    for name in (*hidden, *_telling_names(VisibleHome(whole, hidden))):
        phrases.setdefault(tuple(words_of(name)), set()).add(name)
    lengths = set(map(len, phrases)) - {0}

    def mentions(text: str) -> bool:
        words = tuple(words_of(text))
        runs = (words[start : start + length] for length in lengths for start in range(len(words) - length + 1))
        return any(len(run) > 1 or any(name in text for name in phrases[run]) for run in runs if run in phrases)

    return mentions


def _telling_names(home: VisibleHome) -> Iterator[str]:
    """Those that no area and nothing visible has too."""
    whole = home.whole
    places = {name for area in whole.areas.values() for name in area.names}
    for id in home.hidden:
        if id == _HOME_ZONE or not (entity := whole.entities.get(id) or whole.disabled.get(id)):
            continue
        names = [entity.name, *entity.aliases]
        if "_" in (object_id := id.partition(".")[2]):
            names.append(object_id)
        if (device := whole.devices.get(entity.device_id or "")) and whole.ids("device", device.id) <= home.hidden:
            names.append(device.name)
        yield from (name for name in names if fold(name) not in places and whole.ids("name", fold(name)) <= home.hidden)
