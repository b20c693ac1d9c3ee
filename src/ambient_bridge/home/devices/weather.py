"""The weather now. Forecasts are asked for apart."""

from ambient_bridge.home.devices.base import DeviceType
from ambient_bridge.home.kinds import Kind


class Weather(DeviceType):
    """A weather entity, which can only be read."""

    domains = ("weather",)
    kind = Kind.SENSOR
    attributes = frozenset(
        {
            "temperature",
            "apparent_temperature",
            "dew_point",
            "temperature_unit",
            "humidity",
            "cloud_coverage",
            "uv_index",
            "pressure",
            "pressure_unit",
            "wind_speed",
            "wind_gust_speed",
            "wind_bearing",
            "wind_speed_unit",
            "visibility",
            "visibility_unit",
            "precipitation_unit",
        }
    )
    reads = frozenset({"get_forecasts"})


TYPE = Weather()
