"""Tell a home network's host names from the internet's, and complete an address that was typed without its scheme."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

# Nobody can register a name under these, so no site on the internet has one.
_LOCAL_SUFFIXES = (".local", ".localhost", ".localdomain", ".lan", ".home", ".home.arpa", ".internal")


def as_ip_address(name: str) -> IPv4Address | IPv6Address | None:
    """Return the IP address that a host name spells, if it is one."""
    try:
        return ip_address(name)
    except ValueError:
        return None


def is_local_name(name: str) -> bool:
    """Tell whether a lower-case host name or IP address has a meaning only inside a private network."""
    if address := as_ip_address(name):
        return not address.is_global
    return "." not in name or name.endswith(_LOCAL_SUFFIXES)


def with_scheme(typed: str, plain: str = "http", secure: str = "https") -> str:
    """Return an address with the scheme that it must have been meant to have, or as it is when either may be.

    A token travels to the address, so the plain scheme is never guessed for a host on the internet.
    """
    if "://" in typed:
        return typed
    try:
        parts = urlsplit(f"//{typed}")
        name, port = parts.hostname, parts.port
    except ValueError:
        return typed
    # `http:/hub` is a slip of the finger, and `8123` is a port.
    if not name or name.isdigit() or parts.netloc.endswith(":") or name in (plain, secure):
        return typed
    if port in (443, 8443):
        return f"{secure}://{typed}"
    if is_local_name(name):
        return f"{plain}://{typed}"
    if port is None:
        return f"{secure}://{typed}"
    return typed
