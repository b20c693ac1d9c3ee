from homeassistant.config_entries import ConfigFlow


class SweeperFlow(ConfigFlow, domain="sweeper"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Sweeper", data={})
