"""A policy file as text, in which single rules can be changed while every other byte stays as it was.

tomlkit gathers the sections of one name that stand apart, so it is only ever given one section at a time.
"""

import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import tomlkit

from ambient_bridge.errors import ConfigurationError
from ambient_bridge.logs import printable
from ambient_bridge.policy.table import as_word

TREAT_AS = "treat_as"
_COMMENT_WIDTH = 118
_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BRACKET = re.compile(r"(?:^|(?<=[\r\n]))[ \t]*\[")


@dataclass(slots=True, eq=False)
class _Section:
    """The text under one header of the file."""

    body: str
    """From its header to its last key. The first section has no header, and holds the keys that come before any."""
    tail: str = ""
    """The comments and blank lines after that, which belong to what follows."""

    def spelling(self, key: str) -> str | None:
        """Return the top-level key as this section spells it, such as `Deny`, or None if it has no such key."""
        for given in _parsed(self.body):
            if as_word(given) == key:
                return given
        return None


class _Location(NamedTuple):
    """Where one table stands in the file."""

    section: _Section
    spelling: str
    """How the section spells the table's key."""
    position: int
    """Which of the section's tables under that key it is."""


class PolicyDocument:
    """The text of a policy file, which must be valid TOML, with methods that edit single tables.

    A table is known by its key, such as `deny`, and by its place among the tables under that key, counted from 0.
    """

    def __init__(self, text: str) -> None:
        self._bom = _bom_of(text)
        self._line_end = _line_end_of(text)
        self._sections = [_with_tail_apart(part) for part in _parts(text.removeprefix(_BOM))]

    def __str__(self) -> str:
        return self._bom + "".join(section.body + section.tail for section in self._sections)

    def tables(self, key: str) -> list[dict[str, Any]]:
        """Return the tables under this key in the file's order, with their keys spelt properly."""
        found = []
        for section, spelling in self._sections_with_a_list(key):
            for table in _parsed(section.body)[spelling]:
                found.append({as_word(name): value for name, value in table.items()})
        return found

    def comment_in(self, key: str, place: int) -> str:
        """Return the words of the comment lines between a table's header and its last key."""
        section = self._find(key, place).section
        if section is self._sections[0]:
            return ""
        lines = [line.strip() for line in _LINE.findall(section.body)]
        return " ".join(line.lstrip("# ") for line in lines if line.startswith("#"))

    def append(self, key: str, table: Mapping[str, object], comment: str = "") -> None:
        """Add a table at the end of the file, or to the list in which the file keeps such tables."""
        head = self._sections[0]
        spelling = head.spelling(key)
        if spelling:
            document = _editable(head)
            listed = document.item(spelling)
            assert isinstance(listed, tomlkit.items.Array)
            if comment:
                listed.add_line(_as_item(table), comment=printable(comment))
                listed.add_line(indent="")
            else:
                listed.append(_as_item(table))
            self._rewrite(head, document)
            return
        self._add_section(as_section(self._spelling(key), table, comment))

    def remove(self, key: str, place: int) -> None:
        """Remove a table. The comments above it stay, since they may speak of more than it."""
        section, spelling, index = self._find(key, place)
        if section is self._sections[0]:
            document = _editable(section)
            del _listed(document, spelling)[index]
            self._rewrite(section, document)
            return
        position = self._sections.index(section)
        before = self._sections[position - 1]
        lines = _LINE.findall(before.tail)
        if lines and not lines[-1].strip() and not section.tail.lstrip(" \t").startswith("#"):
            lines.pop()
        before.tail = "".join(lines) + section.tail
        del self._sections[position]

    def update(self, key: str, place: int, values: Mapping[str, object | None]) -> None:
        """Give some keys of a table new values. None removes a key."""
        section, spelling, index = self._find(key, place)
        document = _editable(section)
        table = _listed(document, spelling)[index]
        spellings = {as_word(name): name for name in table}
        for name, value in values.items():
            old = table.get(spellings.get(name, name))
            if isinstance(old, tomlkit.items.Array) and isinstance(value, list):
                _amend_list(old, value)
            elif value is not None:
                table[spellings.get(name, name)] = _as_item(value)
            elif name in spellings:
                del table[spellings[name]]
        self._rewrite(section, document)

    def treat_as(self, entity_id: str, value: object | None) -> None:
        """Set the entry of `[treat_as]` for this entity. None removes it."""
        for section, spelling in self._sections_with(TREAT_AS):
            document = _editable(section)
            if value is not None and entity_id in document[spelling]:
                document[spelling][entity_id] = _as_item(value)  # which keeps its comment
                self._rewrite(section, document)
                return
            if _drop_entry(document[spelling], entity_id):
                self._rewrite(section, document)
        if value is None:
            return
        for section, spelling in self._sections_with(TREAT_AS):
            if section is self._sections[0] or not _parsed(_LINE.findall(section.body)[0])[spelling]:
                document = _editable(section)
                document[spelling][entity_id] = _as_item(value)
                self._rewrite(section, document)
                return
        header = tomlkit.key(self._spelling(TREAT_AS)).as_string()
        self._add_section(f"[{header}]\n{tomlkit.dumps({entity_id: _as_item(value)})}")

    def _spelling(self, key: str) -> str:
        """Return the key as the file first spells it, or as it is if the file does not have it."""
        for _, spelling in self._sections_with(key):
            return spelling
        return key

    def _sections_with(self, key: str) -> Iterator[tuple[_Section, str]]:
        """Yield each section that has this top-level key, with its spelling there."""
        for section in self._sections:
            spelling = section.spelling(key)
            if spelling:
                yield section, spelling

    def _sections_with_a_list(self, key: str) -> list[tuple[_Section, str]]:
        """Return the sections with this key, in each of which it must be a list of tables."""
        found = list(self._sections_with(key))
        if any(isinstance(_parsed(section.body)[spelling], dict) for section, spelling in found):
            raise ConfigurationError(
                f"A section [{key}.…] stands apart from its rule, so such rules cannot be changed one by one.",
                "Move it right below its rule in the file's text.",
            )
        return found

    def _find(self, key: str, place: int) -> _Location:
        for section, spelling in self._sections_with_a_list(key):
            count = len(_parsed(section.body)[spelling])
            if place < count:
                return _Location(section, spelling, place)
            place -= count
        raise LookupError(key)

    def _add_section(self, text: str) -> None:
        last = self._sections[-1]
        ends_its_line = (last.body + last.tail).endswith(("\r", "\n"))
        last.tail += self._line_end * (1 if ends_its_line else 2)
        self._sections.append(_Section(text.replace("\n", self._line_end)))

    def _rewrite(self, section: _Section, document: tomlkit.TOMLDocument) -> None:
        section.body = document.as_string().replace("\n", self._line_end)


def as_plain_text(text: str) -> str:
    """Return a file's text as the loader reads it: with no byte order mark, and with plain line ends."""
    return _LINE_END.sub("\n", text.removeprefix(_BOM))


def in_the_manner_of(saved: str, typed: str) -> str:
    """Return the typed text with the saved file's byte order mark and line ends, which a browser does not keep."""
    if as_plain_text(typed) == as_plain_text(saved):
        return saved
    return _bom_of(saved) + as_plain_text(typed).replace("\n", _line_end_of(saved))


def as_section(key: str, table: Mapping[str, object], comment: str = "") -> str:
    """Return the table as a TOML section that starts with `[[key]]`."""
    document = tomlkit.document()
    for line in textwrap.wrap(printable(comment), _COMMENT_WIDTH):
        document.add(tomlkit.comment(line))
    for name, value in table.items():
        document[name] = _as_item(value)
    return f"[[{tomlkit.key(key).as_string()}]]\n{document.as_string()}"


def _bom_of(text: str) -> str:
    return _BOM if text.startswith(_BOM) else ""


def _line_end_of(text: str) -> str:
    first = _LINE_END.search(text)
    return first[0] if first else "\n"


def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(_LINE_END.sub("\n", text))


def _is_complete_toml(text: str) -> bool:
    """Tell whether the text ends outside any list or long string."""
    try:
        _parsed(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _parts(text: str) -> list[str]:
    """Cut the text before each header. A header such as `[limit.temperature]` stays with the rule above it."""
    starts = [0]
    for bracket in _BRACKET.finditer(text):
        if _is_complete_toml(text[starts[-1] : bracket.start()]):
            starts.append(bracket.start())
    parts: list[str] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        part = text[start:end]
        if len(parts) > 1 and _continues(parts[-1], part):
            parts[-1] += part
        else:
            parts.append(part)
    return parts


def _continues(earlier: str, part: str) -> bool:
    """Return whether a part such as `[limit.temperature]` belongs to the rule in the part before it."""
    [(key, value)] = _parsed(part).items()
    return isinstance(value, dict) and isinstance(_parsed(earlier).get(key), list)


def _with_tail_apart(part: str) -> _Section:
    """Return the part as a section, with its closing comments and blank lines as the tail."""
    lines = _LINE.findall(part)
    end = len(lines)
    while end and lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    # The last lines of a long string may look like comments.
    while end < len(lines) and not _is_complete_toml("".join(lines[:end])):
        end += 1
    return _Section("".join(lines[:end]), "".join(lines[end:]))


def _editable(section: _Section) -> tomlkit.TOMLDocument:
    return tomlkit.parse(_LINE_END.sub("\n", section.body))


def _listed(document: tomlkit.TOMLDocument, spelling: str) -> MutableSequence[Any]:
    tables = document.item(spelling)
    assert isinstance(tables, tomlkit.items.Array | tomlkit.items.AoT)
    return tables


def _amend_list(listed: tomlkit.items.Array, wanted: list[str]) -> None:
    """Change the list where it stands, so that the comments inside it stay."""
    present = [str(item).strip().lower() for item in listed]
    new = [item for item in wanted if item.lower() not in present]
    for place in reversed(range(len(present))):
        if present[place] in map(str.lower, wanted):
            continue
        if new:
            listed[place] = _as_item(new.pop())
        else:
            del listed[place]
    listed.extend(map(_as_item, new))


def _drop_entry(entries: MutableMapping[str, Any], entity_id: str) -> bool:
    """Remove an entity's entry, and return whether there was one.

    To TOML, an entity ID without quotes is a table within a table.
    """
    for given, value in list(entries.items()):
        name = given.strip().lower()
        if name == entity_id:
            del entries[given]
            return True
        if isinstance(value, MutableMapping) and name == entity_id.partition(".")[0]:
            return _drop_entry(value, entity_id.partition(".")[2])
    return False


def _as_item(value: object) -> Any:
    """Return a value as tomlkit is to write it: on one line, and with control characters escaped.

    A name from the hub may hold characters that would steer a terminal or an editor.
    """
    if isinstance(value, str):
        return tomlkit.value('"' + "".join(map(_as_in_a_string, value)) + '"')
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _as_item(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list | tuple):
        return [_as_item(inner) for inner in value]
    return value


def _as_in_a_string(character: str) -> str:
    if printable(character) != character:
        return f"\\U{ord(character):08X}"
    return f"\\{character}" if character in '"\\' else character
