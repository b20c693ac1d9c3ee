"""The name that the consent page offers for a new connection.

Rules go by name, and an owner may accept the offer unread. So it never comes from what the app calls itself, and it is
never a name that a rule or another client, even an ended one, has.
"""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from ambient_bridge.access.callers import CallerRecord
from ambient_bridge.access.consents import ConsentRequest
from ambient_bridge.home.names import fold
from ambient_bridge.policy.rules import Policy

_BY_HOST = {"chatgpt.com": "ChatGPT", "chat.openai.com": "ChatGPT", "claude.ai": "Claude", "claude.com": "Claude"}
_DOMAIN_NAME = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_LONGEST_HOST = 40


def offered_name(consent: ConsentRequest, records: Iterable[CallerRecord], policy: Policy) -> str:
    """Return an unused name that says where the owner's consent goes, such as `ChatGPT` or `app.example.com 2`."""
    taken = {fold(record.name) for record in records}
    taken.update(fold(name) for rule in policy.rules for name in rule.client_names)
    plain = _by_destination(consent)
    name, number = plain, 1
    while fold(name) in taken:
        number += 1
        name = f"{plain} {number}"
    return name


def _by_destination(consent: ConsentRequest) -> str:
    if consent.is_local:
        return "Local app"
    host = urlsplit(consent.redirect_uri).hostname or ""
    if not _DOMAIN_NAME.fullmatch(host) or len(host) > _LONGEST_HOST:
        return "Web app"
    return _BY_HOST.get(host, host)
