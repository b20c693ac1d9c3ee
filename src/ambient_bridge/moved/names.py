"""The old attributes of a module: its renamed classes, functions and constants, and a package's moved modules."""

from importlib import import_module
from operator import attrgetter
from types import ModuleType

from ambient_bridge.moved.table import MODULES, NAMES

PREFIX = "ambient_bridge."


def add_old_names(module: ModuleType) -> None:
    """Let the module give out its old attributes. Each is looked up on use, so no import circle arises."""
    places = _places_of_old_names(module)
    if not places:
        return

    def old_attribute(name: str) -> object:
        if name in places:
            return object_at(places[name])
        if name == "__all__":  # what `import *` asks for
            return [name for name in all_names() if not name.startswith("_")]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}", name=name, obj=module)

    def all_names() -> list[str]:
        return sorted({*vars(module), *places})

    vars(module).update(__getattr__=old_attribute, __dir__=all_names)


def object_at(place: str) -> object:
    """Return what stands at a place of the table, importing its module if need be."""
    home, name = place.split(":")
    module = import_module(PREFIX + home)
    return attrgetter(name)(module) if name else module


def _places_of_old_names(module: ModuleType) -> dict[str, str]:
    """Return where each old attribute of the module is now."""
    here = module.__name__.removeprefix(PREFIX)
    places = {}
    for old, new in NAMES.items():
        old_module, old_name = old.split(":")
        if MODULES.get(old_module, old_module) == here or _has_imported(module, new):
            places[old_name] = new
    for old in MODULES:
        if old.startswith(f"{here}."):
            child = old.removeprefix(f"{here}.").partition(".")[0]
            places[child] = f"{here}.{child}:"
    return places


def _has_imported(module: ModuleType, place: str) -> bool:
    """Return whether the module imports this class or function, and so used to offer it under its old name."""
    home, name = place.split(":")
    return name in vars(module) and getattr(vars(module)[name], "__module__", None) == PREFIX + home
