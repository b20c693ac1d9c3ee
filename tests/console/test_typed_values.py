"""Values as people type them."""

import pytest

from ambient_bridge.console.typed_values import values_meant
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.devices.base import Accepts

PERCENT = [Accepts(0, 100, "%")]
LAMP = {"brightness_percent": PERCENT, "color": [Accepts()], "color_temperature_kelvin": [Accepts(2000, 6500, "K")]}
THERMOSTAT = {
    "mode": [Accepts(choices=("heat", "heat_cool"))],
    "temperature": [Accepts(7, 35, "°C")],
    "temperature_low": [Accepts(7, 35, "°C")],
    "humidity": [Accepts(30, 99, "%")],
}
NUMBER = {"value": [Accepts(-5000, 5000, "W")]}


@pytest.mark.parametrize(
    ("text", "fitting", "values"),
    [
        ("50%", LAMP, {"brightness_percent": "50"}),
        ("\uff15\uff10 percent", LAMP, {"brightness_percent": "50"}),
        ("2700", LAMP, {"color_temperature_kelvin": "2700"}),
        ("2,700 K", LAMP, {"color_temperature_kelvin": "2700"}),
        ("red", LAMP, {"color": "red"}),
        ("21,5", THERMOSTAT, {"temperature": "21.5"}),
        ("21 degrees", THERMOSTAT, {"temperature": "21"}),
        ("21 °C", THERMOSTAT, {"temperature": "21", "temperature_unit": "C"}),
        ("70℉", THERMOSTAT, {"temperature": "70", "temperature_unit": "F"}),
        ("Heat or cool", THERMOSTAT, {"mode": "heat_cool"}),
        ("\u22121.200,5 W", NUMBER, {"value": "-1200.5"}),
        ("1 200", NUMBER, {"value": "1200"}),
        ("0,125", NUMBER, {"value": "0.125"}),
        ("21,5", {"value": [Accepts()]}, {"value": "21,5"}),
    ],
)
def test_a_value_is_read_as_it_is_meant(text, fitting, values):
    assert values_meant(text, "", fitting) == values


@pytest.mark.parametrize(
    ("text", "setting", "fitting", "message"),
    [
        ("1,200", "", NUMBER, "may mean 1.2 or 1200"),
        ("32", "", THERMOSTAT, "may be the temperature or the humidity"),
        ("+2", "temperature", THERMOSTAT, "may mean a step up"),
        ("50%", "temperature", THERMOSTAT, "The temperature is in °C"),
        ("2 kW", "", NUMBER, "The value is in W"),
        ("warm", "temperature", THERMOSTAT, "is not a number"),
        ("1,2,3", "", NUMBER, "is not a number"),
        ("nan", "", NUMBER, "is not a number"),
        ("warm", "", THERMOSTAT, "fits none of its settings"),
    ],
)
def test_what_is_unclear_is_refused_with_the_reason(text, setting, fitting, message):
    with pytest.raises(InvalidArgument, match=message):
        values_meant(text, setting, fitting)
