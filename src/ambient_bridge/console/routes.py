"""Every address of the owner's console. All but the ways to sign in, and the static files, need a session."""

from starlette.routing import BaseRoute, Route

from ambient_bridge.access.owner import LINK_PATH
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.assets import serve_asset
from ambient_bridge.console.pages import activity, approvals, clients, consent, policy, sign_in, status
from ambient_bridge.console.session_guard import SessionGuard


def console_routes(bridge: Bridge) -> list[BaseRoute]:
    guard = SessionGuard(bridge)
    return [
        Route("/static/{name}", serve_asset),
        guard.route("/sign-in", sign_in.PasswordSignIn().page, "GET", "POST", public=True),
        guard.route(LINK_PATH, sign_in.by_link, "GET", "POST", public=True),
        guard.route("/sign-out", sign_in.sign_out, "POST"),
        guard.route("/", sign_in.home),
        guard.route("/approvals", approvals.listing),
        guard.route("/approvals/{id}", approvals.one, "GET", "POST"),
        guard.route("/consent/{id}", consent.page, "GET", "POST"),
        guard.route("/activity", activity.listing),
        guard.route("/activity/{seq}", activity.one),
        guard.route("/clients", clients.listing),
        guard.route("/clients/new", clients.create, "GET", "POST"),
        guard.route("/clients/{id}", clients.one, "GET", "POST"),
        guard.route("/policy", policy.rules),
        guard.route("/policy/routes", policy.ways_in),
        guard.route("/policy/routes/{id}/forget", policy.forget_route, "POST"),
        guard.route("/policy/try", policy.trial),
        guard.route("/status", status.page),
    ]
