"""A few sensor readings of each class, at a cost that does not grow with the number of sensors."""

from functools import lru_cache
from itertools import islice

from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import reading, titled
from ambient_bridge.views.selection import each

_MOST_READINGS = 3


def readings(home: VisibleHome, **device_classes: str) -> dict[str, list[str]]:
    """Under the heading that each class is given, those that report, with a last line that counts the rest."""
    return {heading: lines for heading, device_class in device_classes.items() if (lines := _lines(home, device_class))}


def _lines(home: VisibleHome, device_class: str) -> list[str]:
    sensors = _sensors(home.whole, home.whole.shape, device_class)
    left_out = (sensors.keys() & home.hidden) | (sensors.keys() & home.whole.unavailable)
    shown = each(home, islice((id for id in sensors if id not in left_out), _MOST_READINGS))
    lines = [f"{titled(home, sensor)}: {reading(home, sensor)}" for sensor in shown]
    rest = len(sensors) - len(left_out) - len(lines)
    return lines + ([f"and {rest} more"] if rest else [])


@lru_cache(maxsize=8)
def _sensors(home: Home, shape: int, device_class: str) -> dict[str, None]:
    """An ordered set, hidden ones included. A chip's own temperature is a diagnostic, and is left out."""
    ids = home.ids("domain", "sensor") & home.ids("class", device_class)
    return dict.fromkeys(sorted(id for id in ids if home.entities[id].category is None))
