"""Every type of request, found by the tool that it belongs to."""

from collections.abc import Mapping
from functools import cache

from ambient_bridge.control import requests
from ambient_bridge.control.planning.request import Request
from ambient_bridge.discovery import modules_of


@cache
def request_types() -> Mapping[str, type[Request]]:
    """Return the request classes of this package, keyed by the name of their tool."""
    by_tool = {}
    for module in modules_of(requests):
        for item in vars(module).values():
            if isinstance(item, type) and issubclass(item, Request) and "tool" in vars(item):
                by_tool[item.tool] = item
    return by_tool
