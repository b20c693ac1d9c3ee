"""The table in which the owner reads many changes to names, rooms, labels, aliases and IDs."""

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
    """As the effect has it."""
    name: str
    cells: list[Cell]
    place: str | None = None
    """Where it is now, unless a cell says so."""
    cautions: list[str] = field(default_factory=list)
    """Whole sentences."""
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
    as_tabled = (None, Outcome.VERIFIED, Outcome.UNCHANGED)
    return [effect for effect in effects if effect.action not in MANAGING or effect.outcome not in as_tabled]


def row_line(row: Row) -> str:
    """Return a row as one line, without its cautions, such as `Lamp: room none → Pantry (new)`."""
    if row.is_place:
        return f"{'New' if row.is_new else 'Delete the'} {row.noun}: {row.name}"
    changes = []
    for cell in row.cells:
        after = [f"{text} (new)" if text in cell.new else text for text in cell.after]
        changes.append(f"{cell.aspect} {', '.join(cell.before) or 'none'} → {', '.join(after) or 'none'}")
    asides = [row.place] if row.place else []
    asides += ["device"] if row.noun == Noun.DEVICE else []
    return f"{row.name}{''.join(f' ({aside})' for aside in asides)}: {'; '.join(changes)}"


def row_text(row: Row) -> str:
    """Return all of a row as text, for where no table can be shown."""
    return "\n".join([row_line(row), *(f"  {sentence}" for sentence in (*row.cautions, row.extent) if sentence)])


def title_of(rows: Sequence[Row], *, undoes: bool = False) -> str:
    """Return the question that a table asks, such as `Give 40 entities their rooms?`. It quotes no new name."""
    things = [row for row in rows if not row.is_place]
    clauses = [_changing(things, undoes)] if things else []
    for verb, is_new in (("add", True), ("delete", False)):
        if places := _how_many([row for row in rows if row.is_place and row.is_new is is_new]):
            clauses.append(f"{verb} {places}")
    return capital(", and ".join(clauses)) + "?"


def _changing(rows: Sequence[Row], undoes: bool) -> str:
    cells = [cell for row in rows for cell in row.cells]
    aspects = [aspect for aspect in Aspect if any(cell.aspect == aspect for cell in cells)]
    is_one = len(rows) == 1
    things = rows[0].name if is_one else _how_many(rows)
    if not undoes and aspects == [Aspect.NAME]:
        return f"rename {things}"
    if not undoes and aspects == [Aspect.ROOM] and all(cell.after for cell in cells):
        return f"give {things} {'its room' if is_one else 'their rooms'}"
    if aspects[2:]:
        return f"{'put back' if undoes else 'tidy'} {things}"
    words = [aspect if is_one else _PLURALS.get(aspect, aspect) for aspect in aspects]
    return f"{'put back' if undoes else 'change'} the {listed(words, 'and')} of {things}"


def _how_many(rows: Sequence[Row]) -> str:
    counts = ((noun, sum(row.noun == noun for row in rows)) for noun in Noun)
    return listed([counted(count, noun).replace("entitys", "entities") for noun, count in counts if count], "and")
