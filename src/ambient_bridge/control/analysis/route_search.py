"""Try every request of one client, and keep those that reach a watched device."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from ambient_bridge.control.analysis import attempts, service_attempts
from ambient_bridge.control.analysis.attempts import Attempt
from ambient_bridge.control.analysis.clients import Whose
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.making import plan_steps
from ambient_bridge.control.planning.pace import give_way
from ambient_bridge.control.planning.plan import Judged, Plan
from ambient_bridge.control.planning.request import Request
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Verdict, strictest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import EVERYDAY, ROUTINES, Kind
from ambient_bridge.home.subjects import NonEntity, Subject

UNSEEN = NonEntity("(unseen)", name="Whatever the bridge cannot see")
_INTERFERING = (Action.STOP, Action.ENABLE, Action.DISABLE)


@dataclass(frozen=True, slots=True)
class Route:
    device: Subject
    """`UNSEEN` where the way leads to a step that could move anything."""
    entry: str
    """What the client names: an entity's ID, an area's name, or a service that it calls with no target."""
    action: Action
    via: tuple[str, ...]
    does: Action
    """To the device. For stopping, enabling or disabling a routine, what that routine does to it."""
    decision: Decision
    """On the whole request; `deny` too where the rest goes ahead and the device is `skipped`."""
    rules: tuple[str, ...] = ()
    reason: str | None = None
    skipped: bool = False
    service: str | None = None
    """What `ha_call_action` calls. It is None for any other tool."""
    clients: Whose | None = None
    """Who gets this answer, where several clients were asked about and some get a stricter one."""
    deferred: bool = False
    """It is allowed only because the guard will have the real call judged, and stop it if it is not allowed."""

    @property
    def direct(self) -> bool:
        """Return whether the client names the device itself."""
        return self.entry == self.device.id


class RouteSearch:
    """Tries every request of one client."""

    def __init__(self, context: PlanContext, watched: Set[str], dead_ends: set[str]) -> None:
        """`dead_ends` is shared by all the searches: the plain devices from which nothing follows, whoever asks."""
        self._context, self._watched, self._dead_ends = context, watched, dead_ends
        self.notes: dict[str, None] = {}

    async def routes(self) -> list[Route]:
        """Return the routes in no order, and one for each path where a request has several."""
        context, home = self._context, self._context.home
        services = await service_attempts.granted_services(context)
        entities = list(home)  # entities may come and go while a plan is awaited
        found: list[Route] = []
        for entity in entities:
            if not entity.is_group:
                plans = await self._plans(await self._on_entity(entity, services))
                found += _of_one_entry(plans, self._watched)
                if entity.id not in self._watched and _is_a_dead_end(home.kind_of(entity), plans):
                    self._dead_ends.add(entity.id)
        leading = {(route.entry, route.action) for route in found}
        for entity in entities:
            if entity.is_group:
                entry = _leading_somewhere(await self._on_entity(entity, services), leading)
                found += _of_one_entry(await self._plans(entry), self._watched)
        for area in list(home.whole.areas.values()):
            entry = _leading_somewhere(attempts.on_area(home, area.id, area.name), leading)
            found += _of_one_entry(await self._plans(entry), self._watched)
        for service in services:
            plans = await self._plans(await service_attempts.with_no_target(context, service))
            found += _of_one_entry(plans, self._watched)
            found += [_into_the_unseen(attempt, plan) for attempt, plan in plans if service.is_opaque]
        return found

    async def _on_entity(self, entity: Entity, services: Sequence[service_attempts.GrantedService]) -> list[Attempt]:
        found = [] if entity.id in self._dead_ends else list(attempts.on_entity(self._context.home, entity))
        for service in services:
            found += await service_attempts.aimed_at(self._context, service, entity)
        return found

    async def _plans(self, entry: Iterable[Attempt]) -> list[tuple[Attempt, Plan]]:
        plans = []
        await give_way()
        for attempt in entry:
            await give_way()
            plan = await plan_steps(self._context, Request(), attempt.steps)
            plans.append((attempt, plan))
            self.notes |= dict.fromkeys(plan.notes)
            await give_way()
        return plans


def _is_a_dead_end(kind: Kind, plans: Sequence[tuple[Attempt, Plan]]) -> bool:
    """What a helper or a routine leads to depends on what the client is denied."""
    is_plain = kind in EVERYDAY and kind is not Kind.HELPER
    return is_plain and all(len(plan.effects) == 1 for _, plan in plans)


def _leading_somewhere(entry: Iterable[Attempt], leading: Set[tuple[str, Action]]) -> Iterator[Attempt]:
    """A group or an area leads only where its members do, except that one routine may enable another."""
    for attempt in entry:
        for step in attempt.steps:
            entity = step.effect.subject
            if attempt.service or step.skip or entity.kind in ROUTINES or (entity.id, attempt.action) in leading:
                yield attempt
                break


def _of_one_entry(plans: Sequence[tuple[Attempt, Plan]], watched: Set[str]) -> Iterator[Route]:
    started = [judged for attempt, plan in plans if attempt.action is Action.RUN for judged in plan.effects[1:]]
    for attempt, plan in plans:
        interferes = attempt.action in _INTERFERING and attempt.steps[0].effect.subject.kind in ROUTINES
        reached = [*plan.effects, *(judged for judged in started if interferes and not judged.effect.knock_on)]
        yield from _of_one_plan(attempt, plan, reached, watched)


def _into_the_unseen(attempt: Attempt, plan: Plan) -> Route:
    """Granting a service such as `mqtt.publish` grants whatever it can be made to do."""
    verdict = _verdict(plan)
    way = (UNSEEN, attempt.entry, attempt.action, (), Action.RUN_UNSEEN)
    return Route(*way, verdict.decision, verdict.rules, verdict.reason, service=attempt.service)


def _of_one_plan(attempt: Attempt, plan: Plan, reached: Sequence[Judged], watched: Set[str]) -> Iterator[Route]:
    overall = _verdict(plan)
    for judged in reached:
        effect = judged.effect
        unseen = effect.change.action is Action.RUN_UNSEEN
        if not unseen and effect.subject.id not in watched:
            continue
        verdict = Verdict(Decision.DENY, judged.verdict.rules, judged.left_out) if judged.left_out else overall
        is_deferred = verdict.decision is Decision.ALLOW and judged.verdict.deferred
        path = (*effect.via, effect.subject.id) if unseen else effect.via
        yield Route(
            UNSEEN if unseen else effect.subject,
            attempt.entry,
            attempt.action,
            tuple(dict.fromkeys(id for id in path if id != attempt.entry)),
            effect.change.action,
            verdict.decision,
            verdict.rules,
            judged.verdict.reason if is_deferred else verdict.reason,
            skipped=bool(judged.left_out),
            service=attempt.service,
            deferred=is_deferred,
        )


def _verdict(plan: Plan) -> Verdict:
    decision = strictest(step.decision for step in plan.active)
    deciding = [j.verdict for j in plan.effects if not j.left_out and j.verdict.decision is decision]
    rules = sorted({rule for verdict in deciding for rule in verdict.rules})
    # That one effect is left to the guard says nothing about the others.
    reasons = (verdict.reason for verdict in deciding if verdict.reason and not verdict.deferred)
    return Verdict(decision, tuple(rules), next(reasons, None))
