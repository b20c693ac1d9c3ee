"""Tool answers: typed, paged, redacted, compact, and never over the size limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypedDict, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, Field

from ambient_bridge.contract.arguments import Arguments
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.redaction import SHORTENED, Json, redact_text

MOST_CHARACTERS = 40_000
SHORTENED_NOTE = "This answer was too long and was cut. Ask for less: add a filter or a smaller limit."

T = TypeVar("T")


class Answer(BaseModel):
    """The base of answers and of their parts. Fields that are None or empty are left out of the text."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    paged_lists: ClassVar[tuple[str, ...]] = ()
    """Where one page of rows is dealt into several lists: their names, in the rows' order."""


class Page(Answer):
    """The base of an answer that lists one page of its rows."""

    total: int
    truncated: bool
    next_cursor: str | None = None
    hint: str | None = None


class PageFields(TypedDict):
    """The fields of a `Page`, to pass to its constructor."""

    total: int
    truncated: bool
    next_cursor: str | None
    hint: str | None


class Paged(Arguments):
    """The base of the arguments of a tool that answers in pages."""

    limit: Annotated[int, Field(ge=1, le=100)] = 25
    cursor: Annotated[str, Field(max_length=64)] | None = None

    @property
    def offset(self) -> int:
        """Return the index of the first row that is asked for. Raises if the cursor is not one of ours."""
        if self.cursor is not None and not (self.cursor.isascii() and self.cursor.isdigit()):
            raise InvalidArgument("That is not a cursor.", "Pass the next_cursor of the previous page, or none.")
        return int(self.cursor or 0)

    def page(self, items: Sequence[T], narrow: str = "add a filter") -> tuple[Sequence[T], PageFields]:
        """Return the requested part of `items`, and the fields of the `Page` that describes it.

        `narrow` ends the hint that says how to see the rest.
        """
        start = self.offset
        end = start + self.limit
        fields = PageFields(total=len(items), truncated=False, next_cursor=None, hint=None)
        if end < len(items):
            hint = f"Pass next_cursor as cursor for more, or {narrow}."
            fields = PageFields(total=len(items), truncated=True, next_cursor=str(end), hint=hint)
        return items[start:end], fields


@dataclass(frozen=True, slots=True)
class Rendered:
    """An answer as it goes to the client: as JSON text and as structured content."""

    text: str
    data: dict[str, Json]
    """The same as the text, but with the empty lists at its top level, so that a program can loop over them."""


def render(answer: Answer, cursor: str | None = None) -> Rendered:
    """Return the answer redacted, without its empty fields, and cut to `MOST_CHARACTERS`.

    `cursor` is the one that the request had: a page that must be cut then says where to go on.
    """
    whole = answer.model_dump(mode="json", exclude_none=True, by_alias=True)
    data = _clean(whole)
    text = orjson.dumps(data).decode()
    if len(text) > MOST_CHARACTERS:
        is_a_page = "total" in data and "next_cursor" in type(answer).model_fields
        page_start = int(cursor or 0) if is_a_page else None
        text = _shorten(data, page_start, answer.paged_lists)
    return Rendered(text, data | {key: [] for key, value in whole.items() if value == []})


def _clean(value: Any) -> Any:
    """Return a value with its texts redacted, its empty fields dropped and its whole numbers without `.0`."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, dict):
        cleaned = {}
        for key, raw in value.items():
            if key == "op_id":
                item = raw  # It is the caller's own key, and is of no use to it changed.
            elif key == "definition":
                item = _clean_definition(raw)
            else:
                item = _clean(raw)
            if item or item == 0:
                cleaned[key] = item
        return cleaned
    if isinstance(value, list):
        return [_clean(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return value


def _clean_definition(value: Any) -> Any:
    """Clean a definition, but keep what is empty. It is sent back to be saved, and `to: null` has a meaning."""
    if isinstance(value, dict):
        return {key: _clean_definition(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_clean_definition(item) for item in value]
    return _clean(value)


def _shorten(data: dict[str, Any], page_start: int | None, paged_lists: Sequence[str]) -> str:
    """Cut a quarter off the largest part of `data`, in place, until its text fits. Return that text."""
    data |= {"truncated": True, "shortened": SHORTENED_NOTE}
    while len(text := orjson.dumps(data).decode()) > MOST_CHARACTERS:
        holder, key = _bulkiest(data)
        value = holder[key]
        keep = len(value) * 3 // 4
        if holder is data and isinstance(value, list) and page_start is not None:
            _end_page(data, page_start, paged_lists if key in paged_lists else [key], key, keep)
        elif isinstance(value, str):
            holder[key] = value[: keep - len(SHORTENED)] + SHORTENED if keep > 2 * len(SHORTENED) else ""
        elif isinstance(value, list):
            holder[key] = value[:keep]
        else:
            holder[key] = dict(list(value.items())[:keep])
    return text


def _end_page(data: dict[str, Any], page_start: int, lists: Sequence[str], cut: str, keep: int) -> None:
    """End the page after `keep` rows of the list `cut`. Later rows go to the next page, whichever list has them."""

    def rows() -> int:
        return sum(len(data.get(name, ())) for name in lists)

    # A page's own cursor may hold more than an offset.
    start = int(data["next_cursor"]) - rows() if "next_cursor" in data else page_start
    del data[cut][keep:]
    for later in lists[lists.index(cut) + 1 :]:
        data.pop(later, None)
    data["next_cursor"] = str(start + rows())


def _bulkiest(holder: Any) -> tuple[Any, Any]:
    """Return the container and the key at which to cut: the largest member, or a part that makes up most of that."""
    keys = holder if isinstance(holder, dict) else range(len(holder))
    key = max(keys, key=lambda key: _size(holder[key]))
    value = holder[key]
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        most_of_it = max(_size(value) // 2, 200)
        if any(_size(part) > most_of_it for part in parts):
            return _bulkiest(value)
    return holder, key


def _size(value: Any) -> int:
    return len(orjson.dumps(value))
