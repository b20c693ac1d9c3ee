"""Telling a template from plain text, and parsing it with Jinja's own parser."""

import threading
import warnings
from dataclasses import dataclass

import jinja2
from cachetools import LRUCache, cached
from jinja2 import nodes

_LONGEST_TEMPLATE = 65_536
# A tree takes about 26 bytes for each character.
_CACHED_CHARACTERS = 1_500_000
_JINJA = jinja2.Environment(extensions=["jinja2.ext.loopcontrols", "jinja2.ext.do"])


@dataclass(frozen=True, slots=True)
class ParsedTemplate:
    """A template's tree, which is None if the text is too long, too deeply nested or not valid Jinja."""

    tree: nodes.Template | None
    loaded: frozenset[str] = frozenset()
    """The names that it reads anywhere."""
    assigned: frozenset[str] = frozenset()
    """The names that it sets anywhere."""
    length: int = 0
    all_nodes: tuple[nodes.Node, ...] = ()
    """Every node below the root of the tree."""


def is_template(value: object) -> bool:
    """Tell whether Home Assistant takes a value as a template."""
    return isinstance(value, str) and ("{{" in value or "{%" in value or "{#" in value)


def parse(text: str) -> ParsedTemplate:
    """Return the parsed form of a template. It is shared, so leave its tree as it is."""
    return _parse(text) if len(text) <= _LONGEST_TEMPLATE else ParsedTemplate(None)


@cached(LRUCache(_CACHED_CHARACTERS, lambda parsed: parsed.length + 64), key=str, lock=threading.Lock())
def _parse(text: str) -> ParsedTemplate:
    try:
        # Python warns of an escape such as the \d in a quoted pattern, and Jinja takes it all the same.
        with warnings.catch_warnings(action="ignore"):
            tree = _JINJA.parse(text)
        all_nodes: list[nodes.Node] = []
        _collect(tree, all_nodes)
    except (jinja2.TemplateSyntaxError, RecursionError, ValueError, SyntaxError):
        return ParsedTemplate(None, length=len(text))
    loaded, assigned = set(), set()
    for node in all_nodes:
        if isinstance(node, (nodes.Name, nodes.NSRef, nodes.Macro)):
            if isinstance(node, nodes.Macro) or (isinstance(node, nodes.Name) and node.ctx == "store"):
                assigned.add(node.name)
            else:
                loaded.add(node.name)
    return ParsedTemplate(tree, frozenset(loaded), frozenset(assigned), len(text), tuple(all_nodes))


def children_of(node: nodes.Node) -> list[nodes.Node]:
    """Return the nodes directly below this one, in half the time that Jinja's own generators take."""
    children = []
    for field in node.fields:
        value = getattr(node, field)
        if isinstance(value, nodes.Node):
            children.append(value)
        elif value and isinstance(value, list):
            children += [item for item in value if isinstance(item, nodes.Node)]
    return children


def _collect(node: nodes.Node, found: list[nodes.Node]) -> None:
    for child in children_of(node):
        found.append(child)
        _collect(child, found)
