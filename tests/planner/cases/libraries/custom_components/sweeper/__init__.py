"""A vacuum with a sensor on the same device that says whether it is cleaning, as the vendors' integrations have."""

DEVICE = {"identifiers": {("sweeper", "sweeper")}, "name": "Sweeper"}
SIGNAL = "sweeper_cleaning"


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, ["vacuum", "binary_sensor"])
    return True
