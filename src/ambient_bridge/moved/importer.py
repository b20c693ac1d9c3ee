"""An import hook that makes the package's modules answer to their released names. It loads none of them early."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ambient_bridge.moved.members import add_members_of_old_classes, add_old_keywords, add_old_members
from ambient_bridge.moved.names import PREFIX, add_old_names
from ambient_bridge.moved.table import MODULES

if TYPE_CHECKING:
    from importlib.abc import Loader
else:
    Loader = object  # `importlib.abc` is slow to import, and every command would pay for it


def install() -> None:
    """Put the hook before Python's own finders."""
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(PREFIX):
            return None
        short = name.removeprefix(PREFIX)
        if short in MODULES:
            return ModuleSpec(name, _MovedModuleLoader(PREFIX + MODULES[short]))
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.loader:
            spec.loader = _PresentModuleLoader(spec.loader)
            return spec
        if any(old.startswith(f"{short}.") for old in MODULES):
            return ModuleSpec(name, _EmptiedPackageLoader(), is_package=True)
        return None


class _PlainLoader(Loader):
    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make the empty module."""


class _MovedModuleLoader(_PlainLoader):
    def __init__(self, new_name: str) -> None:
        self._new_name = new_name

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever is in `sys.modules` afterwards, so both paths lead to one module.
        sys.modules[module.__name__] = import_module(self._new_name)


class _EmptiedPackageLoader(_PlainLoader):
    """Loads a package that is gone, so that the modules that moved out of it can still be reached through it."""

    def exec_module(self, module: ModuleType) -> None:
        add_old_names(module)


class _PresentModuleLoader(_PlainLoader):
    """Runs a module with its own loader, and adds the old names before any importer can take something from it."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        add_old_names(module)
        add_old_members(module)
        add_members_of_old_classes(module)
        add_old_keywords(module)
