"""What in a dashboard would run code, or load a page, in the browser of whoever opens it.

Such code acts as that person in Home Assistant, past every rule. Custom cards have no common form, so this knows the
ways of the widely used ones.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ambient_bridge.home.dashboards.parts import (
    Config,
    DashboardPart,
    Path,
    canonical,
    is_about_looks,
    last_key,
    templates_of,
    type_of,
)
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.redaction import Json

PAGE = "an embedded page"
SCRIPT = "a script"
RESOURCE = "a script resource"
UNREADABLE = "cards that a template makes up"

_EVALUATES = "custom:config-template-card"
_PAGE_TYPE = re.compile(r"iframe|webpage|custom:.*(?:iframe|web-?(?:page|site|view)|embed|html|ingress).*")
_SCRIPT_TYPE = re.compile(r"custom:(?:.*[-_])?(?:config-template|javascript|js|jsx|react|tailwindcss)(?:[-_].*)?")
_RESOURCE_KEYS = frozenset({"resources", "extra_module_url", "extra_js_url", "module_url", "js_url", "scripts"})
_SCRIPT_KEYS = frozenset({"js", "javascript", "eval", "data_generator", "transform", "modify", "func", "srcdoc"})
_CSS_KEYS = frozenset({"style", "styles", "card_mod", "extra_styles"})
_PROSE_KEYS = frozenset({"name", "title", "heading", "content", "primary", "secondary", "label", "text"})
_IGNORED_IN_ADDRESSES = re.compile(r"[\x00-\x1f\x7f\\]")
_SCHEME = r"(?:(?:java|vb)script:|blob:|data: *(?:[\w.+-]+/[\w.+-]+ *)?[;,])"
_AS_AN_ADDRESS = re.compile(rf" *(?:{_SCHEME}|data:)")
_IN_MARKUP = re.compile(rf"""(?:]\(|]:|url\(|[=<"']) *{_SCHEME}""")
_PAGE_TAG = re.compile(r"<\s*(?:i?frame|frameset|object|embed|portal|webview|hui-iframe-card)\b")
_SCRIPT_TAG = re.compile(r"<\s*(?:script|link|meta|base|form)\b|@import\b")
_HANDLER = re.compile(r"""[\s/"']on[a-z]{3,30}\s*=""")
_TAG = re.compile(r"<[a-z]")
_JAVASCRIPT = re.compile(r"\[\[\[|^\s*(?:eval:|\$(?:fn|ex)\s)|^browser_mod\.javascript$")
_INTERPOLATION = re.compile(r"\$\{(?![{%])")


@dataclass(frozen=True, slots=True)
class ActiveContent:
    """A script or an embedded page. Two are equal when they do the same, wherever they stand."""

    what: str
    identity: bytes
    path: Path = field(compare=False)


def active_content(config: Config) -> list[ActiveContent]:
    """Return every script and embedded page in a dashboard."""
    return [*_find(config, (), ()), *_from_templates(config)]


def _from_templates(config: Config) -> Iterator[ActiveContent]:
    """Yield the active content that cards take from the dashboard's shared templates.

    button-card hands its variables to the owner's scripts as data. Other cards paste theirs into the code.
    """
    for part in DashboardPart(config).walk():
        for found in _find(templates_of(part, config), part.path, (part.type,)):
            if found.what == PAGE or part.type != "custom:button-card":
                keys = {key: item for key, item in part.own.items() if not is_about_looks(key)}
                yield ActiveContent(found.what, canonical(keys), part.path)


def _find(value: Json, path: Path, cards: tuple[str, ...]) -> Iterator[ActiveContent]:
    """Yield the active content in a value. `cards` are the types of the custom cards that hold and may evaluate it."""
    if isinstance(value, dict):
        type = type_of(value)
        what = _of_type(type)
        if what:
            # What it holds is looked at by itself.
            keys = {key: item for key, item in value.items() if not is_about_looks(key) and key != "card"}
            yield ActiveContent(what, canonical(keys), path)
        for key, item in value.items():
            is_shared = not path and key.endswith("_templates")
            inner = cards
            if type.startswith("custom:") or is_shared:
                inner = (*cards, type or key)
            what = _of_key(key, item, path) or _of_text(key, "", inner)
            if what:
                yield ActiveContent(what, canonical([key, item]), path)
            yield from _find(item, (*path, key), inner)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _find(item, (*path, index), cards)
    elif isinstance(value, str) and (what := _of_text(value, last_key(path), cards)):
        yield ActiveContent(what, canonical([value, last_key(path), cards[-1:], _EVALUATES in cards]), path)


def _of_type(type: str) -> str | None:
    if _PAGE_TYPE.fullmatch(type):
        return PAGE
    if _SCRIPT_TYPE.fullmatch(type):
        return SCRIPT
    if is_template(type) or "[[" in type:
        return UNREADABLE
    return None


def _of_key(key: str, value: Json, path: Path) -> str | None:
    if not value:
        return None
    if key in _RESOURCE_KEYS:
        return RESOURCE
    if key in _SCRIPT_KEYS and _CSS_KEYS.isdisjoint(path):
        return SCRIPT
    is_a_filter = key == "template" and last_key(path) == "filter"
    makes_cards = key in ("type_template", "card_template", "cards_template")
    return UNREADABLE if is_a_filter or makes_cards else None


def _of_text(text: str, key: str, cards: tuple[str, ...]) -> str | None:
    lower = html.unescape(text).lower()
    address = _IGNORED_IN_ADDRESSES.sub("", lower)
    # A card's template may take the type of a card from a variable.
    if _PAGE_TAG.search(lower) or (cards and key != "type" and key not in _PROSE_KEYS and address == "iframe"):
        return PAGE
    tag = _TAG.search(lower)
    if _SCRIPT_TAG.search(lower) or (tag and _HANDLER.search(lower, tag.start())) or _JAVASCRIPT.search(lower):
        return SCRIPT
    if (_EVALUATES in cards and "${" in text) or (cards and _INTERPOLATION.search(text)):
        return SCRIPT
    is_an_address = key not in _PROSE_KEYS and _AS_AN_ADDRESS.match(address)
    if is_an_address or _IN_MARKUP.search(address):
        return "a javascript: or data: address"
    return None
