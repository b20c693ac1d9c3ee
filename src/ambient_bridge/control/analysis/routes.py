"""Every way in which one client can move a guarded or denied device, as the planner that writes go through sees it.

It is for the owner: hidden devices are named. Nothing is sent and nothing is recorded.
"""

import asyncio
import sys
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace

from ambient_bridge.control.analysis import attempts
from ambient_bridge.control.analysis.attempts import Attempt
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.plan import Judged, Plan, plan_steps
from ambient_bridge.control.planning.request import Request
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Verdict, strictest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, ROUTINES
from ambient_bridge.policy.hiding import covered_by
from ambient_bridge.policy.rules import RuleType

UNSEEN = Entity("(unseen)", name="Whatever the bridge cannot see")
_INTERFERING = (Action.STOP, Action.ENABLE, Action.DISABLE)


@dataclass(frozen=True, slots=True)
class Route:
    device: Entity
    """`UNSEEN` where the way leads to a step that could move anything."""
    entry: str
    """What the client names: an entity's ID, or an area's name."""
    action: Action
    via: tuple[str, ...]
    does: Action
    """To the device. For stopping, enabling or disabling a routine, what that routine does to it."""
    decision: Decision
    """On the whole request; `deny` too where the rest goes ahead and the device is `skipped`."""
    rules: tuple[str, ...] = ()
    reason: str | None = None
    skipped: bool = False

    @property
    def direct(self) -> bool:
        """Return whether the client names the device itself."""
        return self.entry == self.device.id


@dataclass(frozen=True, slots=True)
class Routes:
    routes: tuple[Route, ...]
    """By device, and for each the direct ones first."""
    notes: tuple[str, ...]


async def routes(context: PlanContext) -> Routes:
    # A limit on size would cut a plan short, and hide the rest of the way.
    context = replace(context, policy=replace(context.policy, max_entities=sys.maxsize))
    home, watched = context.home, _watched(context)
    # Every routine is going to be run, and reading them all afresh now is far quicker than checking each in turn.
    for read in (context.definitions.automations, context.definitions.scripts):
        context.checked_routines.update((await read(refresh=True)).routines)
    found: list[Route] = []
    notes: dict[str, None] = {}

    async def explore(entry: Iterable[Attempt]) -> list[Route]:
        plans = [(attempt, await plan_steps(context, Request(), attempt.steps)) for attempt in entry]
        notes.update(dict.fromkeys(note for _, plan in plans for note in plan.notes))
        if plans:
            await asyncio.sleep(0)  # a large home takes seconds, and a server has other work
        return _of_one_entry(plans, watched)

    for entity in list(home):  # entities may come and go while a plan is awaited
        if not entity.is_group:
            found += await explore(attempts.on_entity(home, entity))
    leading = {(route.entry, route.action) for route in found}
    gathered = [attempts.on_entity(home, entity) for entity in home if entity.is_group]
    gathered += [attempts.on_area(home, area.id, area.name) for area in home.whole.areas.values()]
    for entry in gathered:
        found += await explore(attempt for attempt in entry if _may_lead_somewhere(attempt, leading))
    found.sort(key=lambda route: (route.device is UNSEEN, route.device.id, not route.direct, route.entry))
    return Routes(tuple(found), tuple(notes))


def _watched(context: PlanContext) -> set[str]:
    """What is guarded, and what a `deny` for this client is about at any hour and for any action."""
    policy, home = context.policy, context.home.whole
    guarded = {entity.id for entity in home.entities.values() if policy.kind_of(entity) in GUARDED}
    denies = (rule for rule in policy.of_type(RuleType.DENY) if rule.applies_to(context.caller.name))
    return guarded.union(*(covered_by(rule, policy, home) for rule in denies if not rule.services))


def _may_lead_somewhere(attempt: Attempt, leading: Set[tuple[str, Action]]) -> bool:
    """A group or an area leads only where its members do, except that one routine may enable another."""
    for step in attempt.steps:
        entity = step.effect.entity
        if step.skip or entity.kind in ROUTINES or (entity.id, attempt.action) in leading:
            return True
    return False


def _of_one_entry(plans: Sequence[tuple[Attempt, Plan]], watched: Set[str]) -> list[Route]:
    started = [judged for attempt, plan in plans if attempt.action is Action.RUN for judged in plan.effects[1:]]
    found: dict[object, Route] = {}
    for attempt, plan in plans:
        interferes = attempt.action in _INTERFERING and attempt.steps[0].effect.entity.kind in ROUTINES
        reached = [*plan.effects, *(judged for judged in started if interferes and not judged.effect.knock_on)]
        for route in _of_one_plan(attempt, plan, reached, watched):
            found.setdefault((route.device.id, route.action, route.does, route.skipped), route)
    return list(found.values())


def _of_one_plan(attempt: Attempt, plan: Plan, reached: Sequence[Judged], watched: Set[str]) -> Iterator[Route]:
    overall = _verdict(plan)
    for judged in reached:
        effect = judged.effect
        unseen = effect.change.action is Action.RUN_UNSEEN
        if not unseen and effect.entity.id not in watched:
            continue
        verdict = Verdict(Decision.DENY, judged.verdict.rules, judged.left_out) if judged.left_out else overall
        path = (*effect.via, effect.entity.id) if unseen else effect.via
        yield Route(
            UNSEEN if unseen else effect.entity,
            attempt.entry,
            attempt.action,
            tuple(dict.fromkeys(id for id in path if id != attempt.entry)),
            effect.change.action,
            verdict.decision,
            verdict.rules,
            verdict.reason,
            skipped=bool(judged.left_out),
        )


def _verdict(plan: Plan) -> Verdict:
    decision = strictest(step.decision for step in plan.active)
    deciding = [j.verdict for j in plan.effects if not j.left_out and j.verdict.decision is decision]
    rules = sorted({rule for verdict in deciding for rule in verdict.rules})
    return Verdict(decision, tuple(rules), next((verdict.reason for verdict in deciding if verdict.reason), None))
