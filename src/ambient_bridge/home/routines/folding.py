"""A long definition in parts. What does not fit is folded into a placeholder that says how to ask for it.

Every answer is a whole definition, so any of them can be edited and sent back. Only redacted definitions are folded
and unfolded, so a placeholder gives a client nothing that it could not have read and sent itself.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import orjson

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.redaction import SHORTENED, Json

PAGE_CHARACTERS = 24_000

Path: TypeAlias = tuple[str, ...]
_Holder: TypeAlias = list[Json] | dict[str, Json]

_PLACEHOLDER = re.compile(rf"part (.+) of ([0-9a-f]{{6}}) {re.escape(SHORTENED)}", re.DOTALL)
_RANGE = re.compile(r"([0-9]{1,6})(-([0-9]{1,6})?)?")
_SMALL = 200
_MOST_SHARING = 20
_OTHER_SPELLING = {"action": "actions", "trigger": "triggers", "condition": "conditions"}
_OTHER_SPELLING |= {new: old for old, new in _OTHER_SPELLING.items()}


class Unfolded(dict[str, Json]):
    """A mapping that came back as a placeholder, so that its place in the saved definition is certain."""

    path: Path = ()


def folded(shown: dict[str, Json], part: str | None = None, room: int = PAGE_CHARACTERS) -> dict[str, Json]:
    """Return as much of a definition as fits. With `part`, the room goes to that part, and the rest is folded."""
    if part is None and _size(shown) <= room:
        return shown
    named = _PLACEHOLDER.fullmatch(part or "")
    page = _Folder(_version(shown), room).towards(shown, (), _path(named[1] if named else part or ""))
    assert isinstance(page, dict)
    return page


def folded_parts(page: Json) -> Iterator[str]:
    """Yield the name of each part that is folded in a definition."""
    if isinstance(page, list | dict):
        for item in [*page, *page.values()] if isinstance(page, dict) else page:
            yield from folded_parts(item)
    elif isinstance(page, str) and (named := _PLACEHOLDER.fullmatch(page)):
        yield named[1]


def unfolded(submitted: dict[str, Json], shown: dict[str, Json]) -> dict[str, Json]:
    """Return a definition with each folded part written out, as it stands in `shown`."""
    if not any(folded_parts(submitted)):
        return submitted
    whole = _Unfolder(shown, _version(shown)).value(submitted)
    assert isinstance(whole, dict)
    return whole


@dataclass(frozen=True, slots=True)
class _Folder:
    version: str
    room: int

    def towards(self, value: Json, at: Path, wanted: Path) -> Json:
        """Return a value in which only the way to the wanted part, and that part, are open."""
        if not wanted:
            return self._fitted(value, at, self.room)
        if not isinstance(value, list | dict):
            raise _no_such_part(at, value)
        start, end = _span(value, at, wanted[0])
        keys = _keys(value)
        if end - start > 1 and len(wanted) > 1:
            raise _no_such_part(at, value)
        if end - start > 1:
            return self._run(value, at, start, end, self.room)
        opened = self.towards(_items(value)[start], (*at, keys[start]), wanted[1:])
        if isinstance(value, list) or len(value) > _MOST_SHARING:
            return self._around(value, at, start, [opened])
        return {key: opened if key == keys[start] else self._small_or_folded(value[key], (*at, key)) for key in value}

    def _fitted(self, value: Json, at: Path, room: int) -> Json:
        if _size(value) <= max(room, _SMALL):
            return value
        if not isinstance(value, list | dict) or room < _SMALL:
            # A text that is asked for by itself is given whole. Redaction has bounded it.
            return value if room == self.room else self._placeholder(at)
        if isinstance(value, list) or len(value) > _MOST_SHARING:
            return self._run(value, at, 0, len(value), room)
        fitted: dict[str, Json] = {}
        for key in sorted(value, key=lambda key: _size(value[key])):
            fitted[key] = self._fitted(value[key], (*at, key), (room - 1) // (len(value) - len(fitted)))
            room -= _size(fitted[key]) + len(key)
        return {key: fitted[key] for key in value}

    def _run(self, holder: _Holder, at: Path, start: int, end: int, room: int) -> Json:
        """Return a list or a mapping with as many whole members as fit, from `start` on."""
        kept: list[Json] = []
        for key, item in zip(_keys(holder)[start:end], _items(holder)[start:end], strict=True):
            if kept and _size(item) > room:
                break
            kept.append(self._fitted(item, (*at, key), room - 1))
            room -= _size(kept[-1]) + len(key) + 4
        return self._around(holder, at, start, kept)

    def _around(self, holder: _Holder, at: Path, start: int, kept: Sequence[Json]) -> Json:
        end = start + len(kept)
        before = [self._placeholder((*at, f"0-{start - 1}"))] if start else []
        after = [self._placeholder((*at, f"{end}-{len(holder) - 1}"))] if end < len(holder) else []
        if isinstance(holder, list):
            return [*before, *kept, *after]
        members = dict(zip(_keys(holder)[start:end], kept, strict=True))
        return dict.fromkeys(before, SHORTENED) | members | dict.fromkeys(after, SHORTENED)

    def _small_or_folded(self, value: Json, at: Path) -> Json:
        return value if _size(value) <= _SMALL else self._placeholder(at)

    def _placeholder(self, at: Path) -> str:
        name = "/".join(key.replace("~", "~0").replace("/", "~1") for key in at)
        return f"part {name} of {self.version} {SHORTENED}"


@dataclass(frozen=True, slots=True)
class _Unfolder:
    shown: dict[str, Json]
    version: str

    def value(self, value: Json) -> Json:
        if isinstance(value, list):
            items: list[Json] = []
            for item in value:
                members = self._members(item)
                items += [self.value(item)] if members is None else members.values()
            return items
        if isinstance(value, dict):
            mapping: dict[str, Json] = {}
            for key, item in value.items():
                members = self._members(key)
                if members is None:
                    mapping[key] = self.value(item)
                else:
                    mapping |= {name: member for name, member in members.items() if name not in value}
            return mapping
        members = self._members(value)
        if members is None:
            return value
        is_range = re.search(r"/[0-9]+-[0-9]* of ", str(value))
        return list(members.values()) if is_range else next(iter(members.values()))

    def _members(self, text: Json) -> dict[str, Json] | None:
        """Return what a placeholder stands for, by key or by position, or None for anything else."""
        named = _PLACEHOLDER.fullmatch(text) if isinstance(text, str) else None
        if not named:
            return None
        if named[2] != self.version:
            raise InvalidArgument(
                f"The placeholder for {named[1][:100]} is from another definition, or from an earlier version of it.",
                "Read it again, and make your change to what it is now. Nothing was saved.",
            )
        members: dict[str, Json] = {"": self.shown}
        at: Path = ()
        for depth, name in enumerate(_path(named[1])):
            (key, holder), *others = members.items()
            at = (*at, key) if depth else ()
            if others or not isinstance(holder, list | dict):
                raise _no_such_part(at, holder)
            start, end = _span(holder, at, name)
            members = dict(zip(_keys(holder)[start:end], _items(holder)[start:end], strict=True))
        return {key: _with_path(item, (*at, key)) for key, item in members.items()}


def _with_path(value: Json, path: Path) -> Json:
    if not isinstance(value, dict):
        return value
    marked = Unfolded(value)
    marked.path = path
    return marked


def _span(holder: _Holder, at: Path, name: str) -> tuple[int, int]:
    """Return where the members that a key, a position or a range of positions names begin and end."""
    keys = _keys(holder)
    for spelling in (name, _OTHER_SPELLING.get(name)):
        if spelling in keys:
            return keys.index(spelling), keys.index(spelling) + 1
    if (span := _RANGE.fullmatch(name)) and span[2]:
        start, end = int(span[1]), min(int(span[3] or len(keys)) + 1, len(keys))
        if start < end:
            return start, end
    raise _no_such_part(at, holder)


def _no_such_part(at: Path, value: Json) -> InvalidArgument:
    place = "/".join(at) or "The definition"
    if isinstance(value, list) and value:
        has = f"positions 0 to {len(value) - 1}"
    else:
        has = ", ".join(list(value)[:_MOST_SHARING]) if isinstance(value, dict) and value else "no parts"
    return InvalidArgument(
        f"There is no such part. {place} has {has}.", "A part is named like actions/3 or actions/20-39."
    )


def _path(part: str) -> Path:
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in part.split("/") if key)


def _keys(holder: _Holder) -> list[str]:
    return list(holder) if isinstance(holder, dict) else [str(place) for place in range(len(holder))]


def _items(holder: _Holder) -> list[Json]:
    return list(holder.values()) if isinstance(holder, dict) else holder


def _version(shown: Json) -> str:
    return hashlib.sha256(orjson.dumps(shown)).hexdigest()[:6]


def _size(value: Json) -> int:
    return len(orjson.dumps(value))
