"""From a request to a judged plan. Planning reads the hub and changes nothing."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import orjson

from ambient_bridge.approvals.schedule import Timing, WayBack
from ambient_bridge.contract.operations import UNAVAILABLE, Outcome
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import expand
from ambient_bridge.control.planning.naming import require_whole_names, resolution_notes
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.planning.request import Request
from ambient_bridge.control.planning.steps import ALREADY_SO, Step
from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.changes import ServiceCall
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.home.subjects import as_entity
from ambient_bridge.policy.rules import RuleType

_NEEDS_CODE = "it needs a code, which the owner types"
_CONFIGURATION = "(the configuration)"


@dataclass(frozen=True, slots=True)
class Judged:
    effect: Effect
    verdict: Verdict
    hidden: bool = False
    left_out: str | None = None
    """Why it will not happen, although the rest of the request may."""
    entailed: bool = False

    @property
    def left_out_as(self) -> Outcome:
        """Return the outcome of an effect that is left out."""
        return Outcome.UNCHANGED if self.left_out == ALREADY_SO else Outcome.SKIPPED

    @property
    def happens_now(self) -> bool:
        return not (self.left_out or self.entailed or self.effect.knock_on)


@dataclass(frozen=True, slots=True)
class PlannedStep:
    step: Step
    effects: tuple[Judged, ...]
    """Its own effect, then what follows from it."""

    @property
    def left_out(self) -> str | None:
        return self.effects[0].left_out

    @property
    def decision(self) -> Decision:
        return strictest(judged.verdict.decision for judged in self.effects)


@dataclass(frozen=True)
class Plan:
    context: PlanContext
    request: Request
    steps: tuple[PlannedStep, ...]
    notes: tuple[str, ...] = ()
    refusal: str | None = None
    """Why it is denied as a whole, whatever the verdicts on its effects."""
    dormant: frozenset[str] = frozenset()
    timing: Timing | None = None
    way_back: "Plan | None" = None
    """For a request with a `duration`, the plan that puts it back."""
    ways: tuple[WayBack, ...] = ()
    """In such a plan, what is stored of it."""

    @cached_property
    def active(self) -> tuple[PlannedStep, ...]:
        return tuple(step for step in self.steps if not step.left_out)

    @cached_property
    def effects(self) -> tuple[Judged, ...]:
        return tuple(judged for step in self.steps for judged in step.effects)

    @property
    def all_effects(self) -> tuple[Judged, ...]:
        """Its effects, and then those of putting it back."""
        return (*self.effects, *self.way_back.effects) if self.way_back else self.effects

    @cached_property
    def decision(self) -> Decision:
        if self.refusal:
            return Decision.DENY
        steps = (*self.active, *self.way_back.active) if self.way_back else self.active
        return strictest(step.decision for step in steps)

    @property
    def is_for_later(self) -> bool:
        """Whether it waits for a time or a state, and is not to be sent now."""
        return self.timing is not None and self.timing.is_for_later

    @cached_property
    def moved(self) -> frozenset[str]:
        """The entities that it changes."""
        return frozenset(judged.effect.subject.id for judged in self.effects if judged.happens_now)

    @cached_property
    def weight(self) -> int:
        """How many entities it counts as, for `max_entities` and `max_writes_per_minute`."""
        return len(_counted(self.context, self.steps))

    @cached_property
    def held(self) -> frozenset[str]:
        """What no other write may touch meanwhile. The verdict rests on the dormant automations staying disabled."""
        return self.moved | self.dormant | ({_CONFIGURATION} if self.is_an_edit else frozenset())

    @cached_property
    def is_an_edit(self) -> bool:
        """Whether it edits the configuration. Edits take turns, since two harmless ones may together loosen a rule."""
        return any(planned.step.effect.change.action in MANAGING for planned in self.active)

    def refused(self, why: str | None) -> "Plan":
        return replace(self, refusal=why) if why else self

    @property
    def calls(self) -> list[ServiceCall]:
        return [move.call for planned in self.active for move in planned.step.moves]

    @property
    def missing_codes(self) -> dict[str, str]:
        steps = (planned.step for planned in self.active if _lacks_code(self.context, planned.step))
        return {step.effect.subject.id: step.effect.subject.name for step in steps}

    @cached_property
    def digest(self) -> str:
        """Equal for two plans only when they do the same things, by the same paths and under the same rules."""
        effects = [
            (e.subject.id, e.change.action, dict(e.change.values), e.via, e.knock_on, e.basis, v.decision, v.rules)
            for e, v in ((judged.effect, judged.verdict) for judged in self.effects if not judged.left_out)
        ]
        deferred = [judged.effect.subject.id for judged in self.effects if judged.verdict.deferred]
        return self._hash_with(effects, [*deferred, *self._later(lambda back: back.digest)])

    @cached_property
    def outline(self) -> str:
        """Equal for two plans that do the same things by the same paths, whatever the policy says of them."""
        effects = set()
        for effect in (judged.effect for judged in self.effects if not judged.left_out):
            change = effect.change
            path = (effect.via, effect.knock_on, effect.basis, effect.step_service)
            effects.add(repr((effect.subject.id, change.action.value, sorted(change.values.items()), path)))
        return self._hash_with(sorted(effects), self._later(lambda back: back.outline))

    def _later(self, hash_of: Callable[["Plan"], str]) -> list[str]:
        """The times count as they were worded, so that a repeat of `in 20 minutes` joins its approval."""
        if self.timing is None:
            return []
        return [repr(self.request.arguments()), hash_of(self.way_back) if self.way_back else ""]

    def _hash_with(self, effects: Sequence[object], besides: Sequence[str]) -> str:
        calls = [(call.service, call.entity_id, dict(call.data), dict(call.private)) for call in self.calls]
        warnings = [warning for planned in self.active for warning in planned.step.warnings]
        details = [*(planned.step.detail for planned in self.active), *warnings, *besides]
        return hashlib.sha256(orjson.dumps([effects, calls, details], option=orjson.OPT_SORT_KEYS)).hexdigest()


async def make_plan(context: PlanContext, request: Request) -> Plan:
    await give_way()
    context = replace(context, home=replace(context.home, resolutions=[]))
    return await plan_steps(context, request, await request.draft(context))


async def plan_steps(context: PlanContext, request: Request, steps: Sequence[Step]) -> Plan:
    """Steps are sent at once, so an automation that one of them enables may hear any other."""
    enabled: frozenset[str] = frozenset()
    while True:
        plan = await _plan(context, request, steps, enabled)
        effects = (judged.effect for step in plan.active for judged in step.effects)
        woken = plan.dormant & {effect.subject.id for effect in effects if effect.change.action is Action.ENABLE}
        if woken <= enabled:
            return _with_names(plan)
        enabled |= woken


def _with_names(plan: Plan) -> Plan:
    """The names of a request answer for every plan that is made in its context, and so for putting back too."""
    context, resolutions = plan.context, plan.context.home.resolutions
    if not resolutions:
        return plan
    for planned in plan.active:
        require_whole_names(context, resolutions, [judged.effect for judged in planned.effects if not judged.left_out])
    return replace(plan, notes=(*resolution_notes(context.home, resolutions), *plan.notes))


async def _plan(context: PlanContext, request: Request, steps: Sequence[Step], enabled: frozenset[str]) -> Plan:
    planned: list[PlannedStep] = []
    notes: dict[str, None] = {}
    moved: set[str] = set()
    dormant: frozenset[str] = frozenset()
    most = context.policy.max_entities
    for step in steps:
        if step.skip:
            planned.append(PlannedStep(step, (Judged(step.effect, Verdict(Decision.ALLOW), left_out=step.skip),)))
            continue
        expansion = await expand(context, step, enabled)
        judged = []
        for each in _judge(context, step, expansion.effects):
            judged.append(each)
            await give_way()
        planned.append(_leave_out(PlannedStep(step, tuple(judged)), context.is_ahead))
        notes |= dict.fromkeys(expansion.notes)
        dormant |= expansion.dormant
        moved |= _counted(context, planned[-1:])
        if len(moved) > most:
            break
    return Plan(context, request, tuple(planned), tuple(notes), _refusal(context, planned, len(moved)), dormant)


def _counted(context: PlanContext, steps: Iterable[PlannedStep]) -> set[str]:
    counts = context.policy.counts
    effects = (judged for planned in steps if planned.step.is_counted for judged in planned.effects)
    return {judged.effect.subject.id for judged in effects if judged.happens_now and counts(judged.effect)}


def too_many(most: int, subject: str = "It") -> str:
    return f"{subject} would change more than {most} entities, which is the policy's max_entities."


def _refusal(context: PlanContext, planned: Sequence[PlannedStep], moved: int) -> str | None:
    if context.policy.missing and _hides_by_name(context):
        return "No write is made until the owner has repaired the policy."
    if missing := context.policy.missing:
        return f"No write is made until the policy is fixed: {'; '.join(missing)}"
    if moved > context.policy.max_entities:
        return too_many(context.policy.max_entities)
    if not any(step.left_out in (None, _why_futile(step.step)) or not _for_policy(step) for step in planned):
        return "Nothing there is plainly allowed to do that." if planned else "Nothing there can do that."
    return None


def _hides_by_name(context: PlanContext) -> bool:
    """Tell whether a name that is gone may be that of something which is hidden from this client."""
    hides = (rule for rule in context.policy.of_type(RuleType.HIDE) if rule.applies_to(context.caller.name))
    return any(rule.entities or rule.areas or rule.floors or rule.labels or rule.excepted_areas for rule in hides)


def _for_policy(planned: PlannedStep) -> bool:
    return planned.step.swept or planned.step.effect.within != ()


def _judge(context: PlanContext, step: Step, following: Sequence[Effect]) -> Iterator[Judged]:
    own, others = step.effect, following
    # The expansion may have more to say of the step's own effect.
    if following and replace(following[0], asks=own.asks, basis=own.basis, trustable=own.trustable) == own:
        own, *others = following
    own = asking_for_its_code(context, step, own)
    seen = set()
    for entailed, effects in ((False, (own, *others)), (True, step.entails)):
        for effect in effects:
            verdict = context.decide(effect)
            if effect is own and step.denial:
                verdict = _denied_too(verdict, step.denial)
            hidden = effect.subject.id in context.home.hidden
            change = effect.change
            key = (effect.subject.id, change.action, str(change.values), effect.via, effect.knock_on, effect.basis)
            # Steps that a different trust would cover stay apart.
            cause = (effect.step_service, effect.unseen, effect.trustable) if effect.unseen else None
            if (key, cause, verdict, entailed, effect.certain) not in seen:
                seen.add((key, cause, verdict, entailed, effect.certain))
                yield Judged(effect, verdict, hidden, entailed=entailed)


def _denied_too(verdict: Verdict, denial: Verdict) -> Verdict:
    """Where the rules deny the change itself, that is the first thing to say of it."""
    return verdict if verdict.decision is Decision.DENY else denial


def asking_for_its_code(context: PlanContext, step: Step, own: Effect) -> Effect:
    """Return a step's own effect, as one that asks whatever the rules say if the owner has to type a code."""
    return replace(own, asks=own.asks or _NEEDS_CODE, trustable=False) if _lacks_code(context, step) else own


def _lacks_code(context: PlanContext, step: Step) -> bool:
    known = step.effect.subject.id in context.hub.settings.device_codes
    return not known and any(move.needs_code for move in step.moves)


def _leave_out(planned: PlannedStep, is_ahead: bool) -> PlannedStep:
    """A denial by name stands. Otherwise what is swept up, or unavailable, does not hold up the rest."""
    own, decision = planned.effects[0], planned.decision
    if planned.step.swept and decision is not Decision.ALLOW:
        worst = next(judged for judged in planned.effects if judged.verdict.decision is decision)
        verdict = Verdict(decision) if worst.hidden else Verdict(decision, worst.verdict.rules)
        why = (
            "The policy denies it."
            if decision is Decision.DENY
            else "It needs the owner's approval: ask for it by name."
        )
        return PlannedStep(planned.step, (replace(own, verdict=verdict, left_out=why),))
    if is_ahead and not (planned.step.swept and planned.step.futile):
        return planned
    if decision is not Decision.DENY and (futile := _why_futile(planned.step)):
        return PlannedStep(planned.step, (replace(own, left_out=futile),))
    return planned


def _why_futile(step: Step) -> str | None:
    """An edit or a note is made in the hub and needs no device."""
    entity = step.effect.subject
    needs_it = any(type(move.call) is ServiceCall and move.call.entity_id == entity.id for move in step.moves)
    return UNAVAILABLE if needs_it and not as_entity(entity).available else step.futile
