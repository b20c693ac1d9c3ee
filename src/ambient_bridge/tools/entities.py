"""Tools that find entities, and that read one entity or device."""

from ambient_bridge.contract.answers import Answer, Paged
from ambient_bridge.contract.arguments import Arguments, EntityName, Name
from ambient_bridge.errors import HubError
from ambient_bridge.hub.images import IMAGE_DOMAINS, still
from ambient_bridge.tools.tool import Picture, ToolCall, read_tool
from ambient_bridge.views.device import DeviceDetail, device_detail, find_device
from ambient_bridge.views.entity import EntityDetail, entity_detail
from ambient_bridge.views.search import Entities, Search, dashboard_for, search
from ambient_bridge.views.selection import entity_of
from ambient_bridge.views.waiting import Condition, Waited, wait_for


class OneEntity(Arguments):
    entity_id: EntityName


class OneDevice(Paged):
    device: Name


class ImageFacts(Answer):
    entity_id: str
    name: str
    media_type: str
    bytes: int


@read_tool("Get an entity")
async def ha_get_entity(call: ToolCall, asked: OneEntity) -> EntityDetail:
    """One entity's state, place and attributes, the actions and values it takes, and whether you may use each."""
    home = await call.home()
    entity = home.entity(asked.entity_id)
    return entity_detail(home, entity, await call.bridge.pipeline.verdicts(call.caller, entity))


@read_tool("Search entities")
async def ha_search_entities(call: ToolCall, asked: Search) -> Entities:
    """Find entities and their current states, best match first. Takes any language and typos; filters combine.
    Most power now: query=power, sort=highest. Who is at work: domain=person, state=work."""
    dashboard = await dashboard_for(call.bridge.hub, await call.home(), asked) if asked.sort else None
    return search(await call.home(), asked, dashboard)


@read_tool("Get a device")
async def ha_get_device(call: ToolCall, asked: OneDevice) -> DeviceDetail:
    """A device's maker, model, firmware, integration, battery, signal and entities. Name it or one of its entities."""
    home = await call.home()
    return device_detail(home, find_device(home, asked.device), asked)


@read_tool("Get an image")
async def ha_get_image(call: ToolCall, asked: OneEntity) -> ImageFacts:
    """A still from a camera, or the picture of an image entity such as a map."""
    home = await call.home()
    entity = entity_of(home, asked.entity_id, *IMAGE_DOMAINS)
    if not entity.available:
        raise HubError(f"{entity.id} is unavailable.")
    image = await still(call.bridge.hub, entity)
    call.picture = Picture(image.content, image.media_type)
    return ImageFacts(
        entity_id=entity.id, name=home.conceal(entity.name), media_type=image.media_type, bytes=len(image.content)
    )


@read_tool("Wait for a state")
async def ha_wait_for(call: ToolCall, asked: Condition) -> Waited:
    """Wait until an entity has a state, or a value above or below a number. met is false if time ran out."""
    return await wait_for(call.home, asked)
