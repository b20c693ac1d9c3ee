"""The policy file itself, as text."""

import re

from markupsafe import escape
from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.policy_preview import Preview, preview_of, preview_page, save_if_confirmed
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.control.policy_edits import history
from ambient_bridge.control.policy_edits.editor import version_of
from ambient_bridge.errors import BridgeError, ChangedMeanwhile, ConfigurationError
from ambient_bridge.policy.document import as_plain_text, in_the_manner_of


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/policy/file", page, "GET", "POST", is_large=True)]


async def page(browser: BrowserRequest) -> Response:
    """Show the text. A POST checks what was typed and shows what would change, and a second one saves that."""
    editor = browser.bridge.pipeline.policy_editor
    saved = editor.read_if_there()
    if not browser.posted:
        if not saved and (last := await browser.bridge.database.read(history.last_text)):
            gone = ConfigurationError(
                "The policy file is gone or empty.", "Below is the text that was last saved here."
            )
            return await _page(browser, last, version_of(saved), gone, status=200)
        return await _page(browser, saved, version_of(saved))
    typed, based_on = browser.form.get("text", ""), browser.form.get("version", "")
    try:
        draft = editor.draft_text(saved, in_the_manner_of(saved, typed))
    except ConfigurationError as error:
        return await _page(browser, typed, based_on, _with_its_lines(error, typed), status=400)
    outcome = await save_if_confirmed(browser, draft, "Edited the text of the file.")
    if isinstance(outcome, Response):
        return outcome
    if based_on != version_of(saved):
        outcome = ChangedMeanwhile(
            "The policy has been changed since you opened it, so nothing was saved.",
            "Your text would take that change back, as you can see below. Add it to your text, or save to replace it.",
        )
    return await _page(browser, typed, version_of(saved), outcome, await preview_of(browser.bridge, draft))


def _with_its_lines(error: ConfigurationError, text: str) -> ConfigurationError:
    """A text box has no line numbers, so the line that the error names is shown, after the two before it."""
    place = re.search(r"at line (\d+)", error.message)
    if not place:
        return error
    numbered = [f"{number}  {line}" for number, line in enumerate(as_plain_text(text).split("\n"), 1)]
    return ConfigurationError(error.message, error.hint, lines=numbered[: int(place[1])][-3:])


async def _page(
    browser: BrowserRequest,
    text: str,
    version: str,
    error: BridgeError | None = None,
    preview: Preview | None = None,
    status: int | None = None,
) -> Response:
    # Escaped here, as the template would spell out its line ends and tabs.
    shown = {"text": escape(as_plain_text(text)), "version": version, "status": status}
    return await preview_page(browser, "policy_file.html", preview, error, **shown)
