"""Clients whose ID is the address of a metadata document.

A stranger chooses that address, so it is fetched only from a host that the owner lists, with no redirects, and within
a size and a time. When a fetch fails, the last good copy serves.
"""

import asyncio
import re
import ssl
import time
from collections.abc import Sequence

import httpx
import structlog

from ambient_bridge.access.oauth_clients import OAuthClient, OAuthClients
from ambient_bridge.oauth import redirects
from ambient_bridge.oauth.metadata import read_metadata
from ambient_bridge.oauth.protocol import OAuthError

FRESH_SECONDS = 3600
FETCH_SECONDS = 5.0
LARGEST_BYTES = 16 * 1024

_ADDRESS = re.compile(
    r"https://(?P<host>[A-Za-z0-9.-]+(?::[0-9]{1,5})?)(?:/(?!\.\.?(?:/|\?|$))[\w.~-]+)+/?(?:\?[\w.~=&%+-]*)?", re.ASCII
)

log = structlog.get_logger()


def is_document(client_id: str) -> bool:
    """A registered client's ID has no colon."""
    return ":" in client_id


class Documents:
    def __init__(self, clients: OAuthClients, hosts: Sequence[str]) -> None:
        self._clients = clients
        self._hosts = {host.lower().removeprefix("https://").rstrip("/") for host in hosts}

    async def client(self, url: str) -> OAuthClient:
        if not (address := _ADDRESS.fullmatch(url)):
            raise OAuthError("invalid_client", "client_id is not a plain https address with a path.")
        if (host := address["host"].lower()) not in self._hosts:
            raise OAuthError(
                "invalid_client",
                f"This client is described at {host[:100]}, which the bridge is not allowed to ask.",
                "If you trust that host, add it to OAUTH_CLIENT_HOSTS and restart the bridge.",
            )
        kept = await self._clients.get(url)
        if kept and 0 <= time.time() - kept.stored_at < FRESH_SECONDS:
            return kept
        try:
            client = _described(url, await _fetch(url))
        except OAuthError as error:
            if not kept:
                raise
            log.warning(f"{error.message} The last good copy is used.", host=host)
            return kept
        await self._clients.keep(client)
        return client


async def _fetch(url: str) -> bytes:
    document, trust = b"", await asyncio.to_thread(ssl.create_default_context)
    # Compressed, a small reply could unpack to any size.
    headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "ambient-bridge"}
    try:
        async with (
            asyncio.timeout(FETCH_SECONDS),
            httpx.AsyncClient(verify=trust, trust_env=False, follow_redirects=False, timeout=None) as http,
            http.stream("GET", url, headers=headers) as response,
        ):
            if response.status_code != 200:
                raise _unusable(f"its host answered {response.status_code}")
            async for chunk in response.aiter_raw():
                if len(document := document + chunk) > LARGEST_BYTES:
                    raise _unusable(f"it is larger than {LARGEST_BYTES} bytes")
    except TimeoutError:
        raise _unusable("its host did not answer in time") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _unusable(f"its host could not be reached ({error or type(error).__name__})") from None
    return document


def _described(url: str, document: bytes) -> OAuthClient:
    metadata = read_metadata(document)
    if metadata.client_id != url:
        raise _unusable("it describes another client")
    if not metadata.can_be_public:
        raise _unusable("it does not allow the authentication method none")
    if not (uris := tuple(filter(redirects.is_acceptable, metadata.redirect_uris))):
        raise _unusable("it lists no safe redirect URI")
    return OAuthClient(url, metadata.name, uris)


def _unusable(cause: str) -> OAuthError:
    return OAuthError(
        "invalid_client",
        f"The client's metadata document cannot be used: {cause}.",
        "Try again later, or have the client use dynamic registration.",
    )
