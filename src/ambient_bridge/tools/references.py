"""The tool that finds references."""

from ambient_bridge.home.copies import on_a_copy
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.library import read_whole_library
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.reference_list import ReferenceList, ReferenceSearch, reference_list


@read_tool("Find references")
async def ha_find_references(call: ToolCall, wanted: ReferenceSearch) -> ReferenceList:
    """Which routines, groups, helpers and dashboards use an entity, even a gone one. With none: all broken
    references."""
    library = await read_whole_library(call.bridge.definitions, call.bridge.hub)
    return await on_a_copy(await call.home(), lambda home: reference_list(ReferenceIndex(library, home), wanted))
