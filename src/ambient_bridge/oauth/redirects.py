"""Where a code may be sent: to HTTPS, to this device's loopback, or to an app. Never to a scheme a browser runs."""

import re

from ambient_bridge.access.consents import LOOPBACK_HOSTS

RULE = "A redirect URI must be https, http on loopback, or an app's own scheme, with no user name and no fragment."

_LONGEST = 1000
_REST = r"[A-Za-z0-9\-._~:/?@!$&'()*+,;=%]*"
# Narrower than what a browser takes, so that the host the owner is shown is the host the browser goes to.
_WEB = re.compile(
    rf"(?P<scheme>https?)://(?P<host>[A-Za-z0-9._-]+|\[::1])(?::(?P<port>[0-9]{{1,5}}))?(?P<rest>[/?]{_REST})?"
)
# A reversed domain name (RFC 8252), or one of the editors that do without.
_APP = re.compile(rf"(?:[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)+|cursor|vscode|vscode-insiders):/{_REST}")


def is_acceptable(uri: str) -> bool:
    if len(uri) > _LONGEST:
        return False
    if web := _WEB.fullmatch(uri):
        return int(web["port"] or 0) <= 65535 and (web["scheme"] == "https" or _on_loopback(uri) is not None)
    return _APP.fullmatch(uri) is not None


def matches(registered: str, given: str) -> bool:
    """Exactly, except for the port on loopback, which a program on the device picks afresh each time."""
    local = _on_loopback(given)
    return given == registered or (local is not None and local == _on_loopback(registered) and is_acceptable(given))


def _on_loopback(uri: str) -> tuple[str, str] | None:
    web = _WEB.fullmatch(uri)
    if web and web["scheme"] == "http" and web["host"].strip("[]") in LOOPBACK_HOSTS:
        return web["host"], web["rest"] or "/"
    return None
