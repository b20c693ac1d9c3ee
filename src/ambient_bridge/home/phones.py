"""A phone has a notify service and, on newer hubs, a notify entity too. A rule about either holds for both."""

import re
from collections.abc import Iterator

from anyascii import anyascii

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.subjects import NotifyService

PHONE_SERVICES = "notify.mobile_app_"
NOTIFY_SERVICE = re.compile(r"notify\.[a-z0-9_]+")


def phone_behind(home: Home, service: str) -> Entity | NotifyService | None:
    """Return the notify entity of the phone that has this service, or the service itself if it has none."""
    for entity in _of_phones(home, "notify"):
        if service in _services(home, entity):
            return entity
    for phone in phones_without_entity(home):
        if phone.id == service:
            return phone
    return None


def phones_without_entity(home: Home) -> Iterator[NotifyService]:
    """Yield the service of each phone that has no notify entity, with the area and the labels of its device."""
    with_an_entity = {entity.device_id for entity in _of_phones(home, "notify")}
    for tracker in _of_phones(home, "device_tracker"):
        device = home.devices.get(tracker.device_id or "")
        if device is None or device.id in with_an_entity:
            continue
        area = home.areas.get(device.area_id or "")
        floor_id = area.floor_id if area else None
        labels = (device.labels | area.labels) if area else device.labels
        for service in sorted(_services(home, tracker)):
            yield NotifyService(
                service, name=service, kind=Kind.NOTIFICATION, area_id=device.area_id, floor_id=floor_id, labels=labels
            )


def same_recipient(home: Home, id: str) -> set[str]:
    """Return the other IDs that a rule is about if it names this notify service or entity."""
    domain, _, name = id.partition(".")
    if domain != "notify" or id in home.entities:
        return set()
    phone = phone_behind(home, id if id.startswith(PHONE_SERVICES) else PHONE_SERVICES + name)
    return {phone.id} if phone else set()


def _of_phones(home: Home, domain: str) -> list[Entity]:
    return [entity for entity in home.in_domains(domain) if entity.platform == "mobile_app"]


def _services(home: Home, entity: Entity) -> set[str]:
    """Return the notify services that a phone may have, going by the ID of its entity and the names of its device."""
    names = [entity.id.partition(".")[2]]
    device = home.devices.get(entity.device_id or "")
    if device:
        names += device.names
    return {PHONE_SERVICES + re.sub(r"[^a-z0-9]+", "_", anyascii(name).lower()).strip("_") for name in names}
