"""Put back what was withheld from a definition when it was shown.

A placeholder is filled only inside a part that comes back exactly as it was shown, wherever among the steps it now
stands. So a secret keeps its service, target and key, and cannot be sent anywhere else, except to a phone (see
`recipients.py`). What cannot be matched for certain is refused: a placeholder is never saved.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from ambient_bridge.control.editing.withholding.parts import (
    assembled,
    every_part,
    fingerprint,
    has_placeholder,
    inner_keys,
    own_parts,
    smallest_parts,
    steps_in_input,
    with_input,
)
from ambient_bridge.control.editing.withholding.recipients import (
    message_mark,
    phone_of,
    readdressed,
    without_recipients,
)
from ambient_bridge.control.editing.withholding.secret_flow import Versions, require_no_new_flow
from ambient_bridge.control.editing.withholding.viewer import Viewer
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.routines.folding import Path, Unfolded, unfolded
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.edits import Definition
from ambient_bridge.redaction import Json

_ByLook: TypeAlias = dict[bytes, list[Definition]]

_HINT = (
    "Send that part exactly as it was shown to you. A notification may also go to a notify.mobile_app_ action, if "
    "nothing else in it changes. For any other change, ask the user what each placeholder in it should say, or have "
    "the owner make the change in Home Assistant. Nothing was saved."
)


@dataclass(frozen=True, slots=True)
class StepPart:
    """Some keys of one step."""

    value: Definition
    restored: bool
    """Its values are those of the saved definition."""
    new_phone: str | None = field(default=None, kw_only=True)
    """The action or the device ID of the phone to which a withheld message now goes."""


@dataclass(slots=True)
class Withheld:
    """The parts of a saved automation or script, by how they look to this caller."""

    home: VisibleHome
    versions: Sequence[Definition]
    """As the hub has loaded it, and then as its file has it. Values are put back only from the file's."""
    _real: _ByLook = field(default_factory=dict)
    known: Set[bytes] = field(default=frozenset(), kw_only=True)
    """See `known_parts`."""
    defaults: Mapping[str, Json] = field(default_factory=dict, kw_only=True)
    """Those of the inputs of the saved version's blueprint."""
    _viewer: Viewer = field(init=False)

    def __post_init__(self) -> None:
        self._viewer = Viewer(self.home, self.known)
        self._real = _by_look(self._viewer, self._saved)

    def unfolded(self, submitted: Definition) -> Definition:
        """Return a definition with the parts that were left out of a long answer written out, still redacted."""
        return unfolded(submitted, self._viewer.look(self._saved, root=True))

    def filled(
        self, submitted: Definition, spell: Callable[[StepPart], Definition] = lambda part: part.value
    ) -> Definition:
        """Return a definition with its withheld values put back. `spell` gives each part its final form."""
        submitted, saved = self.unfolded(submitted), self._saved
        added = _looks_in(submitted) - _looks_in(self._viewer.look(saved, root=True))
        filling = _Filling(self._viewer, saved, self._real, added.keys(), lambda part: part.value)
        edited = filling.whole(submitted)
        expanded = next((version for version in self.versions if "use_blueprint" not in version), None)
        require_no_new_flow(self._viewer, Versions(saved, expanded, submitted, edited), self.defaults)
        return replace(filling, spell=spell).whole(submitted)

    @property
    def _saved(self) -> Definition:
        instances = [version for version in self.versions if "use_blueprint" in version]
        return (instances or self.versions or [{}])[-1]


@dataclass(frozen=True, slots=True)
class _Filling:
    viewer: Viewer
    saved: Definition
    real: _ByLook
    added: Set[bytes]
    """The looks that the submitted version has more often than the saved one. Any other part has at most moved."""
    spell: Callable[[StepPart], Definition]

    def whole(self, submitted: Definition, path: str = "") -> Definition:
        return self._step(submitted, self.saved, path, root=True)

    def _step(self, step: Definition, was: Definition, path: str, *, root: bool = False) -> Definition:
        """`was` is the saved step that this one has come from, and is empty where that cannot be told."""
        own: _ByLook = defaultdict(list)
        for part in own_parts(was, root):
            own[fingerprint(self.viewer.look(part))].append(part)
        parts = [self._own(part, own, path.strip("/") or _name_of(part)) for part in own_parts(step, root)]
        for key in inner_keys(step):
            earlier = was.get(key, was.get(f"{key}s", was.get(key.removesuffix("s"))))
            parts.append({key: self._steps(step[key], earlier, f"{path}/{key}")})
        return assembled(step, parts)

    def _steps(self, steps: Json, were: Json, path: str) -> Json:
        new, old = _as_steps(steps), _as_steps(were)
        origins = self._origins(new, old) if has_placeholder(steps) else {}
        filled: list[Json] = []
        for place, item in enumerate(steps if isinstance(steps, list) else [steps]):
            where = f"{path}/{place}" if isinstance(steps, list) else path
            done = self._step(new[place], origins.get(place) or self._only_one_like(new[place]), where)
            filled.append(done if isinstance(item, dict) else done["condition"])
        return filled if isinstance(steps, list) else filled[0]

    def _origins(self, new: Sequence[Definition], old: Sequence[Definition]) -> dict[int, Definition]:
        """Return, by position, the saved step that each step of a list has come from, where that is certain."""
        shown = [self.viewer.look(step) for step in old]
        now, then = [fingerprint(step) for step in new], [fingerprint(step) for step in shown]
        left = dict(enumerate(old))
        origins: dict[int, Definition] = {}
        for place, step in enumerate(new):
            if isinstance(step, Unfolded) and (origin := self._saved_step(step.path, now[place])):
                origins[place] = origin
                left.pop(next((at for at, other in left.items() if other is origin), -1), None)
        if len(now) == len(then) and sum(one != other for one, other in zip(now, then, strict=True)) <= 1:
            return dict(enumerate(old)) | origins

        def pair_look_alikes(now: Sequence[bytes], then: Sequence[bytes]) -> None:
            """They keep their order while all of them are still there."""
            for look in set(now):
                places = [place for place in range(len(new)) if now[place] == look and place not in origins]
                earlier = [at for at in left if then[at] == look]
                if len(places) == len(earlier):
                    origins.update({place: left.pop(at) for place, at in zip(places, earlier, strict=True)})

        pair_look_alikes(now, then)
        pair_look_alikes(_whoever_is_notified(new), _whoever_is_notified(shown))
        changed = [place for place in range(len(new)) if place not in origins and has_placeholder(new[place])]
        if len(changed) == len(left) == 1:
            origins[changed[0]] = left.popitem()[1]
        return origins

    def _saved_step(self, path: Path, look: bytes) -> Definition:
        found: Json = self.saved
        for key in path:
            if isinstance(found, list) and key.isdigit() and int(key) < len(found):
                found = found[int(key)]
            else:
                found = found.get(key) if isinstance(found, dict) else None
        return next((step for step in self.real.get(look, ()) if step is found), {})

    def _own(self, part: Definition, own: _ByLook, where: str) -> Definition:
        look = fingerprint(part)
        if not has_placeholder(part):
            return self.spell(StepPart(part, restored=look in self.real))
        if found := _only_one(own.get(look, ())):
            return self.spell(StepPart(found, restored=True))
        if look in self.added and (found := self._for_another_phone(part, own)):
            return self.spell(StepPart(found, restored=True, new_phone=phone_of(found)))
        if found := self._only_one_like(part):
            return self.spell(StepPart(found, restored=True))
        if look not in self.real and (found := self._for_another_phone(part, self.real)):
            return self.spell(StepPart(found, restored=True, new_phone=phone_of(found)))
        if given := self._steps_of_input(part, where):
            return given
        if look in self.real:
            raise InvalidArgument(
                f"{where} looks the same as another step with withheld values, so which one it is cannot be told.",
                "Leave the list that holds it as it is, or replace its placeholders with real values.",
            )
        raise InvalidArgument(f"{where} holds a placeholder, and is not as the saved definition has it.", _HINT)

    def _for_another_phone(self, part: Definition, among: _ByLook) -> Definition:
        """Return the only notification that looks like this part but for its recipient, sent to this part's phone."""
        if not phone_of(part):
            return {}
        mark = message_mark(part)
        notifications = (saved for parts in among.values() for saved in parts if message_mark(saved))
        alike = [saved for saved in notifications if message_mark(self.viewer.look(saved)) == mark]
        return _only_one([readdressed(saved, part) for saved in alike])

    def _steps_of_input(self, part: Definition, where: str) -> Definition | None:
        """Fill the steps that a blueprint is given, from those of the same input of the same blueprint alone."""
        steps = steps_in_input(part)
        for earlier in own_parts(self.saved, root=True) if steps else ():
            were = steps_in_input(earlier)
            if steps and were and with_input(earlier, None) == with_input(part, None):
                filling = replace(self, saved=were, real=_by_look(self.viewer, were))
                return with_input(part, filling.whole(steps, where)["sequence"])
        return None

    def _only_one_like(self, shown: Definition) -> Definition:
        return _only_one(self.real.get(fingerprint(shown), ())) if has_placeholder(shown) else {}


def _by_look(viewer: Viewer, saved: Definition) -> _ByLook:
    found: _ByLook = defaultdict(list)
    for part in every_part(saved, root=True):
        found[fingerprint(viewer.look(part))].append(part)
    return dict(found)


def _looks_in(shown: Definition) -> Counter[bytes]:
    return Counter(map(fingerprint, smallest_parts(shown, root=True)))


def _whoever_is_notified(steps: Iterable[Definition]) -> list[bytes]:
    return [fingerprint(without_recipients(step)) for step in steps]


def _only_one(candidates: Sequence[Definition]) -> Definition:
    return candidates[0] if len(set(map(fingerprint, candidates))) == 1 else {}


def _as_steps(steps: Json) -> list[Definition]:
    """A list of one may be written without the list, and a condition may be just a template."""
    listed = steps if isinstance(steps, list) else [] if steps is None else [steps]
    return [step if isinstance(step, dict) else {"condition": step} for step in listed]


def _name_of(part: Definition) -> str:
    key, value = next(iter(part.items()))
    named = value.get("input", value) if isinstance(value, dict) else None
    return f"{key}/{next(iter(named))[:60]}" if isinstance(named, dict) and named else key
