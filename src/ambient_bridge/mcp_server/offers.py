"""The resources and prompts that one caller is offered: none about the past, if the policy hides that from it."""

import mcp_types as types
from mcp.shared.exceptions import MCPError

from ambient_bridge.errors import Forbidden
from ambient_bridge.mcp_server.peers import Context, Peers
from ambient_bridge.mcp_server.prompts import get_prompt, list_prompts, prompts
from ambient_bridge.mcp_server.resource_table import tells_of_the_past
from ambient_bridge.mcp_server.resources import Resources
from ambient_bridge.tools.catalogue import all_tools, history_refusal


class Offers:
    def __init__(self, peers: Peers, resources: Resources) -> None:
        self._peers, self._resources = peers, resources

    async def resources(self, context: Context, params: object) -> types.ListResourcesResult:
        """List the resources that the caller can read."""
        result = await self._resources.list(context, params)
        if self._history_refusal(context):
            result.resources = [each for each in result.resources if not tells_of_the_past(str(each.uri))]
        return result

    async def templates(self, context: Context, params: object) -> types.ListResourceTemplatesResult:
        """List the resource templates that the caller can read."""
        result = await self._resources.templates(context, params)
        if self._history_refusal(context):
            templates = result.resource_templates
            result.resource_templates = [each for each in templates if not tells_of_the_past(each.uri_template)]
        return result

    async def prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        """List the prompts that the caller can follow."""
        result = await list_prompts(context, params)
        if self._history_refusal(context):
            result.prompts = [each for each in result.prompts if not _needs_history(each.name)]
        return result

    async def prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        """Return one prompt, unless the caller could not follow it."""
        result = await get_prompt(context, params)
        if _needs_history(params.name) and (refusal := self._history_refusal(context)):
            raise MCPError(types.INVALID_PARAMS, f"{refusal.message} {params.name} needs it.", refusal.as_json())
        return result

    def _history_refusal(self, context: Context) -> Forbidden | None:
        return history_refusal(self._peers.bridge, self._peers.origin(context).caller)


def _needs_history(prompt_name: str) -> bool:
    return any(tool.looks_back and tool.name in prompts()[prompt_name].text for tool in all_tools().values())
