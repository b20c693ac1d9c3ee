"""Put back what was withheld from a definition when it was shown.

A placeholder is filled only inside a step that comes back exactly as it was shown, wherever among the steps it now
stands. So a secret keeps its service, target and key, and cannot be sent anywhere else. What cannot be matched for
certain is refused: a placeholder is never saved.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import orjson

from ambient_bridge.control.editing.parts import every_part, inner_keys, own_parts
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.model import is_template
from ambient_bridge.home.routines.redacting import redact_definition
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import REDACTED, SHORTENED, Json

_VARIABLES = ("variables", "trigger_variables")
_TEMPLATES_SEE = ("trigger", "platform", "for_each", "event", *_VARIABLES)
_HINT = "Send that step exactly as ha_get_automation shows it, or replace every placeholder in it with a real value."


@dataclass(frozen=True, slots=True)
class StepPart:
    """Some keys of one step."""

    value: Definition
    restored: bool


@dataclass(slots=True)
class Withheld:
    """The parts of the saved versions of an automation, by how they look to this caller."""

    home: VisibleHome
    versions: Sequence[Definition]
    _real: dict[bytes, list[Definition]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        for version in reversed(self.versions):
            found: dict[bytes, list[Definition]] = defaultdict(list)
            for part in every_part(version, root=True):
                found[_key(redact_definition(part, self.home))].append(part)
            self._real |= found

    def filled(
        self, submitted: Definition, spell: Callable[[StepPart], Definition] = lambda part: part.value
    ) -> Definition:
        """`spell` gives each part its final form."""
        filling = _Filling(self._real, self._in_order(submitted), spell)
        whole = filling.step(submitted, "", root=True)
        self._require_no_new_reader(filling.parts)
        return whole

    def _in_order(self, submitted: Definition) -> dict[str, Definition]:
        """By path. In the automation's own lists, look-alikes keep their order while all of them are still there."""
        paired: dict[str, Definition] = {}
        for key in inner_keys(submitted) if self.versions else ():
            old, new = (_steps_in(definition, key) for definition in (self.versions[0], submitted))
            alike: dict[bytes, list[Definition]] = defaultdict(list)
            for step in old.values():
                alike[_key(redact_definition(step, self.home))].append(step)
            for shown, steps in alike.items():
                places = [place for place, step in new.items() if _key(step) == shown and _has_placeholder(step)]
                if len(places) == len(steps):
                    paired |= {f"/{key}/{place}": step for place, step in zip(places, steps, strict=True)}
        return paired

    def _require_no_new_reader(self, parts: Sequence[StepPart]) -> None:
        """A template can read variables and the trigger, and so whatever was put back into them."""
        if not any(_in_reach_of_templates(part.value, self.home) for part in parts if part.restored):
            return
        names = {"trigger", "wait", "repeat"}.union(*map(_variable_names, self.versions))
        known = {_key(part) for version in self.versions for part in every_part(version, root=True)}
        new = (part.value for part in parts if not part.restored and _key(part.value) not in known)
        words = {
            word for part in new for text in _texts(part) if is_template(text) for word in re.findall(r"\w+", text)
        }
        if read := sorted(words & names):
            raise InvalidArgument(
                f"A new or changed template reads `{read[0]}`, which may hold a value that was withheld.",
                "Leave such templates as they are, or have the owner make this change in Home Assistant.",
            )


@dataclass(slots=True)
class _Filling:
    real: dict[bytes, list[Definition]]
    paired: dict[str, Definition]
    spell: Callable[[StepPart], Definition]
    parts: list[StepPart] = field(default_factory=list)

    def step(self, step: Definition, path: str, *, root: bool = False) -> Definition:
        if path in self.paired:
            return self._take(StepPart(self.paired[path], restored=True))
        if not root and (whole := self._sure(step)):
            return whole
        done: Definition = {}
        for part in own_parts(step, root):
            done |= self._own(part, path.strip("/") or next(iter(part)))
        for key in inner_keys(step):
            done |= self._sure({key: step[key]}) or {key: self._steps(step[key], f"{path}/{key}")}
        return {key: done[key] for key in step if key in done} | done

    def _steps(self, steps: Json, path: str) -> Json:
        if isinstance(steps, list):
            return [self._steps(item, f"{path}/{number}") for number, item in enumerate(steps)]
        if isinstance(steps, dict):
            return self.step(steps, path)
        # A condition may be just a template.
        return self._own({"condition": steps}, path.strip("/"))["condition"]

    def _own(self, part: Definition, where: str) -> Definition:
        if not _has_placeholder(part):
            return self._take(StepPart(part, restored=False))
        if found := self._sure(part):
            return found
        if _key(part) in self.real:
            raise InvalidArgument(
                f"{where} looks the same as another step with withheld values, so which one it is cannot be told.",
                "Leave the list that holds it as it is, or replace its placeholders with real values.",
            )
        raise InvalidArgument(f"{where} holds a placeholder, and is not as the saved automation has it.", _HINT)

    def _sure(self, shown: Definition) -> Definition | None:
        """The real part, where only one looks like this."""
        candidates = self.real.get(_key(shown), []) if _has_placeholder(shown) else []
        return self._take(StepPart(candidates[0], restored=True)) if len(set(map(_key, candidates))) == 1 else None

    def _take(self, part: StepPart) -> Definition:
        self.parts.append(part)
        return self.spell(part)


def _steps_in(definition: Definition, key: str) -> dict[int, Definition]:
    steps = definition.get(key)
    return {
        place: step for place, step in enumerate(steps if isinstance(steps, list) else ()) if isinstance(step, dict)
    }


def _in_reach_of_templates(restored: Definition, home: VisibleHome) -> bool:
    own = (own for part in every_part(restored) for own in own_parts(part, root=False))
    return any(part != redact_definition(part, home) for part in own if any(key in part for key in _TEMPLATES_SEE))


def _variable_names(version: Definition) -> set[str]:
    found = (part.get(key) for part in every_part(version, root=True) for key in _VARIABLES)
    return {name for variables in found if isinstance(variables, dict) for name in variables}


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _has_placeholder(value: Json) -> bool:
    return any(mark in text for text in _texts(value) for mark in (REDACTED, SHORTENED, SOMETHING_HIDDEN))


def _key(value: Json) -> bytes:
    return orjson.dumps(_without_blanks(value), option=orjson.OPT_SORT_KEYS)


def _without_blanks(value: Json) -> Json:
    """The hub's editor writes `metadata: {}` and `data: {}`, which mean nothing and which a model leaves out."""
    if isinstance(value, dict):
        return {key: _without_blanks(item) for key, item in value.items() if item != {}}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value
