"""The owner lets an OAuth client in, names it and chooses what it may do.

The way back to the client is a page that refreshes, not a redirect. Browsers hold every redirect after a form to the
page's `form-action`, and a client's callback may redirect again to anywhere.
"""

from starlette.responses import Response

from ambient_bridge.access.callers import CallerKind
from ambient_bridge.access.consents import Consents
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.console.pages.clients import chosen_scope
from ambient_bridge.console.visit import Visit
from ambient_bridge.errors import InvalidArgument


async def page(visit: Visit) -> Response:
    consents, error = Consents(visit.bridge.database), None
    consent = await consents.get(visit.request.path_params["id"])
    if visit.posted:
        granted = visit.form.get("answer") == "allow"
        try:
            address = await (_grant(visit, consents, consent.id) if granted else consents.deny(consent.id))
        except InvalidArgument as refusal:
            error = refusal
        else:
            return await visit.page("leaving.html", consent=consent, granted=granted, address=address)
    known = await Tokens(visit.bridge.database).list()
    connections = [record for record in known if record.active and record.kind is CallerKind.CONNECTION]
    return await visit.page("consent.html", error=error, consent=consent, connections=connections, form=visit.form)


async def _grant(visit: Visit, consents: Consents, request_id: str) -> str:
    name, scope = visit.form.get("name", ""), chosen_scope(visit)
    return await consents.grant(request_id, name=name, scope=scope, replace="replace" in visit.form)
