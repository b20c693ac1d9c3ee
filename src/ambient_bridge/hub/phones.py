"""A phone with Home Assistant's companion app: whose it is, what to show on it, and which button was pressed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from anyascii import anyascii

from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.home import Home
from ambient_bridge.home.phones import PHONE_SERVICES
from ambient_bridge.hub.client import Hub
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class NotificationButton:
    title: str
    action_id: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Tap:
    """Anyone with a phone can report one, for any action ID. Only `user_id` is vouched for by the hub."""

    action_id: str = field(repr=False)
    user_id: str | None = field(repr=False)


async def has_service(hub: Hub, service: str) -> bool:
    domain, _, name = service.partition(".")
    return name in (await hub.query("get_services")).get(domain, {})


async def phone_users(hub: Hub, service: str) -> set[str | None]:
    """The users of the phones that go by this service's name, with None for a phone that is nobody's.

    The hub does not say who registered a phone. It does add the phone's tracker to that user's person.
    """
    home = await hub.current()
    entries = await hub.query("config_entries/get", domain="mobile_app")
    listed = await hub.query("person/list")
    people = [person for person in (*listed["storage"], *listed["config"]) if person.get("user_id")]
    users: set[str | None] = set()
    for entry in entries:
        names = (entry["title"], *_device_names(home, entry["entry_id"]))
        if _letters(service.removeprefix(PHONE_SERVICES)) in map(_letters, names):
            trackers = _trackers(home, entry["entry_id"])
            found = {person["user_id"] for person in people if trackers & set(person.get("device_trackers", ()))}
            users |= found or {None}
    return users


def on_tap(hub: Hub, handler: Callable[[Tap], None]) -> None:
    def hear(event: dict[str, Any]) -> None:
        if isinstance(action_id := event["data"].get("action"), str):
            handler(Tap(action_id, event["context"].get("user_id")))

    hub.on_event("mobile_app_notification_action", hear)


def show(
    service: str,
    tag: str,
    title: str,
    message: str,
    *,
    link: str | None = None,
    buttons: Sequence[NotificationButton] = (),
) -> ServiceCall:
    """A notification that replaces any earlier one with this tag. iOS and Android each ignore the other's keys."""
    data: dict[str, Json] = {
        "tag": tag,
        "ttl": 0,
        "priority": "high",
        "channel": "Approvals",
        "importance": "high",
        "push": {"interruption-level": "time-sensitive"},
    }
    actions: list[Json] = [{"action": b.action_id, "title": b.title, "authenticationRequired": True} for b in buttons]
    if link:
        data |= {"url": link, "clickAction": link}
    if actions:
        data["actions"] = actions
    return ServiceCall(service, data={"title": _plain(title), "message": _plain(message)}, private={"data": data})


def clear(service: str, tag: str) -> ServiceCall:
    return ServiceCall(service, data={"message": "clear_notification", "data": {"tag": tag}})


def _plain(text: str) -> str:
    """Android renders HTML in a notification, and older hubs render templates in it."""
    return re.sub(r"\{(?=[{%#])|&(?=#|\w+;)", r"\g<0> ", text).replace("<", "‹").replace(">", "›")


def _letters(name: str) -> str:
    """What a phone's name and its service have in common, wherever the hub puts the underscores."""
    return re.sub(r"[^a-z0-9]", "", anyascii(name).lower())


def _device_names(home: Home, entry_id: str) -> list[str]:
    return [device.name for device in home.devices.values() if entry_id in device.config_entry_ids]


def _trackers(home: Home, entry_id: str) -> set[str]:
    trackers = (*(home.entities[id] for id in home.ids("domain", "device_tracker")), *home.disabled.values())
    return {tracker.id for tracker in trackers if tracker.config_entry_id == entry_id}
