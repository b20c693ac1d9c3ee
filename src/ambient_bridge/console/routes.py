"""Every address of the owner's console. All but the ways to sign in, and the static files, need a session."""

from starlette.routing import BaseRoute, Route

from ambient_bridge.access.owner import LINK_PATH
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.assets import serve_asset
from ambient_bridge.console.door import Door
from ambient_bridge.console.pages import activity, approvals, clients, consent, policy, sign_in, status


def console_routes(bridge: Bridge) -> list[BaseRoute]:
    door = Door(bridge)
    return [
        Route("/static/{name}", serve_asset),
        door.route("/sign-in", sign_in.PasswordSignIn().page, "GET", "POST", public=True),
        door.route(LINK_PATH, sign_in.by_link, "GET", "POST", public=True),
        door.route("/sign-out", sign_in.sign_out, "POST"),
        door.route("/", sign_in.home),
        door.route("/approvals", approvals.listing),
        door.route("/approvals/{id}", approvals.one, "GET", "POST"),
        door.route("/consent/{id}", consent.page, "GET", "POST"),
        door.route("/activity", activity.listing),
        door.route("/activity/{seq}", activity.one),
        door.route("/clients", clients.listing),
        door.route("/clients/new", clients.create, "GET", "POST"),
        door.route("/clients/{id}", clients.one, "GET", "POST"),
        door.route("/policy", policy.rules),
        door.route("/policy/routes", policy.ways_in),
        door.route("/policy/try", policy.trial),
        door.route("/status", status.page),
    ]
