"""Making a token in the console. A form works once and leads to a page that shows the token once, so neither a reload
nor Back can make another."""

from dataclasses import replace
from datetime import timedelta
from secrets import token_hex

from cachetools import TTLCache
from starlette.responses import Response

from ambient_bridge.access.recipes import RECIPES, TOKEN_VARIABLE, ServerAddress
from ambient_bridge.access.tokens import Tokens, end_after
from ambient_bridge.console.access_form import chosen_for_new, client_access, fields_for, rooms_of
from ambient_bridge.console.browser_request import BrowserRequest
from ambient_bridge.control.policy_edits.client_access import NewToken
from ambient_bridge.errors import BridgeError, ConfigurationError, InvalidArgument
from ambient_bridge.home.periods import parse_duration
from ambient_bridge.policy.presets import preset_of

_MOST_UNSHOWN = 100
_UNSHOWN_SECONDS = 300


class TokenForm:
    def __init__(self) -> None:
        self._form_id = token_hex(8)
        # By the session that made it, and its ID.
        self._unshown: TTLCache[tuple[str, str], NewToken] = TTLCache(_MOST_UNSHOWN, _UNSHOWN_SECONDS)

    async def page(self, browser: BrowserRequest) -> Response:
        """Show the form, or take it. One with no `form_id`, as a script sends it, is answered with the token."""
        if not browser.posted:
            return await self._form(browser)
        expected, self._form_id = self._form_id, token_hex(8)
        try:
            if browser.form.get("form_id", expected) != expected:
                raise InvalidArgument(
                    "This form has been sent before or is out of date, so no token was made.",
                    "If you want a new token, check the form and send it again.",
                )
            made = await _make(browser)
        except (InvalidArgument, ConfigurationError) as error:
            return await self._form(browser, error)
        if "form_id" not in browser.form:
            return await _token_page(browser, made)
        self._unshown[browser.csrf, made.record.id] = made
        return browser.redirect(f"/clients/{made.record.id}/token")

    async def show_once(self, browser: BrowserRequest) -> Response:
        """Show a token that this session has just made, or say that it cannot be shown again."""
        wanted = browser.request.path_params["id"]
        if made := self._unshown.pop((browser.csrf, wanted), None):
            return await _token_page(browser, made)
        records = await Tokens(browser.bridge.database).list()
        if record := next((each for each in records if each.id == wanted), None):
            return await browser.page("token_shown.html", record=record)
        return browser.redirect("/clients")

    async def _form(self, browser: BrowserRequest, error: BridgeError | None = None) -> Response:
        shown = {"form": browser.form, "form_id": self._form_id, "fields": fields_for(browser)}
        return await browser.page("token_new.html", error=error, status=None, **shown)


async def create(browser: BrowserRequest) -> Response:
    """Answer one request for a token that comes with no `form_id`."""
    return await TokenForm().page(browser)


def mcp_url(browser: BrowserRequest) -> str:
    """Return the address to give to a client."""
    return f"{browser.request.scope['base_url']}/mcp"


async def _make(browser: BrowserRequest) -> NewToken:
    form, access = browser.form, chosen_for_new(browser)
    if form.get("expires") and access.ends_at is None:
        access = replace(access, ends_at=end_after(timedelta(seconds=parse_duration(form["expires"]))))
    name, trusts_prompts = form.get("name", ""), "trusts_prompts" in form
    return await client_access(browser).create_token(name, access, trusts_prompts=trusts_prompts)


async def _token_page(browser: BrowserRequest, made: NewToken) -> Response:
    address = ServerAddress(mcp_url(browser), stdio=("ambient-bridge", "serve", "--stdio"))
    recipes = {name: recipe_for(address) for name, recipe_for in RECIPES.items()}
    return await browser.page(
        "token_made.html",
        record=made.record,
        secret=made.secret,
        written=made.rules,
        preset=preset_of(browser.bridge.policy.current(), made.record.name).preset,
        rooms=list(rooms_of(browser, made.record).values()),
        recipes={name: recipe for name, recipe in recipes.items() if recipe.needs_token},
        variable=TOKEN_VARIABLE,
        mcp_url=address.url,
    )
