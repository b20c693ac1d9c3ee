"""One entry, no questions: a config entry is what lets a test load and unload it."""

from homeassistant.config_entries import ConfigFlow


class Flow(ConfigFlow, domain="neighbour"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Neighbour", data={})
