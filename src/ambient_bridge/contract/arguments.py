"""Tool arguments: strict in what is advertised, forgiving in what is taken. An unknown argument is an error."""

from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Self, Union, get_args, get_origin

import orjson
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator
from pydantic.functional_validators import ModelWrapValidatorHandler

from ambient_bridge.errors import InvalidArgument

MOST_LIST_ITEMS = 100
MOST_NESTING = 32
MOST_VALUES = 25_000
_HOLDERS = (list, dict, Mapping)

Name = Annotated[str, Field(max_length=255)]
"""An ID, name or alias, or any other short text."""
EntityName = Annotated[str, Field(max_length=255, description="ID, name or alias")]


class _Shape(NamedTuple):
    """What one argument is declared to take."""

    many: bool
    """Whether it is a list."""
    item: Any
    """The type of its value, or of each item."""
    words: Mapping[str, str]
    """For a choice: each of its words, by the form in which it may be typed."""
    most: int = MOST_LIST_ITEMS


class Arguments(BaseModel):
    """The base of every tool's arguments. It takes what models often send in place of the declared shape.

    Declare an optional field as `X | None = None`. Choices are a `Literal` or a `StrEnum`.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, str_max_length=65_536
    )

    _blanks: frozenset[str] = PrivateAttr(frozenset())
    _blank_lists: frozenset[str] = PrivateAttr(frozenset())

    @property
    def blanks(self) -> frozenset[str]:
        """Return the names of the arguments that were given with nothing in them, and so count as left out."""
        return self._blanks

    @property
    def blank_lists(self) -> frozenset[str]:
        """Return those of `blanks` that were lists with items in them, every one blank."""
        return self._blank_lists

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Return a client's arguments, validated. Raises `InvalidArgument` with the first three problems."""
        _check_size(given)
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problems = []
            for problem in error.errors()[:3]:
                text = problem["msg"].removeprefix("Value error, ")
                if problem["loc"]:
                    text = f"{'.'.join(map(str, problem['loc']))}: {text}"
                problems.append(text)
            hint = "It takes no arguments."
            if cls.model_fields:
                hint = f"The arguments are: {', '.join(cls.model_fields)}."
            raise InvalidArgument("; ".join(problems).rstrip(".") + ".", hint) from None

    @model_validator(mode="wrap")
    @classmethod
    def _as_meant(cls, given: object, build: ModelWrapValidatorHandler[Self]) -> Self:
        """Bring each argument into its declared shape before pydantic validates it, and note those left blank."""
        if not isinstance(given, Mapping):
            return build(given)
        shapes = _shapes(cls)
        meant = {}
        for key, value in given.items():
            name = str(key).strip().lower()
            if name not in shapes:
                near = get_close_matches(name[:80], shapes, 1)
                suggestion = f" (did you mean {near[0]}?)" if near else ""
                raise ValueError(f"Unknown argument {str(key)[:80]!r}{suggestion}")
            if name in meant:
                raise ValueError(f"{name} is given twice")
            meant[name] = _meant(name, value, shapes[name])
        arguments = build({name: value for name, value in meant.items() if value is not None})
        blanks = frozenset(name for name, value in meant.items() if value is None)
        if blanks:
            listed = {str(key).strip().lower() for key, value in given.items() if _has_items(value)}
            arguments._blanks = blanks
            arguments._blank_lists = blanks & listed
        return arguments


class NoArguments(Arguments):
    """The arguments of a tool that takes none."""


class Place(Arguments):
    """The arguments that narrow a tool to an area or a floor."""

    area: Name | None = None
    floor: Name | None = None


def _has_items(value: object) -> bool:
    items = _decoded(value, "[")
    return isinstance(items, list) and bool(items)


def _check_size(value: object) -> None:
    """Refuse a value that is too large or too deeply nested.

    Each level is counted before it is looked into, so a huge value costs no more than a large one.
    """
    level: list[Any] = [value]
    count = 0
    for _ in range(MOST_NESTING + 1):
        holders = [item for item in level if isinstance(item, _HOLDERS)]
        if not holders:
            return
        count += sum(map(len, holders))
        if count > MOST_VALUES:
            raise InvalidArgument(f"The arguments hold more than {MOST_VALUES:,} values.", "Send less at a time.")
        level = []
        for holder in holders:
            level.extend(holder if isinstance(holder, list) else holder.values())
    raise InvalidArgument(f"The arguments are nested more than {MOST_NESTING} levels deep.")


@cache
def _shapes(model: type[Arguments]) -> dict[str, _Shape]:
    """Return the shape of each argument. A list may declare that it takes more items than others do."""
    shapes = {}
    for name, field in model.model_fields.items():
        shape = _shape(field.annotation)
        if shape.many:
            declared = [getattr(limit, "max_length", None) or 0 for limit in field.metadata]
            shape = shape._replace(most=max([MOST_LIST_ITEMS, *declared]))
        shapes[name] = shape
    return shapes


def _shape(annotation: Any, many: bool = False) -> _Shape:
    origin, parameters = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        return _shape(next(parameter for parameter in parameters if parameter is not NoneType), many)
    if origin in (list, tuple):
        return _shape(parameters[0], many=True)
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        origin, parameters = Literal, tuple(member.value for member in annotation)
    words = {}
    if origin is Literal:
        words = {_word(str(word)): word for word in parameters}
    return _Shape(many, origin or annotation, words)


def _word(text: str) -> str:
    """Return a choice in the form in which it is compared, so that `Turn On` finds `turn_on`."""
    return "_".join(text.lower().replace("-", " ").replace("°", "").split())


def _meant(name: str, value: object, shape: _Shape) -> object:
    """Return the value in the declared shape, or None for a blank."""
    value = _decoded(value, "[")
    items = list(value) if isinstance(value, list | tuple) else [value]
    if len(items) > shape.most:
        raise ValueError(f"{name} has {len(items)} items, and the most is {shape.most}")
    items = [_item(name, item, shape) for item in items]
    items = [item for item in items if item is not None]
    if shape.many or not items:
        return items or None
    if len(items) > 1:
        raise ValueError(f"{name} takes one value, not {len(items)}")
    return items[0]


def _item(name: str, value: object, shape: _Shape) -> object:
    """Return one value or one item of a list in the declared type, or None for a blank."""
    if isinstance(value, bool) and shape.item is not bool:
        if shape.item is not str:
            raise ValueError(f"{name} cannot be true or false")
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not text:
        return None
    if shape.words:
        return shape.words.get(_word(text), text)
    if shape.item is str:
        # Indentation means something in a text of several lines, such as YAML.
        return value if "\n" in text else text
    if text.lower() in ("null", "none"):
        return None
    return _decoded(text, "{")


def _decoded(value: object, opening: str) -> object:
    """Return the list or object in a JSON text that starts with `opening`, and any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(opening):
        with suppress(orjson.JSONDecodeError):
            decoded = orjson.loads(value)
            _check_size(decoded)
            return decoded
    return value
