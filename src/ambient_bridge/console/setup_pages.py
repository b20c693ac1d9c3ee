"""What the pages of the first-run checklist share."""

from starlette.responses import Response

from ambient_bridge.console.any_client import owners_context
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.policy_edits.history import PolicyEdit
from ambient_bridge.errors import BridgeError
from ambient_bridge.hub.probe import glance


async def any_clients_context(browser: BrowserRequest) -> PlanContext | None:
    """Return the context of a client that no rule names, with control on, or None while the hub does not answer."""
    if not (await glance(browser.bridge.hub)).connected:
        return None
    return await owners_context(browser.bridge)


async def setup_page(
    browser: BrowserRequest, template: str, /, *, error: BridgeError | None = None, **shown: object
) -> Response:
    """Render a page that belongs under Status, and says by itself whether the hub answers."""
    return await browser.page(
        template, error=error, status=None, section="status", saved=browser.asked("saved"), **shown
    )


def after_saving(browser: BrowserRequest, edit: PolicyEdit | None) -> Response:
    """Lead back to the same page, which then links to the edit, where it can be undone."""
    path = browser.request.url.path
    return browser.redirect(f"{path}?saved={edit.id}" if edit else path)
