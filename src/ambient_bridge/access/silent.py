"""Connections that signed in and never called, and whether a CDN can be what stops them."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.host_names import as_ip_address, is_local_name

_TAILSCALE = ".ts.net"
"""Its names lead straight to the machine."""


def perhaps_stopped_by_a_cdn(records: Iterable[CallerRecord], public_url: str) -> list[CallerRecord]:
    """Return the connections that signed in at the public address and never called, if a CDN can be in front of it."""
    host = urlsplit(public_url).hostname or ""
    if as_ip_address(host) or is_local_name(host) or host.endswith(_TAILSCALE):
        return []
    silent = [record for record in records if record.never_called]
    return [record for record in silent if urlsplit(record.resource or public_url).hostname == host]
