"""Read how a helper was set up in the UI, by opening its options dialog and closing it again.

No step of the flow is ever submitted, so nothing here can change the helper. The first form holds all that is needed.
A flow that opens with anything else, such as a menu, stays unread: choosing from a menu may end a flow and save it.
"""

from typing import Any

from ambient_bridge.errors import HubError
from ambient_bridge.hub.client import Hub


async def read_options_form(hub: Hub, entry_id: str) -> list[Any]:
    """Return the raw fields of the first form of an entry's options, or raise a `BridgeError`."""
    step = await hub.first_options_step(entry_id)
    fields = step.get("data_schema")
    if step.get("type") != "form" or not isinstance(fields, list):
        raise HubError("A helper's options did not open with a form.")
    return fields
