"""Tokens and connections: who may call, making a token, and revoking."""

from datetime import timedelta

from starlette.responses import Response

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.console.visit import Visit
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.periods import parse_duration

_MOST_ENDED = 20


async def listing(visit: Visit) -> Response:
    records = await Tokens(visit.bridge.database).list()
    return await visit.page(
        "clients.html",
        active=[record for record in records if record.active],
        ended=[record for record in records if not record.active][:_MOST_ENDED],
        mcp_url=_mcp_url(visit),
    )


async def create(visit: Visit) -> Response:
    form = visit.form
    if not visit.posted:
        return await visit.page("token_new.html", form=form)
    try:
        lifetime = timedelta(seconds=parse_duration(form["expires"])) if form.get("expires") else None
        record, secret = await Tokens(visit.bridge.database).create(
            form.get("name", ""), chosen_scope(visit), "trusts_prompts" in form, lifetime
        )
    except InvalidArgument as error:
        return await visit.page("token_new.html", error=error, form=form)
    return await visit.page("token_made.html", record=record, secret=secret, mcp_url=_mcp_url(visit))


async def one(visit: Visit) -> Response:
    """A POST revokes it."""
    tokens, wanted = Tokens(visit.bridge.database), visit.request.path_params["id"]
    if not (record := next((record for record in await tokens.list() if record.id == wanted), None)):
        raise NotFound("There is no such client.", "Look under Clients.")
    if not visit.posted:
        return await visit.page("client.html", record=record)
    await tokens.revoke(record.id)
    return visit.redirect(visit.request.url.path)


def chosen_scope(visit: Visit) -> Scope:
    try:
        return Scope(visit.form.get("scope", Scope.READ))
    except ValueError:
        raise InvalidArgument("That is not a scope.", "Choose read only, control or manage.") from None


def _mcp_url(visit: Visit) -> str:
    return f"{visit.request.scope['base_url']}/mcp"
