"""One change of `ha_organize`, as a caller writes it, and what is wrong with it whatever the home is like."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import Field

from ambient_bridge.contract.arguments import Arguments, Name
from ambient_bridge.errors import Ambiguous, InvalidArgument, NotFound, Unsupported
from ambient_bridge.home.phrases import listed

_ENTITY_ID = re.compile(r"(?!.*__)[a-z0-9][a-z0-9_]*(?<!_)\.[a-z0-9][a-z0-9_]*(?<!_)")
_HOW_TO_CLEAR = 'To take away a name, an area or the aliases, list it in clear, as in "clear": ["area"].'


class TidyChange(Arguments):
    """What is to change about one entity or one device."""

    entity_id: Name | None = None
    device: Name | None = None
    name: Name | None = None
    area: Name | None = None
    add_labels: list[Name] = Field(default_factory=list)
    remove_labels: list[Name] = Field(default_factory=list)
    aliases: list[Name] = Field(default_factory=list, description="Replaces them")
    new_entity_id: Name | None = None
    clear: list[Literal["name", "area", "aliases"]] = Field(default_factory=list)

    def require_sense(self) -> None:
        """Raise `InvalidArgument` if no home could take this change."""
        if bool(self.entity_id) == bool(self.device):
            raise InvalidArgument("It needs either entity_id or device.")
        if not self.model_dump(exclude_defaults=True, exclude={"entity_id", "device"}):
            raise InvalidArgument("There is nothing to change.", f"A blank counts as left out. {_HOW_TO_CLEAR}")
        for field in self.clear:
            if getattr(self, field):
                raise InvalidArgument(f"It both sets and clears the {field}.")
        if self.device and (self.aliases or self.new_entity_id or "aliases" in self.clear):
            raise InvalidArgument("A device has no aliases and no entity ID.", "Give those to its entities.")
        if self.new_entity_id and not _ENTITY_ID.fullmatch(self.new_entity_id.lower()):
            raise InvalidArgument(
                f"{self.new_entity_id!r} is not an entity ID.",
                "One is a domain, a dot, and words of a-z and 0-9 joined by single underscores: light.desk_lamp.",
            )
        if (self.area or "").lower() in ("none", "null"):
            raise InvalidArgument(f"{self.area!r} is no name for an area.", _HOW_TO_CLEAR)

    def texts(self) -> list[tuple[str, str]]:
        """Return each text that the hub would store, after the word for what it is."""
        texts = [("name", self.name or ""), ("area", self.area or "")]
        texts += [("label", label) for label in self.add_labels]
        texts += [("alias", alias) for alias in self.aliases]
        return texts


def changes_in_words(numbers: Iterable[int]) -> str:
    """Return `Change 2`, or `Changes 2, 3 and 7`. It leaves none out."""
    words = [str(number) for number in sorted(numbers)]
    noun = "Changes" if len(words) > 1 else "Change"
    return f"{noun} {listed(words, 'and')}"


@contextmanager
def blaming(number: int) -> Iterator[None]:
    """Put the number of a change, counted from 1, before any error that is about it."""
    try:
        yield
    except (Ambiguous, InvalidArgument, NotFound, Unsupported) as error:
        raise type(error)(f"Change {number}: {error.message}", error.hint, candidates=error.candidates) from None
