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
        key = "card" if value.is_a_part else key
        return shown({key: value.real})[key] if value != REDACTED else str(value)
    if isinstance(value, dict):
        return {name: for_the_owner(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [for_the_owner(item, key) for item in value]
    is_a_code = isinstance(value, str | int) and not isinstance(value, bool) and _CODE.fullmatch(str(value))
    return _NEW_SECRET if is_a_code and is_secret_key(key) else value


def dashboard_diff(before: Config, after: Config) -> str:
    """Return a unified diff of two versions that may be shown."""
    old, new = (Counter(canonical(item) for _, item in nodes(version)) for version in (before, after))
    # What occurs more often than it did is new somewhere, and is not folded.
    unchanged = {value for value, count in old.items() if new[value] == count}
    lines = diff_of(*({"dashboard": _folded(version, unchanged)} for version in (before, after))).split("\n")
    kept: list[str] = []
    for is_folded, group in groupby(lines, key=lambda line: line.startswith(" ") and f"- {_FOLDED}" in line):
        run = list(group)
        if is_folded and len(run) > 2 * _NEIGHBOURS + 1:
            indent = run[_NEIGHBOURS].partition("-")[0]
            run[_NEIGHBOURS:-_NEIGHBOURS] = [f"{indent}… and {len(run) - 2 * _NEIGHBOURS} more"]
        kept += run
    return "\n".join(map(_as_a_move, kept))


def _as_a_move(line: str) -> str:
    """A part is folded only where both versions have it equally often, so one that comes or goes has moved."""
    if not (moved := _MOVED.match(line)):
        return line
    indent = " " * (line.index("- ", 1) - 1)
    words = "Moved to here" if moved[1] == "+" else "Moved from here"
    return f"{moved[1]}{indent}{words}{line[moved.end() :].removeprefix(_FOLDED)}"


def _folded(value: Json, unchanged: set[bytes]) -> Json:
    if isinstance(value, list):
        return [_folded(item, unchanged) for item in value]
    if not isinstance(value, dict):
        return value
    found: Config = {}
    for key, item in value.items():
        if holds_parts(key, item) and isinstance(item, list):
            found[key] = [_summary(one) if canonical(one) in unchanged else _folded(one, unchanged) for one in item]
        elif len(whole := canonical(item)) > _LONGEST_UNFOLDED and whole in unchanged:
            found[key] = _FOLDED
        else:
            found[key] = _folded(item, unchanged)
    return found


def _summary(value: Json) -> str:
    part = DashboardPart(value)
    words = " ".join(f"{part.type} {part.label or part.own.get('entity') or part.own.get('path') or ''}".split())
    return f"{_FOLDED} ({words.replace(': ', ' ').replace(' #', ' ')[:50]})" if words else _FOLDED
