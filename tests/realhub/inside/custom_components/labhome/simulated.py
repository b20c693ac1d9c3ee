"""The devices of the shared home, and the faults that any simulated device may have."""

import asyncio

from homeassistant.components.binary_sensor import BinarySensorEntity
from homeassistant.components.cover import CoverEntity, CoverEntityFeature
from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.components.lock import LockEntity, LockEntityFeature
from homeassistant.components.sensor import SensorEntity
from homeassistant.components.switch import SwitchEntity
from homeassistant.exceptions import HomeAssistantError, ServiceValidationError
from homeassistant.helpers.entity import EntityCategory


class Simulated:
    """Holds one value, and may have a `fault`.

    `stuck` ignores commands, `slow` is 1.5 s late (or its `seconds`), `error` raises, `error_after` moves and then
    raises. A lock that `hangs` stays locking or unlocking, and one that `jams` ends jammed. After a command, the
    entities under `also` report the values given there, as a plug's power sensor does.
    """

    _attr_should_poll = False
    _unsub_late = None

    def __init__(self, spec):
        self.spec = spec
        self.value = spec.get("state")
        self.entity_id = self._attr_unique_id = spec["id"]
        self._attr_name = spec["name"]
        self._attr_available = self.value != "unavailable"
        self._attr_device_class = spec.get("class")
        self._attr_assumed_state = spec.get("assumed", False)
        self._attr_extra_state_attributes = spec.get("attributes")
        self._attr_entity_registry_visible_default = not spec.get("hidden")
        self._attr_entity_registry_enabled_default = not spec.get("disabled")
        if "category" in spec:
            self._attr_entity_category = EntityCategory(spec["category"])
        if "device" in spec:
            self._attr_device_info = {"identifiers": {("labhome", spec["device"])}, "name": spec["device"]}

    def become(self, value):
        def apply():
            self.value = value
            self.async_write_ha_state()
            for entity_id, reported in self.spec.get("also", {}).items():
                self.hass.data["entity_components"][entity_id.split(".")[0]].get_entity(entity_id).become(reported)

        match self.spec.get("fault"):
            case "error":
                raise HomeAssistantError("Device did not answer")
            case "slow":
                if self._unsub_late:
                    self._unsub_late()
                self._unsub_late = asyncio.get_running_loop().call_later(self.spec.get("seconds", 1.5), apply).cancel
            case "error_after":
                apply()
                raise HomeAssistantError("Device did not acknowledge")
            case "stuck":
                pass
            case _:
                apply()


def within_travel(spec, position):
    lowest, highest = spec.get("travel", (0, 100))
    return min(max(position, lowest), highest)


class OnOff(Simulated):
    @property
    def is_on(self):
        return self.value == "on"

    async def async_turn_on(self, **_):
        self.become("on")

    async def async_turn_off(self, **_):
        self.become("off")


class Switch(OnOff, SwitchEntity):
    pass


class BinarySensor(OnOff, BinarySensorEntity):
    pass


class Light(OnOff, LightEntity):
    _attr_brightness = 180

    def __init__(self, spec):
        super().__init__(spec)
        self._attr_color_mode = ColorMode(spec.get("color_mode", "brightness"))
        self._attr_supported_color_modes = frozenset({self._attr_color_mode})

    async def async_turn_on(self, brightness=None, hs_color=None, **_):
        self._attr_hs_color = hs_color or self._attr_hs_color
        self._attr_brightness = brightness or self._attr_brightness
        self.become("on")


class Sensor(Simulated, SensorEntity):
    def __init__(self, spec):
        super().__init__(spec)
        self._attr_native_unit_of_measurement = spec.get("unit")
        self._attr_state_class = spec.get("state_class")
        self._attr_suggested_display_precision = spec.get("precision")

    @property
    def native_value(self):
        return None if self.value in ("unknown", "unavailable") else self.value


class Lock(Simulated, LockEntity):
    _attr_supported_features = LockEntityFeature.OPEN

    @property
    def code_format(self):
        return r"^\d{4}$" if "code" in self.spec else None

    @property
    def is_locked(self):
        return self.value == "locked"

    @property
    def is_locking(self):
        return self.value == "locking"

    @property
    def is_unlocking(self):
        return self.value == "unlocking"

    @property
    def is_jammed(self):
        return self.value == "jammed"

    def turn(self, moving, done, code):
        if "code" in self.spec and code != self.spec["code"]:
            raise ServiceValidationError("Wrong code")
        self.become({"hangs": moving, "jams": "jammed"}.get(self.spec.get("fault"), done))

    async def async_lock(self, code=None, **_):
        self.turn("locking", "locked", code)

    async def async_unlock(self, code=None, **_):
        self.turn("unlocking", "unlocked", code)

    async_open = async_unlock


class Cover(Simulated, CoverEntity):
    """With `travel`, it gets no further than these two positions."""

    _attr_supported_features = CoverEntityFeature(1 | 2 | 4 | 8)  # open, close, position, stop

    @property
    def current_cover_position(self):
        return {"open": 100, "closed": 0}.get(self.value, self.value)

    @property
    def is_closed(self):
        return self.current_cover_position == 0

    async def async_open_cover(self, **_):
        await self.async_set_cover_position(100)

    async def async_close_cover(self, **_):
        await self.async_set_cover_position(0)

    async def async_set_cover_position(self, position, **_):
        self.become(within_travel(self.spec, position))

    async def async_stop_cover(self, **_):
        pass
