"""The planner's view of one scenario, in which every effect is told, and judged, as on the entity of today.

`rule_changes.py` has shown that no verdict on an entity gets looser. So today's is the loosest that it gets whichever
changes are made, and all that is left to compare is what leads to what.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.clients import ClientAtTime, callers_of, clients_over_time
from ambient_bridge.control.editing.comparing.predicted_home import configuration_after
from ambient_bridge.control.editing.comparing.probes import operations_on
from ambient_bridge.control.editing.comparing.scenarios import Scenario
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import DEFINED, By, Name, Routine
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner.budget import OutOfBudget
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.judge import Judge
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted, StateChanged
from ambient_bridge.planner.routines import definition_of
from ambient_bridge.planner.search import EffectSearch
from ambient_bridge.planner.services import on_entities
from ambient_bridge.planner.starts import every_start
from ambient_bridge.planner.triggers import fired_by_state
from ambient_bridge.planner.variables import ANY_ARGUMENTS, RunArguments
from ambient_bridge.policy.related import known

_ARE_SET_OFF = ("automation.", "script.")
MOST_WORK = 120_000
"""The leads that one comparison may follow in searches that go on through knock-ons. Other searches are short."""


class TooMuchWork(Exception):
    """The comparison has followed as many leads as it may."""


@dataclass(frozen=True, slots=True)
class Consequences:
    """What one search has found, by today's IDs."""

    effects: tuple[Effect, ...]
    runs: frozenset[tuple[str, bool]]
    """As in `EffectSearch`, and so is `changed`."""
    changed: frozenset[str]
    sets_off: frozenset[str]
    """The routines and the entities that it sets off, and that the search did not go on into."""
    is_complete: bool

    @property
    def ids(self) -> set[str]:
        """All that it comes to."""
        moved = (effect.subject.id for effect in self.effects)
        return {*moved, *self.changed, *self.sets_off, *(id for id, _ in self.runs)}


class Answer(NamedTuple):
    """How a request would be answered."""

    decision: Decision
    blocker: Effect | None
    """An effect that has that decision, unless it is to allow."""
    reach: Consequences
    """All that follows, if the decision is to allow."""


class Baseline:
    """What all the planners of one comparison share: the home and the policy as they are now, and the count of work."""

    def __init__(self, context: PlanContext, home: Home, configuration: Configuration, touched: Sequence[str]) -> None:
        """`touched` are the IDs of the entities whose entry, or whose device's, is changed."""
        self.touched = touched
        self.everyone = clients_over_time(context.policy, callers_of(context.policy), context.now)
        self.context, self.home, self.configuration = context, home, configuration
        self._contexts: dict[ClientAtTime, PlanContext] = {}
        self.work = 0

    def context_for(self, client: ClientAtTime) -> PlanContext:
        """Return the context in which this client would make a request."""
        if client not in self._contexts:
            policy, caller = client.its_policy(self.context.policy), client.caller
            view = policy.view(self.home, caller)
            self._contexts[client] = replace(
                self.context, caller=caller, home=view, policy=policy, now=client.now, read_only=False
            )
        return self._contexts[client]

    def decide(self, client: ClientAtTime, effect: Effect) -> Verdict:
        """Judge an effect on an entity of today."""
        return self.context_for(client).decide(effect)


class ScenarioPlanner:
    """Takes and gives today's IDs and entities, whatever they are in its scenario."""

    def __init__(self, baseline: Baseline, scenario: Scenario) -> None:
        self.baseline, self.scenario = baseline, scenario
        self.graph = Graph(scenario.home, configuration_after(baseline.configuration, scenario.new_ids))
        self._judges: dict[ClientAtTime, PolicyJudge] = {}
        self._runs: dict[str, Consequences] = {}
        self._changes: dict[str, Consequences] = {}
        self._answers: dict[Hashable, Answer] = {}
        self.ignored: Set[tuple[str, str, Action]] = frozenset()
        """The steps that hold no request back, each as a routine, an entity and an action."""

    def entity(self, id: str) -> Entity | None:
        """Return the entity as it is in the scenario, unless it is disabled there."""
        return self.scenario.home.entities.get(self.scenario.new_ids.get(id, id))

    def old_id(self, id: str) -> str:
        """Return today's ID for one of the scenario."""
        return self.scenario.old_ids.get(id, id)

    def as_today(self, effect: Effect) -> Effect:
        """Return the effect with today's entity, and today's IDs on its way."""
        entity = self.entity_as_today(effect.subject)
        if not self.scenario.new_ids:
            return effect if entity is effect.subject else replace(effect, subject=entity)
        inside = tuple(routine._replace(entity_id=self.old_id(routine.entity_id)) for routine in effect.inside)
        return replace(effect, subject=entity, inside=inside, via=tuple(map(self.old_id, effect.via)))

    def entity_as_today(self, entity: Subject) -> Subject:
        """Return what an entity of the scenario is today."""
        return known(self.baseline.home, self.old_id(entity.id)) or entity

    def routines_of(self, id: str) -> list[Routine]:
        """Return the definition of a routine, or the actions of a template entity."""
        entity = self.entity(id)
        if entity and entity.domain in DEFINED:
            return list(filter(None, [definition_of(self.graph, entity)]))
        wiring = self.baseline.configuration.wiring.get(id)
        if entity is None or wiring is None:
            return []
        return [replace(each, defaults=wiring.variables) for actions in wiring.actions.values() for each in actions]

    def run(self, id: str) -> Consequences:
        """Return what a run of a routine does by itself, however it starts.

        A target that cannot be listed is taken to be each of the touched entities that it might be.
        """
        if id not in self._runs:
            self._runs[id] = self.first_step(self._starts(id, knock_on=False), self.baseline.touched)
        return self._runs[id]

    def reaction(self, id: str) -> Consequences:
        """Return what a routine does by itself when it is set off, or what a change of any other entity comes to."""
        if id.startswith(_ARE_SET_OFF):
            return self.run(id)
        if id not in self._changes:
            self._changes[id] = self.first_step(self.setting_off(id))
        return self._changes[id]

    def setting_off(self, id: str) -> list[Lead]:
        """Return the leads of a routine that is set off, or of a change in any other entity."""
        if id.startswith(_ARE_SET_OFF):
            return list(self._starts(id, knock_on=True))
        entity = self.entity(id)
        return [StateChanged(Chain(entity).as_knock_on(), entity)] if entity else []

    def requests(self, id: str, hidden: Set[str] = frozenset()) -> dict[Action, list[Lead]]:
        """Return the leads of each action on an entity or a group, for a client from which these are hidden."""
        entity, home = self.entity(id), self.scenario.home
        leads: dict[Action, list[Lead]] = {}
        for member in members_of(home, Selected(entity)) if entity and id not in hidden else ():
            if self.old_id(member.entity.id) not in hidden:
                chain = Chain(member.entity, certain=False, keeps_context=self.baseline.context.has_guard)
                for change in operations_on(member.entity, home.info):
                    leads.setdefault(change.action, []).append(
                        EntityChange(chain, member.entity, change, within=member.within)
                    )
        return leads

    def first_step(self, leads: Iterable[Lead], unlisted: Sequence[str] = ()) -> Consequences:
        """Return what these leads come to before any automation reacts. That is the same for everyone."""
        judge = self._judge(self.baseline.everyone[0])
        search = EffectSearch(SearchContext(self.graph, judge), thorough=False, with_knock_ons=False)
        is_complete = _follow(search, leads)
        for chain, call, *_ in search.unknown_targets:
            entities = filter(None, map(self.entity, unlisted))
            within_reach = [Selected(entity) for entity in entities if entity.id.startswith(tuple(call.target.stems))]
            possible = on_entities(self.graph, judge, chain.uncertain(), call, within_reach)
            search.effects += [lead.effect() for lead in possible if isinstance(lead, EntityChange)]
        return self._reach_of(search, is_complete)

    def answer(self, client: ClientAtTime, leads: Sequence[Lead], key: Hashable) -> Answer:
        """Judge these leads with all that follows, once for each key. Raises `TooMuchWork`."""
        if (client, key) not in self._answers:
            self._answers[client, key] = self._answer(client, leads)
        return self._answers[client, key]

    def listeners_of(self, id: str) -> set[str]:
        """Return the routines that a change of this entity may set off, and the entities that are made from it."""
        entity, graph = self.entity(id), self.graph
        if entity is None:
            return set()
        context = SearchContext(graph, self._judge(self.baseline.everyone[0]))
        found = {each.listener.routine_id for each in fired_by_state(context, StateChanged(Chain(entity), entity))}
        found.update(listener.routine_id for listener, _ in graph.watchers_of(entity) if listener.waiting)
        # An event names it in its data.
        named = graph.configuration.automations.mentions.get(Name(By.ID, entity.id), ())
        found.update(routine_id for routine_id, mention in named if mention.role is Role.TRIGGER and mention.enabled)
        found.update(follower.id for follower in graph.followers_of(entity))
        found.update(group for group in graph.home.ids("member", entity.id) if graph.home.entities[group].is_group)
        return set(map(self.old_id, found))

    def _starts(self, id: str, *, knock_on: bool) -> Iterator[Lead]:
        entity = self.entity(id)
        if entity is None:
            return
        chain = Chain(entity, certain=False, knock_on=knock_on)
        for routine in self.routines_of(id):
            starts: Sequence[RunArguments] = [ANY_ARGUMENTS]
            if entity.domain in DEFINED:
                starts = every_start(routine, self.graph.interpreter)
            yield from (RunStarted(chain, entity, arguments, routine) for arguments in starts)

    def _answer(self, client: ClientAtTime, leads: Sequence[Lead]) -> Answer:
        def decision_on(effect: Effect) -> Decision:
            step = (effect.inside[-1].entity_id if effect.inside else "", effect.subject.id, effect.change.action)
            return Decision.ALLOW if step in self.ignored else self.baseline.decide(client, effect).decision

        def holds_back(_: Judge, effect: Effect) -> bool:
            return decision_on(self.as_today(effect)) is not Decision.ALLOW

        # No knock-on is ever denied, so the search through those can end at the first thing that asks.
        own = self.first_step(leads)
        blocker = max(own.effects, key=lambda effect: list(Decision).index(decision_on(effect)), default=None)
        if blocker and decision_on(blocker) is not Decision.ALLOW:
            return Answer(decision_on(blocker), blocker, own)
        if self.baseline.work > MOST_WORK:
            raise TooMuchWork
        context = SearchContext(self.graph, self._judge(client))
        search = EffectSearch(context, until=holds_back)
        is_complete = _follow(search, leads)
        self.baseline.work += context.budget.spent
        if search.found or not is_complete:
            return Answer(Decision.CONFIRM, self.as_today(search.found) if search.found else None, own)
        return Answer(Decision.ALLOW, None, self._reach_of(search, is_complete))

    def _reach_of(self, search: EffectSearch, is_complete: bool) -> Consequences:
        return Consequences(
            tuple(map(self.as_today, search.effects)),
            frozenset((self.old_id(id), knock_on) for id, knock_on in search.runs),
            frozenset(map(self.old_id, search.changed)),
            frozenset(map(self.old_id, search.knock_ons.unfollowed())),
            is_complete,
        )

    def _judge(self, client: ClientAtTime) -> PolicyJudge:
        if client not in self._judges:
            self._judges[client] = _BaselineJudge(self.baseline.context_for(client), self)
        return self._judges[client]


def _follow(search: EffectSearch, leads: Iterable[Lead]) -> bool:
    """Tell whether they could be followed to their end."""
    try:
        search.follow(leads)
    except (OutOfBudget, RecursionError):
        return False
    return True


class _BaselineJudge(PolicyJudge):
    def __init__(self, context: PlanContext, planner: ScenarioPlanner) -> None:
        super().__init__(context)
        self._planner = planner
        self.trusted_routines = frozenset(planner.scenario.new_ids.get(id, id) for id in self.trusted_routines)

    @cached_property
    def without_trust(self) -> PolicyJudge:
        policy = self._context.policy.without_trust
        return (
            self
            if policy is self._context.policy
            else _BaselineJudge(replace(self._context, policy=policy), self._planner)
        )

    def decide(self, effect: Effect) -> Verdict:
        return super().decide(self._planner.as_today(effect))

    def kind_of(self, entity: Subject) -> Kind:
        return super().kind_of(self._planner.entity_as_today(entity))
