"""The planner's view of one outcome, in which every effect is told, and judged, as on the entity of today.

`rule_changes.py` has shown that no verdict on an entity gets looser. So today's is the loosest that it gets whichever
changes are made, and all that is left to compare is what leads to what.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ambient_bridge.control.editing.comparing.audiences import Audience
from ambient_bridge.control.editing.comparing.outcomes import Outcome
from ambient_bridge.control.editing.comparing.predicted_home import configuration_after
from ambient_bridge.control.editing.comparing.probes import operations_on
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.model import DEFINED, By, Name, Routine
from ambient_bridge.home.routines.targets import Selected, members_of
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.planner.budget import OutOfBudget
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.graph import Graph
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted, StateChanged
from ambient_bridge.planner.routines import definition_of
from ambient_bridge.planner.search import Search
from ambient_bridge.planner.services import on_entities
from ambient_bridge.planner.starts import every_start
from ambient_bridge.planner.triggers import fired_by_state
from ambient_bridge.planner.variables import ANY_ARGUMENTS, RunArguments
from ambient_bridge.policy.related import known

MOST_WORK = 1_500_000
"""The searches, and the effects that they find, in one comparison."""


class TooMuchWork(Exception):
    """The comparison leads to more than may be followed."""


@dataclass(frozen=True, slots=True)
class Reach:
    """What one search has found, by today's IDs."""

    effects: tuple[Effect, ...]
    runs: frozenset[tuple[str, bool]]
    """As in `Search`, and so is `changed`."""
    changed: frozenset[str]
    is_complete: bool


class Today:
    """What all the stages of one comparison share: the home and the policy as they are now, and the count of work."""

    def __init__(self, context: PlanContext, home: Home, configuration: Configuration) -> None:
        self.context, self.home, self.configuration = context, home, configuration
        self._contexts: dict[Audience, PlanContext] = {}
        self._work = 0

    def context_for(self, audience: Audience) -> PlanContext:
        """Return the context in which this audience would make a request."""
        if audience not in self._contexts:
            policy, caller = audience.its_policy(self.context.policy), audience.caller
            view = policy.view(self.home, caller)
            self._contexts[audience] = replace(
                self.context, caller=caller, home=view, policy=policy, now=audience.now, read_only=False
            )
        return self._contexts[audience]

    def decision(self, audience: Audience, effects: Iterable[Effect]) -> Decision:
        """Return the strictest decision on these effects."""
        context = self.context_for(audience)
        return strictest(context.decide(effect).decision for effect in effects)

    def spend(self, work: int) -> None:
        """Count some work. Raises `TooMuchWork`."""
        self._work += work
        if self._work > MOST_WORK:
            raise TooMuchWork


class Stage:
    """Takes and gives today's IDs and entities, whatever they are in its outcome."""

    def __init__(self, today: Today, outcome: Outcome) -> None:
        self.today, self.outcome = today, outcome
        self.graph = Graph(outcome.home, configuration_after(today.configuration, outcome.new_ids))
        self._judges: dict[Audience, PolicyJudge] = {}
        self._requests: dict[tuple[Audience, str, bool], dict[Action, Reach]] = {}
        self._reactions: dict[tuple[Audience, str], Reach] = {}

    def entity(self, id: str) -> Entity | None:
        """Return the entity as it is in the outcome, unless it is disabled there."""
        return self.outcome.home.entities.get(self.outcome.new_ids.get(id, id))

    def old_id(self, id: str) -> str:
        """Return today's ID for one of the outcome."""
        return self.outcome.old_ids.get(id, id)

    def as_today(self, effect: Effect) -> Effect:
        """Return the effect with today's entity, and today's IDs on its way."""
        entity = self.entity_as_today(effect.entity)
        if not self.outcome.new_ids:
            return effect if entity is effect.entity else replace(effect, entity=entity)
        inside = tuple(routine._replace(entity_id=self.old_id(routine.entity_id)) for routine in effect.inside)
        return replace(effect, entity=entity, inside=inside, via=tuple(map(self.old_id, effect.via)))

    def entity_as_today(self, entity: Entity) -> Entity:
        """Return what an entity of the outcome is today."""
        return known(self.today.home, self.old_id(entity.id)) or entity

    def routines_of(self, id: str) -> list[Routine]:
        """Return the definition of a routine, or the actions of a template entity."""
        entity = self.entity(id)
        if entity and entity.domain in DEFINED:
            return list(filter(None, [definition_of(self.graph, entity)]))
        wiring = self.today.configuration.wiring.get(id)
        if entity is None or wiring is None:
            return []
        return [replace(each, defaults=wiring.variables) for actions in wiring.actions.values() for each in actions]

    def run(self, audience: Audience, id: str, unlisted: Sequence[str]) -> Reach:
        """Return what a run of a routine does by itself, however it starts.

        Of the entities `unlisted`, it is taken to reach each that a target which cannot be listed might be.
        """
        leads = self._starts(id, knock_on=False)
        return self._search(audience, leads, thorough=False, with_knock_ons=False, unlisted=unlisted)

    def reaction(self, audience: Audience, id: str) -> Reach:
        """Return all that follows when an automation is set off, or when the state of anything else changes."""
        if (audience, id) not in self._reactions:
            leads: list[Lead] = []
            if id.startswith(("automation.", "script.")):
                leads += self._starts(id, knock_on=True)
            elif entity := self.entity(id):
                leads.append(StateChanged(Chain(entity).as_knock_on(), entity))
            self._reactions[audience, id] = self._search(audience, leads)
        return self._reactions[audience, id]

    def following(self, audience: Audience, effect: Effect) -> Reach:
        """Return an effect of today, with all that follows from it here."""
        entity = self.entity(effect.entity.id)
        if entity is None or effect.unseen:
            return Reach((effect,), frozenset(), frozenset(), True)
        lead = EntityChange(Chain(entity, certain=False), Selected(entity), effect.change)
        found = self._search(audience, [lead])
        return replace(found, effects=(effect, *found.effects))

    def requests(self, audience: Audience, id: str, *, sees_all: bool = False) -> dict[Action, Reach]:
        """Return all that follows from each action that the audience can ask of an entity or a group."""
        entity, home = self.entity(id), self.outcome.home
        hidden = frozenset() if sees_all else self.today.context_for(audience).home.hidden
        if entity is None or id in hidden:
            return {}
        key = (audience, id, sees_all and entity.is_group)
        if key not in self._requests:
            leads: dict[Action, list[Lead]] = {}
            for member in members_of(home, Selected(entity)):
                if self.old_id(member.entity.id) in hidden:
                    continue
                for change in operations_on(member.entity, home.info):
                    chain = Chain(member.entity, certain=False, keeps_context=self.today.context.has_guard)
                    leads.setdefault(change.action, []).append(EntityChange(chain, member, change))
            self._requests[key] = {action: self._search(audience, each) for action, each in leads.items()}
        return self._requests[key]

    def listeners_of(self, audience: Audience, id: str) -> set[str]:
        """Return the routines that a change of this entity may set off, and the entities that are made from it."""
        entity, graph = self.entity(id), self.graph
        if entity is None:
            return set()
        context = SearchContext(graph, self._judge(audience))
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

    def _search(
        self,
        audience: Audience,
        leads: Iterable[Lead],
        *,
        thorough: bool = True,
        with_knock_ons: bool = True,
        unlisted: Sequence[str] = (),
    ) -> Reach:
        judge = self._judge(audience)
        search = Search(SearchContext(self.graph, judge), thorough=thorough, with_knock_ons=with_knock_ons)
        is_complete = True
        try:
            search.follow(leads)
        except (OutOfBudget, RecursionError):
            is_complete = False
        effects = search.effects
        for chain, call, *_ in search.unknown_targets if unlisted else ():
            entities = filter(None, map(self.entity, unlisted))
            within_reach = [Selected(entity) for entity in entities if entity.id.startswith(tuple(call.target.stems))]
            possible = on_entities(self.graph, judge, chain.unless(True), call, within_reach)
            effects += [lead.effect() for lead in possible if isinstance(lead, EntityChange)]
        self.today.spend(1 + len(effects))
        runs = frozenset((self.old_id(id), knock_on) for id, knock_on in search.runs)
        return Reach(tuple(map(self.as_today, effects)), runs, frozenset(map(self.old_id, search.changed)), is_complete)

    def _judge(self, audience: Audience) -> PolicyJudge:
        if audience not in self._judges:
            self._judges[audience] = _TodaysJudge(self.today.context_for(audience), self)
        return self._judges[audience]


class _TodaysJudge(PolicyJudge):
    def __init__(self, context: PlanContext, stage: Stage) -> None:
        super().__init__(context)
        self._stage = stage
        self.trusted_routines = frozenset(stage.outcome.new_ids.get(id, id) for id in self.trusted_routines)

    @cached_property
    def without_trust(self) -> PolicyJudge:
        policy = self._context.policy.without_trust
        return (
            self if policy is self._context.policy else _TodaysJudge(replace(self._context, policy=policy), self._stage)
        )

    def decide(self, effect: Effect) -> Verdict:
        return super().decide(self._stage.as_today(effect))

    def kind_of(self, entity: Entity) -> Kind:
        return super().kind_of(self._stage.entity_as_today(entity))
