"""Home Assistant's units of measurement, so that readings in different ones can be compared."""

from collections.abc import Mapping
from typing import NamedTuple


class Scale(NamedTuple):
    """How a unit relates to the others that measure the same dimension."""

    dimension: str
    factor: float = 1.0
    offset: float = 0.0

    def size(self, value: float) -> float:
        """Return a value in the dimension's base unit."""
        return value * self.factor + self.offset


_METRIC = {"μ": 1e-6, "m": 1e-3, "c": 1e-2, "h": 1e2, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_BINARY = {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40, "Pi": 2.0**50}
_INCH, _FOOT, _MILE, _NAUTICAL_MILE = 0.0254, 0.3048, 1609.344, 1852.0
_GALLON, _CUBIC_FOOT = 3.785411784, 28.316846592
_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86400.0


def _prefixed(unit: str, size: float = 1.0, prefixes: Mapping[str, float] = _METRIC) -> dict[str, float]:
    return {prefix + unit: times * size for prefix, times in prefixes.items()}


# Each dimension is named as its commonest device class is.
_FACTORS: Mapping[str, Mapping[str, float]] = {
    "power": {**_prefixed("W"), "BTU/h": 0.29307107},
    "energy": {**_prefixed("J"), **_prefixed("Wh", _HOUR), **_prefixed("cal", 4.184), "thm": 105_505_585.0},
    "apparent_power": _prefixed("VA"),
    "reactive_power": _prefixed("var"),
    "reactive_energy": _prefixed("varh"),
    "conductivity": _prefixed("S/cm"),
    "current": _prefixed("A"),
    "voltage": _prefixed("V"),
    "frequency": _prefixed("Hz"),
    "pressure": {
        **_prefixed("Pa"),
        **_prefixed("bar", 1e5),
        "psi": 6894.757,
        "inHg": 3386.389,
        "mmHg": 133.3224,
        "inH₂O": 249.0889,
        "atm": 101_325.0,
    },
    "distance": {**_prefixed("m"), "in": _INCH, "ft": _FOOT, "yd": 3 * _FOOT, "mi": _MILE, "nmi": _NAUTICAL_MILE},
    "area": {
        "mm²": 1e-6,
        "cm²": 1e-4,
        "m²": 1.0,
        "ha": 1e4,
        "km²": 1e6,
        "in²": _INCH**2,
        "ft²": _FOOT**2,
        "yd²": 9 * _FOOT**2,
        "ac": 43_560 * _FOOT**2,
        "mi²": _MILE**2,
    },
    "speed": {
        **_prefixed("m/s"),
        **_prefixed("m/h", 1 / _HOUR),
        "in/s": _INCH,
        "ft/s": _FOOT,
        "mph": _MILE / _HOUR,
        "kn": _NAUTICAL_MILE / _HOUR,
        "in/h": _INCH / _HOUR,
        "in/d": _INCH / _DAY,
        "mm/d": 1e-3 / _DAY,
        "m/min": 1 / _MINUTE,
    },
    "volume": {
        **_prefixed("L"),
        "m³": 1e3,
        "gal": _GALLON,
        "fl. oz.": _GALLON / 128,
        "ft³": _CUBIC_FOOT,
        "CCF": 100 * _CUBIC_FOOT,
        "MCF": 1000 * _CUBIC_FOOT,
    },
    "volume_flow_rate": {
        "mL/s": 1e-3,
        "L/s": 1.0,
        "L/min": 1 / _MINUTE,
        "L/h": 1 / _HOUR,
        "ft³/min": _CUBIC_FOOT / _MINUTE,
        "m³/s": 1e3,
        "m³/min": 1e3 / _MINUTE,
        "m³/h": 1e3 / _HOUR,
        "gal/min": _GALLON / _MINUTE,
        "gal/h": _GALLON / _HOUR,
        "gal/d": _GALLON / _DAY,
    },
    "weight": {**_prefixed("g"), "oz": 28.349523, "lb": 453.59237, "st": 6350.29318},
    "duration": {"μs": 1e-6, "ms": 1e-3, "s": 1.0, "min": _MINUTE, "h": _HOUR, "d": _DAY, "w": 7 * _DAY},
    "data_size": {**_prefixed("bit"), **_prefixed("B", 8, _METRIC | _BINARY)},
    "data_rate": {**_prefixed("bit/s"), **_prefixed("B/s", 8, _METRIC | _BINARY)},
    "density": _prefixed("g/m³"),
    "concentration": {"ppm": 1.0, "ppb": 1e-3},
}
_SCALES = {
    **{unit: Scale(dimension, factor) for dimension, units in _FACTORS.items() for unit, factor in units.items()},
    "°C": Scale("temperature"),
    "°F": Scale("temperature", 5 / 9, -160 / 9),
    "K": Scale("temperature", 1.0, -273.15),
}


def scale_of(unit: str | None) -> Scale:
    """Return a unit's scale. One that converts to no other, such as `%`, is a dimension of its own."""
    spelt = (unit or "").replace("\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}")
    return _SCALES.get(spelt) or Scale(spelt)
