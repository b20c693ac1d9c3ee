"""Listing and reading resources."""

from collections.abc import Mapping

import mcp_types as types
import orjson
from mcp.shared.exceptions import MCPError

from ambient_bridge.contract.answers import render
from ambient_bridge.control.planning.origin import Origin
from ambient_bridge.errors import BridgeError
from ambient_bridge.mcp_server.changes import ChangeFeed
from ambient_bridge.mcp_server.chart import CHART_MIME_TYPE, CHART_RESOURCE_META, CHART_URI, chart_page
from ambient_bridge.mcp_server.peers import Context, Peers, is_modern
from ambient_bridge.mcp_server.resource_table import CHANGES, RESOURCE_TYPES, SCHEME, ResourceUri
from ambient_bridge.redaction import Json, redact
from ambient_bridge.tools.catalogue import history_refusal, invoke

_JSON = "application/json"
_LEGACY_NOT_FOUND = -32002
_CHANGES = "State changes after a cursor. Subscribe to home://changes, which also gives the first cursor"


class Resources:
    def __init__(self, peers: Peers, feed: ChangeFeed) -> None:
        self._peers, self._bridge, self._feed = peers, peers.bridge, feed

    async def list(self, _: Context, __: object) -> types.ListResourcesResult:
        lists = {
            SCHEME + resource_type.name: resource_type.description for resource_type in RESOURCE_TYPES.values()
        } | {CHANGES: _CHANGES}
        resources = [
            types.Resource(uri=uri, name=uri.removeprefix(SCHEME), description=description, mime_type=_JSON)
            for uri, description in lists.items()
        ]
        chart = types.Resource(
            uri=CHART_URI,
            name="chart",
            description="The view that draws history, statistics and energy",
            mime_type=CHART_MIME_TYPE,
            _meta=CHART_RESOURCE_META,
        )
        return types.ListResourcesResult(resources=[*resources, chart])

    async def templates(self, _: Context, __: object) -> types.ListResourceTemplatesResult:
        items = {
            f"{SCHEME}{s.name}/{{{s.item}}}": f"{s.description}: one, by {s.item}"
            for s in RESOURCE_TYPES.values()
            if s.item
        }
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(
                    uri_template=uri, name=uri.removeprefix(SCHEME), description=text, mime_type=_JSON
                )
                for uri, text in (items | {f"{CHANGES}/{{cursor}}": _CHANGES}).items()
            ]
        )

    async def read(self, context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        uri = str(params.uri)
        if uri == CHART_URI:
            page = types.TextResourceContents(
                uri=uri, mime_type=CHART_MIME_TYPE, text=chart_page(), _meta=CHART_RESOURCE_META
            )
            return types.ReadResourceResult(contents=[page])
        try:
            text = await self._text(context, self._peers.origin(context), uri)
        except BridgeError as error:
            raise protocol_error(context, error.as_json(), uri) from None
        return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, mime_type=_JSON, text=text)])

    async def _text(self, context: Context, origin: Origin, uri: str) -> str:
        if uri == CHANGES or uri.startswith(f"{CHANGES}/"):
            if refusal := history_refusal(self._bridge, origin.caller):
                raise refusal
            home, cursor = await self._bridge.visible(origin.caller), uri.removeprefix(CHANGES).removeprefix("/")
            return orjson.dumps(render(self._feed.since(home.past(), cursor)).data).decode()
        address = ResourceUri.of(uri)
        reply = await invoke(self._bridge, origin, address.tool, address.arguments)
        if reply.is_error:
            raise protocol_error(context, reply.data, uri)
        data = {
            name: value for name, value in reply.data.items() if name in (address.resource_type.keeps or reply.data)
        }
        if cursor_on := data.get("next_cursor"):
            data["hint"] = f"Read {uri.partition('?')[0]}?cursor={cursor_on} for more."
        return orjson.dumps(data).decode()


def protocol_error(context: Context, error: Mapping[str, Json], uri: str) -> MCPError:
    code = (
        types.INVALID_PARAMS
        if error["error"] in ("not_found", "ambiguous", "invalid_argument")
        else types.INTERNAL_ERROR
    )
    if error["error"] == "not_found" and not is_modern(context):
        code = _LEGACY_NOT_FOUND
    return MCPError(code, str(error["message"]), {**error, "uri": redact(uri)})
