"""Every kind of edit, found by the name that it has in an undo record."""

from collections.abc import Mapping
from functools import cache

from ambient_bridge.control import editing
from ambient_bridge.control.editing.editable import Editable
from ambient_bridge.discovery import modules_of


@cache
def editables() -> Mapping[str, Editable]:
    """Return the `Editable` instances of this package, by their keys."""
    items = (item for module in modules_of(editing) for item in vars(module).values())
    return {item.key: item for item in items if isinstance(item, Editable)}
