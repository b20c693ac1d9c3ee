"""The few sensor readings of each class that say the most."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, filterfalse
from operator import itemgetter

from ambient_bridge.home.entity import Entity, numeric
from ambient_bridge.home.home import Home
from ambient_bridge.home.units import scale_of
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import reading, titled
from ambient_bridge.views.selection import each

_MOST_READINGS = 3
_SHOWN_AS_A_RANGE = ("temperature", "humidity")


def readings(home: VisibleHome, **device_classes: str) -> dict[str, list[str]]:
    """Under the heading that each class is given, those that report, with a last line that counts the rest.

    Temperatures and humidities are the highest, the lowest and the median. Of any other class the largest come first.
    """
    return {heading: lines for heading, device_class in device_classes.items() if (lines := _lines(home, device_class))}


def _lines(home: VisibleHome, device_class: str) -> list[str]:
    ids = _sensors(home.whole, home.whole.shape, device_class)
    left_out = (ids.keys() & home.hidden) | (ids.keys() & home.whole.unavailable)
    reporting = list(filterfalse(left_out.__contains__, ids))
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
    alike: dict[tuple[str, str], list[Entity]] = defaultdict(list)
    for sensor in sensors:
        alike[sensor.state, str(sensor.attributes.get("unit_of_measurement"))].append(sensor)
    # Thousands of sensors share a few hundred readings, so each reading is parsed once.
    sized: list[tuple[float, list[Entity]]] = []
    unreadable: list[Entity] = []
    for (_, unit), same in alike.items():
        number = numeric(same[0])
        if number is None:
            unreadable += same
            continue
        size = scale_of(unit).size(number)
        sized.append((size if signed else abs(size), same))
    sized.sort(key=itemgetter(0), reverse=True)
    return list(chain.from_iterable(same for _, same in sized)), unreadable


@lru_cache(maxsize=8)
def _sensors(home: Home, shape: int, device_class: str) -> dict[str, None]:
    """An ordered set, hidden ones included. A chip's own temperature is a diagnostic, and is left out."""
    ids = home.ids("domain", "sensor") & home.ids("class", device_class)
    return dict.fromkeys(sorted(id for id in ids if home.entities[id].category is None))
