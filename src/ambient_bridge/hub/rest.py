"""The hub's REST API, with the same trust and the same disregard for system proxies as the socket."""

import ssl
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import httpx

from ambient_bridge.errors import HubError, HubUnauthorized, HubUnreachable
from ambient_bridge.hub.errors import NoReply
from ambient_bridge.hub.socket import REJECTED_TOKEN, STARTING, why_unreachable
from ambient_bridge.redaction import Json
from ambient_bridge.settings import Settings

MOST_BODY_BYTES = 16 * 2**20

Response: TypeAlias = httpx.Response


class Rest:
    """Sends any request to the hub's REST API, with the bridge's token."""

    def __init__(self, settings: Settings, tls: Callable[[], ssl.SSLContext]) -> None:
        self._settings, self._tls = settings, tls
        self.rejected = False
        """Every 401 counts towards a ban of this host, so there is never a second."""

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        # Loading the trusted certificates takes longer than most requests, and plain HTTP needs none.
        is_https = self._settings.home_assistant_url.startswith("https:")
        return httpx.AsyncClient(
            base_url=self._settings.home_assistant_url,
            headers={
                "Authorization": f"Bearer {self._settings.home_assistant_token.get_secret_value()}",
                "Accept-Encoding": "identity",
            },
            timeout=self._settings.request_timeout_seconds,
            verify=self._tls() if is_https else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=False,
        )

    async def close(self) -> None:
        """Close the HTTP connections, if any were opened."""
        if "_client" in vars(self):
            await self._client.aclose()

    async def request(self, method: str, path: str, body: Json = None) -> Response:
        """Send one request, and return the whole response. The caller quotes what goes into `path`.

        Any status is returned, except that 401 raises `HubUnauthorized` and a GET's 502 raises `HubUnreachable`.
        """
        if self.rejected:
            raise HubUnauthorized(REJECTED_TOKEN)
        try:
            async with self._client.stream(method, path, json=body) as response:
                content = bytearray()
                async for chunk in response.aiter_raw():
                    content += chunk
                    if len(content) > MOST_BODY_BYTES:
                        raise HubError(f"Home Assistant's reply is over the limit of {MOST_BODY_BYTES // 2**20} MiB.")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
            raise why_unreachable(_root_cause(error)) from None
        except httpx.HTTPError:
            raise NoReply("Home Assistant did not finish its answer.") from None
        if response.status_code == 401:
            self.rejected = True
            raise HubUnauthorized(REJECTED_TOKEN)
        # A write that got 502 may have arrived all the same, which is for the writer to say.
        if response.status_code == 502 and method == "GET":
            raise HubUnreachable(STARTING, "Try again in a moment.")
        return httpx.Response(response.status_code, headers=response.headers, content=bytes(content))


def _root_cause(error: BaseException) -> BaseException:
    cause = error.__cause__ or error.__context__
    return _root_cause(cause) if cause and not isinstance(error, TimeoutError | ssl.SSLError) else error
