"""A voice satellite that only announces."""

from homeassistant.components.assist_satellite import AssistSatelliteEntity, AssistSatelliteEntityFeature

from . import platform
from .simulated import Simulated


class Satellite(Simulated, AssistSatelliteEntity):
    _attr_supported_features = AssistSatelliteEntityFeature.ANNOUNCE

    async def async_announce(self, announcement):
        self.become(announcement.message)

    def async_get_configuration(self):
        raise NotImplementedError

    async def async_set_configuration(self, config):
        raise NotImplementedError

    def on_pipeline_event(self, event):
        pass


async_setup_entry = platform("assist_satellite", Satellite)
