"""What is known at one place in a template: its names, its namespaces and its output so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from jinja2 import nodes

from ambient_bridge.home.templates.builtins.vocabulary import GLOBALS, STATE_READERS
from ambient_bridge.home.templates.members import EMPTY_TEXT, FAILED, UNDEFINED, UNKNOWN, Abstract, members
from ambient_bridge.home.templates.parsing import ParsedTemplate
from ambient_bridge.home.templates.tally import Tally
from ambient_bridge.home.templates.text import concatenate
from ambient_bridge.home.templates.values import join, without

Namespaces: TypeAlias = Mapping[int, Mapping[str, Abstract]]
"""The attributes of each namespace, by the number of its handle. A change makes a new mapping."""
Evaluator: TypeAlias = Callable[[nodes.Node, "Frame"], Abstract]
MacroCall: TypeAlias = Callable[["Frame", list[Abstract], dict[str, Abstract]], Abstract]


@dataclass(slots=True)
class TemplateScope:
    """What all the frames of one evaluation share."""

    tally: Tally
    parsed: ParsedTemplate
    variables: Mapping[str, Abstract]
    others: Abstract
    macros: list[MacroCall] = field(default_factory=list)
    namespaces_made: int = 0


@dataclass(slots=True)
class LoopExits:
    """The frames in which the body of a loop is left early."""

    breaks: list["Frame"] = field(default_factory=list)
    continues: list["Frame"] = field(default_factory=list)


@dataclass(slots=True)
class Frame:
    """One place in a template, over all the ways that lead to it."""

    scope: TemplateScope
    names: dict[str, Abstract]
    namespaces: Namespaces
    output: Abstract = EMPTY_TEXT
    top_names: dict[str, Abstract] | None = None
    """Inside a loop, a block or a macro: the names of the template's top level, which macros see."""
    exits: LoopExits | None = None

    def copy(self) -> "Frame":
        """Return the frame for one branch."""
        return Frame(self.scope, dict(self.names), self.namespaces, self.output, self.top_names, self.exits)

    def inner(self) -> "Frame":
        """Return the frame for a body that has its own names and its own output."""
        top_names = self.names if self.top_names is None else self.top_names
        return Frame(self.scope, dict(self.names), self.namespaces, EMPTY_TEXT, top_names)

    def write(self, text: Abstract) -> None:
        """Add to the output. Home Assistant strips that of the top level, so it need not start with white space."""
        self.output = concatenate(self.scope.tally, self.output, text, trim=self.top_names is None)

    def is_global(self, name: str) -> bool:
        """Tell whether a name surely is one of Home Assistant's own."""
        return name in GLOBALS and name not in self.names and name not in self.scope.variables

    def look_up(self, name: str) -> Abstract:
        """Return the value of a name."""
        value = self.names.get(name)
        if value is not None:
            return value
        scope = self.scope
        scope.tally.variables.add(name)
        value = scope.variables.get(name)
        if name in GLOBALS and (value is None or UNDEFINED in members(value)):
            # A function that is passed around may be called with anything.
            scope.tally.everything |= name in STATE_READERS
            return UNKNOWN
        value = without(scope.others if value is None else value, FAILED)
        # Jinja hides an outer variable from a body if the level around that body sets the name later on.
        return join(value, UNDEFINED) if self.top_names is not None and name in scope.parsed.assigned else value


def merge_frames(frames: Sequence[Frame]) -> Frame | None:
    """Return the frame in which several ways meet, or None if there is no way."""
    if len(frames) < 2:
        return frames[0] if frames else None
    merged, tally = frames[0].copy(), frames[0].scope.tally
    for name in {name for frame in frames for name in frame.names}:
        values = [frame.look_up(name) for frame in frames]
        tally.spend(len(values) / 8)
        merged.names[name] = values[0] if all(value is values[0] for value in values) else tally.merge(*values)
    for frame in frames[1:]:
        merged.namespaces = merge_namespaces(tally, merged.namespaces, frame.namespaces)
    merged.output = tally.merge(*{frame.output for frame in frames})
    return merged


def merge_namespaces(tally: Tally, first: Namespaces, second: Namespaces) -> Namespaces:
    """Return the namespaces as they are after either of two ways."""
    if first is second:
        return first
    merged = {**first, **second}
    tally.spend(len(merged) / 8)
    for number in first.keys() & second.keys():
        one, other = first[number], second[number]
        if one is not other:
            pairs = {name: (one.get(name, UNDEFINED), other.get(name, UNDEFINED)) for name in {*one, *other}}
            tally.spend(len(pairs) / 4)
            merged[number] = {name: old if old is new else tally.merge(old, new) for name, (old, new) in pairs.items()}
    return merged
