from homeassistant.components.vacuum import StateVacuumEntity, VacuumActivity, VacuumEntityFeature
from homeassistant.helpers.dispatcher import async_dispatcher_send

from . import DEVICE, SIGNAL


class Sweeper(StateVacuumEntity):
    _attr_name = _attr_unique_id = "Sweeper"
    _attr_device_info = DEVICE
    _attr_activity = VacuumActivity.DOCKED
    _attr_supported_features = VacuumEntityFeature.START | VacuumEntityFeature.STATE

    async def async_start(self):
        self._attr_activity = VacuumActivity.CLEANING
        async_dispatcher_send(self.hass, SIGNAL)


async def async_setup_entry(hass, entry, add):
    vacuum = Sweeper()
    vacuum.entity_id = "vacuum.sweeper"
    add([vacuum])
