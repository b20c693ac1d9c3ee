"""Tools for areas and floors."""

from ambient_bridge.contract.answers import Paged
from ambient_bridge.contract.arguments import Name
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views import places


class AreaFilter(Paged):
    floor: Name | None = None


class OneArea(Paged):
    area: Name
    include_entities: bool = False


class OneFloor(Paged):
    floor: Name


@read_tool("List areas")
async def ha_list_areas(call: ToolCall, asked: AreaFilter) -> places.Areas:
    """The rooms and other areas, each with its floor and entity counts by domain."""
    home = await call.home()
    return places.list_areas(home, home.floor(asked.floor) if asked.floor else None, asked)


@read_tool("Get an area")
async def ha_get_area(call: ToolCall, asked: OneArea) -> places.AreaDetail:
    """One area: counts by domain and, if asked, its entities with their states."""
    home = await call.home()
    return places.area_detail(home, home.area(asked.area), asked.include_entities, asked)


@read_tool("List floors")
async def ha_list_floors(call: ToolCall, asked: Paged) -> places.Floors:
    """The floors, lowest first, with their areas."""
    return places.list_floors(await call.home(), asked)


@read_tool("Get a floor")
async def ha_get_floor(call: ToolCall, asked: OneFloor) -> places.FloorDetail:
    """One floor: its areas and entity counts by domain."""
    home = await call.home()
    return places.floor_detail(home, home.floor(asked.floor), asked)
