"""Dashboards as `ha_get_dashboard` gives them. What is too long for one answer comes in parts."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from ambient_bridge.contract.answers import Answer
from ambient_bridge.contract.arguments import Arguments, Name
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.dashboards.parts import Config, DashboardPart, Path, canonical, layout_of, pointer, views_of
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
    members: dict[str, Any] | None = Field(None, description="Some keys of the object there, or items of the list")
    text: str | None = Field(None, description="The next stretch of the text there")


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
    for index, view in enumerate(map(DashboardPart, views_of(shown))):
        path, name = (str(view.own[key]) if view.own.get(key) else None for key in ("path", "title"))
        rows.append(ViewRow(index=index, path=path, title=name, type=layout_of(view)))
    return DashboardRow(url_path=dashboard.url_path, title=title, source=source, views=rows)


def dashboard_page(dashboard: Dashboard, shown: Config, view: int | None, cursor: str | None) -> DashboardAnswer:
    """Return one view or the whole dashboard, or the parts of it that start at the cursor."""
    value = shown if view is None else views_of(shown)[view]
    heading = DashboardAnswer(dashboard=dashboard.url_path, pointer=None if view is None else f"/views/{view}")
    pieces = list(_pieces(value, ()))
    if cursor not in (None, "0", *map(str, range(len(pieces)))):
        raise InvalidArgument("That is not a cursor.", "Pass the next_cursor of the previous answer, or none.")
    if isinstance(value, dict) and len(canonical(value)) <= _PAGE_BYTES:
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


def _pieces(value: Json, path: Path) -> Iterator[Piece]:
    if not isinstance(value, dict | list):
        text = str(value)
        for start in range(0, len(text), _TEXT_AT_A_TIME):
            yield Piece(path=pointer(path), text=text[start : start + _TEXT_AT_A_TIME])
        return
    members: Config = {}
    room = _PAGE_BYTES
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        size = len(canonical({str(key): item}))
        if members and size > room:
            yield Piece(path=pointer(path), members=members)
            members, room = {}, _PAGE_BYTES
        if size > _PAGE_BYTES:
            yield from _pieces(item, (*path, key))
        else:
            members[str(key)], room = item, room - size
    if members:
        yield Piece(path=pointer(path), members=members)
