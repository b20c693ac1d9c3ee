"""Reading blueprints."""

from ambient_bridge.home.caller import Scope
from ambient_bridge.hub.blueprints import list_blueprints
from ambient_bridge.tools.tool import ToolCall, read_tool
from ambient_bridge.views.blueprints import BlueprintList, BlueprintQuery, blueprint_list


@read_tool("List blueprints", scope=Scope.MANAGE)
async def ha_list_blueprints(call: ToolCall, wanted: BlueprintQuery) -> BlueprintList:
    """Automation and script blueprints, with their inputs."""
    home, hub = await call.home(), call.bridge.hub
    hub.require_admin("blueprints")
    automations, scripts = [await list_blueprints(hub, domain) for domain in ("automation", "script")]
    return blueprint_list(home, wanted, [*automations.values(), *scripts.values()])
