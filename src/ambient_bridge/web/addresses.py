"""The names under which the bridge answers, and the web pages that may call it. Loopback is always among both."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from ambient_bridge.access.consents import LOOPBACK_HOSTS
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.settings import Settings

EVERY_INTERFACE = ("0.0.0.0", "::")
HOSTED_ORIGINS = ("https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://chat.openai.com")
_USUAL_PORTS = {"http": 80, "https": 443}
_ADDRESS = re.compile(
    r"(?:(?P<scheme>[a-z][a-z0-9+.-]*)://)?(?:(?P<name>[a-z0-9_.-]+)|\[(?P<ipv6>[0-9a-f:.]+)])(?::(?P<port>[0-9]{1,5}))?"
)


@dataclass(frozen=True, slots=True)
class Address:
    """In an allowlist, a part that is None matches any."""

    name: str
    port: int | None = None
    scheme: str | None = None

    def covers(self, other: "Address") -> bool:
        return self.name == other.name and self.port in (None, other.port) and self.scheme in (None, other.scheme)


@lru_cache(64)
def _parse(text: str) -> Address | None:
    if not (found := _ADDRESS.fullmatch(text.lower())):
        return None
    port = int(found["port"]) if found["port"] else _USUAL_PORTS.get(found["scheme"])
    return Address(found["name"] or found["ipv6"], port, found["scheme"])


def _entry(setting: str, text: str, example: str) -> Address:
    if not (address := _parse(text.removesuffix(":*").rstrip("/").removesuffix("/mcp"))):
        raise ConfigurationError(
            f"{setting} is not valid: {text!r} is not an address such as {example}.",
            "Write each name in full, with no wildcard, and an international one in its xn-- form.",
        )
    return Address(address.name, None, address.scheme) if text.endswith(":*") else address


class Addresses:
    def __init__(self, settings: Settings) -> None:
        self._public_url = settings.public_url
        loopback = [Address(name) for name in LOOPBACK_HOSTS]
        listed = [_entry("MCP_ALLOWED_HOSTS", host, "bridge.example.com") for host in settings.mcp_allowed_hosts]
        self._hosts = loopback + [Address(host.name, host.port) for host in listed]
        self._origins = loopback + [
            _entry("MCP_ALLOWED_ORIGINS", origin, "https://app.example.com") for origin in settings.mcp_allowed_origins
        ]
        if settings.mcp_host not in EVERY_INTERFACE:
            self._hosts.append(Address(settings.mcp_host.lower()))
        if settings.public_url:
            parts = urlsplit(settings.public_url)
            public = _entry("PUBLIC_URL", f"{parts.scheme}://{parts.netloc}", "https://bridge.example.com")
            self._hosts.append(Address(public.name))
            self._origins.append(public)

    def answers_as(self, host: str) -> bool:
        if not (address := _parse(host)) or address.scheme:
            return False
        # A Host leaves out the usual port, and a proxy may not say which of the two that is.
        meant = [address] if address.port else [Address(address.name, port) for port in _USUAL_PORTS.values()]
        return any(allowed.covers(one) for allowed in self._hosts for one in meant)

    def admits_origin(self, origin: str, host: str) -> bool:
        """`host` has passed `answers_as`, so a page served under it is the bridge's own."""
        if not (address := _parse(origin)) or not address.scheme:
            return False
        is_own = address == _parse(f"{address.scheme}://{host}")
        return is_own or any(allowed.covers(address) for allowed in self._origins)

    def base_url(self, scheme: str, host: str) -> str:
        return self._public_url or f"{'https' if scheme == 'https' else 'http'}://{host.lower()}"
