"""Try every request of one client, and keep those that reach a watched device."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from ambient_bridge.control.analysis import attempts, service_attempts
from ambient_bridge.control.analysis.attempts import Attempt
from ambient_bridge.control.analysis.clients import ClientSubset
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
    """One way in which a client's request reaches a watched device, with the answer that the request gets."""

    device: Subject
    """`UNSEEN` where the way leads to a step that could move anything."""
    entry: str
    """What the client names: an entity's ID, an area's name, or a service that it calls with no target."""
    action: Action
    """What the client asks of the entry."""
    via: tuple[str, ...]
    """The IDs of the groups and routines between the entry and the device."""
    does: Action
    """What is done to the device. For stopping, enabling or disabling a routine, what that routine does to it."""
    decision: Decision
    """The decision on the whole request. It is `deny` too where the rest goes ahead and the device is `skipped`."""
    rules: tuple[str, ...] = ()
    reason: str | None = None
    skipped: bool = False
    service: str | None = None
    """What `ha_call_action` calls. It is None for any other tool."""
    clients: ClientSubset | None = None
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
        """Search for the routes to the `watched` IDs, as the context's client.

        `dead_ends` is shared by all the searches: the plain devices from which nothing follows, whoever asks.
        """
        self._context = context
        self._watched = watched
        self._dead_ends = dead_ends
        self.notes: dict[str, None] = {}
        """The notes of all the plans, in order and without repeats."""

    async def routes(self) -> list[Route]:
        """Return the routes in no order, and one for each path where a request has several."""
        context = self._context
        home = context.home
        services = await service_attempts.granted_services(context)
        entities = list(home)  # entities may come and go while a plan is awaited
        routes: list[Route] = []
        for entity in entities:
            if not entity.is_group:
                plans = await self._plans(await self._on_entity(entity, services))
                routes += _of_one_entry(plans, self._watched)
                if entity.id not in self._watched and _is_a_dead_end(home.kind_of(entity), plans):
                    self._dead_ends.add(entity.id)

        # Groups and areas come after their members, so that only those which may lead somewhere are planned.
        leading = {(route.entry, route.action) for route in routes}
        for entity in entities:
            if entity.is_group:
                promising = _leading_somewhere(await self._on_entity(entity, services), leading)
                routes += _of_one_entry(await self._plans(promising), self._watched)
        for area in list(home.whole.areas.values()):
            promising = _leading_somewhere(attempts.on_area(home, area.id, area.name), leading)
            routes += _of_one_entry(await self._plans(promising), self._watched)

        for service in services:
            plans = await self._plans(await service_attempts.with_no_target(context, service))
            routes += _of_one_entry(plans, self._watched)
            if service.is_opaque:
                for attempt, plan in plans:
                    routes.append(_into_the_unseen(attempt, plan))
        return routes

    async def _on_entity(self, entity: Entity, services: Sequence[service_attempts.GrantedService]) -> list[Attempt]:
        """Return the attempts on an entity through the usual tools, and through each granted service."""
        possible: list[Attempt] = []
        if entity.id not in self._dead_ends:
            possible += attempts.on_entity(self._context.home, entity)
        for service in services:
            possible += await service_attempts.aimed_at(self._context, service, entity)
        return possible

    async def _plans(self, possible: Iterable[Attempt]) -> list[tuple[Attempt, Plan]]:
        plans = []
        await give_way()
        for attempt in possible:
            await give_way()
            plan = await plan_steps(self._context, Request(), attempt.steps)
            plans.append((attempt, plan))
            self.notes |= dict.fromkeys(plan.notes)
            await give_way()
        return plans


def _is_a_dead_end(kind: Kind, plans: Sequence[tuple[Attempt, Plan]]) -> bool:
    """Return whether nothing follows from any request to a device, whichever client makes it.

    A helper or a routine never counts, as what it leads to depends on what the client is denied.
    """
    is_plain = kind in EVERYDAY and kind is not Kind.HELPER
    return is_plain and all(len(plan.effects) == 1 for _, plan in plans)


def _leading_somewhere(possible: Iterable[Attempt], leading: Set[tuple[str, Action]]) -> Iterator[Attempt]:
    """Yield the attempts on a group or an area that may reach a watched device.

    A group or an area leads only where its members do, except that one routine may enable another.
    """
    for attempt in possible:
        for step in attempt.steps:
            subject = step.effect.subject
            if attempt.service or step.skip or subject.kind in ROUTINES or (subject.id, attempt.action) in leading:
                yield attempt
                break


def _of_one_entry(plans: Sequence[tuple[Attempt, Plan]], watched: Set[str]) -> Iterator[Route]:
    """Yield the routes in the plans for one entry. To stop or switch a routine is a route to all that it does."""
    done_by_a_run = []
    for attempt, plan in plans:
        if attempt.action is Action.RUN:
            done_by_a_run += [judged for judged in plan.effects[1:] if not judged.effect.knock_on]
    for attempt, plan in plans:
        reached = list(plan.effects)
        if attempt.action in _INTERFERING and attempt.steps[0].effect.subject.kind in ROUTINES:
            reached += done_by_a_run
        yield from _of_one_plan(attempt, plan, reached, watched)


def _into_the_unseen(attempt: Attempt, plan: Plan) -> Route:
    """Return the route of an opaque service. Granting `mqtt.publish` grants whatever it can be made to do."""
    verdict = _verdict(plan)
    return Route(
        UNSEEN,
        attempt.entry,
        attempt.action,
        via=(),
        does=Action.RUN_UNSEEN,
        decision=verdict.decision,
        rules=verdict.rules,
        reason=verdict.reason,
        service=attempt.service,
    )


def _of_one_plan(attempt: Attempt, plan: Plan, reached: Sequence[Judged], watched: Set[str]) -> Iterator[Route]:
    """Yield a route for each of these effects that is on a watched device, or that cannot be seen."""
    overall = _verdict(plan)
    for judged in reached:
        effect = judged.effect
        device: Subject
        if effect.change.action is Action.RUN_UNSEEN:
            device = UNSEEN
            path = (*effect.via, effect.subject.id)
        elif effect.subject.id in watched:
            device = effect.subject
            path = effect.via
        else:
            continue
        verdict = overall
        if judged.left_out:
            verdict = Verdict(Decision.DENY, judged.verdict.rules, judged.left_out)
        is_deferred = verdict.decision is Decision.ALLOW and judged.verdict.deferred
        yield Route(
            device,
            attempt.entry,
            attempt.action,
            via=tuple(dict.fromkeys(id for id in path if id != attempt.entry)),
            does=effect.change.action,
            decision=verdict.decision,
            rules=verdict.rules,
            reason=judged.verdict.reason if is_deferred else verdict.reason,
            skipped=bool(judged.left_out),
            service=attempt.service,
            deferred=is_deferred,
        )


def _verdict(plan: Plan) -> Verdict:
    """Return the decision on the whole plan, with all the rules that give it and the first reason."""
    decision = strictest(step.decision for step in plan.active)
    rules: set[str] = set()
    reason = None
    for judged in plan.effects:
        verdict = judged.verdict
        if judged.left_out or verdict.decision is not decision:
            continue
        rules.update(verdict.rules)
        # That one effect is left to the guard says nothing about the others.
        if reason is None and verdict.reason and not verdict.deferred:
            reason = verdict.reason
    return Verdict(decision, tuple(sorted(rules)), reason)
