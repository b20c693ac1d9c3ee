"""A plan: the steps of a request, all that would follow from each, and the policy's verdict on every effect.

`making.py` makes one. A plan's `digest` and `outline` are stored with approvals, so what goes into them, and in which
order, is a stored format.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import orjson

from ambient_bridge.approvals.schedule import Timing, WayBack
from ambient_bridge.contract.operations import Outcome
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.home.actions import MANAGING
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest

_CONFIGURATION_LOCK = "(the configuration)"


@dataclass(frozen=True, slots=True)
class Judged:
    """An effect with the policy's verdict on it."""

    effect: Effect
    verdict: Verdict
    hidden: bool = False
    """Whether the policy hides the effect's subject from the caller."""
    left_out: str | None = None
    """Why it will not happen, although the rest of the request may."""
    entailed: bool = False
    """Whether it is one of its step's `entails`, which are judged but not done now."""

    @property
    def left_out_as(self) -> Outcome:
        """Return the outcome of an effect that is left out."""
        if self.left_out == ALREADY_SO:
            return Outcome.UNCHANGED
        return Outcome.SKIPPED

    @property
    def happens_now(self) -> bool:
        """Tell whether sending the request does this, and not an automation that reacts to it or a later run."""
        return not (self.left_out or self.entailed or self.effect.knock_on)


@dataclass(frozen=True, slots=True)
class PlannedStep:
    """A step with its judged effects."""

    step: Step
    effects: tuple[Judged, ...]
    """The step's own effect, and then what follows from it. A step that is left out has only its own."""

    @property
    def left_out(self) -> str | None:
        """Return why the step will not be sent with the rest of the request, or None if it will."""
        return self.effects[0].left_out

    @property
    def decision(self) -> Decision:
        """Return the strictest decision on any of its effects."""
        return strictest(judged.verdict.decision for judged in self.effects)

    def counted_ids(self, context: PlanContext) -> set[str]:
        """Return the IDs of the subjects that count towards `max_entities` and `max_writes_per_minute`."""
        ids = set()
        if self.step.is_counted:
            for judged in self.effects:
                if judged.happens_now and context.policy.counts(judged.effect):
                    ids.add(judged.effect.subject.id)
        return ids


@dataclass(frozen=True)
class Plan:
    """What a request would do to the home as it is in `context`, and whether the policy lets it."""

    context: PlanContext
    request: Request
    steps: tuple[PlannedStep, ...]
    notes: tuple[str, ...] = ()
    """Sentences for the caller, such as what a name was taken to mean, or what could not be checked."""
    refusal: str | None = None
    """Why it is denied as a whole, whatever the verdicts on its effects."""
    dormant: frozenset[str] = frozenset()
    """The IDs of the disabled automations that it would set off, were they enabled."""
    timing: Timing | None = None
    """The times that the request asks for, if it is for later or for a while."""
    way_back: "Plan | None" = None
    """For a request with a `duration`, the plan that puts its devices back afterwards."""
    ways: tuple[WayBack, ...] = ()
    """In a plan that is another's `way_back`, what is stored in order to put each device back."""

    @cached_property
    def active(self) -> tuple[PlannedStep, ...]:
        """Return the steps that are not left out."""
        return tuple(planned for planned in self.steps if not planned.left_out)

    @cached_property
    def effects(self) -> tuple[Judged, ...]:
        """Return the effects of all its steps, in the order of the steps."""
        effects: list[Judged] = []
        for planned in self.steps:
            effects.extend(planned.effects)
        return tuple(effects)

    @property
    def all_effects(self) -> tuple[Judged, ...]:
        """Return its effects, and then those of putting it back."""
        if self.way_back:
            return self.effects + self.way_back.effects
        return self.effects

    @cached_property
    def decision(self) -> Decision:
        """Return the decision on the whole request: the strictest on any step that it sends, now or to put it back."""
        if self.refusal:
            return Decision.DENY
        steps = self.active
        if self.way_back:
            steps += self.way_back.active
        return strictest(planned.decision for planned in steps)

    @property
    def is_for_later(self) -> bool:
        """Tell whether it waits for a time or a state, and is not to be sent now."""
        return self.timing is not None and self.timing.is_for_later

    @cached_property
    def moved(self) -> frozenset[str]:
        """Return the IDs of the subjects that sending it changes."""
        return frozenset(judged.effect.subject.id for judged in self.effects if judged.happens_now)

    @cached_property
    def weight(self) -> int:
        """Return how many entities it counts as, for `max_entities` and `max_writes_per_minute`."""
        ids: set[str] = set()
        for planned in self.steps:
            ids |= planned.counted_ids(self.context)
        return len(ids)

    @cached_property
    def held(self) -> frozenset[str]:
        """Return the keys to lock while it is sent, so that no other write touches the same things.

        The dormant automations are among them, because the decision rests on their staying disabled. All edits share
        one key, because two harmless edits may together loosen a rule.
        """
        keys = self.moved | self.dormant
        if self.is_an_edit:
            keys |= {_CONFIGURATION_LOCK}
        return keys

    @cached_property
    def is_an_edit(self) -> bool:
        """Tell whether it edits Home Assistant's configuration."""
        return any(planned.step.effect.change.action in MANAGING for planned in self.active)

    def refused(self, why: str | None) -> "Plan":
        """Return the plan denied as a whole for this reason, or unchanged if there is none."""
        if not why:
            return self
        return replace(self, refusal=why)

    @property
    def calls(self) -> list[ServiceCall]:
        """Return the calls that it would send to Home Assistant."""
        calls = []
        for planned in self.active:
            for move in planned.step.moves:
                calls.append(move.call)
        return calls

    @property
    def missing_codes(self) -> dict[str, str]:
        """Return the names, by entity ID, of the devices whose code the owner has to type."""
        names = {}
        for planned in self.active:
            if self.context.lacks_code(planned.step):
                device = planned.step.effect.subject
                names[device.id] = device.name
        return names

    @cached_property
    def digest(self) -> str:
        """Return the hash that an approval covers.

        Two plans have the same digest only when they do the same things, by the same paths and under the same rules.
        """
        effects = []
        for judged in self._active_effects():
            effect, verdict = judged.effect, judged.verdict
            what = (effect.subject.id, effect.change.action, dict(effect.change.values))
            path = (effect.via, effect.knock_on, effect.basis)
            effects.append((*what, *path, verdict.decision, verdict.rules))

        extras = [judged.effect.subject.id for judged in self.effects if judged.verdict.deferred]
        if self.timing is not None:
            extras.append(self._arguments_as_worded())
            extras.append(self.way_back.digest if self.way_back else "")
        return self._hash(effects, extras)

    @cached_property
    def outline(self) -> str:
        """Return a hash like `digest`, but without the verdicts, so that an approval can survive a new trust rule."""
        effects = set()
        for judged in self._active_effects():
            effect, change = judged.effect, judged.effect.change
            path = (effect.via, effect.knock_on, effect.basis, effect.step_service)
            effects.add(repr((effect.subject.id, change.action.value, sorted(change.values.items()), path)))

        extras = []
        if self.timing is not None:
            extras.append(self._arguments_as_worded())
            extras.append(self.way_back.outline if self.way_back else "")
        return self._hash(sorted(effects), extras)

    def _active_effects(self) -> Iterator[Judged]:
        return (judged for judged in self.effects if not judged.left_out)

    def _arguments_as_worded(self) -> str:
        """Return what stands for the times in a hash. With the words, a repeat of `delay: 20m` joins its approval."""
        return repr(self.request.arguments())

    def _hash(self, effects: Sequence[object], extras: Sequence[str]) -> str:
        """Hash these effects and extras together with the plan's calls and all the text that the owner is shown."""
        calls = [(call.service, call.entity_id, dict(call.data), dict(call.private)) for call in self.calls]
        texts = [planned.step.detail for planned in self.active]
        for planned in self.active:
            texts.extend(planned.step.warnings)
        texts.extend(extras)
        return hashlib.sha256(orjson.dumps([effects, calls, texts], option=orjson.OPT_SORT_KEYS)).hexdigest()
