from homeassistant.components.binary_sensor import BinarySensorEntity
from homeassistant.core import callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from . import DEVICE, SIGNAL


class Cleaning(BinarySensorEntity):
    _attr_name = _attr_unique_id = "Cleaning"
    _attr_device_info = DEVICE
    _attr_is_on = False

    @callback
    def started(self):
        self._attr_is_on = True
        self.async_write_ha_state()


async def async_setup_entry(hass, entry, add):
    sensor = Cleaning()
    sensor.entity_id = "binary_sensor.sweeper_cleaning"
    async_dispatcher_connect(hass, SIGNAL, sensor.started)
    add([sensor])
