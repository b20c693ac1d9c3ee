"""Tools that find entities and read one."""

from ambient_bridge.contract.arguments import Arguments, EntityName
from ambient_bridge.tools.tool import Call, read_tool
from ambient_bridge.views.entity import EntityDetail, entity_detail
from ambient_bridge.views.search import Entities, Search, search


class OneEntity(Arguments):
    entity_id: EntityName


@read_tool("Get an entity")
async def ha_get_entity(call: Call, asked: OneEntity) -> EntityDetail:
    """One entity's state, place and attributes, the actions and values it takes, and whether you may use each."""
    home = await call.home()
    return entity_detail(home, home.entity(asked.entity_id), {})


@read_tool("Search entities")
async def ha_search_entities(call: Call, asked: Search) -> Entities:
    """Find entities and their current states, best match first. Takes any language and typos; filters combine."""
    return search(await call.home(), asked)
