"""Keep what was withheld from a dashboard where it belongs.

A withheld value may go wherever its card goes. It may not change its key, its card's type, or anything that says
where it is sent. A placeholder that the client wrote gets its value back on the same terms, or is refused.
"""

import re
from collections import defaultdict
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

    @property
    def serial(self) -> int | None:
        """Return the serial number of its value. One that the client wrote is plain text, and has none."""
        return self.text.serial if isinstance(self.text, WithheldValue) else None


def restore(before: Config, after: Config) -> None:
    """Give each placeholder that the client wrote into `after` its value, and refuse any that is out of place."""
    originals = list(_placeholders(before))
    uses = {original.serial: original.use for original in originals}
    still_there = set()
    written = []
    for placeholder in list(_placeholders(after)):
        if placeholder.serial is None:
            written.append(placeholder)
        elif uses.get(placeholder.serial) == placeholder.use:
            still_there.add(placeholder.serial)
        else:
            where = pointer(placeholder.path)
            raise InvalidArgument(f"The patch would put the withheld value at {where} to a new use.", _HINT)

    missing = [original for original in originals if original.serial not in still_there]
    for likeness in (_whole_card, _own_keys):
        missing, written = _pair(after, missing, written, likeness)
    for placeholder in written:
        _put(after, placeholder.path, _the_only(placeholder, missing, originals).text)
    _require_no_hidden_copies(after)


def is_as_shown(before: Config, after: Config) -> bool:
    """Tell whether both read the same, and have the very same withheld values in the same places."""
    return _serials(before) == _serials(after) and canonical(before) == canonical(after)


def _serials(config: Config) -> dict[Path, int]:
    return {path: text.serial for path, text in texts(config) if isinstance(text, WithheldValue)}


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
    """Return all that decides what is done with the value at this path of a part.

    One of Home Assistant's cards does the same with an address whatever else it has. Of a custom card, and of what is
    sent with an action, nobody can say, so their other keys count too.
    """
    key = str(path[0])
    bound: Config = {key: part.own[key]}
    if not part.is_layout:
        bound["type"] = part.type
        if part.is_custom or _SENT_ON.search(key):
            for name, value in part.own.items():
                is_a_gesture = name.endswith("_action") and name != "perform_action"
                if not is_a_gesture and not is_about_looks(name):
                    bound[name] = value
    return canonical([without_blanks(bound), path, part.slot if part.is_layout else None, _readers(part)])


def _readers(part: DashboardPart) -> list[str]:
    """Return the templates that can read a part. A card's are given its whole configuration, with the cards in it."""
    readers = []
    for holder in part.lineage():
        if holder.is_layout:
            continue
        for _, text in texts(holder.own):
            if is_template(text) and _READS_ITS_CARD.search(text):
                readers.append(text)
    return sorted(readers)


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
    """Fill written placeholders from missing ones whose cards are alike, and return what is left of both lists.

    Look-alikes keep their order, and are filled only if all of them come back.
    """
    missing_groups, written_groups = _grouped(missing, likeness), _grouped(written, likeness)
    still_missing, still_written = [], []
    for key in missing_groups | written_groups:
        olds, news = missing_groups.get(key, []), written_groups.get(key, [])
        if len(olds) == len(news):
            for old, new in zip(olds, news, strict=True):
                _put(after, new.path, old.text)
        else:
            still_missing += olds
            still_written += news
    return still_missing, still_written


def _grouped(
    placeholders: Sequence[_Placeholder], likeness: Callable[[DashboardPart], Json]
) -> dict[tuple[bytes, bytes], list[_Placeholder]]:
    """Return placeholders by their use and the likeness of their card."""
    looks = {}
    groups = defaultdict(list)
    for placeholder in placeholders:
        card = placeholder.holder
        if card not in looks:
            looks[card] = canonical(without_blanks(likeness(card)))
        groups[placeholder.use, looks[card]].append(placeholder)
    return groups


def _the_only(written: _Placeholder, *pools: Sequence[_Placeholder]) -> _Placeholder:
    """Return the only placeholder of the same use, from the first pool that has any.

    Real values are never compared, or the answer would tell whether two secrets are the same.
    """
    where = pointer(written.path)
    for pool in pools:
        alike = [original for original in pool if original.use == written.use]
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


def _require_no_hidden_copies(after: Config) -> None:
    """Refuse a copy of a hidden card. The client cannot know what it does, and no check of new cards can see in it."""
    seen = set()
    for path, text in texts(after):
        if isinstance(text, WithheldValue) and text.is_a_part:
            if text.serial in seen:
                raise InvalidArgument(f"{pointer(path)} would be a copy of a card that this client cannot see.", _HINT)
            seen.add(text.serial)
