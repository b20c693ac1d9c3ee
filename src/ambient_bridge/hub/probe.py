"""Find out how far the bridge gets with the hub. It works while the hub is down, and adds no failed login."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakKeyDictionary

from ambient_bridge.errors import BridgeError, HubUnauthorized, HubUnreachable
from ambient_bridge.hub.client import Hub

# Longer than the client's longest pause between attempts.
_RECONNECT_SECONDS = 2.5
# Longer than its pause after a lost connection. A revoked token closes the socket, and that attempt is the one 401.
_SETTLE_SECONDS = 0.5
_POLL_SECONDS = 0.05
PROMPT_SECONDS = 1.0
"""How long a page waits for the hub."""

T = TypeVar("T")

_one_at_a_time: WeakKeyDictionary[Hub, asyncio.Lock] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Probe:
    """How far the bridge gets with the hub, and the problem that stops it there."""

    reachable: bool
    authenticated: bool | None = None
    """None where the bridge did not get far enough to know."""
    admin: bool | None = None
    connected: bool = False
    """The socket is up and the mirror is loaded."""
    rest_only: bool = False
    problem: BridgeError | None = None


async def probe(hub: Hub) -> Probe:
    """Find out whether the hub answers and takes the token. If the socket is down, REST is asked for the cause."""
    await hub.first_attempt()
    async with _one_at_a_time.setdefault(hub, asyncio.Lock()):
        return await _by_socket(hub, _SETTLE_SECONDS) or await _by_rest(hub)


async def glance(hub: Hub) -> Probe:
    """Tell within `PROMPT_SECONDS` whether the hub answers. Unlike `probe`, it does not look further for the cause."""
    if hub.problem is None and await if_prompt(hub.barrier()) is not None:
        return Probe(reachable=True, authenticated=True, admin=hub.is_admin, connected=True)
    if isinstance(hub.problem, HubUnauthorized):
        return Probe(reachable=True, authenticated=False, problem=hub.problem)
    silent = HubUnreachable("Home Assistant is not answering.", "It may be busy or frozen. The bridge keeps trying.")
    return Probe(reachable=False, problem=hub.problem or silent)


async def if_prompt(question: Awaitable[T], seconds: float | None = None) -> T | None:
    """Return the answer to a question for the hub, or None if it fails or takes longer than a page can wait."""
    try:
        async with asyncio.timeout(seconds or PROMPT_SECONDS):
            return await question
    except (TimeoutError, BridgeError):
        return None


async def _by_socket(hub: Hub, patience: float) -> Probe | None:
    """What the client's own attempts show within `patience` seconds, if they show anything."""
    deadline = asyncio.get_running_loop().time() + patience
    while True:
        try:
            await hub.barrier()
        except HubUnauthorized as rejection:
            return Probe(reachable=True, authenticated=False, problem=rejection)
        except HubUnreachable:
            if asyncio.get_running_loop().time() > deadline:
                return None
            await asyncio.sleep(_POLL_SECONDS)
        else:
            return Probe(reachable=True, authenticated=True, admin=hub.is_admin, connected=True)


async def _by_rest(hub: Hub) -> Probe:
    try:
        state = await _run_state(hub)
    except HubUnauthorized as rejection:
        return Probe(reachable=True, authenticated=False, problem=rejection)
    except BridgeError as error:
        return Probe(reachable=False, problem=hub.problem or error)
    if state is None:
        return Probe(reachable=False, problem=hub.problem or HubUnreachable("Home Assistant does not answer."))
    if state != "RUNNING":
        starting = HubUnreachable("Home Assistant is starting or stopping.", "Try again in a moment.")
        return Probe(reachable=True, authenticated=True, admin=hub.is_admin, problem=starting)
    if caught_up := await _by_socket(hub, _RECONNECT_SECONDS):
        return caught_up
    problem = HubUnreachable(
        f"Home Assistant's REST API answers, but its WebSocket does not. {hub.problem.message if hub.problem else ''}",
        "Let the proxy in front of it pass WebSockets (the Upgrade header), or set HOME_ASSISTANT_WEBSOCKET_URL.",
    )
    return Probe(reachable=True, authenticated=True, admin=hub.is_admin, rest_only=True, problem=problem)


async def _run_state(hub: Hub) -> str | None:
    """Return the state that the REST API reports, such as `RUNNING`, or None if what answers is not Home Assistant."""
    response = await hub.get_config()
    try:
        return str(response.json()["state"]) if response.status_code == 200 else None
    except (ValueError, LookupError, TypeError):
        return None
