"""The table in which the owner reads many changes to names, rooms, labels, aliases and IDs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ambient_bridge.contract.operations import EffectReport, Outcome
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.phrases import capital, counted, listed


class Noun(StrEnum):
    """What a row is about."""

    ENTITY = "entity"
    DEVICE = "device"
    ROOM = "room"
    LABEL = "label"


class Aspect(StrEnum):
    """What a cell is about."""

    NAME = "name"
    ROOM = "room"
    LABELS = "labels"
    ALIASES = "aliases"
    ID = "ID"


@dataclass(frozen=True, slots=True)
class Cell:
    """One thing that changes, in the owner's words. An empty side means that there is none."""

    aspect: str
    before: list[str]
    after: list[str]
    new: list[str] = field(default_factory=list)
    """Those of `after` that the same request creates."""


@dataclass(frozen=True, slots=True)
class Row:
    """All that changes about one entity, device, room or label. It may name hidden things, so it is for the owner."""

    noun: str
    id: str
    """The ID of the effect's subject, such as `light.lamp` or `area.kitchen`."""
    name: str
    cells: list[Cell]
    place: str | None = None
    """Where it is now, unless a cell says so."""
    cautions: list[str] = field(default_factory=list)
    """What the owner must read before approving, in whole sentences."""
    extent: str | None = None
    """Sentences that warn of nothing: the entities that go with a device, and the routines that would control it."""

    @property
    def is_place(self) -> bool:
        """Whether it is about a room or a label, which is either created or deleted."""
        return self.noun in (Noun.ROOM, Noun.LABEL)

    @property
    def is_new(self) -> bool:
        """Whether it is about a room or a label that is created."""
        return self.is_place and not self.cells[0].before


_PLURALS: dict[str, str] = {Aspect.NAME: "names", Aspect.ROOM: "rooms", Aspect.ID: "IDs"}


def beyond_the_table(effects: Sequence[EffectReport], rows: Sequence[Row]) -> list[EffectReport]:
    """Return the effects that a table does not tell of: what is left out, has gone wrong, or may follow."""
    if not rows:
        return list(effects)
    return [effect for effect in effects if not _is_in_the_table(effect)]


def _is_in_the_table(effect: EffectReport) -> bool:
    return effect.action in MANAGING and effect.outcome in (None, Outcome.VERIFIED, Outcome.UNCHANGED)


def row_line(row: Row) -> str:
    """Return a row as one line, without its cautions, such as `Lamp: room none → Pantry (new)`."""
    if row.is_new:
        return f"New {row.noun}: {row.name}"
    if row.is_place:
        return f"Delete the {row.noun}: {row.name}"
    heading = row.name
    if row.place:
        heading += f" ({row.place})"
    if row.noun == Noun.DEVICE:
        heading += " (device)"
    return f"{heading}: {'; '.join(map(_cell_words, row.cells))}"


def _cell_words(cell: Cell) -> str:
    after = []
    for text in cell.after:
        if text in cell.new:
            text += " (new)"
        after.append(text)
    return f"{cell.aspect} {', '.join(cell.before) or 'none'} → {', '.join(after) or 'none'}"


def row_text(row: Row) -> str:
    """Return all of a row as text, for where no table can be shown."""
    lines = [row_line(row)]
    for sentence in (*row.cautions, row.extent):
        if sentence:
            lines.append(f"  {sentence}")
    return "\n".join(lines)


def title_of(rows: Sequence[Row], *, undoes: bool = False) -> str:
    """Return the question that a table asks, such as `Give 40 entities their rooms?`. It quotes no new name."""
    changed, added, deleted = [], [], []
    for row in rows:
        if row.is_new:
            added.append(row)
        elif row.is_place:
            deleted.append(row)
        else:
            changed.append(row)
    clauses = []
    if changed:
        clauses.append(_clause_on_changes(changed, undoes))
    if added:
        clauses.append(f"add {_how_many(added)}")
    if deleted:
        clauses.append(f"delete {_how_many(deleted)}")
    return capital(", and ".join(clauses)) + "?"


def _clause_on_changes(rows: Sequence[Row], undoes: bool) -> str:
    """Return what is done to these entities and devices, such as `rename Lamp` or `tidy 12 entities`."""
    cells = []
    for row in rows:
        cells += row.cells
    changed = {cell.aspect for cell in cells}
    aspects = [aspect for aspect in Aspect if aspect in changed]
    words: Sequence[str]
    if len(rows) == 1:
        things = rows[0].name
        rooms = "its room"
        words = aspects
    else:
        things = _how_many(rows)
        rooms = "their rooms"
        words = [_PLURALS.get(aspect, aspect) for aspect in aspects]
    if not undoes and aspects == [Aspect.NAME]:
        return f"rename {things}"
    if not undoes and aspects == [Aspect.ROOM] and all(cell.after for cell in cells):
        return f"give {things} {rooms}"
    if len(aspects) > 2:
        return f"{'put back' if undoes else 'tidy'} {things}"
    return f"{'put back' if undoes else 'change'} the {listed(words, 'and')} of {things}"


def _how_many(rows: Sequence[Row]) -> str:
    """Return a count for each noun, such as `3 entities and 1 device`."""
    counts = Counter(row.noun for row in rows)
    phrases = []
    for noun in Noun:
        if counts[noun]:
            phrases.append(counted(counts[noun], noun).replace("entitys", "entities"))
    return listed(phrases, "and")
