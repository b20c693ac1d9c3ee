"""The owner lets an OAuth client in, names it and chooses what it may do.

The way back to the client is a page that refreshes, not a redirect. Browsers hold every redirect after a form to the
page's `form-action`, and a client's callback may redirect again to anywhere.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from starlette.responses import Response
from starlette.routing import Route

from ambient_bridge.access.callers import CallerKind, CallerRecord
from ambient_bridge.access.consents import ConsentRequest, Consents
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.console.access_form import KEEP, chosen_for_new, client_access, fields_for
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.console.offered_name import offered_name
from ambient_bridge.console.session_guard import SessionGuard
from ambient_bridge.errors import BridgeError, ConfigurationError, InvalidArgument, NotFound
from ambient_bridge.home.names import fold
from ambient_bridge.policy.presets import Preset, preset_of

_CALLER_ID = re.compile("c[0-9a-f]{10}")
"""Any other value of `replace` means the connection that has the name in the form."""


def routes(guard: SessionGuard) -> list[Route]:
    """Return this page's addresses."""
    return [guard.route("/consent/{id}", page, "GET", "POST")]


async def page(browser: BrowserRequest) -> Response:
    """Show a request to connect, take the answer to it, or say what became of it."""
    consents, request_id = Consents(browser.bridge.database), browser.request.path_params["id"]
    try:
        consent = await consents.get(request_id)
        return await (_answer(browser, consents, consent) if browser.posted else _form(browser, consent))
    except NotFound:
        outcome = await consents.outcome(request_id)
        is_news = outcome.answer is not None and not browser.posted
        return await browser.page("consent_over.html", status=200 if is_news else 404, outcome=outcome)


async def _answer(browser: BrowserRequest, consents: Consents, consent: ConsentRequest) -> Response:
    granted = browser.form.get("answer") == "allow"
    try:
        address = await (_grant(browser, consent) if granted else consents.deny(consent.id))
    except (InvalidArgument, ConfigurationError) as error:
        return await _form(browser, consent, error)
    return await browser.page("leaving.html", consent=consent, granted=granted, address=address)


async def _grant(browser: BrowserRequest, consent: ConsentRequest) -> str:
    name, picked = browser.form.get("name", ""), browser.form.get("replace", "")
    offered = browser.form.get("offered_name", "")
    if _CALLER_ID.fullmatch(picked):
        name = _name_of_picked(await _replaceable(browser), picked, "" if name == offered else name)
    elif not picked and not name.strip():
        name = offered
    return await client_access(browser).connect(consent, name, chosen_for_new(browser), replace=bool(picked))


def _name_of_picked(connections: Sequence[CallerRecord], picked: str, typed_name: str) -> str:
    """The owner's rules go by name, so a replacement under another one would slip out of them."""
    old = next((record for record in connections if record.id == picked), None)
    if old is None:
        raise InvalidArgument("The connection to replace has ended.", "Pick another, or add this one as new.")
    if fold(typed_name) not in ("", fold(old.name)):
        raise InvalidArgument(
            f"A connection that replaces “{old.name}” keeps that name.",
            "Clear the name to replace it, or choose “Add it as new”.",
        )
    return old.name


async def _form(browser: BrowserRequest, consent: ConsentRequest, error: BridgeError | None = None) -> Response:
    connections, policy = await _replaceable(browser), browser.bridge.policy.current()
    everyone = await Tokens(browser.bridge.database).list()
    presets = {record.id: preset_of(policy, record.name).preset for record in connections}
    # A guest's ChatGPT is the same app as the owner's.
    own = (record for record in connections if presets[record.id] is not Preset.GUEST)
    same_app = next((record for record in own if consent.is_from_the_app_of(record)), None)
    fields = fields_for(browser, preset=KEEP if connections else Preset.FULL)
    if same_app and not browser.posted:
        fields = replace(fields, scope=same_app.scope)
    offered = same_app.id if same_app else ""
    return await browser.page(
        "consent.html",
        error=error,
        consent=consent,
        connections=connections,
        preset_by_id=presets,
        picked=browser.form.get("replace", "") if browser.posted else offered,
        form=browser.form,
        offered_name=browser.form.get("offered_name") or offered_name(consent, everyone, policy),
        fields=fields,
    )


async def _replaceable(browser: BrowserRequest) -> list[CallerRecord]:
    """Return one active connection for each name, newest first. Where one waits to replace another, it is the old."""
    by_name = {}
    for record in await Tokens(browser.bridge.database).list():
        if record.active and record.kind is CallerKind.CONNECTION:
            by_name[fold(record.name)] = record
    return list(by_name.values())
