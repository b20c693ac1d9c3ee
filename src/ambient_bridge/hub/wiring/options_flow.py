"""Read how a helper was set up in the UI, by opening its options dialog and closing it again.

No step of the flow is ever submitted, so nothing here can change the helper. The first form holds all that is needed.
A flow that opens with anything else, such as a menu, stays unread: choosing from a menu may end a flow and save it.
"""

from typing import Any
from urllib.parse import quote

from ambient_bridge.errors import HubError
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.wiring.integrations import WITH_OPTIONS

_FLOWS = "/api/config/config_entries/options/flow"


async def read_options_form(hub: Hub, entry_id: str) -> list[Any]:
    """Return the raw fields of the first form of an entry's options, or raise a `BridgeError`."""
    # The socket refuses a user who has just lost their rights without counting a failed login, as a 401 would.
    entry = (await hub.query("config_entries/get_single", entry_id=entry_id))["config_entry"]
    if entry["domain"] not in WITH_OPTIONS:
        raise HubError("The bridge opens the options of Home Assistant's own helpers only.")
    response = await hub.rest.request("POST", _FLOWS, {"handler": entry_id, "show_advanced_options": True})
    if response.status_code != 200:
        raise HubError(f"Home Assistant did not open a helper's options (HTTP {response.status_code}).")
    try:
        step = response.json()
        flow_id = quote(step["flow_id"], safe="")
    except (ValueError, LookupError, TypeError):
        raise HubError("Home Assistant's reply is not a step of a flow.") from None
    await hub.rest.request("DELETE", f"{_FLOWS}/{flow_id}")
    fields = step.get("data_schema")
    if step.get("type") != "form" or not isinstance(fields, list):
        raise HubError("A helper's options did not open with a form.")
    return fields
