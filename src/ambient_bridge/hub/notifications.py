"""Notify the owner, on a phone or in Home Assistant's own notifications, and take a notification away again.

These are the only service calls that pass no policy. So this module calls only `notify.*` and
`persistent_notification.*`, with data that it puts together itself, and takes no ready-made call.
"""

from collections.abc import Sequence

from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.phones import NOTIFY_SERVICE, PHONE_SERVICES
from ambient_bridge.hub import phones
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.errors import NoReply, Refused
from ambient_bridge.hub.phones import NotificationButton
from ambient_bridge.hub.receipts import Delivery
from ambient_bridge.hub.transport import transport_of


async def show_on_phone(
    hub: Hub,
    service: str,
    tag: str,
    title: str,
    message: str,
    *,
    link: str | None = None,
    buttons: Sequence[NotificationButton] = (),
) -> Delivery:
    """Show a notification in place of any with this tag. Raises `ValueError` unless the service is `notify.*`."""
    _require_notify_service(service)
    return await _send(hub, phones.show(service, tag, title, message, link=link, buttons=buttons))


async def clear_from_phone(hub: Hub, service: str, tag: str) -> Delivery:
    """Take away the notification with this tag. Raises `ValueError` unless the service is `notify.*`.

    Nothing is sent unless the service is a phone's own, as any other may show the command as a message.
    """
    _require_notify_service(service)
    if not service.startswith(PHONE_SERVICES):
        return Delivery.NOT_SENT
    return await _send(hub, phones.clear(service, tag))


async def show_in_hub(hub: Hub, tag: str, title: str, markdown: str) -> Delivery:
    """Show a persistent notification in Home Assistant, in place of any with this tag."""
    data = {"notification_id": tag, "title": title, "message": markdown}
    return await _send(hub, ServiceCall("persistent_notification.create", data=data))


async def clear_from_hub(hub: Hub, tag: str) -> Delivery:
    """Dismiss the persistent notification with this tag."""
    return await _send(hub, ServiceCall("persistent_notification.dismiss", data={"notification_id": tag}))


def _require_notify_service(service: str) -> None:
    if not NOTIFY_SERVICE.fullmatch(service):
        raise ValueError(f"{service} is not a notify service")


async def _send(hub: Hub, call: ServiceCall) -> Delivery:
    domain, service = call.service.split(".")
    fields = {"domain": domain, "service": service, "service_data": {**call.data, **call.private}}
    try:
        socket = await transport_of(hub).socket()
        await socket.command("call_service", fields)
    except Refused:
        return Delivery.ERROR
    except NoReply:
        return Delivery.NO_REPLY
    except BridgeError:
        return Delivery.NOT_SENT
    return Delivery.ACCEPTED
