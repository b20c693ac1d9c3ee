"""Questions that take a search of their own: what would follow, if something that cannot be known were so."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Effect, UnseenCause
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.model import ANY
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner import helper_conditions, judge
from ambient_bridge.planner.client_text import HOLDS_TEXT, holders_of_text, stores_text
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.judge import EffectTest
from ambient_bridge.planner.leads import Chain, EntityChange, Lead, RunStarted, StateChanged, UnknownTarget, Unseen
from ambient_bridge.planner.readers import made_from, routines_reading
from ambient_bridge.planner.routines import definition_of
from ambient_bridge.planner.service_kinds import GENERIC
from ambient_bridge.planner.services import domains_taken, on_entities
from ambient_bridge.planner.starts import every_start
from ambient_bridge.planner.variables import ANY_ARGUMENTS
from ambient_bridge.planner.wiring import follows_in_context

T = TypeVar("T")


class Finder(Protocol):
    def __call__(
        self,
        leads: Iterable[Lead],
        test: EffectTest,
        thorough: bool = False,
        supplied: Iterable[str] = (),
        text_holders: Iterable[str] = (),
    ) -> tuple[Effect | None, frozenset[str]]:
        """Return the first effect of these leads that passes the test, and the domains that changed on the way
        without the request's context."""


@dataclass(frozen=True, slots=True)
class SideFinding:
    """What a change needs the owner for, although its own effect may be allowed."""

    asks: str | None = None
    trustable: bool = True
    effects: tuple[Effect, ...] = ()
    unseen: tuple[Unseen, ...] = ()


class SideQuestions:
    def __init__(self, context: SearchContext, find: Finder, enabled: Set[str]) -> None:
        self._context, self._find, self._enabled = context, find, enabled
        self._graph, self._judge = context.graph, context.judge

    def switching(self, entity: Subject, change: Change) -> SideFinding:
        """Stopping, enabling or disabling a routine asks if the routine touches something protected."""
        if not self._run_has(entity, judge.is_protected):
            return SideFinding()
        may_enable = Action.ENABLE in (change.action, *change.implies)
        opens = may_enable and self._run_has(entity, judge.opens)
        return SideFinding(f"{entity.id} touches something guarded, denied or unseen", trustable=not opens)

    def unknown_target(self, lead: UnknownTarget, verdict_key: Hashable, thorough: bool) -> Unseen | None:
        """A call whose target is not known asks, unless all that it could reach is allowed."""
        chain, call = lead.chain.uncertain().without_context(), lead.call
        when = chain.delay if self._judge.depends_on_time else None
        question = (call.meaning, call.target.stems, verdict_key, when, thorough)

        def work_out() -> tuple[bool, bool]:
            leads = list(on_entities(self._graph, self._judge, chain, call, self._within_reach(lead)))
            if any(self._needs_the_owner(each, call.service in GENERIC) for each in leads):
                return True, False
            return thorough and self._find(leads, judge.is_not_allowed, thorough=True)[0] is not None, True

        asks, trustable = self._answer(question, work_out, (False, True))
        by_calls = lead.cause is UnseenCause.STEP
        return Unseen(lead.chain, lead.cause, lead.why, trustable, by_calls) if asks else None

    def guarded_within_reach(self, lead: UnknownTarget) -> list[Effect]:
        """Return what a call of a guarded domain's own service may do to guarded devices, whichever it is given."""
        if lead.call.service in GENERIC:
            return []
        guarded = [found for found in self._within_reach(lead) if self._judge.kind_of(found.entity) in GUARDED]
        leads = on_entities(self._graph, self._judge, lead.chain.uncertain(), lead.call, guarded)
        return [each.effect() for each in leads if isinstance(each, EntityChange)]

    def unread_followers(self, changed: Mapping[str, Chain]) -> Iterator[Unseen]:
        """An entity whose sources cannot be read may follow a change. It asks if that could let someone in."""
        why = "may follow what this changes, and an automation on it touches something guarded or denied"
        domains = frozenset(changed)
        lost = frozenset(domain for domain, chain in changed.items() if not chain.keeps_context)
        with self._context.without_trust():
            routes = self._answer(("followers", domains), lambda: self._unread_routes(domains)[0], dict[str, str]())
            unguarded = frozenset(routes)
            if routes and lost != domains:
                unguarded = self._answer(("lost", domains, lost), lambda: self._unguarded(domains, lost), unguarded)
        for id, domain in routes.items():
            chain = changed[domain].as_knock_on().through(self._graph.home.entities[id])
            yield Unseen(chain._replace(keeps_context=id not in unguarded), UnseenCause.SOURCES, why, by_calls=True)

    def _unread_routes(self, changed: Set[str]) -> tuple[dict[str, str], list[str]]:
        """Return the IDs of such entities, each with the changed domain that may reach it, perhaps by way of others
        like it. Return also the IDs of all the entities with unread sources that are reached, harmless or not."""
        causes = {domain: domain for domain in sorted(changed)}
        routes, reached, waiting = {}, [], self._graph.unread_followers
        while causes and waiting:
            later, known = [], len(causes)
            for id, sources in waiting:
                cause = next((causes[domain] for domain in causes if domain in sources or ANY in sources), None)
                if cause is None:
                    later.append((id, sources))
                    continue
                reached.append(id)
                is_a_route, further = self._if_it_changed(self._graph.home.entities[id])
                if is_a_route:
                    routes[id] = cause
                for domain in sorted(further):
                    causes.setdefault(domain, cause)
            waiting = later if len(causes) > known else []
        return routes, reached

    def _unguarded(self, changed: Set[str], lost: Set[str]) -> frozenset[str]:
        """Return those of the `_unread_routes` on which the context may be lost, before the entity or after it.

        `lost` are the domains in which something may change without the context.
        """
        slipping, lost = [], set(lost)
        for id in self._unread_routes(changed)[1]:
            follower = self._graph.home.entities[id]
            slips, further = self._if_it_changed(follower, follows_in_context(self._context, follower))
            slipping += [id] if slips else []
            lost |= further
        return frozenset([*slipping, *self._unread_routes(lost)[0]])

    def changing_a_helper(self, lead: EntityChange) -> SideFinding:
        """A helper asks where it may switch an automation's opening on, or its locking, closing or arming off."""
        if lead.subject.domain != "calendar" and self._graph.unread_listener():
            return SideFinding("it may set off an automation that the bridge cannot read")
        change = helper_conditions.change_of(self._graph, lead)
        with self._context.without_trust():
            return self._answer(change, lambda: self._through_conditions(change), SideFinding())

    def storing_text(self, lead: EntityChange) -> SideFinding | None:
        """The client's text asks on its way into a helper, a list or a calendar that feeds an unseen call."""
        id = lead.subject.id
        if not lead.chain.supplied or lead.subject.domain not in HOLDS_TEXT:
            return None
        fed = self._answer(("fed", id, self._judge.has_guard), lambda: self._unseen_call_fed_by(id), None)
        why = "a call that the bridge cannot see, and no trust covers that, as the assistant supplies the data"
        return SideFinding(f"{fed} passes it to {why}", trustable=False) if fed else None

    def speaking_text(self, lead: EntityChange) -> SideFinding:
        """The client's text is judged as heard when it is stored, if a routine may later have a speaker use it.

        A routine that only copies it stores it in its turn, so this is asked again of the copy.
        """
        if not stores_text(lead.chain, lead.subject):
            return SideFinding()

        def work_out() -> SideFinding:
            affected, heard = holders_of_text(self._graph, lead.subject), []
            for entity, _ in routines_reading(self._graph, affected, by_name=True):
                if effect := self._find(self._runs_of(entity), judge.is_unwanted_client_sound, text_holders=affected)[
                    0
                ]:
                    heard.append(replace(effect, knock_on=True))
            return SideFinding(effects=tuple(heard))

        return self._answer(("heard", lead.subject.id), work_out, SideFinding())

    def _through_conditions(self, change: helper_conditions.HelperChange) -> SideFinding:
        influence = helper_conditions.influence_of(self._context, change, self._enabled)
        if opening := self._find(influence.favoured, judge.opens)[0]:
            return SideFinding(f"it may let {opening.via[0]} go ahead", trustable=False, effects=(opening,))
        why = "has a condition that may read this helper, and opens, locks, closes or arms something guarded"
        unseen = tuple(
            Unseen(Chain(entity).as_knock_on().through(entity), UnseenCause.SOURCES, why)
            for entity in influence.unresolved.values()
            if self._moves_something_guarded(entity)
        )
        if securing := self._find(influence.hindered, judge.secures)[0]:
            return SideFinding(f"it may keep {securing.via[0]} from securing {securing.subject.id}", unseen=unseen)
        return SideFinding(unseen=unseen)

    def _unseen_call_fed_by(self, text_id: str) -> str | None:
        """Return a routine that could later hand this text to an unseen call, with nobody being asked then."""
        affected = made_from(self._graph, self._graph.home.entities[text_id])
        for entity, _ in routines_reading(self._graph, affected, by_name=True):
            if not self._find(self._runs_of(entity), judge.is_unseen_and_supplied, supplied=affected)[0]:
                continue
            runs_by_itself = entity.domain == "automation" and self._context.is_enabled(entity, self._enabled)
            if runs_by_itself or not self._run_has(entity, judge.is_not_allowed, self._judge.has_guard):
                return entity.id
        return None

    def _runs_of(self, entity: Subject, keeps_context: bool = False) -> list[Lead]:
        routine = definition_of(self._graph, entity)
        starts = every_start(routine, self._graph.interpreter) if routine else [ANY_ARGUMENTS]
        return [
            RunStarted(Chain(entity, certain=False, keeps_context=keeps_context), entity, arguments)
            for arguments in starts
        ]

    def _moves_something_guarded(self, routine: Entity) -> bool:
        def work_out() -> bool:
            leads = helper_conditions.behind_unresolved_conditions(self._context, routine)
            return self._find(leads, judge.opens_or_secures)[0] is not None

        return self._answer(("unresolved", routine.id), work_out, False)

    def _run_has(self, entity: Subject, test: EffectTest, keeps_context: bool = False) -> bool:
        def work_out() -> bool:
            return self._find(self._runs_of(entity, keeps_context), test)[0] is not None

        return self._answer((entity.id, test, keeps_context), work_out, False)

    def _if_it_changed(self, entity: Entity, keeps_context: bool = False) -> tuple[bool, frozenset[str]]:
        """Tell whether something that lets in or is denied could follow unguarded, and which domains change so."""

        def work_out() -> tuple[bool, frozenset[str]]:
            leads = [StateChanged(Chain(entity, keeps_context=keeps_context).as_knock_on(), entity)]
            found, domains = self._find(leads, judge.slips_past_the_guard)
            return found is not None, domains

        return self._answer(("changed", entity.id, keeps_context), work_out, (False, frozenset[str]()))

    def _within_reach(self, lead: UnknownTarget) -> list[Selected]:
        home, stems = self._graph.home, tuple(lead.call.target.stems)
        domains = domains_taken(lead.call) or sorted(home.values("domain"))
        ids = (id for domain in domains for id in sorted(home.ids("domain", domain)))
        return [Selected(home.entities[id]) for id in ids if id.startswith(stems)]

    def _needs_the_owner(self, lead: Lead, is_generic: bool) -> bool:
        """No trust covers a call that may meet a `deny`, or whose very service opens something guarded."""
        if not isinstance(lead, EntityChange):
            return False
        effect = lead.effect()
        if not judge.is_not_allowed(self._judge, effect):
            return False
        return judge.is_denied_by_a_rule(self._judge, effect) or (not is_generic and judge.opens(self._judge, effect))

    def _answer(self, question: Hashable, work_out: Callable[[], T], if_circular: T) -> T:
        return self._context.answer(question, work_out, if_circular, self._enabled)
