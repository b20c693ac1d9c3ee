"""Every address of the owner's console. All but the ways to sign in, and the static files, need a session."""

from starlette.routing import BaseRoute, Route

from ambient_bridge.bridge import Bridge
from ambient_bridge.console import pages
from ambient_bridge.console.assets import serve_asset
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.discovery import modules_of


def console_routes(bridge: Bridge) -> list[BaseRoute]:
    """Return the console's routes for the public port."""
    return routes_behind(SessionGuard(bridge))


def routes_behind(guard: SessionGuard) -> list[BaseRoute]:
    """Return the static files' route, and what `routes()` gives in each module of `pages`."""
    found: list[BaseRoute] = [Route("/static/{name}", serve_asset)]
    for module in modules_of(pages):
        found += module.routes(guard)
    return found
