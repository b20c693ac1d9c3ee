"""Every kind of edit, found by the key that it has in stored undo data. A new `Editable` needs no entry here."""

from collections.abc import Mapping
from functools import cache

from ambient_bridge.control import editing
from ambient_bridge.control.editing.revising.editable import Editable
from ambient_bridge.discovery import modules_of


@cache
def editables() -> Mapping[str, Editable]:
    """Return the `Editable` instances of this package and of the packages directly in it, by their keys."""
    modules = modules_of(editing)
    for module in list(modules):
        if hasattr(module, "__path__"):
            modules += modules_of(module)
    by_key = {}
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Editable):
                by_key[value.key] = value
    return by_key
