"""Tell the owner something at once: in Home Assistant's own notifications, and on the phone if there is one."""

import re
from contextlib import suppress

import structlog

from ambient_bridge.approvals.console_address import owner_link
from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.approvals.phone_check import check_phone
from ambient_bridge.errors import BridgeError
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.notifications import clear_from_hub, clear_from_phone, show_in_hub, show_on_phone
from ambient_bridge.hub.receipts import Delivery

# Home Assistant shows a notification as Markdown, in which a bare address is a link too.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&~|#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)

log = structlog.get_logger()


async def alert(hub: Hub, key: str, title: str, message: str) -> None:
    """Alert the owner to something unplanned that a request led to, in place of any earlier alert with this key."""
    log.warning(f"{title}: see the audit log")  # a client's program may keep this output
    await show_alert(hub, f"ambient-bridge-route-{key}", title, message, "/policy/routes")


async def show_alert(hub: Hub, tag: str, title: str, message: str, path: str, link_text: str = "") -> bool:
    """Show an alert in place of any with this tag, and tell whether it went out in at least one way.

    A tap on the phone opens `path` in the console. With `link_text`, Home Assistant's notification links there too.
    """
    message = legible(message)
    link = owner_link(hub.settings, path)
    markdown = _MARKDOWN.sub(r"\\\g<0>", message)
    if link and link_text:
        markdown += f"\n\n[{link_text}]({link})"
    deliveries = [await show_in_hub(hub, tag, title, markdown)]
    with suppress(BridgeError):
        if service := (await check_phone(hub)).service:
            deliveries.append(await show_on_phone(hub, service, tag, title, message, link=link))
    accepted = [delivery is Delivery.ACCEPTED for delivery in deliveries]
    if not all(accepted):
        log.warning("That may not have reached the owner")
    return any(accepted)


async def clear_alert(hub: Hub, tag: str) -> bool:
    """Take an alert away again, and tell whether Home Assistant took the call."""
    delivery = await clear_from_hub(hub, tag)
    with suppress(BridgeError):
        if service := (await check_phone(hub)).service:
            await clear_from_phone(hub, service, tag)
    return delivery is Delivery.ACCEPTED
