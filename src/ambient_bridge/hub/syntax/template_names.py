"""What a template names, found in Jinja's tree. It needs no home, so it can be kept with the definition."""

import re
from collections.abc import Iterator

from jinja2 import nodes

from ambient_bridge.home.names import fold
from ambient_bridge.home.routines.model import ANY, By, Name
from ambient_bridge.home.templates.builtins.vocabulary import SELECTORS, STATE_READERS
from ambient_bridge.home.templates.parsing import children_of, parse

ENTITY_ID = re.compile(r"[a-z_][a-z0-9_]*\.[a-z0-9_]+")

_ID_STEM = re.compile(r"([a-z_]+)\.(?:\w*_)?(?:%s|\{\})?")
_REGISTRY_FUNCTION = re.compile(r"(?:area|floor|label|device|integration)_(?:entities|devices|areas|id)")
_ENTITY_FUNCTION = re.compile(r"(?:area|floor|device|entity)_(?:id|name)|(?:is_)?device_attr|labels|is_hidden_entity")
_HOLDERS = (nodes.List, nodes.Tuple, nodes.Pair, nodes.Assign, nodes.CondExpr)
_ID_READERS = STATE_READERS - {"closest", "distance"}


def names_in_template(text: str) -> Iterator[Name]:
    """Yield the entities that a template reads, and the text in it that may mean an entity, a place or a label.

    A template that works out which state to read is also named by its own text, for whoever has its variables. If
    nothing in it narrows that down, it names `ANY` as well.
    """
    found = _TemplateNames()
    tree = parse(text).tree
    if tree is None:
        found.is_open = True
    else:
        found.walk(tree)
    words = {word for literal in found.literals + found.prose for word in ENTITY_ID.findall(literal)} - found.read
    stems = {stem[1] for literal in found.literals if (stem := _ID_STEM.fullmatch(literal))}
    if found.builds_a_name:
        stems |= {word.partition(".")[0] for word in words}
    words |= {f"{domain}.{ANY}" for domain in found.domains | stems}
    if found.is_open or found.lists_every_state or (found.builds_a_name and not stems):
        words.add(ANY)
    if found.uses_a_registry:
        words.update(map(fold, found.literals))
    if found.is_open or found.builds_a_name or found.is_given_a_name or found.lists_every_state:
        words.add(text)
    yield from (Name(By.TEMPLATE, entity_id) for entity_id in found.read)
    yield from (Name(By.TEXT, word) for word in words)


def lists_every_state(text: str) -> bool:
    """Tell whether a template goes through all of `states`."""
    return _walked(text).lists_every_state


def listed_domains(text: str) -> set[str]:
    """Return the domains whose states a template goes through, as `states.light` does."""
    return _walked(text).domains


def id_stems(text: str) -> set[str]:
    """Return the beginnings of entity IDs that a template has as text, such as `sensor.pump_`."""
    literals = filter(_ID_STEM.fullmatch, _walked(text).literals)
    return {literal.removesuffix("%s").removesuffix("{}") for literal in literals}


def whole_ids(text: str) -> set[str]:
    """Return the texts that a template uses whole as if they were entity IDs, and not as patterns or as parts."""
    tree = parse(text).tree
    found = set()
    waiting: list[nodes.Node] = [tree] if tree else []
    while waiting:
        node = waiting.pop()
        if isinstance(node, nodes.Output) and len(node.nodes) == 1 and isinstance(node.nodes[0], nodes.TemplateData):
            found.add(node.nodes[0].data.strip())
        elif isinstance(node, nodes.Const) and isinstance(node.value, str):
            found.add(node.value)
        else:
            waiting += _parts_used_whole(node)
    return {word for word in found if ENTITY_ID.fullmatch(word)}


def _parts_used_whole(node: nodes.Node) -> list[nodes.Node]:
    """Return the nodes below this one, without the texts that it joins, searches for or hands to a method."""
    children = children_of(node)
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Name):
        whole = node.args[:1] if _ENTITY_FUNCTION.fullmatch(node.node.name) else []
        whole = node.args if node.node.name in ("expand", "distance", "closest", "iif") else whole
    elif isinstance(node, (nodes.Filter, nodes.Test)):
        whole = [node.node] if node.node and _ENTITY_FUNCTION.fullmatch(node.name) else []
    elif isinstance(node, _HOLDERS) or (isinstance(node, nodes.Output) and len(node.nodes) == 1):
        return children
    elif isinstance(node, nodes.Compare) and _is_about_an_entity_id(node):
        return [node.expr, *(operand.expr for operand in node.ops)]
    elif isinstance(node, (nodes.Concat, nodes.Mod)):
        return [child for child in children if not isinstance(child, (nodes.Const, nodes.CondExpr))]
    else:
        whole = []
    return [child for child in children if not isinstance(child, nodes.Const) or child in whole]


def _is_about_an_entity_id(comparison: nodes.Compare) -> bool:
    is_equality = all(operand.op in ("eq", "ne") for operand in comparison.ops)
    return is_equality and isinstance(comparison.expr, nodes.Getattr) and comparison.expr.attr == "entity_id"


def _walked(text: str) -> "_TemplateNames":
    found, tree = _TemplateNames(), parse(text).tree
    if tree:
        found.walk(tree)
    return found


class _TemplateNames:
    def __init__(self) -> None:
        self.read: set[str] = set()
        self.domains: set[str] = set()
        self.literals: list[str] = []
        self.prose: list[str] = []
        self.is_given_a_name = False
        self.builds_a_name = False
        self.is_open = False
        self.lists_every_state = False
        self.uses_a_registry = False

    def walk(self, tree: nodes.Node) -> None:
        """Take in all of a tree."""
        waiting = [tree]
        while waiting:
            waiting += self._visit(waiting.pop())

    def _visit(self, node: nodes.Node) -> list[nodes.Node]:
        """Take in one node, and return those below it that remain to be visited."""
        if (literal := _literal(node)) is not None:
            self.literals.append(literal)
        elif isinstance(node, nodes.TemplateData):
            self.prose.append(node.data.lower())
        elif isinstance(node, (nodes.Import, nodes.FromImport, nodes.Include, nodes.Extends)):
            self.is_open = True
        elif (keys := _keys_under_states(node)) is not None:
            return self._look_up(keys)
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Name):
            self._call(node.node.name, node.args)
            return list(node.iter_child_nodes(exclude=("node",)))
        elif isinstance(node, (nodes.Filter, nodes.Test)) and node.node:
            self._call(node.name, [node.node, *node.args])
        return children_of(node)

    def _call(self, name: str, arguments: list[nodes.Expr]) -> None:
        called_by_name = [_literal(argument) or "" for argument in arguments[1:3]] if name in SELECTORS else []
        self.uses_a_registry |= any(map(_REGISTRY_FUNCTION.fullmatch, (name, *called_by_name)))
        self.is_given_a_name |= not _ID_READERS.isdisjoint(called_by_name)
        if name not in _ID_READERS:
            return
        for argument in arguments if name == "expand" else arguments[:1]:
            literal = _literal(argument)
            if literal is None:
                self.is_given_a_name = True
                self.builds_a_name |= _builds_text(argument)
            elif ENTITY_ID.fullmatch(literal):
                self.read.add(literal)

    def _look_up(self, keys: list[nodes.Expr]) -> list[nodes.Node]:
        known = [_literal(key) for key in keys]
        if not keys:
            self.lists_every_state = True
        elif known[0] is None:
            self.is_open = True
        elif "." in known[0]:
            self.read.update(ENTITY_ID.findall(known[0]))
        elif len(keys) == 2 and known[1] is not None:
            self.read.update(ENTITY_ID.findall(f"{known[0]}.{known[1]}"))
        else:
            self.domains.add(known[0])
        return [key for key, text in zip(keys, known, strict=True) if text is None]


def _literal(node: nodes.Node) -> str | None:
    return node.value.lower() if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


def _keys_under_states(node: nodes.Node) -> list[nodes.Expr] | None:
    path: list[nodes.Getattr | nodes.Getitem] = []
    while len(path) < 2 and isinstance(node, (nodes.Getattr, nodes.Getitem)):
        path.insert(0, node)
        node = node.node
    if not (isinstance(node, nodes.Name) and node.name == "states" and node.ctx == "load"):
        return None
    return [nodes.Const(step.attr) if isinstance(step, nodes.Getattr) else step.arg for step in path]


def _builds_text(node: nodes.Node) -> bool:
    """Tell whether an expression makes new text, where a variable would only hand on what is named elsewhere."""
    if isinstance(node, nodes.Filter):
        return node.name in ("format", "join", "replace") or (node.node is not None and _builds_text(node.node))
    if isinstance(node, nodes.Call):
        callee = node.node
        if isinstance(callee, nodes.Getattr):
            return callee.attr in ("format", "join", "replace")
        return isinstance(callee, nodes.Name) and callee.name in ("states", "state_attr")
    return isinstance(node, (nodes.Concat, nodes.Add, nodes.Mod))
