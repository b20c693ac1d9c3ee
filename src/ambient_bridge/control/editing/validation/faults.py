"""What is wrong with a definition that Home Assistant would save all the same, and what comes of that.

The real value behind a placeholder is never checked, as an error would tell of it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from ambient_bridge.errors import BridgeError, InvalidArgument, NotFound

TRY_AGAIN = "Correct the definition and try again. Nothing was saved."

_MOST_TOLD = 5


class FaultType(Enum):
    """What a fault is about."""

    ACTION = auto()
    ENTITY = auto()
    PLACE = auto()
    """An area, a floor, a label or a device."""
    VALUE = auto()
    """Something that exists, and is used as it cannot be."""


@dataclass(frozen=True, slots=True)
class Fault:
    """One mistake in a definition. Two are equal when they are the same mistake, wherever they stand."""

    type: FaultType
    name: str
    """The word that is at fault, as it was written."""
    message: str
    is_harmless: bool = False
    """It is worth a note, and is no reason to refuse."""
    hint: str = field(default=TRY_AGAIN, compare=False)
    candidates: Callable[[], list[str]] = field(default=list, compare=False)
    """Finds what may have been meant. It is called only for the fault that is raised."""
    always_runs: bool = field(default=False, compare=False)
    """It is in a step that stands in no branch."""


def refuse_new(faults: Iterable[Fault], saved: Iterable[Fault] = ()) -> list[str]:
    """Raise for the faults that the saved version does not have too, and return a note on each of the others."""
    distinct = dict.fromkeys(faults)
    old = set(saved)
    new, notes = [], []
    for fault in distinct:
        if fault.is_harmless:
            notes.append(fault.message)
        elif fault in old:
            notes.append(f"{fault.message} It was so before, and stays.")
        else:
            new.append(fault)
    if new:
        raise _error(new)
    return bounded(notes)


def bounded(sentences: list[str]) -> list[str]:
    """Return the first few of some sentences about faults, and one that counts the rest."""
    distinct = list(dict.fromkeys(sentences))
    if len(distinct) <= _MOST_TOLD:
        return distinct
    return [*distinct[:_MOST_TOLD], f"More faults are not listed: {len(distinct) - _MOST_TOLD}."]


def _error(faults: list[Fault]) -> BridgeError:
    first = faults[0]
    error = InvalidArgument if first.type is FaultType.VALUE else NotFound
    return error(" ".join(bounded([fault.message for fault in faults])), first.hint, candidates=first.candidates())
