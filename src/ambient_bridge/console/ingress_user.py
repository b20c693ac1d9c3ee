"""Who may use the console through ingress: an active administrator of Home Assistant.

Home Assistant is asked at every request, so a user who is demoted or deactivated is refused from the next one.
"""

import asyncio

from ambient_bridge.errors import BridgeError, Forbidden, HubAdminRequired, HubUnreachable
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.people import find_user

LOOKUP_SECONDS = 5
_NOT_CHECKED = "The bridge could not ask Home Assistant whether you are an administrator, so nothing was done."


async def administrator_name(hub: Hub, user_id: str) -> str:
    """Return the name of this administrator. For any other user, or when there is no telling, raise."""
    if not user_id:
        raise Forbidden("Home Assistant did not say who you are.", "Reload Home Assistant, and open this page again.")
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            user = await find_user(hub, user_id)
    except HubAdminRequired as error:
        raise HubAdminRequired(_NOT_CHECKED, error.hint) from None
    except TimeoutError:
        raise HubUnreachable(_NOT_CHECKED, "Home Assistant is slow to answer. Try again in a moment.") from None
    except BridgeError as error:
        raise HubUnreachable(_NOT_CHECKED, f"{error.message} {error.hint}") from None
    if user is None or user.is_system or not user.is_active_admin:
        raise Forbidden(
            "Only an administrator of Home Assistant can use Ambient Bridge.", "Ask someone who manages your home."
        )
    return user.name
