"""One physical device and its entities."""

from ambient_bridge.contract.answers import Page, Paged
from ambient_bridge.errors import NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import Device
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.views.rows import EntityRow, entity_row, reading

_LINK_QUALITY = ("linkquality", "lqi", "rssi")


class DeviceDetail(Page):
    device_id: str
    name: str
    area: str | None = None
    maker: str | None = None
    model: str | None = None
    firmware: str | None = None
    integrations: list[str]
    part_of: str | None = None
    connected_through: str | None = None
    available: bool
    battery: str | None = None
    signal: str | None = None
    entities: list[EntityRow]


def find_device(home: VisibleHome, reference: str) -> Device:
    """By its own ID or name, or by one of its entities."""
    try:
        return home.device(reference)
    except NotFound as no_device:
        try:
            entity = home.entity(reference)
        except NotFound:
            raise no_device from None
    if device := home.whole.devices.get(entity.device_id or ""):
        return device
    raise NotFound(f"{entity.id} belongs to no device.", "ha_get_entity describes it.")


def device_detail(home: VisibleHome, device: Device, asked: Paged) -> DeviceDetail:
    entities, area = home.having("device", device.id), home.areas.get(device.area_id or "")
    shown, page = asked.page(sorted(entities, key=lambda entity: entity.category is not None), "raise the limit")
    signal = next(filter(_is_signal, entities), None)
    return DeviceDetail(
        device_id=device.id,
        name=device.name,
        area=area.name if area else None,
        maker=device.maker,
        model=device.model,
        firmware=device.firmware,
        integrations=sorted({entity.platform for entity in entities if entity.platform}),
        part_of=_name_if_visible(home, device.parent_id),
        connected_through=_name_if_visible(home, device.via_id),
        available=any(entity.available for entity in entities),
        battery=_battery(home, entities),
        signal=reading(home, signal) if signal else None,
        entities=[entity_row(home, entity) for entity in shown],
        **page,
    )


def _name_if_visible(home: VisibleHome, device_id: str | None) -> str | None:
    device = home.whole.devices.get(device_id or "")
    return device.name if device and home.ids("device", device.id) else None


def _battery(home: VisibleHome, entities: list[Entity]) -> str | None:
    batteries = {entity.domain: entity for entity in entities if entity.device_class == "battery"}
    if level := batteries.get("sensor"):
        return reading(home, level)
    flag = batteries.get("binary_sensor")
    return {"on": "low", "off": "normal"}.get(flag.state, flag.state) if flag else None


def _is_signal(entity: Entity) -> bool:
    return entity.domain == "sensor" and (entity.device_class == "signal_strength" or entity.id.endswith(_LINK_QUALITY))
