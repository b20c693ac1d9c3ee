"""The latest changes of the policy: what each did, and undoing it."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.policy_difference import difference_of
from ambient_bridge.console.policy_preview import confirm_page
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.policy_edits import history
from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.control.policy_edits.undoing import text_without
from ambient_bridge.errors import ConfigurationError


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/policy/edits", listing),
        guard.route("/policy/edits/{id}", one),
        guard.route("/policy/edits/{id}/undo", undo, "GET", "POST"),
    ]


async def listing(browser: BrowserRequest) -> Response:
    """List the edits that can be undone, the newest first."""
    edits = await browser.bridge.database.read(history.latest)
    return await browser.page("policy_edits.html", edits=edits, most=history.MOST_KEPT)


async def one(browser: BrowserRequest) -> Response:
    """Show what one edit did."""
    edit, stands = await _edit(browser), True
    with suppress(ConfigurationError):  # Undo says what is in the way
        text = browser.bridge.pipeline.policy_editor.read()
        stands = text_without(edit, text) != text
    difference = difference_of(edit.old_text, edit.new_text, browser.bridge.hub.home)
    just_saved = stands and bool(browser.asked("saved"))
    return await browser.page("policy_edit.html", edit=edit, difference=difference, stands=stands, saved=just_saved)


async def undo(browser: BrowserRequest) -> Response:
    """Show what would change without one edit, and take it back."""
    edit, editor = await _edit(browser), browser.bridge.pipeline.policy_editor
    text = editor.read()
    draft = editor.draft_text(text, text_without(edit, text))
    return await confirm_page(browser, draft, "Undo this change?", f"Undid: {edit.summary}", f"/policy/edits/{edit.id}")


async def _edit(browser: BrowserRequest) -> PolicyEdit:
    return await browser.bridge.database.read(partial(history.find, edit_id=browser.request.path_params["id"]))
