"""Connections that signed in and never called, and whether a CDN can be what stops them."""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from ambient_bridge.access.callers import CallerRecord

# Names within one network, and Tailscale's, which always lead straight to the machine.
_DIRECT_SUFFIXES = (".localhost", ".local", ".lan", ".home", ".internal", ".home.arpa", ".ts.net")


def perhaps_stopped_by_a_cdn(records: Iterable[CallerRecord], public_url: str) -> list[CallerRecord]:
    """Return the connections that signed in at the public address and never called, if a CDN can be in front of it."""
    host = urlsplit(public_url).hostname or ""
    if not _may_be_behind_a_cdn(host):
        return []
    silent = [record for record in records if record.never_called]
    return [record for record in silent if urlsplit(record.resource or public_url).hostname == host]


def _may_be_behind_a_cdn(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return "." in host and not host.endswith(_DIRECT_SUFFIXES)
    return False
