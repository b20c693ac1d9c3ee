"""What an open page asks every few seconds, to learn whether it is still true. It costs little and needs no hub."""

import hashlib
import secrets
import sqlite3
import time

from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ambient_bridge.approvals.effect_words import legible
from ambient_bridge.approvals.operation import Operation
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard


def routes(guard: SessionGuard) -> list[Route]:
    """Return the address of the pulse."""
    return [guard.route("/pulse", Pulse().page)]


class Pulse:
    """Each mark in its answer means nothing by itself, and differs once the thing that it stands for has changed."""

    def __init__(self) -> None:
        # A restart may bring other settings, and starts every counter again.
        self._run = secrets.token_hex(8)

    async def page(self, browser: BrowserRequest) -> Response:
        """Answer with the queue, the states of the entities asked for, and marks for the set-up and the database."""
        hub = browser.bridge.hub
        pending = await browser.bridge.pipeline.pending()
        version, recorded_at = await browser.bridge.database.read(_last_write)
        states = {}
        for entity_id in browser.request.query_params.getlist("entity"):
            entity = hub.home.entities.get(entity_id)
            states[entity_id] = legible(entity.state) if entity else None
        pulse = {
            "connected": hub.problem is None,
            "waiting": [{"id": operation.approval_id, "words": _announcement(operation)} for operation in pending],
            "states": states,
            "setup": self._setup_mark(browser),
            "records": _mark(version, len(pending), hub.home.shape),
            "quiet_seconds": time.time() - recorded_at,
        }
        return JSONResponse(pulse)

    def _setup_mark(self, browser: BrowserRequest) -> str:
        bridge = browser.bridge
        problems = [str(problem) for problem in (bridge.hub.problem, bridge.policy.problem, bridge.database.problem)]
        return _mark(self._run, browser.csrf, bridge.hub.connections, bridge.policy.current().digest, problems)


def _last_write(connection: sqlite3.Connection) -> tuple[int, float]:
    """Return a number that any write by any process changes, and the time of the newest audit entry."""
    newest = connection.execute("SELECT at FROM audit ORDER BY seq DESC LIMIT 1").fetchone()
    return connection.execute("PRAGMA data_version").fetchone()[0], newest["at"] if newest else 0


def _announcement(operation: Operation) -> str:
    title = operation.question.title if operation.question else ""
    return legible(f"New request from {operation.caller.name}: {title}")


def _mark(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
