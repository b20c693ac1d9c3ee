"""Whether approvals can reach the owner's phone, and whether an answer from it can be trusted."""

from dataclasses import dataclass, field
from enum import StrEnum

from ambient_bridge.approvals.phone_choice import PhoneChoice, phone_in_force
from ambient_bridge.home.phones import NOTIFY_SERVICE, PHONE_SERVICES
from ambient_bridge.hub import phones
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.phones import Phone
from ambient_bridge.store.database import Database


class PhoneStatus(StrEnum):
    """What the owner's phone gets: nothing, as none is chosen or it is gone, only a link, or buttons too."""

    OFF = "off"
    BROKEN = "broken"
    LINK_ONLY = "link_only"
    BUTTONS = "buttons"


@dataclass(frozen=True, slots=True)
class PhoneCheck:
    """The result of checking a phone, with a sentence for the owner and advice where it gets no buttons."""

    reach: PhoneStatus
    message: str
    fix: str | None = None
    service: str = ""
    """The notify service to call. It is empty if there is no phone to tell."""
    user_id: str | None = field(default=None, repr=False)
    """The one hub user whose answer counts. It is never shown or stored."""
    holder: str | None = None
    """Who a tap on its buttons is recorded as, such as `Ana, on Pixel`."""


async def check_phone(hub: Hub, database: Database | None = None) -> PhoneCheck:
    """Check the phone in force, and send nothing. With a phone chosen and the hub down, it raises as any read does."""
    choice = await phone_in_force(hub.settings, database)
    if not choice:
        fix = "To answer from your phone, choose it on the console's Phone page."
        return PhoneCheck(PhoneStatus.OFF, "No phone is told about approvals.", fix)
    service = choice.service
    if not NOTIFY_SERVICE.fullmatch(service) or not await phones.has_service(hub, service):
        return _missing(choice)
    if not service.startswith(PHONE_SERVICES):
        fix = "For buttons, remove APPROVAL_NOTIFY_SERVICE and choose a phone on the console's Phone page."
        return _link_only(Phone(service, service), "it is not one phone", fix)
    return check_of(hub, await phones.phone_of(hub, service))


def check_of(hub: Hub, phone: Phone) -> PhoneCheck:
    """Return what this phone would get if it were the chosen one. It gets buttons only if a tap can be trusted."""
    if not hub.is_admin:
        fix = "For buttons, give the bridge the token of an administrator made just for it."
        return _link_only(phone, "only an administrator's token can hear the answer", fix)
    if len(phone.user_ids) > 1:
        fix = "Give each phone its own device name in the companion app, and its tracker to one person only."
        return _link_only(phone, "that name belongs to more than one user", fix)
    user_id = next(iter(phone.user_ids), None)
    if not user_id:
        fix = (
            "In Home Assistant, under Settings → People, add the phone's tracker to the person who is signed in on it."
        )
        return _link_only(phone, "Home Assistant does not say whose phone it is", fix)
    if user_id == hub.user_id:
        fix = "Make a Home Assistant administrator just for the bridge, and give the bridge that user's token."
        return _link_only(phone, "the phone belongs to the bridge's own user, so the bridge could answer for you", fix)
    message = f"{phone.name} gets Approve and Decline buttons."
    holder = f"{' and '.join(phone.people) or 'Someone'}, on {phone.name}"
    return PhoneCheck(PhoneStatus.BUTTONS, message, None, phone.service, user_id, holder)


def _missing(choice: PhoneChoice) -> PhoneCheck:
    if choice.is_setting:
        fix = "Correct APPROVAL_NOTIFY_SERVICE, or remove it and choose a phone on the console's Phone page."
        return PhoneCheck(PhoneStatus.BROKEN, f"Home Assistant has no notify service {choice.service}.", fix)
    fix = "It may have been renamed or signed out. Choose a phone again on the console's Phone page."
    return PhoneCheck(PhoneStatus.BROKEN, f"Home Assistant can no longer notify {choice.name}.", fix)


def _link_only(phone: Phone, cause: str, fix: str) -> PhoneCheck:
    message = f"{phone.name} gets a link and no buttons, because {cause}."
    return PhoneCheck(PhoneStatus.LINK_ONLY, message, fix, phone.service)
