"""A dashboard as a tree of parts: views, sections, cards, badges, rows and the like."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import orjson

from ambient_bridge.redaction import Json

Config: TypeAlias = dict[str, Json]
Path: TypeAlias = tuple[str | int, ...]

_LISTS = frozenset(
    {"views", "sections", "cards", "badges", "entities", "elements", "chips", "rows", "buttons", "tabs", "series"}
)
_SINGLES = frozenset({"card", "row", "header", "footer", "sidebar"})
_LAYOUT = ("", "views", "sidebar", "sections")
_LABELS = ("name", "title", "heading", "primary", "label")
_LOOKS = frozenset(
    {*_LABELS, "icon", "color", "theme", "aspect_ratio", "alt_text", "fit_mode", "vertical", "visibility", "text_only"}
    | {"grid_options", "layout_options", "view_layout", "icon_height", "state_color", "camera_view", "action_name"}
)


@dataclass(frozen=True, eq=False)
class DashboardPart:
    """The whole dashboard, or anything in it that is shown as one thing."""

    value: Json
    path: Path = ()
    parent: "DashboardPart | None" = None
    slot: str = ""
    """The key of its parent that holds it, such as `cards`."""

    @cached_property
    def own(self) -> Config:
        """Return its keys, without those that hold other parts. A bare entity ID is short for `entity`."""
        if not isinstance(self.value, dict):
            return {"entity": self.value}
        return {key: item for key, item in self.value.items() if not holds_parts(key, item)}

    @property
    def type(self) -> str:
        """Return its `type` in lower case, or an empty text."""
        return type_of(self.value)

    @property
    def is_custom(self) -> bool:
        """Tell whether it is not one of Home Assistant's own."""
        return self.type.startswith("custom:")

    @property
    def is_layout(self) -> bool:
        """Tell whether it is the dashboard, a view, a view's sidebar or a section."""
        return self.slot in _LAYOUT and (self.parent is None or self.parent.is_layout)

    @property
    def label(self) -> str | None:
        """Return its name, title or heading, if the configuration gives it one."""
        for key in _LABELS:
            label = self.own.get(key)
            if isinstance(label, str) and label.strip():
                return label
        return None

    def lineage(self) -> list["DashboardPart"]:
        """Return this part and all that hold it, from the inside out."""
        if self.parent is None:
            return [self]
        return [self, *self.parent.lineage()]

    def cards_around(self) -> list["DashboardPart"]:
        """Return the cards that hold this part, from the inside out."""
        return [holder for holder in self.lineage()[1:] if not holder.is_layout]

    def children(self) -> Iterator["DashboardPart"]:
        """Yield the parts that it holds itself."""
        if not isinstance(self.value, dict):
            return
        for key, item in self.value.items():
            if not holds_parts(key, item):
                continue
            if isinstance(item, list):
                for index, inner in enumerate(item):
                    yield DashboardPart(inner, (*self.path, key, index), self, key)
            else:
                yield DashboardPart(item, (*self.path, key), self, key)

    def walk(self) -> Iterator["DashboardPart"]:
        """Yield this part and every part within it, in the order of the configuration."""
        yield self
        for child in self.children():
            yield from child.walk()


def holds_parts(key: str, value: Json) -> bool:
    """Tell whether this key of a part holds other parts."""
    return (key in _LISTS and isinstance(value, list)) or (key in _SINGLES and isinstance(value, dict))


def is_about_looks(key: str) -> bool:
    """Tell whether a card's key only labels it or lays it out."""
    return key in _LOOKS or key.startswith(("show_", "hide_"))


def type_of(value: Json) -> str:
    """Return a mapping's `type` in lower case, or nothing."""
    given = value.get("type") if isinstance(value, dict) else None
    return given.strip().lower() if isinstance(given, str) else ""


def views_of(config: Json) -> list[Json]:
    """Return a dashboard's views."""
    views = config.get("views") if isinstance(config, dict) else None
    return views if isinstance(views, list) else []


def layout_of(view: DashboardPart) -> str:
    """Return a view's type, which Home Assistant works out from its keys where none is given."""
    if "strategy" in view.own:
        return "generated"
    if view.type:
        return view.type
    if view.own.get("panel"):
        return "panel"
    if isinstance(view.value, dict) and "sections" in view.value:
        return "sections"
    return "masonry"


def templates_of(part: DashboardPart, config: Config) -> list[Json]:
    """Return the templates that a custom card is made from, which button-card and others keep beside the views."""
    tables = [table for key, table in config.items() if key.endswith("_templates") and isinstance(table, dict)]
    if not tables or part.parent is None:
        return []
    templates: list[Json] = []
    names = set()
    waiting: list[Json] = [part.own]
    while waiting:
        for path, name in texts(waiting.pop()):
            if last_key(path) == "template" and name not in names:
                names.add(name)
                named = [table[name] for table in tables if name in table]
                templates += named
                waiting += named  # A template may be made from others.
    return templates


def nodes(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Yield a value and all that is within it, each with its path."""
    yield path, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from nodes(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from nodes(item, (*path, index))


def texts(value: Json) -> Iterator[tuple[Path, str]]:
    """Yield every text within a value, each with its path."""
    for path, item in nodes(value):
        if isinstance(item, str):
            yield path, item


def last_key(path: Path) -> str:
    """Return the key under which something stands, looking past the positions in lists."""
    for step in reversed(path):
        if isinstance(step, str):
            return step
    return ""


def pointer(path: Path) -> str:
    """Return a path as a JSON pointer."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def canonical(value: object) -> bytes:
    """Return bytes that are equal for two values that differ only in the order of their keys."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def without_blanks(value: Json) -> Json:
    """Return a value as a tool's answer gives it: without empty fields, and with whole numbers as integers."""
    if isinstance(value, dict):
        mapping: Config = {}
        for key, item in value.items():
            item = without_blanks(item)
            if item or item == 0:
                mapping[key] = item
        return mapping
    if isinstance(value, list):
        return [without_blanks(item) for item in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return value
