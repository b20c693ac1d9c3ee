"""Every address of the owner's console."""

from starlette.routing import BaseRoute

from ambient_bridge.bridge import Bridge


def console_routes(bridge: Bridge) -> list[BaseRoute]:
    return []
