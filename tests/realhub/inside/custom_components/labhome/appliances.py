"""Devices that round, ignore and withhold as real ones do, which those of Home Assistant's demo never do."""

from homeassistant.components.climate import ClimateEntity, ClimateEntityFeature, HVACMode
from homeassistant.components.fan import FanEntity, FanEntityFeature
from homeassistant.components.media_player import BrowseMedia, MediaPlayerEntity, MediaPlayerEntityFeature, SearchMedia
from homeassistant.components.valve import ValveEntity, ValveEntityFeature
from homeassistant.util.percentage import ordered_list_item_to_percentage, percentage_to_ordered_list_item

from .simulated import Simulated, within_travel

# Older releases name a thermostat's own values without `native_`.
_NATIVE = "_attr_native_" if hasattr(ClimateEntity, "native_target_temperature") else "_attr_"
_SETPOINTS = {
    "temperature": "target_temperature",
    "target_temp_low": "target_temperature_low",
    "target_temp_high": "target_temperature_high",
}


class Fan(Simulated, FanEntity):
    """Its state is one of its `speeds`, counted from 1, or 0 for off."""

    _attr_supported_features = FanEntityFeature.SET_SPEED | FanEntityFeature.TURN_ON | FanEntityFeature.TURN_OFF

    def __init__(self, spec):
        super().__init__(spec)
        self._attr_speed_count = spec["speeds"]
        self.speeds = list(range(1, spec["speeds"] + 1))

    @property
    def percentage(self):
        return ordered_list_item_to_percentage(self.speeds, self.value) if self.value in self.speeds else 0

    async def async_set_percentage(self, percentage):
        self.become(percentage_to_ordered_list_item(self.speeds, percentage) if percentage else 0)

    async def async_turn_on(self, percentage=None, preset_mode=None, **_):
        await self.async_set_percentage(percentage or 100)

    async def async_turn_off(self, **_):
        self.become(0)


class Thermostat(Simulated, ClimateEntity):
    """It follows a range in `heat_cool` and one setpoint otherwise, and ignores the other form.

    One that is `modal` claims only the form that it follows now. It rounds to its `step`, in its own `unit`.
    """

    _attr_hvac_modes = (HVACMode.OFF, HVACMode.HEAT, HVACMode.COOL, HVACMode.HEAT_COOL)

    def __init__(self, spec):
        super().__init__(spec)
        self._attr_target_temperature_step = spec["step"]
        setattr(self, f"{_NATIVE}temperature_unit", spec["unit"])
        for key, name in _SETPOINTS.items():
            setattr(self, _NATIVE + name, spec[key])

    @property
    def hvac_mode(self):
        return HVACMode(self.value)

    @property
    def supported_features(self):
        one, two = ClimateEntityFeature.TARGET_TEMPERATURE, ClimateEntityFeature.TARGET_TEMPERATURE_RANGE
        followed = two if self.value == "heat_cool" else one
        forms = followed if self.spec.get("modal") else one | two
        return forms | ClimateEntityFeature.TURN_ON | ClimateEntityFeature.TURN_OFF

    async def async_set_hvac_mode(self, hvac_mode):
        self.become(hvac_mode.value)

    async def async_set_temperature(self, **given):
        step = self.spec["step"]
        for key, name in _SETPOINTS.items():
            if key in given and (key != "temperature") == (self.value == "heat_cool"):
                setattr(self, _NATIVE + name, round(given[key] / step) * step)
        self.async_write_ha_state()


class Player(Simulated, MediaPlayerEntity):
    """It has the `features` that it names, and only `TURN_ON` while it is off if it is `modal`.

    It searches its `library`, whose items have an `id`, a `title` and a `class`. `{query}` in one stands for the query.
    """

    def __init__(self, spec):
        super().__init__(spec)
        self._attr_volume_level = spec.get("volume")

    @property
    def state(self):
        return self.value

    @property
    def supported_features(self):
        names = ["TURN_ON"] if self.spec.get("modal") and self.value == "off" else self.spec["features"]
        return MediaPlayerEntityFeature(sum(MediaPlayerEntityFeature[name] for name in names))

    async def async_turn_on(self):
        self.become("idle")

    async def async_media_play(self):
        self.become("playing")

    async def async_play_media(self, media_type, media_id, announce=False, **_):
        if not announce:
            self._attr_media_title = media_id
            self.become("playing")

    async def async_search_media(self, query):
        found = []
        for item in self.spec["library"]:
            title, media_id = (item[key].replace("{query}", query.search_query) for key in ("title", "id"))
            is_wanted = item["class"] in (query.media_filter_classes or [item["class"]])
            # One that is `unless_playing` is what a recommendation is: the answer changes.
            is_offered = not (item.get("unless_playing") and self.value == "playing")
            if query.search_query.lower() in title.lower() and is_wanted and is_offered:
                kind = {"media_class": item["class"], "media_content_type": item["class"]}
                can_play = item["class"] != "directory"
                found.append(
                    BrowseMedia(title=title, media_content_id=media_id, can_play=can_play, can_expand=False, **kind)
                )
        return SearchMedia(result=found)

    async def async_media_pause(self):
        self.become("paused")

    async def async_set_volume_level(self, volume):
        self._attr_volume_level = volume
        self.async_write_ha_state()

    async def async_volume_up(self):
        if self.volume_level is not None:
            await self.async_set_volume_level(self.volume_level + 0.02)

    async def async_volume_down(self):
        if self.volume_level is not None:
            await self.async_set_volume_level(self.volume_level - 0.02)


class Valve(Simulated, ValveEntity):
    """Its state is its position. With `travel`, it gets no further than these two."""

    _attr_reports_position = True
    _attr_supported_features = ValveEntityFeature.OPEN | ValveEntityFeature.CLOSE | ValveEntityFeature.SET_POSITION

    @property
    def current_valve_position(self):
        return self.value

    async def async_set_valve_position(self, position):
        self.become(within_travel(self.spec, position))
