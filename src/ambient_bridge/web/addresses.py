"""The names under which the bridge answers, and the web pages that may call it. Loopback is always among both.

The owner of the Home Assistant app cannot list names, so it also answers as any IP address or local name. DNS rebinding
needs a name on the internet.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from ambient_bridge.access.consents import LOOPBACK_HOSTS
from ambient_bridge.errors import ConfigurationError
from ambient_bridge.host_names import as_ip_address, is_local_name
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
        self._public_url, self._mcp_host, self._app = settings.public_url, settings.mcp_host, settings.installed_app
        loopback = [Address(name) for name in LOOPBACK_HOSTS]
        listed = [_entry("MCP_ALLOWED_HOSTS", host, "bridge.example.com") for host in settings.mcp_allowed_hosts]
        self._hosts = loopback + [Address(host.name, host.port) for host in listed]
        self._origins = loopback + [
            _entry("MCP_ALLOWED_ORIGINS", origin, "https://app.example.com") for origin in settings.mcp_allowed_origins
        ]
        if settings.mcp_host not in EVERY_INTERFACE:
            self._hosts.append(Address(settings.mcp_host.lower()))
        if self._app:
            self._hosts += [Address(name.lower()) for name in self._app.dns_names]
        if settings.public_url:
            parts = urlsplit(settings.public_url)
            public = _entry("PUBLIC_URL", f"{parts.scheme}://{parts.netloc}", "https://bridge.example.com")
            self._hosts.append(Address(public.name))
            self._origins.append(public)

    @property
    def host_hint(self) -> str:
        """How the owner makes the bridge answer under another name."""
        if self._app:
            return "If that is its address, enter it as the public address on the app's Configuration tab."
        return "If that is its address, set PUBLIC_URL to it or add it to MCP_ALLOWED_HOSTS."

    @property
    def origin_hint(self) -> str:
        """What the owner can do for a site whose pages were refused."""
        if self._app:
            return "The Home Assistant app takes no calls from other sites' pages. Use a client that is not a web page."
        return "If you trust that site, add it to MCP_ALLOWED_ORIGINS."

    def answers_as(self, host: str) -> bool:
        if not (address := _parse(host)) or address.scheme:
            return False
        if self._app and (as_ip_address(address.name) or is_local_name(address.name)):
            return True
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

    def url_for_clients(self, hub_host: str, mcp_port: int) -> str:
        """Return the address to give a client, for an owner whose browser reached Home Assistant as `hub_host`."""
        if self._public_url:
            return self._public_url
        if not self._app:
            return listener_url(self._mcp_host, mcp_port)
        if not self._app.published_port:
            return listener_url(self._app.hostname, mcp_port)
        browsed = _parse(hub_host)
        # A name on the internet leads to a tunnel or a proxy, and not to the machine's other ports.
        if browsed and is_local_name(browsed.name):
            return listener_url(browsed.name, self._app.published_port)
        return listener_url(f"{self._app.machine_name}.local", self._app.published_port)


def listener_url(host: str, port: int) -> str:
    """Return the plain HTTP address of a port. For every interface, it is loopback's."""
    if host in EVERY_INTERFACE:
        host = "::1" if ":" in host else "127.0.0.1"
    if ":" in host:
        return f"http://[{host}]:{port}"
    return f"http://{host}:{port}"
