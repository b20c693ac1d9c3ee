"""The few sensor readings of each class that say the most."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from operator import itemgetter

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import reading, titled
from ambient_bridge.views.selection import each

_MOST_READINGS = 3
_SHOWN_AS_A_RANGE = ("temperature", "humidity")
_PREFIXES = {"m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_UNITS = {"W": 1.0, "BTU/h": 0.29307, "Wh": 3600.0, "J": 1.0, "cal": 4.184}
# A factor and an offset, which bring the units of one class to one scale.
_SCALES: Mapping[object, tuple[float, float]] = {
    **{prefix + unit: (times * size, 0.0) for prefix, times in _PREFIXES.items() for unit, size in _UNITS.items()},
    "°F": (5 / 9, -160 / 9),
    "K": (1.0, -273.15),
}


def readings(home: VisibleHome, **device_classes: str) -> dict[str, list[str]]:
    """Under the heading that each class is given, those that report, with a last line that counts the rest.

    Temperatures and humidities are the highest, the lowest and the median. Of any other class the largest come first.
    """
    return {heading: lines for heading, device_class in device_classes.items() if (lines := _lines(home, device_class))}


def _lines(home: VisibleHome, device_class: str) -> list[str]:
    ids = _sensors(home.whole, home.whole.shape, device_class)
    reporting = [id for id in ids if id not in home.hidden and id not in home.whole.unavailable]
    is_a_range = device_class in _SHOWN_AS_A_RANGE
    ranked, unreadable = _largest_first(each(home, reporting), signed=is_a_range)
    if is_a_range and len(ranked) > _MOST_READINGS:
        ranked = [ranked[0], ranked[-1], ranked[len(ranked) // 2]]
    shown = [*ranked[:_MOST_READINGS], *unreadable][:_MOST_READINGS]
    lines = [f"{titled(home, sensor)}: {reading(home, sensor)}" for sensor in shown]
    rest = len(reporting) - len(lines)
    return lines + ([f"and {rest} more"] if rest else [])


def _largest_first(sensors: Iterable[Entity], *, signed: bool) -> tuple[list[Entity], list[Entity]]:
    """Those with a number, and the rest. Unless `signed`, 5 kW fed into the grid is as large as 5 kW drawn."""
    sized, unreadable = [], []
    for sensor in sensors:
        factor, offset = _SCALES.get(sensor.unit, (1.0, 0.0))
        try:
            size = float(sensor.state) * factor + offset
        except ValueError:
            size = math.nan
        if math.isfinite(size):
            sized.append((size if signed else abs(size), sensor))
        else:
            unreadable.append(sensor)
    sized.sort(key=itemgetter(0), reverse=True)
    return [sensor for _, sensor in sized], unreadable


@lru_cache(maxsize=8)
def _sensors(home: Home, shape: int, device_class: str) -> list[str]:
    """In order, hidden ones included. A chip's own temperature is a diagnostic, and is left out."""
    ids = home.ids("domain", "sensor") & home.ids("class", device_class)
    return sorted(id for id in ids if home.entities[id].category is None)
