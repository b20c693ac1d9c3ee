"""List the public names of a release: `python tests/released/names.py CHECKOUT/src > tests/released/names-VERSION.txt`.

A line is `module`, `module:name` or `module:Class.member`, with the parameters of what can be called.
"""

import ast
import importlib
import inspect
import pkgutil
import sys
from enum import Enum
from functools import cache

from pydantic import BaseModel


def defined_in(body):
    """The public names that these statements define."""
    names = []
    for statement in body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.append(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names += [node.id for node in _assigned(statement) if isinstance(node, ast.Name)]
    return {name for name in names if not name.startswith("_")}


def _assigned(statement):
    targets = getattr(statement, "targets", None) or [statement.target]
    return [node for target in targets for node in getattr(target, "elts", [target])]


@cache
def statements_of(module):
    return ast.parse(inspect.getsource(module) or "").body


def members_of(cls):
    """The public methods and fields that the class itself defines, with those that it sets on `self`."""
    classes = [node for node in statements_of(sys.modules[cls.__module__]) if isinstance(node, ast.ClassDef)]
    names = set()
    for definition in (node for node in classes if node.name == cls.__name__):
        names |= defined_in(definition.body)
        for node in ast.walk(definition):
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            ):
                names.add(node.attr)
    return {name for name in names if not name.startswith("_")}


def signature_of(value):
    """Only that of the package's own code. A model's parameters are its fields, which are listed as members."""
    if not str(getattr(value, "__module__", "")).startswith("ambient_bridge"):
        return None
    if isinstance(value, type) and issubclass(value, Enum | BaseModel):
        return None
    if not (isinstance(value, type) or inspect.isroutine(value)):
        return None
    try:
        return inspect.signature(value)
    except ValueError:  # the constructor is built in
        return None


def _parameters(value):
    """Such as `(a, b=, *, c)`, where `=` marks one that may be left out."""
    if (signature := signature_of(value)) is None:
        return ""
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in signature.parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=")


def lines():
    package = importlib.import_module("ambient_bridge")
    for found in pkgutil.walk_packages(package.__path__, "ambient_bridge."):
        module, path = importlib.import_module(found.name), found.name.removeprefix("ambient_bridge.")
        yield path
        for name in sorted(defined_in(statements_of(module))):
            value = getattr(module, name)
            yield f"{path}:{name}{_parameters(value)}"
            if isinstance(value, type) and value.__module__ == found.name:
                for member in sorted(members_of(value)):
                    yield f"{path}:{name}.{member}{_parameters(getattr(value, member, None))}"


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    print("\n".join(lines()))
