"""An OAuth client by hand, one step at a time, with the owner's answer given straight to the store."""

import base64
import hashlib
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from ambient_bridge.access.consents import Consents
from ambient_bridge.home.caller import Scope
from tests.fixtures.servers import Served

REDIRECT = "https://client.example/callback"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).rstrip(b"=").decode()


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def failure(response):
    return response.status_code, response.json().get("error")


def _given(parameters):
    return {name: value for name, value in parameters.items() if value is not None}


async def register(served, **metadata):
    defaults = {"client_name": "Chat", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"}
    return await served.http.post("/register", json=defaults | metadata)


async def registered(served, **metadata):
    client = (await register(served, **metadata)).json()
    return Flow(served, client["client_id"], client["redirect_uris"][0], client.get("client_secret"))


@dataclass
class Flow:
    served: Served
    client_id: str
    redirect_uri: str = REDIRECT
    secret: str | None = None
    headers: dict = field(default_factory=dict)

    @property
    def consents(self):
        return Consents(self.served.database)

    async def authorize(self, **changes):
        parameters = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "state": "a b&c=é",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": f"{self.served.settings.public_url or self.served.url}/mcp",
        }
        return await self.served.http.get("/authorize", params=_given(parameters | changes))

    async def ask(self, **changes):
        """The request as the consent page would find it."""
        response = await self.authorize(**changes)
        _, found, request_id = response.headers.get("Location", "").partition("/consent/")
        assert found, (response.headers, response.text)
        return await self.consents.get(request_id)

    async def code(self, name="my-chat", scope=Scope.READ, **changes):
        return query_of(await self.consents.grant((await self.ask(**changes)).id, name=name, scope=scope))["code"]

    async def post(self, path, **form):
        form = {"client_id": self.client_id, "client_secret": self.secret} | form
        return await self.served.http.post(path, data=_given(form), headers=self.headers)

    async def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": self.redirect_uri}
        return await self.post("/token", **{"grant_type": "authorization_code"} | form | changes)

    async def refresh(self, tokens, **changes):
        return await self.post("/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    async def sign_in(self, **consent):
        response = await self.redeem(await self.code(**consent))
        assert response.status_code == 200, response.text
        return response.json()
