"""Add the guard from Settings. There is nothing to set."""

from typing import Any

from homeassistant.config_entries import ConfigFlow, ConfigFlowResult


class GuardConfigFlow(ConfigFlow, domain="ambient_bridge"):
    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        """Ask for a confirmation, and make the entry."""
        if user_input is None:
            return self.async_show_form(step_id="user")
        return self.async_create_entry(title="Ambient Bridge guard", data={})
