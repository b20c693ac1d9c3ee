"""Tokens and connections: who may call, making a token, and revoking."""

from datetime import timedelta

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.periods import parse_duration

_MOST_ENDED = 20


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [
        guard.route("/clients", listing),
        guard.route("/clients/new", create, "GET", "POST"),
        guard.route("/clients/{id}", one, "GET", "POST"),
    ]


async def listing(browser: BrowserRequest) -> Response:
    records = await Tokens(browser.bridge.database).list()
    return await browser.page(
        "clients.html",
        active=[record for record in records if record.active],
        ended=[record for record in records if not record.active][:_MOST_ENDED],
        mcp_url=_mcp_url(browser),
    )


async def create(browser: BrowserRequest) -> Response:
    form = browser.form
    if not browser.posted:
        return await browser.page("token_new.html", form=form)
    try:
        lifetime = timedelta(seconds=parse_duration(form["expires"])) if form.get("expires") else None
        record, secret = await Tokens(browser.bridge.database).create(
            form.get("name", ""), chosen_scope(browser), "trusts_prompts" in form, lifetime
        )
    except InvalidArgument as error:
        return await browser.page("token_new.html", error=error, form=form)
    return await browser.page("token_made.html", record=record, secret=secret, mcp_url=_mcp_url(browser))


async def one(browser: BrowserRequest) -> Response:
    """A POST revokes it."""
    tokens, wanted = Tokens(browser.bridge.database), browser.request.path_params["id"]
    if not (record := next((record for record in await tokens.list() if record.id == wanted), None)):
        raise NotFound("There is no such client.", "Look under Clients.")
    if not browser.posted:
        return await browser.page("client.html", record=record)
    await tokens.revoke(record.id)
    return browser.redirect(browser.request.url.path)


def chosen_scope(browser: BrowserRequest) -> Scope:
    try:
        return Scope(browser.form.get("scope", Scope.READ))
    except ValueError:
        raise InvalidArgument("That is not a scope.", "Choose read only, control or manage.") from None


def _mcp_url(browser: BrowserRequest) -> str:
    return f"{browser.request.scope['base_url']}/mcp"
