"""The addresses that a card has a browser load or link to, and whether a template could put a state into one."""

import html
import re
from collections.abc import Iterator

from ambient_bridge.home.routines.model import is_template

_BLANK = "\ue000"
"""Stands for whatever a piece of a template gives."""
_PIECE = re.compile(r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)|\{#.*?(?:#\}|\Z)", re.DOTALL)
_OWN_PICTURE = re.compile(r"""\{\{\s*state_attr\((?:['"][\w.]+['"]|[\w.]+),\s*['"]entity_picture['"]\)\s*\}\}""")
_BUILDS_MARKUP = re.compile(r"""https?:|['"]//|!\[|]\(|<\s*(?:img|image|a)\b|url\(""", re.IGNORECASE)
_IN_MARKUP = re.compile(
    r"""(?:]\(|\burl\(|\b(?:src|srcset|href|poster)\s*=|^ {0,3}\[[^]\n]+]:)\s*"""
    r"""(?:"([^"]*)|'([^']*)|<([^>]*)|([^\s)>]*))""",
    re.IGNORECASE | re.MULTILINE,
)
_OUTSIDE = re.compile(r"""(?:\bhttps?:[/\\]*|(?<![^\s("'=])[/\\]{2})(?=[\w\[\ue000])([^\s"'<>)]+)""", re.IGNORECASE)
_LOCAL = re.compile(r"/\w|#")
_ADDRESS_KEY = re.compile(r"(?:^|_)(?:image|picture|url|url_path|src|background_image)(?:_template)?$")


def outside_hosts(text: str) -> set[str]:
    """Return the hosts that a text has an address of."""
    hosts = set()
    for address in _OUTSIDE.findall(html.unescape(text)):
        authority = re.split(r"[/\\?#]", address)[0]
        hosts.add(authority.rpartition("@")[2].lower())
    return hosts


def may_send_a_state(key: str, text: str) -> bool:
    """Tell whether a template makes up an address that may lead out of Home Assistant."""
    if not is_template(text):
        return False
    text = _OWN_PICTURE.sub("/picture", text)
    if any(_BUILDS_MARKUP.search(piece) for piece in _PIECE.findall(text)):
        return True
    outline = html.unescape(_outline(text))
    addresses = list(_addresses(outline))
    if _ADDRESS_KEY.search(key):
        addresses.append(outline.strip())
    return any(_BLANK in address and not _LOCAL.match(address) for address in addresses)


def _outline(text: str) -> str:
    """Return a template with a blank for each of its pieces. A minus sign in one takes away the space beside it."""
    trimmed = re.sub(r"(?<=-[}%#]\})\s+", "", re.sub(r"(?<!\s)\s++(?=\{[{%#]-)", "", text))
    return _PIECE.sub(_BLANK, trimmed)


def _addresses(outline: str) -> Iterator[str]:
    for forms in _IN_MARKUP.findall(outline):
        yield "".join(forms)  # Only one of the ways of quoting it has matched.
    yield from _OUTSIDE.findall(outline)
