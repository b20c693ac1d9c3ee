"""Dashboards as `ha_get_dashboard` gives them. What is too long for one answer comes in parts."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import Arguments, Name
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.dashboards.parts import Config, Part, Path, canonical, pointer, views_of
from ambient_bridge.hub.dashboards import Dashboard, Source
from ambient_bridge.redaction import Json

_PAGE_BYTES = 30_000
_TEXT_AT_A_TIME = 4_000
_GOES_ON = "This is given in parts, each with its path. Pass next_cursor as cursor for more."


class DashboardQuery(Arguments):
    dashboard: Name | None = None
    view: Name | None = Field(None, description="Path, title or index")
    cursor: Name | None = None


class ViewRow(Answer):
    index: int
    path: str | None = None
    title: str | None = None
    type: str


class DashboardRow(Answer):
    url_path: str
    title: str
    source: Source = Field(description="Only one in storage can be read and edited")
    views: list[ViewRow]


class Piece(Answer):
    path: str = Field(description="Its JSON pointer, as a patch with the same `view` takes it")
    value: Any = Field(None, description="An object lacks the keys that follow as pieces of their own")
    continues: bool | None = Field(None, description="The next piece has more of this text")


class DashboardAnswer(Answer):
    dashboards: list[DashboardRow] | None = None
    dashboard: str | None = None
    pointer: str | None = Field(None, description="Where the view is in the whole dashboard")
    config: dict[str, Any] | None = None
    parts: list[Piece] | None = None
    truncated: bool | None = None
    next_cursor: str | None = None
    hint: str | None = None


def dashboard_row(dashboard: Dashboard, title: str, source: Source, shown: Config) -> DashboardRow:
    """Return a dashboard's line in the list, from the form in which it may be shown."""
    rows = []
    for index, view in enumerate(map(Part, views_of(shown))):
        path, name = (str(view.own[key]) if view.own.get(key) else None for key in ("path", "title"))
        rows.append(ViewRow(index=index, path=path, title=name, type=_layout(view)))
    return DashboardRow(url_path=dashboard.url_path, title=title, source=source, views=rows)


def dashboard_page(dashboard: Dashboard, shown: Config, view: int | None, cursor: str | None) -> DashboardAnswer:
    """Return one view or the whole dashboard, or the parts of it that start at the cursor."""
    value = shown if view is None else views_of(shown)[view]
    heading = DashboardAnswer(dashboard=dashboard.url_path, pointer=None if view is None else f"/views/{view}")
    pieces = list(_pieces(value, ()))
    if cursor not in (None, *map(str, range(len(pieces)))):
        raise InvalidArgument("That is not a cursor.", "Pass the next_cursor of the previous answer, or none.")
    if len(pieces) == 1 and isinstance(value, dict):
        return heading.model_copy(update={"config": value})

    start = end = int(cursor or 0)
    size = 0
    while end < len(pieces):
        size += len(pieces[end].model_dump_json().encode())
        if size > _PAGE_BYTES and end > start:
            break
        end += 1
    more = {"truncated": True, "next_cursor": str(end), "hint": _GOES_ON} if end < len(pieces) else {}
    return heading.model_copy(update={"parts": pieces[start:end], **more})


def _layout(view: Part) -> str:
    if "strategy" in view.own:
        return "generated"
    if view.type:
        return view.type
    if view.own.get("panel"):
        return "panel"
    return "sections" if isinstance(view.value, dict) and "sections" in view.value else "masonry"


def _pieces(value: Json, path: Path) -> Iterator[Piece]:
    if len(canonical(value)) <= _PAGE_BYTES:
        yield Piece(path=pointer(path), value=value)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _pieces(item, (*path, index))
    elif isinstance(value, dict):
        small = {key: item for key, item in value.items() if len(canonical({key: item})) <= _PAGE_BYTES // len(value)}
        if small:
            yield Piece(path=pointer(path), value=small)
        for key in (key for key in value if key not in small):
            yield from _pieces(value[key], (*path, key))
    else:
        text = str(value)
        for start in range(0, len(text), _TEXT_AT_A_TIME):
            end = start + _TEXT_AT_A_TIME
            yield Piece(path=pointer(path), value=text[start:end], continues=end < len(text) or None)
