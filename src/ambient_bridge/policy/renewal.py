"""Put new trust rules in the place of those that lapsed when their routine was edited."""

import re
import tomllib
from collections.abc import Mapping, MutableSequence, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ambient_bridge.policy.rules import Rule
from ambient_bridge.policy.table import as_word
from ambient_bridge.policy.trust import pin_key

Successors: TypeAlias = Mapping[int, Rule | None]
"""By the place of a lapsed rule among the trust rules, the new rule that renews it, or None if it is to go."""

# A section ends with its last key: the comments after that belong to what follows.
_SECTION = re.compile(
    r"""^[ \t]*\[\[[ \t"']*trust[ \t"']*]].*(?:(?:\n[ \t\r]*(?:\#.*)?)*\n[ \t]*[^\s\[\#].*)*\n?""",
    re.IGNORECASE | re.MULTILINE,
)
_ITEM_ID = re.compile(r"(.+ \([0-9a-f]{6})(-[0-9a-f]{4})?\)")


def successors(old_rules: Sequence[Rule], new_rules: Sequence[Rule]) -> Successors:
    """Return the old rules that were for an earlier definition of a routine which the new rules trust afresh.

    One that holds for the same things as a new rule is renewed. One that only answered the same question goes, and
    so does one for a routine's services that are now trusted in every routine, which could only ever lapse.
    """
    found: dict[int, Rule | None] = {}
    for place, old in enumerate(old_rules):
        later = [new for new in new_rules if _is_for_a_later_definition(new, old)]
        wider = [new for new in new_rules if _trusts_its_services_anywhere(new, old)]
        if twins := [new for new in later if pin_key(new) == pin_key(old)]:
            found[place] = None if twins[0] in found.values() else twins[0]
        elif any(_answer_one_question(new, old) for new in (*later, *wider)):
            found[place] = None
    return found


def renewed(text: str, key: str, changes: Successors) -> str | None:
    """Return the policy's text with these changes to its rules under `key`, or None if its layout does not allow that.

    The text is only returned if it reads as the same policy but for those changes.
    """
    with suppress(tomllib.TOMLDecodeError, TOMLKitError, LookupError):
        expected = tomllib.loads(text)
        _apply(changes, expected[key])
        after = _in_sections(text, key, changes) if _SECTION.search(text) else _in_a_list(text, key, changes)
        if {key: []} | tomllib.loads(after) == expected:
            return after
    return None


def _is_for_a_later_definition(new: Rule, old: Rule) -> bool:
    if not old.definitions or not new.definitions:
        return False
    return old.definitions.keys() == new.definitions.keys() and old.definitions != new.definitions


def _trusts_its_services_anywhere(new: Rule, old: Rule) -> bool:
    if new.routines or new.entities or not old.definitions or not old.services:
        return False
    return set(old.services) <= set(new.services or ())


def _answer_one_question(new: Rule, old: Rule) -> bool:
    """Whether `policy trust` wrote both for one topic and the same clients. It never writes hours or an end."""
    new_id, old_id = _ITEM_ID.fullmatch(new.name), _ITEM_ID.fullmatch(old.name)
    if not new_id or not old_id or old.between or old.until:
        return False
    return new_id[1] == old_id[1] and new.clients == old.clients


def _apply(changes: Successors, tables: MutableSequence[Any]) -> None:
    for place in sorted(changes, reverse=True):
        successor = changes[place]
        if successor is None:
            del tables[place]
            continue
        table = tables[place]
        spelling = {as_word(name): name for name in table}
        definitions = tomlkit.inline_table()
        definitions.update(successor.definitions or {})
        table[spelling["definitions"]] = definitions
        if "name" in spelling and _ITEM_ID.fullmatch(table[spelling["name"]]):
            table[spelling["name"]] = successor.name


def _in_sections(text: str, key: str, changes: Successors) -> str:
    """Each section is edited by itself, since tomlkit gathers the sections of one name that stand apart."""
    sections = list(_SECTION.finditer(text))
    for place in sorted(changes, reverse=True):
        section, successor = sections[place], changes[place]
        before, after = text[: section.start()], text[section.end() :]
        if successor is None:
            text = re.sub(r"(?<=\n)\r?\n\Z", "", before) + after
        else:
            text = before + _in_a_list(section[0], key, {0: successor}) + after
    return text


def _in_a_list(text: str, key: str, changes: Successors) -> str:
    document = tomlkit.parse(text)
    tables = document.item(key)
    assert isinstance(tables, tomlkit.items.Array | tomlkit.items.AoT)
    _apply(changes, tables)
    return document.as_string()
