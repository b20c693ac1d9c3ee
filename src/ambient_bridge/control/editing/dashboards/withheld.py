"""Keep what was withheld from a dashboard where it belongs.

A withheld value may go wherever its card goes. It may not change its key, its card's type, or anything that says
where it is sent. A placeholder that the client wrote gets its value back on the same terms, or is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.dashboards.parts import (
    Config,
    DashboardPart,
    Path,
    canonical,
    is_about_looks,
    nodes,
    pointer,
    texts,
    without_blanks,
)
from ambient_bridge.home.dashboards.showing import WithheldValue, has_placeholder
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.redaction import Json

_READS_ITS_CARD = re.compile(r"\bconfig\b(?!\.entity\b)")
_SENT_ON = re.compile(r"data$|_action$|^target$|^features$")
_HINT = (
    "Leave such a card as ha_get_dashboard shows it, but for its name and looks, and use `move` to move it. "
    "Or replace each placeholder in it with a real value."
)


@dataclass(frozen=True, slots=True)
class _Placeholder:
    text: str
    path: Path
    use: bytes
    """All that decides what is done with the value."""
    holder: DashboardPart
    """The card that tells it from others of the same use."""


def restore(before: Config, after: Config) -> None:
    """Give each placeholder that the client wrote into `after` its value, and refuse any that is out of place."""
    originals, present = list(_placeholders(before)), list(_placeholders(after))
    uses = {id(one.text): one.use for one in originals}
    kept = [one for one in present if isinstance(one.text, WithheldValue)]
    for one in kept:
        if uses.get(id(one.text)) != one.use:
            raise InvalidArgument(f"The patch would put the withheld value at {pointer(one.path)} to a new use.", _HINT)

    still_there = {id(one.text) for one in kept}
    missing = [one for one in originals if id(one.text) not in still_there]
    written = [one for one in present if not isinstance(one.text, WithheldValue)]
    for likeness in (_whole_card, _own_keys):
        missing, written = _pair(after, missing, written, likeness)
    for one in written:
        _put(after, one.path, _the_only(one, missing, originals).text)
    _require_no_more_hidden(after)


def is_as_shown(before: Config, after: Config) -> bool:
    """Tell whether both read the same, and have the very same withheld values in the same places."""
    old, new = (
        {path: id(text) for path, text in texts(one) if isinstance(text, WithheldValue)} for one in (before, after)
    )
    return old == new and canonical(before) == canonical(after)


def _placeholders(config: Config) -> Iterator[_Placeholder]:
    for path, item in nodes(config):
        if isinstance(item, dict) and any(map(has_placeholder, item)):
            raise InvalidArgument(f"A key at {pointer(path) or 'the root'} is a placeholder.", _HINT)
    for part in DashboardPart(config).walk():
        for path, text in texts(part.own):
            if not has_placeholder(text):
                continue
            if isinstance(part.value, dict):
                yield _Placeholder(text, (*part.path, *path), _use(part, path), part)
            else:
                assert part.parent
                use = canonical([part.slot, part.value, path, _readers(part)])
                yield _Placeholder(text, (*part.path, *path[1:]), use, part.parent)


def _use(part: DashboardPart, path: Path) -> bytes:
    """One of Home Assistant's cards does the same with an address whatever else it has. Of others, nobody can say."""
    key = str(path[0])
    bound: Config = {key: part.own[key]}
    if not part.is_layout:
        bound["type"] = part.type
        if part.type.startswith("custom:") or _SENT_ON.search(key):
            others = (name for name in part.own if name == "perform_action" or not name.endswith("_action"))
            bound |= {name: part.own[name] for name in others if not is_about_looks(name)}
    return canonical([without_blanks(bound), path, part.slot if part.is_layout else None, _readers(part)])


def _readers(part: DashboardPart) -> list[str]:
    """A card's templates are given its whole configuration, with all the cards within it."""
    found = (text for holder in part.lineage() if not holder.is_layout for _, text in texts(holder.own))
    return sorted(text for text in found if is_template(text) and _READS_ITS_CARD.search(text))


def _whole_card(holder: DashboardPart) -> Json:
    return holder.value


def _own_keys(holder: DashboardPart) -> Json:
    return holder.own


def _pair(
    after: Config,
    missing: Sequence[_Placeholder],
    written: Sequence[_Placeholder],
    likeness: Callable[[DashboardPart], Json],
) -> tuple[list[_Placeholder], list[_Placeholder]]:
    """Look-alikes keep their order while all of them come back. Return what is left of both lists."""
    looks = {holder: canonical(without_blanks(likeness(holder))) for holder in {o.holder for o in (*missing, *written)}}
    groups: dict[tuple[bytes, bytes], tuple[list[_Placeholder], list[_Placeholder]]] = defaultdict(lambda: ([], []))
    for side, placeholders in enumerate((missing, written)):
        for one in placeholders:
            groups[one.use, looks[one.holder]][side].append(one)
    still_missing, still_written = [], []
    for olds, news in groups.values():
        if len(olds) == len(news):
            for old, new in zip(olds, news, strict=True):
                _put(after, new.path, old.text)
        else:
            still_missing += olds
            still_written += news
    return still_missing, still_written


def _the_only(written: _Placeholder, *pools: Sequence[_Placeholder]) -> _Placeholder:
    """Real values are never compared, or the answer would tell whether two secrets are the same."""
    where = pointer(written.path)
    for pool in pools:
        alike = [one for one in pool if one.use == written.use]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise InvalidArgument(f"The placeholder at {where} could stand for several withheld values.", _HINT)
    raise InvalidArgument(f"{where} holds a placeholder, and its card is not as the dashboard has it.", _HINT)


def _put(config: Config, path: Path, value: Json) -> None:
    holder: Any = config
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value


def _require_no_more_hidden(after: Config) -> None:
    """The client cannot know what such a card does, and nothing that checks a new card can look into it."""
    seen: Counter[int] = Counter()
    for path, text in texts(after):
        if isinstance(text, WithheldValue) and text.is_a_part:
            seen[id(text)] += 1
            if seen[id(text)] > 1:
                raise InvalidArgument(f"{pointer(path)} would be a copy of a card that this client cannot see.", _HINT)
