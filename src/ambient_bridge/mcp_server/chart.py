"""The chart that clients with MCP Apps show beside an answer: one page that needs no network.

Its points travel in the result's `_meta`, which a host hands to the view and not to the model.
"""

from functools import cache
from importlib.resources import files

from ambient_bridge.redaction import Json

CHART_URI = "ui://ambient-bridge/chart.html"
CHART_MIME_TYPE = "text/html;profile=mcp-app"
CHART_RESULT_KEY = "ambient-bridge/chart"
CHART_TOOL_META: dict[str, Json] = {"ui": {"resourceUri": CHART_URI}}
CHART_RESOURCE_META: dict[str, Json] = {
    "ui": {"csp": {"connectDomains": [], "resourceDomains": []}, "prefersBorder": True}
}

_PARTS = ("chart.html", "chart_draw.js", "chart_host.js")


@cache
def chart_page() -> str:
    page, *scripts = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in _PARTS)
    return page.replace("/* scripts */", "\n".join(scripts))
