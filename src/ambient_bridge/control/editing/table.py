"""Every kind of edit, found by the name that it has in an undo record."""

from collections.abc import Mapping
from functools import cache

from ambient_bridge.control import editing
from ambient_bridge.control.editing.revising.editable import Editable
from ambient_bridge.discovery import modules_of


@cache
def editables() -> Mapping[str, Editable]:
    """Return the `Editable` instances of this package, by their keys."""
    modules = modules_of(editing)
    modules += [inner for package in modules if hasattr(package, "__path__") for inner in modules_of(package)]
    items = (item for module in modules for item in vars(module).values())
    return {item.key: item for item in items if isinstance(item, Editable)}
