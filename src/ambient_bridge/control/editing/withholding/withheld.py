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
    as_steps,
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
"""Saved parts by their look, which is the fingerprint of a part as the client is shown it."""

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


def _as_it_is(part: StepPart) -> Definition:
    return part.value


@dataclass(slots=True)
class Withheld:
    """The parts of a saved automation or script, by how they look to this caller."""

    home: VisibleHome
    versions: Sequence[Definition]
    """As the hub has loaded it, and then as its file has it. Values are put back only from the file's."""
    _real: _ByLook = field(default_factory=dict)
    known: Set[bytes] = field(default=frozenset(), kw_only=True)
    """The marks of the parts that are no secret to this caller. See `known_parts`."""
    defaults: Mapping[str, Json] = field(default_factory=dict, kw_only=True)
    """The default of each input of the saved version's blueprint."""
    _viewer: Viewer = field(init=False)

    def __post_init__(self) -> None:
        self._viewer = Viewer(self.home, self.known)
        self._real = _by_look(self._viewer, self._saved)

    def unfolded(self, submitted: Definition) -> Definition:
        """Return a definition with the parts that were left out of a long answer written out, still redacted."""
        return unfolded(submitted, self._viewer.look(self._saved, root=True))

    def filled(self, submitted: Definition, spell: Callable[[StepPart], Definition] = _as_it_is) -> Definition:
        """Return a definition with its withheld values put back. `spell` gives each part its final form."""
        submitted = self.unfolded(submitted)
        saved = self._saved
        added = _looks_in(submitted) - _looks_in(self._viewer.look(saved, root=True))
        filling = _Filling(self._viewer, saved, self._real, added.keys(), _as_it_is)
        edited = filling.whole(submitted)
        require_no_new_flow(self._viewer, Versions(saved, self._expanded, submitted, edited), self.defaults)
        return replace(filling, spell=spell).whole(submitted)

    @property
    def _saved(self) -> Definition:
        """The version that values are put back from: the last one that uses a blueprint, or else just the last."""
        for version in reversed(self.versions):
            if "use_blueprint" in version:
                return version
        return self.versions[-1] if self.versions else {}

    @property
    def _expanded(self) -> Definition | None:
        """The first version that has its steps written out."""
        for version in self.versions:
            if "use_blueprint" not in version:
                return version
        return None


@dataclass(frozen=True, slots=True)
class _Filling:
    """One pass over a submitted definition. Throughout, an empty mapping means that nothing was found."""

    viewer: Viewer
    saved: Definition
    real: _ByLook
    added: Set[bytes]
    """The looks that the submitted version has more often than the saved one. Any other part has at most moved."""
    spell: Callable[[StepPart], Definition]

    def whole(self, submitted: Definition, path: str = "") -> Definition:
        """Return the definition with every placeholder filled. `path` says where it stands, for errors."""
        return self._step(submitted, self.saved, path, root=True)

    def _step(self, step: Definition, origin: Definition, path: str, *, root: bool = False) -> Definition:
        """Fill one step. `origin` is the saved step that it has come from, and is empty where that cannot be told."""
        origin_parts: _ByLook = defaultdict(list)
        for part in own_parts(origin, root):
            origin_parts[fingerprint(self.viewer.look(part))].append(part)
        parts = []
        for part in own_parts(step, root):
            parts.append(self._part(part, origin_parts, path.strip("/") or _name_of(part)))
        for key in inner_keys(step):
            # One version may say `action` where the other says `actions`.
            saved_steps = origin.get(key, origin.get(f"{key}s", origin.get(key.removesuffix("s"))))
            parts.append({key: self._steps(step[key], saved_steps, f"{path}/{key}")})
        return assembled(step, parts)

    def _steps(self, steps: Json, saved_steps: Json, path: str) -> Json:
        """Fill what a key such as `sequence` holds, and keep the form that it is written in."""
        new = as_steps(steps)
        origins = {}
        if has_placeholder(steps):
            origins = self._origins(new, as_steps(saved_steps))
        if not isinstance(steps, list):
            return self._step(new[0], origins.get(0) or self._only_one_like(new[0]), path)
        filled: list[Json] = []
        for position, step in enumerate(new):
            done = self._step(step, origins.get(position) or self._only_one_like(step), f"{path}/{position}")
            filled.append(done if isinstance(steps[position], dict) else done["condition"])
        return filled

    def _origins(self, new: Sequence[Definition], old: Sequence[Definition]) -> dict[int, Definition]:
        """Return, by position, the saved step that each step of a list has come from, where that is certain."""
        shown = [self.viewer.look(step) for step in old]
        new_looks, old_looks = list(map(fingerprint, new)), list(map(fingerprint, shown))
        origins = self._origins_of_unfolded(new, new_looks)
        if _differ_in_at_most_one(new_looks, old_looks):
            return dict(enumerate(old)) | origins

        unmatched = dict(enumerate(old))
        for origin in origins.values():
            for position, step in unmatched.items():
                if step is origin:
                    del unmatched[position]
                    break
        _pair_look_alikes(new_looks, old_looks, origins, unmatched)
        _pair_look_alikes(_looks_without_recipients(new), _looks_without_recipients(shown), origins, unmatched)
        changed = [at for at, step in enumerate(new) if at not in origins and has_placeholder(step)]
        if len(changed) == 1 and len(unmatched) == 1:
            _, origins[changed[0]] = unmatched.popitem()
        return origins

    def _origins_of_unfolded(self, steps: Sequence[Definition], looks: Sequence[bytes]) -> dict[int, Definition]:
        """Return, by position, the origins of the steps that were left out of a long answer. Those know their path."""
        origins = {}
        for position, step in enumerate(steps):
            if isinstance(step, Unfolded):
                origin = self._saved_step(step.path, looks[position])
                if origin:
                    origins[position] = origin
        return origins

    def _saved_step(self, path: Path, look: bytes) -> Definition:
        """Return the saved step at this path, if it has this look."""
        value: Json = self.saved
        for key in path:
            if isinstance(value, list) and key.isdigit() and int(key) < len(value):
                value = value[int(key)]
            elif isinstance(value, dict):
                value = value.get(key)
            else:
                return {}
        for step in self.real.get(look, ()):
            if step is value:
                return step
        return {}

    def _part(self, part: Definition, origin_parts: _ByLook, where: str) -> Definition:
        """Fill one part from the step that it has come from, or else from anywhere in the saved definition."""
        look = fingerprint(part)
        if not has_placeholder(part):
            return self.spell(StepPart(part, restored=look in self.real))
        if found := _only_one(origin_parts.get(look, ())):
            return self.spell(StepPart(found, restored=True))
        if look in self.added and (found := self._for_another_phone(part, origin_parts)):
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
        candidates = []
        for saved_parts in among.values():
            for saved in saved_parts:
                if message_mark(saved) and message_mark(self.viewer.look(saved)) == mark:
                    candidates.append(readdressed(saved, part))
        return _only_one(candidates)

    def _steps_of_input(self, part: Definition, where: str) -> Definition | None:
        """Fill the steps that a blueprint is given, from those of the same input of the same blueprint alone."""
        steps = steps_in_input(part)
        if not steps:
            return None
        for saved_part in own_parts(self.saved, root=True):
            saved_steps = steps_in_input(saved_part)
            if saved_steps and with_input(saved_part, None) == with_input(part, None):
                filling = replace(self, saved=saved_steps, real=_by_look(self.viewer, saved_steps))
                return with_input(part, filling.whole(steps, where)["sequence"])
        return None

    def _only_one_like(self, shown: Definition) -> Definition:
        """Return the only saved part that a part with placeholders can stand for."""
        if not has_placeholder(shown):
            return {}
        return _only_one(self.real.get(fingerprint(shown), ()))


def _by_look(viewer: Viewer, saved: Definition) -> _ByLook:
    found: _ByLook = defaultdict(list)
    for part in every_part(saved, root=True):
        found[fingerprint(viewer.look(part))].append(part)
    return dict(found)


def _looks_in(shown: Definition) -> Counter[bytes]:
    return Counter(map(fingerprint, smallest_parts(shown, root=True)))


def _looks_without_recipients(steps: Iterable[Definition]) -> list[bytes]:
    return [fingerprint(without_recipients(step)) for step in steps]


def _differ_in_at_most_one(new_looks: Sequence[bytes], old_looks: Sequence[bytes]) -> bool:
    if len(new_looks) != len(old_looks):
        return False
    return sum(new != old for new, old in zip(new_looks, old_looks, strict=True)) <= 1


def _pair_look_alikes(
    new_looks: Sequence[bytes],
    old_looks: Sequence[bytes],
    origins: dict[int, Definition],
    unmatched: dict[int, Definition],
) -> None:
    """Move saved steps from `unmatched` to `origins`. Look-alikes keep their order while all of them are there."""
    for look in set(new_looks):
        new_positions = [at for at, other in enumerate(new_looks) if other == look and at not in origins]
        old_positions = [at for at in unmatched if old_looks[at] == look]
        if len(new_positions) == len(old_positions):
            for new, old in zip(new_positions, old_positions, strict=True):
                origins[new] = unmatched.pop(old)


def _only_one(candidates: Sequence[Definition]) -> Definition:
    """Return the first of the candidates if all of them say the same, and else an empty mapping."""
    if len(set(map(fingerprint, candidates))) == 1:
        return candidates[0]
    return {}


def _name_of(part: Definition) -> str:
    """Return how an error names a part at the top of a definition, such as `variables/door_code`."""
    key, value = next(iter(part.items()))
    if isinstance(value, dict):
        named = value.get("input", value)
        if isinstance(named, dict) and named:
            return f"{key}/{next(iter(named))[:60]}"
    return key
