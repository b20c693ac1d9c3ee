"""The planner's view of one scenario, in which every effect is told, and judged, as on the entity of today.

`rule_changes.py` has shown that no verdict on an entity gets looser. So today's is the loosest that it gets whichever
changes are made, and all that is left to compare is what leads to what.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from ambient_bridge.control.editing.comparing.baseline import Baseline
from ambient_bridge.control.editing.comparing.clients import ClientAtTime, is_looser
from ambient_bridge.control.editing.comparing.predicted_home import configuration_after
from ambient_bridge.control.editing.comparing.probes import operations_on
from ambient_bridge.control.editing.comparing.scenarios import Scenario
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.control.planning.expand import PolicyJudge
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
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
    """The ID of each routine that may run, with whether it does so as a knock-on."""
    changed: frozenset[str]
    """The IDs of the entities whose state may change."""
    sets_off: frozenset[str]
    """The routines and the entities that it sets off, and that the search did not go on into."""
    is_complete: bool

    @property
    def ids(self) -> set[str]:
        """Return the IDs of all that is acted on, changed, run or set off."""
        acted_on = {effect.subject.id for effect in self.effects}
        run = {id for id, _ in self.runs}
        return acted_on | run | self.changed | self.sets_off


class JudgedRequest(NamedTuple):
    """The decision that a request would get, with all that follows from it taken into account."""

    decision: Decision
    blocker: Effect | None
    """An effect that has that decision, unless it is to allow."""
    consequences: Consequences
    """All that follows, if the decision is to allow."""


class StepKey(NamedTuple):
    """Identifies a step of a routine, whatever its values are."""

    routine_id: str
    subject_id: str
    action: Action

    @classmethod
    def of(cls, effect: Effect) -> Self:
        """Return the key of the step that has this effect. An effect outside any routine gets an empty `routine_id`."""
        routine_id = effect.inside[-1].entity_id if effect.inside else ""
        return cls(routine_id, effect.subject.id, effect.change.action)


class ScenarioPlanner:
    """Plans in one scenario's home. It takes and returns today's IDs and entities, whatever they have become."""

    def __init__(self, baseline: Baseline, scenario: Scenario) -> None:
        self.baseline = baseline
        self.scenario = scenario
        self.graph = Graph(scenario.home, configuration_after(baseline.configuration, scenario.new_ids))
        self._judges: dict[ClientAtTime, PolicyJudge] = {}
        self._runs: dict[str, Consequences] = {}
        self._changes: dict[str, Consequences] = {}
        self._judged: dict[Hashable, JudgedRequest] = {}
        self.ignored: Set[StepKey] = frozenset()
        """The steps that are taken to hold no request back."""

    def entity(self, id: str) -> Entity | None:
        """Return the entity as it is in the scenario, unless it is disabled there."""
        return self.scenario.home.entities.get(self.scenario.new_id(id))

    def old_id(self, id: str) -> str:
        """Return today's ID for one of the scenario."""
        return self.scenario.old_ids.get(id, id)

    def as_today(self, effect: Effect) -> Effect:
        """Return the effect with today's subject, and with today's IDs on its way."""
        subject = self.subject_as_today(effect.subject)
        if self.scenario.new_ids:
            inside = tuple(routine._replace(entity_id=self.old_id(routine.entity_id)) for routine in effect.inside)
            return replace(effect, subject=subject, inside=inside, via=tuple(map(self.old_id, effect.via)))
        if subject is effect.subject:
            return effect
        return replace(effect, subject=subject)

    def subject_as_today(self, subject: Subject) -> Subject:
        """Return what an entity of the scenario is today. Any other subject is returned as it is."""
        return known(self.baseline.home, self.old_id(subject.id)) or subject

    def routines_of(self, id: str) -> list[Routine]:
        """Return the definition of a routine, or the actions of a template entity."""
        entity = self.entity(id)
        if entity is None:
            return []
        if entity.domain in DEFINED:
            definition = definition_of(self.graph, entity)
            return [definition] if definition else []
        wiring = self.baseline.configuration.wiring.get(id)
        if wiring is None:
            return []
        routines = []
        for actions in wiring.actions.values():
            for routine in actions:
                routines.append(replace(routine, defaults=wiring.variables))
        return routines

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
        entity = self.entity(id)
        if entity is None or id in hidden:
            return {}
        home = self.scenario.home
        leads: dict[Action, list[Lead]] = {}
        for member in members_of(home, Selected(entity)):
            if self.old_id(member.entity.id) in hidden:
                continue
            chain = Chain(member.entity, certain=False, keeps_context=self.baseline.context.has_guard)
            for change in operations_on(member.entity, home.info):
                lead = EntityChange(chain, member.entity, change, within=member.within)
                leads.setdefault(change.action, []).append(lead)
        return leads

    def first_step(self, leads: Iterable[Lead], unlisted: Sequence[str] = ()) -> Consequences:
        """Return what these leads come to before any automation reacts. That is the same for everyone.

        A target that cannot be listed is taken to be each of the entities `unlisted` that it might be.
        """
        judge = self._judge_for(self.baseline.everyone[0])
        search = EffectSearch(SearchContext(self.graph, judge), thorough=False, with_knock_ons=False)
        is_complete = _follow(search, leads)
        for unknown in search.unknown_targets:
            stems = tuple(unknown.call.target.stems)
            candidates = []
            for id in unlisted:
                entity = self.entity(id)
                if entity and entity.id.startswith(stems):
                    candidates.append(Selected(entity))
            possible = on_entities(self.graph, judge, unknown.chain.uncertain(), unknown.call, candidates)
            search.effects += [lead.effect() for lead in possible if isinstance(lead, EntityChange)]
        return self._consequences_of(search, is_complete)

    def judge(self, client: ClientAtTime, leads: Sequence[Lead], key: Hashable) -> JudgedRequest:
        """Judge these leads with all that follows, once for each key. Raises `TooMuchWork`."""
        if (client, key) not in self._judged:
            self._judged[client, key] = self._judge_uncached(client, leads)
        return self._judged[client, key]

    def listeners_of(self, id: str) -> set[str]:
        """Return the routines that a change of this entity may set off, and the entities that are made from it."""
        entity = self.entity(id)
        if entity is None:
            return set()
        graph = self.graph
        context = SearchContext(graph, self._judge_for(self.baseline.everyone[0]))
        ids = set()
        for firing in fired_by_state(context, StateChanged(Chain(entity), entity)):
            ids.add(firing.listener.routine_id)
        for listener, _ in graph.watchers_of(entity):
            if listener.waiting:
                ids.add(listener.routine_id)
        # An event names it in its data.
        for routine_id, mention in graph.configuration.automations.mentions.get(Name(By.ID, entity.id), ()):
            if mention.role is Role.TRIGGER and mention.enabled:
                ids.add(routine_id)
        for follower in graph.followers_of(entity):
            ids.add(follower.id)
        for holder_id in graph.home.ids("member", entity.id):
            if graph.home.entities[holder_id].is_group:
                ids.add(holder_id)
        return set(map(self.old_id, ids))

    def _starts(self, id: str, *, knock_on: bool) -> Iterator[Lead]:
        entity = self.entity(id)
        if entity is None:
            return
        chain = Chain(entity, certain=False, knock_on=knock_on)
        for routine in self.routines_of(id):
            starts: Sequence[RunArguments] = [ANY_ARGUMENTS]
            if entity.domain in DEFINED:
                starts = every_start(routine, self.graph.interpreter)
            for arguments in starts:
                yield RunStarted(chain, entity, arguments, routine)

    def _judge_uncached(self, client: ClientAtTime, leads: Sequence[Lead]) -> JudgedRequest:
        def decision_on(effect: Effect) -> Decision:
            if StepKey.of(effect) in self.ignored:
                return Decision.ALLOW
            return self.baseline.decide(client, effect).decision

        def holds_back(_: Judge, effect: Effect) -> bool:
            return decision_on(self.as_today(effect)) is not Decision.ALLOW

        direct = self.first_step(leads)
        decision = Decision.ALLOW
        blocker = None
        for effect in direct.effects:
            its_decision = decision_on(effect)
            if is_looser(decision, its_decision):
                decision = its_decision
                blocker = effect
        if blocker:
            return JudgedRequest(decision, blocker, direct)

        if self.baseline.work > MOST_WORK:
            raise TooMuchWork
        # No knock-on is ever denied, so the search through those can end at the first thing that asks.
        context = SearchContext(self.graph, self._judge_for(client))
        search = EffectSearch(context, until=holds_back)
        is_complete = _follow(search, leads)
        self.baseline.work += context.budget.spent
        if search.found:
            return JudgedRequest(Decision.CONFIRM, self.as_today(search.found), direct)
        if not is_complete:
            return JudgedRequest(Decision.CONFIRM, None, direct)
        return JudgedRequest(Decision.ALLOW, None, self._consequences_of(search, is_complete))

    def _consequences_of(self, search: EffectSearch, is_complete: bool) -> Consequences:
        return Consequences(
            tuple(map(self.as_today, search.effects)),
            frozenset((self.old_id(id), knock_on) for id, knock_on in search.runs),
            frozenset(map(self.old_id, search.changed)),
            frozenset(map(self.old_id, search.knock_ons.unfollowed())),
            is_complete,
        )

    def _judge_for(self, client: ClientAtTime) -> PolicyJudge:
        if client not in self._judges:
            self._judges[client] = _BaselineJudge(self.baseline.context_for(client), self)
        return self._judges[client]


def _follow(search: EffectSearch, leads: Iterable[Lead]) -> bool:
    """Have the search follow these leads, and tell whether it came to their end."""
    try:
        search.follow(leads)
    except (OutOfBudget, RecursionError):
        return False
    return True


class _BaselineJudge(PolicyJudge):
    """Judges an effect in a scenario as if it were on today's entity."""

    def __init__(self, context: PlanContext, planner: ScenarioPlanner) -> None:
        super().__init__(context)
        self._planner = planner
        self.trusted_routines = frozenset(map(planner.scenario.new_id, self.trusted_routines))

    @cached_property
    def without_trust(self) -> PolicyJudge:
        policy = self._context.policy.without_trust
        if policy is self._context.policy:
            return self
        return _BaselineJudge(replace(self._context, policy=policy), self._planner)

    def decide(self, effect: Effect) -> Verdict:
        return super().decide(self._planner.as_today(effect))

    def kind_of(self, entity: Subject) -> Kind:
        return super().kind_of(self._planner.subject_as_today(entity))
