"""Whether approvals can reach the owner's phone, and whether an answer from it can be trusted."""

from dataclasses import dataclass, field
from enum import StrEnum

from ambient_bridge.errors import HubError, Unsupported
from ambient_bridge.home.phones import NOTIFY_SERVICE, PHONE_SERVICES
from ambient_bridge.hub import phones
from ambient_bridge.hub.client import Hub


class PhoneStatus(StrEnum):
    OFF = "off"
    BROKEN = "broken"
    LINK_ONLY = "link_only"
    BUTTONS = "buttons"


@dataclass(frozen=True, slots=True)
class PhoneCheck:
    reach: PhoneStatus
    message: str
    fix: str | None = None
    service: str = ""
    user_id: str | None = field(default=None, repr=False)
    """The one hub user whose answer counts. It is never shown or stored."""


async def check_phone(hub: Hub) -> PhoneCheck:
    """It sends nothing. With a service set and the hub down, it raises as any read does."""
    if not (given := hub.settings.approval_notify_service.lower()):
        fix = "To answer from your phone, set APPROVAL_NOTIFY_SERVICE, such as notify.mobile_app_pixel."
        return PhoneCheck(PhoneStatus.OFF, "No phone is told about approvals.", fix)
    service = given if "." in given else f"notify.{given}"
    if not NOTIFY_SERVICE.fullmatch(service) or not await phones.has_service(hub, service):
        fix = "Set APPROVAL_NOTIFY_SERVICE to your phone's notify.mobile_app_… action, listed under Developer tools."
        return PhoneCheck(PhoneStatus.BROKEN, f"Home Assistant has no notify service {service}.", fix)

    def link_only(cause: str, fix: str) -> PhoneCheck:
        return PhoneCheck(
            PhoneStatus.LINK_ONLY, f"{service} gets a link and no buttons, because {cause}.", fix, service
        )

    if not service.startswith(PHONE_SERVICES):
        return link_only("it is not one phone", "For buttons, name a notify.mobile_app_… service.")
    if not hub.is_admin:
        fix = "For buttons, give the bridge the token of an administrator made just for it."
        return link_only("only an administrator's token can hear the answer", fix)
    users = await _users(hub, service)
    if len(users) > 1:
        fix = "Give each phone its own device name in the companion app, and its tracker to one person only."
        return link_only("that name belongs to more than one user", fix)
    if not (user_id := next(iter(users), None)):
        fix = (
            "In Home Assistant, under Settings → People, add the phone's tracker to the person who is signed in on it."
        )
        return link_only("Home Assistant does not say whose phone it is", fix)
    if user_id == hub.user_id:
        fix = "Make a Home Assistant administrator just for the bridge, and set HOME_ASSISTANT_TOKEN to its token."
        return link_only("the phone belongs to the bridge's own user, so the bridge could answer for you", fix)
    return PhoneCheck(PhoneStatus.BUTTONS, f"{service} gets Approve and Decline buttons.", None, service, user_id)


async def _users(hub: Hub, service: str) -> set[str | None]:
    try:
        return await phones.phone_users(hub, service)
    except (Unsupported, HubError):
        return set()
