"""One request from a browser, and the ways to answer it."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ambient_bridge.access.owner import SESSION_SECONDS, Owner
from ambient_bridge.bridge import Bridge
from ambient_bridge.console.rendering import render
from ambient_bridge.errors import BridgeError, ChangedMeanwhile
from ambient_bridge.web.ingress import IngressRequest

_STATUS = {"not_found": 404, "forbidden": 403, "rate_limited": 429}
_STATUS |= dict.fromkeys(("invalid_argument", "ambiguous", "unsupported"), 400)


def status_of(error: BridgeError) -> int:
    if isinstance(error, ChangedMeanwhile):
        return 409
    return _STATUS.get(error.code, 503)


@dataclass(slots=True)
class BrowserRequest:
    request: Request
    bridge: Bridge
    owner: Owner
    session: str | None = field(default=None, repr=False)
    """The session's secret, once it has been checked."""
    form: Mapping[str, str] = field(default_factory=dict, repr=False)
    fields: Sequence[tuple[str, str]] = field(default=(), repr=False)
    """The form as it was sent, in which a name may be repeated."""
    user_name: str | None = None
    """Under ingress, the Home Assistant user who is signed in."""
    sections: Collection[str] = ()
    """How the paths of the owner's pages begin, such as `approvals`."""

    @property
    def actor(self) -> str:
        """Who the audit log says has done what this request does."""
        return f"{self.user_name} (Home Assistant)" if self.user_name else "console"

    @property
    def ingress(self) -> IngressRequest | None:
        """What the Supervisor says of the request, when it came through Home Assistant's ingress."""
        return self.request.scope.get("ingress")

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @property
    def cookie_name(self) -> str:
        """Cookies ignore ports, so two bridges on one machine would otherwise sign each other out."""
        return f"ambient_session{self.request.url.port or ''}"

    @property
    def csrf(self) -> str:
        return hashlib.sha256(f"csrf {self.session}".encode()).hexdigest() if self.session else ""

    @property
    def public_origin(self) -> str | None:
        public = urlsplit(self.bridge.settings.public_url)
        return f"{public.scheme}://{public.netloc}" if public.netloc else None

    @property
    def root(self) -> str:
        """The path under which a proxy serves the bridge, when the request came that way."""
        if self.ingress:
            return self.ingress.root
        public = urlsplit(self.bridge.settings.public_url)
        return public.path if public.hostname == self.request.url.hostname else ""

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def values(self, name: str) -> list[str]:
        """Return every value that the form gave under this name, as a group of checkboxes does."""
        return [value for given, value in self.fields if given == name]

    async def page(
        self, template: str, /, *, error: BridgeError | None = None, status: int | None = None, **shown: object
    ) -> Response:
        frame = {
            "root": self.root,
            "section": self.request.url.path.split("/")[1],
            "signed_in": self.session is not None,
            "user_name": self.user_name,
            "in_app": self.bridge.settings.is_app,
            "is_out_of_reach": self.bridge.settings.is_out_of_reach,
            "csrf": self.csrf,
            "posted": self.posted,
            "waiting": await self._waiting(),
            "hub_problem": self.bridge.hub.problem,
            "read_only": self.bridge.settings.read_only,
            "zone": self.bridge.hub.home.info.zone,
            "error": error,
        }
        return HTMLResponse(render(template, frame | shown), status or (status_of(error) if error else 200))

    def redirect(self, path: str) -> Response:
        return RedirectResponse(self.root + path, 303)

    def with_session(self, response: Response, secret: str | None) -> Response:
        """Sign this browser in, or out when there is no secret. Under ingress that is Home Assistant's business."""
        if self.ingress:
            return response
        return self.with_cookie(response, self.cookie_name, secret, SESSION_SECONDS)

    def with_cookie(self, response: Response, name: str, value: str | None, seconds: int) -> Response:
        """Set a cookie, or remove it when there is no value.

        Lax, not Strict: the owner arrives by links from a chat, a notification or a client's sign-in.
        """
        # A proxy may not say that it ended HTTPS, but the browser's Origin does.
        secure = self.request.url.scheme == "https" or self.request.headers.get("origin", "").startswith("https:")
        lifetime = seconds if value else 0
        response.set_cookie(
            name, value or "", lifetime, path=self.root or "/", secure=secure, httponly=True, samesite="lax"
        )
        return response

    async def _waiting(self) -> int:
        # The page that reports a broken database must not need one.
        with suppress(BridgeError):
            return len(await self.bridge.pipeline.pending()) if self.session else 0
        return 0
