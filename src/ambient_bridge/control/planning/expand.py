"""Hand a step to the planner, with the hub's configuration as it is now and the policy as its judge."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence, Set
from dataclasses import replace
from functools import cached_property

from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.steps import Step
from ambient_bridge.control.planning.variable_checks import asking_for_withheld_reads, check_variables
from ambient_bridge.errors import HubError
from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Scope
from ambient_bridge.home.effects import Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.model import DEFINED, Routine
from ambient_bridge.home.subjects import Subject, as_entity
from ambient_bridge.planner.expand import Expansion, expand_change, expand_definition
from ambient_bridge.planner.graph import Graph
from ambient_bridge.policy.matching import Case
from ambient_bridge.worker import in_worker

_TRIES = 4


async def expand(context: PlanContext, step: Step, enabled: Set[str] = frozenset()) -> Expansion:
    """Return all that follows from a step. Its own effect comes first only if it has gained an `asks` or a `basis`.

    `enabled` are the automations that another step of the same request enables.
    """
    judge, calls = PolicyJudge(context), [move.call for move in step.moves]

    async def plan(graph: Graph) -> Expansion:
        expansion = expand_change(graph, judge, step.effect, calls, enabled)
        await check_variables(
            context.home, graph, expansion, lambda other: expand_change(other, judge, step.effect, calls, enabled)
        )
        return asking_for_withheld_reads(context.home, step.effect, expansion)

    return await _when_current(context, plan)


async def effects_of(context: PlanContext, owner: Entity, routine: Routine) -> Expansion:
    """Return what a run of this definition may do, with its knock-ons."""
    judge = PolicyJudge(context)

    async def plan(graph: Graph) -> Expansion:
        return expand_definition(graph, judge, owner, routine)

    return await _when_current(context, plan)


async def effects_of_unsaved(context: PlanContext, owner: Entity, routine: Routine) -> Expansion:
    """As `effects_of`, for a definition of the caller's. It may be huge, so the worker plans it, on a copy."""
    judge = PolicyJudge(context)

    async def plan(graph: Graph) -> Expansion:
        copy = graph.home.copier()
        return await in_worker(lambda: expand_definition(Graph(copy(), graph.configuration), judge, owner, routine))

    return await _when_current(context, plan)


async def effects_of_each_unsaved(
    context: PlanContext, owner: Entity, routines: Sequence[Routine]
) -> list[tuple[Effect, ...]]:
    """As `effects_of_unsaved`, for many definitions that have nothing to do with each other."""
    judge = PolicyJudge(context)
    found: list[tuple[Effect, ...]] = []

    async def plan(graph: Graph) -> Expansion:
        copy = graph.home.copier()

        def plan_each() -> list[tuple[Effect, ...]]:
            own = Graph(copy(), graph.configuration)
            return [expand_definition(own, judge, owner, routine).effects for routine in routines]

        found[:] = await in_worker(plan_each)
        return Expansion(tuple(effect for effects in found for effect in effects))

    if routines:
        await _when_current(context, plan)
    return found


async def _when_current(context: PlanContext, plan: Callable[[Graph], Awaitable[Expansion]]) -> Expansion:
    """The definitions are cached, so those that the request itself runs are checked against the hub."""
    for _ in range(_TRIES):
        graph = await context.definitions.graph(shows_names=context.shows_names)
        expansion = await plan(graph)
        unchecked = {}
        for effect in expansion.effects:
            is_run = effect.subject.domain in DEFINED and effect.change.action is Action.RUN and not effect.knock_on
            if is_run and effect.subject.id not in context.checked_routines:
                unchecked[effect.subject.id] = effect.subject
        checks = [
            context.definitions.is_current(graph.configuration, as_entity(entity)) for entity in unchecked.values()
        ]
        if not checks or all(await asyncio.gather(*checks)):
            context.checked_routines.update(unchecked)
            return expansion
    raise HubError("Home Assistant keeps reloading its configuration.", "Try again in a moment.")


class PolicyJudge:
    """The planner's `Judge`: the policy of one plan context."""

    def __init__(self, context: PlanContext) -> None:
        self._context = context
        self.depends_on_time = context.policy.depends_on_time
        self.trusted_routines = context.policy.trusted_routines
        self.has_guard, self.remembered = context.has_guard, context.remembered

    @cached_property
    def key(self) -> Hashable:
        context, policy = self._context, self._context.policy
        minute = context.now.timestamp() // 60 if policy.depends_on_time else None
        ended = tuple(rule.has_expired(context.now) for rule in policy.rules if rule.until)
        client = context.caller.name if any(rule.clients for rule in policy.rules) else None
        may_write = context.caller.scope.covers(Scope.CONTROL) and not context.read_only
        return policy.meaning, client, may_write, minute, ended, repr(self.remembered)

    @cached_property
    def without_trust(self) -> "PolicyJudge":
        policy = self._context.policy.without_trust
        return self if policy is self._context.policy else PolicyJudge(replace(self._context, policy=policy))

    def decide(self, effect: Effect) -> Verdict:
        return self._context.decide(effect)

    def kind_of(self, entity: Subject) -> Kind:
        return self._context.policy.kind_of(entity)

    def opens(self, effect: Effect) -> bool:
        return Case(effect, self.kind_of(effect.subject), self._context.caller.name, self._context.now.time()).opens
