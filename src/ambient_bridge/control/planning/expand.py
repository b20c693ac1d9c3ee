"""Hand a step to the planner, with the hub's configuration as it is now and the policy as its judge."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import chain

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
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.expand import Expansion, expand_change, expand_definition
from ambient_bridge.planner.graph import Graph
from ambient_bridge.policy.matching import Case
from ambient_bridge.worker import in_worker

_TRIES = 4


async def expand(context: PlanContext, step: Step, enabled: Set[str] = frozenset()) -> Expansion:
    """Return all that follows from a step. Its own effect comes first only if it has gained an `asks` or a `basis`.

    `enabled` are the automations that another step of the same request enables.
    """
    judge = PolicyJudge(context)
    calls = [move.call for move in step.moves]

    def expand_on(graph: Graph) -> Expansion:
        return expand_change(graph, judge, step.effect, calls, enabled)

    async def plan(graph: Graph) -> Expansion:
        expansion = expand_on(graph)
        await check_variables(context.home, graph, expansion, expand_on)
        return asking_for_withheld_reads(context.home, step.effect, expansion)

    return await _with_current_definitions(context, plan)


async def effects_of(context: PlanContext, owner: Subject, routine: Routine) -> Expansion:
    """Return what a run of this definition may do, with its knock-ons. `owner` is what the definition belongs to."""
    judge = PolicyJudge(context)

    async def plan(graph: Graph) -> Expansion:
        return expand_definition(graph, judge, owner, routine)

    return await _with_current_definitions(context, plan)


async def effects_of_unsaved(context: PlanContext, owner: Subject, routine: Routine) -> Expansion:
    """Return what `effects_of` would, for a definition that the caller wrote.

    The definition may be huge, so it is planned in the worker thread, on a copy of the home.
    """
    judge = PolicyJudge(context)

    async def plan(graph: Graph) -> Expansion:
        copy = graph.home.copier()
        return await in_worker(lambda: expand_definition(Graph(copy(), graph.configuration), judge, owner, routine))

    return await _with_current_definitions(context, plan)


async def effects_of_each_unsaved(
    context: PlanContext, owner: Subject, routines: Sequence[Routine]
) -> list[tuple[Effect, ...]]:
    """Return the effects of each of several definitions, as `effects_of_unsaved` would, on one copy of the home."""
    judge = PolicyJudge(context)
    effects_by_routine: list[tuple[Effect, ...]] = []

    async def plan(graph: Graph) -> Expansion:
        nonlocal effects_by_routine
        copy = graph.home.copier()

        def plan_each() -> list[tuple[Effect, ...]]:
            copied_graph = Graph(copy(), graph.configuration)
            return [expand_definition(copied_graph, judge, owner, routine).effects for routine in routines]

        effects_by_routine = await in_worker(plan_each)
        return Expansion(tuple(chain.from_iterable(effects_by_routine)))

    if routines:
        await _with_current_definitions(context, plan)
    return effects_by_routine


async def _with_current_definitions(context: PlanContext, plan: Callable[[Graph], Awaitable[Expansion]]) -> Expansion:
    """Plan on the cached definitions, and plan again if the hub has another for a routine that the request runs."""
    for _ in range(_TRIES):
        graph = await context.definitions.graph(shows_names=context.shows_names)
        expansion = await plan(graph)
        unchecked = _unchecked_routines(context, expansion.effects)
        checks = [context.definitions.is_current(graph.configuration, routine) for routine in unchecked.values()]
        if not checks or all(await asyncio.gather(*checks)):
            context.checked_routines.update(unchecked)
            return expansion
    raise HubError("Home Assistant keeps reloading its configuration.", "Try again in a moment.")


def _unchecked_routines(context: PlanContext, effects: Sequence[Effect]) -> dict[str, Entity]:
    """Return, by ID, the routines that the request itself runs and that this context has not checked yet."""
    routines = {}
    for effect in effects:
        subject = effect.subject
        if not isinstance(subject, Entity):
            continue  # The hub has no definition for a bare service, or for a script that is yet to be saved.
        is_run = effect.change.action is Action.RUN and not effect.knock_on
        if is_run and subject.domain in DEFINED and subject.id not in context.checked_routines:
            routines[subject.id] = subject
    return routines


class PolicyJudge:
    """The planner's `Judge`: the policy of one plan context."""

    def __init__(self, context: PlanContext) -> None:
        self._context = context
        self.depends_on_time = context.policy.depends_on_time
        self.trusted_routines = context.policy.trusted_routines
        self.has_guard = context.has_guard
        self.remembered = context.remembered

    @cached_property
    def key(self) -> Hashable:
        """Return all that its verdicts depend on. The planner shares cached work between judges with equal keys."""
        context, policy = self._context, self._context.policy
        minute = None
        if policy.depends_on_time:
            minute = context.now.timestamp() // 60
        expired = tuple(rule.has_expired(context.now) for rule in policy.rules if rule.until)
        client = None
        if any(rule.clients for rule in policy.rules):
            client = context.caller.name
        may_write = context.caller.scope.covers(Scope.CONTROL) and not context.read_only
        return policy.meaning, client, may_write, minute, expired, repr(self.remembered)

    @cached_property
    def without_trust(self) -> "PolicyJudge":
        """Return a judge of the same policy without its `[[trust]]` rules."""
        policy = self._context.policy.without_trust
        if policy is self._context.policy:
            return self
        return PolicyJudge(replace(self._context, policy=policy))

    def decide(self, effect: Effect) -> Verdict:
        """Return the policy's verdict on the effect, for the context's caller and time."""
        return self._context.decide(effect)

    def kind_of(self, entity: Subject) -> Kind:
        """Return the subject's kind, after the policy's `treat_as`."""
        return self._context.policy.kind_of(entity)

    def opens(self, effect: Effect) -> bool:
        """Tell whether the effect opens a guarded device."""
        return Case(effect, self.kind_of(effect.subject), self._context.caller.name, self._context.now.time()).opens
