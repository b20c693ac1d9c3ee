"""Tell the owner something at once: in Home Assistant's own notifications, and on the phone if there is one."""

import re
from contextlib import suppress

import structlog

from ambient_bridge.approvals.console_address import owner_link
from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.approvals.phone_check import check_phone
from ambient_bridge.errors import BridgeError
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.hub import phones, writer
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.receipts import Delivery

# Home Assistant shows a notification as Markdown, in which a bare address is a link too.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&~|#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)

log = structlog.get_logger()


async def alert(hub: Hub, key: str, title: str, message: str) -> None:
    """Send it once. It replaces an earlier alert with the same key."""
    message, tag = legible(message), f"ambient-bridge-route-{key}"
    log.warning(f"{title}: see the audit log")  # a client's program may keep this output
    data = {"notification_id": tag, "title": title, "message": _MARKDOWN.sub(r"\\\g<0>", message)}
    receipts = [await writer.send(hub, ServiceCall("persistent_notification.create", data=data))]
    with suppress(BridgeError):
        if service := (await check_phone(hub)).service:
            link = owner_link(hub.settings, "/policy/routes")
            receipts.append(await writer.send(hub, phones.show(service, tag, title, message, link=link)))
    if any(receipt.delivery is not Delivery.ACCEPTED for receipt in receipts):
        log.warning("That may not have reached the owner")
