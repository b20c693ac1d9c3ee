"""How a routine's definition looks to one client. Reading and saving must agree on this, so both ask here."""

from collections.abc import Set
from dataclasses import dataclass, field

import orjson

from ambient_bridge.control.editing.withholding.parts import (
    assembled,
    comparable,
    fingerprint,
    inner_keys,
    own_parts,
    steps_in_input,
    with_input,
)
from ambient_bridge.home.routines.redacting import MOST_DEPTH, redact_definition, redact_known
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json


def mark_of(part: Definition) -> bytes:
    """Return a part's mark: the bytes by which it is recognised, also after the hub has renewed its spelling."""
    return fingerprint(comparable(part, root=False))


@dataclass(frozen=True, slots=True)
class Viewer:
    """A client, with what is hidden from it and what it knows already."""

    home: VisibleHome
    known: Set[bytes] = frozenset()
    """The marks of the parts whose text is no secret to it."""
    _looks: dict[bytes, Definition] = field(default_factory=dict, repr=False)
    """A cache of how each part is shown, since saving looks at each many times."""

    def look(self, step: Definition, *, root: bool = False) -> Definition:
        """Return a definition, a step or a part as the client is shown it."""
        return self._step(step, root, 0)

    def _step(self, step: Definition, root: bool, depth: int) -> Definition:
        if depth >= MOST_DEPTH:
            return _mapping(redact_definition(step, self.home))
        parts = [self._part(part, depth) for part in own_parts(step, root or len(step) == 1)]
        for key in inner_keys(step):
            parts.append({key: self._steps(step[key], depth + 1)})
        return assembled(step, parts)

    def _steps(self, steps: Json, depth: int) -> Json:
        if isinstance(steps, list):
            return [self._steps(item, depth) for item in steps]
        if isinstance(steps, dict):
            return self._step(steps, False, depth)
        return self._part({"condition": steps}, depth)["condition"]

    def _part(self, part: Definition, depth: int) -> Definition:
        key = orjson.dumps(part)
        if key not in self._looks:
            self._looks[key] = self._redacted(part, depth)
        return self._looks[key]

    def _redacted(self, part: Definition, depth: int) -> Definition:
        if self.known and mark_of(part) in self.known:
            return _mapping(redact_known(part, self.home))
        shown = _mapping(redact_definition(part, self.home))
        steps = steps_in_input(part)
        if steps and steps_in_input(shown):
            return with_input(shown, self._steps(steps["sequence"], depth + 1))
        return shown


def _mapping(shown: Json) -> Definition:
    assert isinstance(shown, dict)
    return shown
