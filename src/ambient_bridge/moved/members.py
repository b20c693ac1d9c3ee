"""The old names of methods, fields and keyword parameters."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from operator import attrgetter
from types import ModuleType
from typing import Any

from ambient_bridge.moved.names import PREFIX, object_at
from ambient_bridge.moved.table import KEYWORDS, MEMBERS, ONCE_ANOTHER_CLASS


class _OldMember:
    """Reads and writes another attribute of the same object or class."""

    def __init__(self, new_name: str) -> None:
        self._new_name = new_name

    def __get__(self, instance: object, owner: type) -> object:
        return getattr(owner if instance is None else instance, self._new_name)

    def __set__(self, instance: object, value: object) -> None:
        setattr(instance, self._new_name, value)


class _OldMemberOfPart:
    """Reads and writes an attribute that has moved to a part of the object. Its new name is `part.attribute`."""

    def __init__(self, new_name: str) -> None:
        self._new_name = new_name

    def __get__(self, instance: object, owner: type) -> object:
        read = attrgetter(self._new_name)
        if instance is not None:
            return read(instance)

        # The class has no part to ask, so a method that is called through it is looked up at the call.
        def method(self: object, *arguments: object, **keywords: object) -> Any:
            return read(self)(*arguments, **keywords)

        return method

    def __set__(self, instance: object, value: object) -> None:
        part, attribute = self._new_name.split(".")
        setattr(getattr(instance, part), attribute, value)


def add_old_members(module: ModuleType) -> None:
    """Give the module's classes their old methods and fields. A constructor takes an old field as a keyword too."""
    for place, new_name in MEMBERS.items():
        home, member = place.split(":")
        if PREFIX + home == module.__name__:
            class_name, old_name = member.split(".")
            owner = getattr(module, class_name)
            setattr(owner, old_name, _OldMemberOfPart(new_name) if "." in new_name else _OldMember(new_name))
            for constructor in ("__init__", "__new__"):
                _accept(owner, constructor, {old_name: new_name})


def add_members_of_old_classes(module: ModuleType) -> None:
    """Let an object that used to be of another class still give out the members that only that class has."""
    for place, converter in ONCE_ANOTHER_CLASS.items():
        home, class_name = place.split(":")
        if PREFIX + home == module.__name__:
            getattr(module, class_name).__getattr__ = _reading_through(object_at(converter))


def _reading_through(convert: Any) -> Callable[[object, str], object]:
    def old_member(instance: object, name: str) -> object:
        if name.startswith("_"):  # Python looks these up on an object that it is still copying
            raise AttributeError(name)
        return getattr(convert(instance), name)

    return old_member


def add_old_keywords(module: ModuleType) -> None:
    """Let the module's public functions and methods take their renamed parameters by the old names."""
    for scope, renamed in KEYWORDS.items():
        home, _, only = scope.partition(":")
        if f"{module.__name__}.".startswith(f"{PREFIX}{home}."):
            for owner, name, dotted_name in _public_callables(module):
                if not only or f"{dotted_name}.".startswith(f"{only}."):
                    _accept(owner, name, renamed)


def _public_callables(module: ModuleType) -> Iterator[tuple[object, str, str]]:
    for name, value in list(vars(module).items()):
        if name.startswith("_") or getattr(value, "__module__", None) != module.__name__:
            continue
        if not isinstance(value, type):
            yield module, name, name
            continue
        for member in list(vars(value)):
            if member in ("__init__", "__new__", "__call__") or not member.startswith("_"):
                yield value, member, f"{name}.{member}"


def _accept(owner: object, name: str, renamed: Mapping[str, str]) -> None:
    """Wrap one function of a module or class, if it has any of the renamed parameters."""
    found = vars(owner).get(name)
    function = getattr(found, "__func__", found)
    if not inspect.isfunction(function):
        return
    parameters = inspect.signature(function).parameters
    applying = {old: new for old, new in renamed.items() if new in parameters and old not in parameters}
    if applying:
        wrapper = _translating(function, applying)
        setattr(owner, name, type(found)(wrapper) if isinstance(found, staticmethod | classmethod) else wrapper)


def _translating(function: Callable[..., Any], renamed: Mapping[str, str]) -> Callable[..., Any]:
    def call(*arguments: object, **keywords: object) -> Any:
        # The old name wins, since `dataclasses.replace` passes the present value under the new one.
        for old, new in renamed.items():
            if old in keywords:
                keywords[new] = keywords.pop(old)
        return function(*arguments, **keywords)

    async def call_and_await(*arguments: object, **keywords: object) -> Any:
        return await call(*arguments, **keywords)

    wrapper = wraps(function)(call_and_await if inspect.iscoroutinefunction(function) else call)
    vars(wrapper)["old_keywords"] = {**getattr(function, "old_keywords", {}), **renamed}
    return wrapper
