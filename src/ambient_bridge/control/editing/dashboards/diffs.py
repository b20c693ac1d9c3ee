"""A dashboard's change as the owner reads it. What the client wrote is there in full, and the rest is folded."""

import re
from collections import Counter
from itertools import groupby

from ambient_bridge.control.editing.revising.diffs import diff_of
from ambient_bridge.home.dashboards.parts import Config, DashboardPart, canonical, holds_parts, nodes
from ambient_bridge.home.dashboards.showing import WithheldValue, shown
from ambient_bridge.redaction import REDACTED, Json, is_secret_key

_NEW_SECRET = "[a new secret]"
_FOLDED = "… unchanged"
_MOVED = re.compile(rf"^([+-]) *(?:- )+(?={_FOLDED})")
_LONGEST_UNFOLDED = 300
_NEIGHBOURS = 2
_CODE = re.compile(r"[\w-]+")


def for_the_owner(value: Json, key: str = "") -> Json:
    """Return a patched dashboard with what was hidden from the client, and without anyone's secrets."""
    if isinstance(value, WithheldValue):
        if value == REDACTED:
            return str(value)
        if value.is_a_part:
            key = "card"
        return shown({key: value.real})[key]
    if isinstance(value, dict):
        return {name: for_the_owner(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [for_the_owner(item, key) for item in value]
    is_a_code = isinstance(value, str | int) and not isinstance(value, bool) and _CODE.fullmatch(str(value))
    if is_a_code and is_secret_key(key):
        return _NEW_SECRET
    return value


def dashboard_diff(before: Config, after: Config) -> str:
    """Return a unified diff of two versions that may be shown."""
    old, new = _count_values(before), _count_values(after)
    # What occurs more often than it did is new somewhere, and is not folded.
    unchanged = {value for value, count in old.items() if new[value] == count}
    diff = diff_of({"dashboard": _folded(before, unchanged)}, {"dashboard": _folded(after, unchanged)})
    lines: list[str] = []
    for is_folded, group in groupby(diff.split("\n"), key=_is_folded_context):
        run = list(group)
        if is_folded and len(run) > 2 * _NEIGHBOURS + 1:
            indent = run[_NEIGHBOURS].partition("-")[0]
            run[_NEIGHBOURS:-_NEIGHBOURS] = [f"{indent}… and {len(run) - 2 * _NEIGHBOURS} more"]
        lines += run
    return "\n".join(map(_as_a_move, lines))


def _count_values(config: Config) -> Counter[bytes]:
    return Counter(canonical(value) for _, value in nodes(config))


def _is_folded_context(line: str) -> bool:
    """Tell whether a line of the diff stands for a folded part that stays where it is."""
    return line.startswith(" ") and f"- {_FOLDED}" in line


def _as_a_move(line: str) -> str:
    """Return a line that adds or removes a folded part worded as a move, and any other line as it is.

    A part is folded only where both versions have it equally often, so one that comes or goes has moved.
    """
    moved = _MOVED.match(line)
    if not moved:
        return line
    sign = moved[1]
    indent = " " * (line.index("- ", 1) - 1)
    words = "Moved to here" if sign == "+" else "Moved from here"
    summary = line[moved.end() :].removeprefix(_FOLDED)
    return f"{sign}{indent}{words}{summary}"


def _folded(value: Json, unchanged: set[bytes]) -> Json:
    """Return a value with one line in the place of each unchanged part, and of each long unchanged value."""
    if isinstance(value, list):
        return [_folded(item, unchanged) for item in value]
    if not isinstance(value, dict):
        return value
    folded: Config = {}
    for key, item in value.items():
        if holds_parts(key, item) and isinstance(item, list):
            folded[key] = [_folded_part(part, unchanged) for part in item]
            continue
        text = canonical(item)
        if len(text) > _LONGEST_UNFOLDED and text in unchanged:
            folded[key] = _FOLDED
        else:
            folded[key] = _folded(item, unchanged)
    return folded


def _folded_part(value: Json, unchanged: set[bytes]) -> Json:
    """Return an unchanged part as a line such as `… unchanged (tile light.desk)`, and fold within any other."""
    if canonical(value) not in unchanged:
        return _folded(value, unchanged)
    part = DashboardPart(value)
    name = part.label or part.own.get("entity") or part.own.get("path") or ""
    words = " ".join(f"{part.type} {name}".split())
    if not words:
        return _FOLDED
    # YAML would put quotes round a line with either of these.
    words = words.replace(": ", " ").replace(" #", " ")
    return f"{_FOLDED} ({words[:50]})"
