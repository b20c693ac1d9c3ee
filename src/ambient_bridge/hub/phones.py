"""A phone with Home Assistant's companion app: whose it is, what to show on it, and which button was pressed."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from anyascii import anyascii

from ambient_bridge.errors import HubError, Unsupported
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.home import Home
from ambient_bridge.home.phones import PHONE_SERVICES
from ambient_bridge.hub.client import Hub
from ambient_bridge.redaction import Json


@dataclass(frozen=True, slots=True)
class NotificationButton:
    """A button on a notification. The phone reports `action_id` when it is pressed."""

    title: str
    action_id: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Tap:
    """A report that a notification's button was pressed.

    Anyone with a phone can report one, for any action ID. Only `user_id` is vouched for by the hub.
    """

    action_id: str = field(repr=False)
    user_id: str | None = field(repr=False)


@dataclass(frozen=True, slots=True)
class Phone:
    """All the phones that go by one notify service's name. There is usually one."""

    service: str
    name: str
    people: tuple[str, ...] = ()
    """The names of those whose phone it is."""
    user_ids: frozenset[str | None] = field(default=frozenset(), repr=False)
    """Their users, with None for a phone that is nobody's."""


async def has_service(hub: Hub, service: str) -> bool:
    """Tell whether the hub has this `domain.service` just now."""
    domain, _, name = service.partition(".")
    services = await hub.query("get_services")
    return name in services.get(domain, {})


async def list_phones(hub: Hub) -> list[Phone]:
    """Return the phones that the hub can notify, by name."""
    domains = await hub.query("get_services")
    services = [f"notify.{name}" for name in domains.get("notify", {})]
    found = await _phones(hub, [service for service in services if service.startswith(PHONE_SERVICES)])
    return sorted(found, key=lambda phone: phone.name.casefold())


async def phone_of(hub: Hub, service: str) -> Phone:
    """Return the phone behind a `notify.mobile_app_…` service."""
    [phone] = await _phones(hub, [service])
    return phone


async def phone_users(hub: Hub, service: str) -> set[str | None]:
    """Return the users of the phones that go by this service's name, with None for a phone that is nobody's."""
    phone = await phone_of(hub, service)
    return set(phone.user_ids)


async def _phones(hub: Hub, services: Sequence[str]) -> list[Phone]:
    home = await hub.current()
    entries, people = [], []
    with suppress(Unsupported, HubError):  # the hub then does not say whose they are
        entries = await hub.query("config_entries/get", domain="mobile_app")
        listed = await hub.query("person/list")
        people = [person for person in (*listed["storage"], *listed["config"]) if person.get("user_id")]
    return [_phone(home, service, entries, people) for service in services]


def _phone(home: Home, service: str, entries: Sequence[dict[str, Any]], people: Sequence[dict[str, Any]]) -> Phone:
    """The hub does not say who registered a phone. It does add the phone's tracker to that user's person."""
    own_name = service.removeprefix(PHONE_SERVICES)
    name = own_name.replace("_", " ").title()
    owners: dict[str | None, str] = {}
    for entry in entries:
        names = [*_device_names(home, entry["entry_id"]), entry["title"]]
        if _letters(own_name) not in map(_letters, names):
            continue
        name = names[0]
        trackers = _trackers(home, entry["entry_id"])
        carriers = [person for person in people if trackers.intersection(person.get("device_trackers", ()))]
        for person in carriers:
            owners[person["user_id"]] = str(person["name"])
        if not carriers:
            owners[None] = ""
    owner_names = sorted(owner for owner in owners.values() if owner)
    return Phone(service, name, tuple(owner_names), frozenset(owners))


def on_tap(hub: Hub, handler: Callable[[Tap], None]) -> None:
    """Call `handler` whenever a phone reports that a button was pressed. It takes an administrator's token."""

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
    """Return the call that shows a notification in place of any earlier one with this tag.

    iOS and Android each ignore the other's keys.
    """
    data: dict[str, Json] = {
        "tag": tag,
        "ttl": 0,
        "priority": "high",
        "channel": "Approvals",
        "importance": "high",
        "push": {"interruption-level": "time-sensitive"},
    }
    if link:
        data |= {"url": link, "clickAction": link}
    if buttons:
        data["actions"] = [_as_action(button) for button in buttons]
    return ServiceCall(service, data={"title": _plain(title), "message": _plain(message)}, private={"data": data})


def clear(service: str, tag: str) -> ServiceCall:
    """Return the call that takes the notification with this tag off the phone."""
    return ServiceCall(service, data={"message": "clear_notification", "data": {"tag": tag}})


def _as_action(button: NotificationButton) -> Json:
    return {"action": button.action_id, "title": button.title, "authenticationRequired": True}


def _plain(text: str) -> str:
    """Android renders HTML in a notification, and older hubs render templates in it."""
    return re.sub(r"\{(?=[{%#])|&(?=#|\w+;)", r"\g<0> ", text).replace("<", "‹").replace(">", "›")


def _letters(name: str) -> str:
    """What a phone's name and its service have in common, wherever the hub puts the underscores."""
    return re.sub(r"[^a-z0-9]", "", anyascii(name).lower())


def _device_names(home: Home, entry_id: str) -> list[str]:
    return [device.name for device in home.devices.values() if entry_id in device.config_entry_ids]


def _trackers(home: Home, entry_id: str) -> set[str]:
    candidates = [home.entities[id] for id in home.ids("domain", "device_tracker")]
    candidates += home.disabled.values()
    return {entity.id for entity in candidates if entity.config_entry_id == entry_id}
