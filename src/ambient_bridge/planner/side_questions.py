"""Questions that take a search of their own: what would follow, if something that cannot be known were so."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeVar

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


class SideResult(NamedTuple):
    """What a side search comes back with."""

    effect: Effect | None
    """The first effect that passed its test."""
    unguarded_domains: frozenset[str]
    """The domains that changed on the way without the request's context."""


class Finder(Protocol):
    """Runs a side search. `search.py` passes one in, as this module cannot import it."""

    def __call__(
        self,
        leads: Iterable[Lead],
        test: EffectTest,
        thorough: bool = False,
        supplied: Iterable[str] = (),
        text_holders: Iterable[str] = (),
    ) -> SideResult:
        """Follow these leads until an effect passes the test. The other arguments are those of `EffectSearch`."""


def domains_without_context(changed: Mapping[str, Chain]) -> frozenset[str]:
    """Return those of the changed domains whose chain has lost the request's context."""
    return frozenset(domain for domain, chain in changed.items() if not chain.keeps_context)


@dataclass(frozen=True, slots=True)
class SideFinding:
    """What a change needs the owner for, although its own effect may be allowed."""

    asks: str | None = None
    trustable: bool = True
    effects: tuple[Effect, ...] = ()
    unseen: tuple[Unseen, ...] = ()


class _Asking(Enum):
    """When a call with an unknown target needs the owner."""

    NEVER = auto()
    UNLESS_TRUSTED = auto()
    ALWAYS = auto()


class _UnreadRoutes(NamedTuple):
    """How far a change may spread among the entities whose sources cannot be read."""

    risky: dict[str, str]
    """By the ID of each one that could let someone in, the changed domain that may reach it."""
    reached: list[str]
    """The IDs of all that may be reached, harmless or not."""


class SideQuestions:
    """The side questions of one search. Their answers are cached in the graph, through `SearchContext.answer`."""

    def __init__(self, context: SearchContext, find: Finder, enabled: Set[str]) -> None:
        self._context = context
        self._graph = context.graph
        self._judge = context.judge
        self._find = find
        self._enabled = enabled

    def switching(self, routine: Subject, change: Change) -> SideFinding:
        """Tell why stopping, enabling or disabling a routine asks. It does if it touches something protected."""
        if not self._run_has(routine, judge.is_protected):
            return SideFinding()
        may_enable = Action.ENABLE in (change.action, *change.implies)
        enables_an_opening = may_enable and self._run_has(routine, judge.opens)
        return SideFinding(
            f"{routine.id} touches something guarded, denied or unseen", trustable=not enables_an_opening
        )

    def unknown_target(self, lead: UnknownTarget, verdict_key: Hashable, thorough: bool) -> Unseen | None:
        """Return a call whose target is not known as unseen, or None if all that it could reach is allowed."""
        chain = lead.chain.uncertain().without_context()
        call = lead.call
        when = chain.delay if self._judge.depends_on_time else None
        question = (call.meaning, call.target.stems, verdict_key, when, thorough)

        def work_out() -> _Asking:
            leads = list(on_entities(self._graph, self._judge, chain, call, self._within_reach(lead)))
            for possible in leads:
                if self._needs_the_owner(possible, call.service in GENERIC):
                    return _Asking.ALWAYS
            if thorough and self._find(leads, judge.is_not_allowed, thorough=True).effect:
                return _Asking.UNLESS_TRUSTED
            return _Asking.NEVER

        asking = self._answer(question, work_out, _Asking.NEVER)
        if asking is _Asking.NEVER:
            return None
        trustable = asking is _Asking.UNLESS_TRUSTED
        return Unseen(lead.chain, lead.cause, lead.why, trustable, by_calls=lead.cause is UnseenCause.STEP)

    def guarded_within_reach(self, lead: UnknownTarget) -> list[Effect]:
        """Return what a call of a guarded domain's own service may do to guarded devices, whichever it is given."""
        if lead.call.service in GENERIC:
            return []
        guarded = [found for found in self._within_reach(lead) if self._judge.kind_of(found.entity) in GUARDED]
        leads = on_entities(self._graph, self._judge, lead.chain.uncertain(), lead.call, guarded)
        return [possible.effect() for possible in leads if isinstance(possible, EntityChange)]

    def unread_followers(self, changed: Mapping[str, Chain]) -> Iterator[Unseen]:
        """Yield each entity whose sources cannot be read, if it may follow a change and that could let someone in.

        `changed` has the domains in which something changes, each with the chain that leads there.
        """
        why = "may follow what this changes, and an automation on it touches something guarded or denied"
        domains = frozenset(changed)
        lost = domains_without_context(changed)
        with self._context.without_trust():
            risky = self._answer(("followers", domains), lambda: self._unread_routes(domains).risky, dict[str, str]())
            unguarded = frozenset(risky)
            if risky and lost != domains:
                unguarded = self._answer(("lost", domains, lost), lambda: self._unguarded(domains, lost), unguarded)
        for id, domain in risky.items():
            chain = changed[domain].as_knock_on().through(self._graph.home.entities[id])
            yield Unseen(chain._replace(keeps_context=id not in unguarded), UnseenCause.SOURCES, why, by_calls=True)

    def _unread_routes(self, changed: Set[str]) -> _UnreadRoutes:
        """Spread changes in these domains to the entities with unread sources, and from those to others like them."""
        # By each domain that may change, the one among `changed` that it goes back to.
        causes = {domain: domain for domain in sorted(changed)}
        routes = _UnreadRoutes({}, [])
        waiting = self._graph.unread_followers
        while causes and waiting:
            not_reached = []
            domains_before = len(causes)
            for id, source_domains in waiting:
                cause = _first_cause(causes, source_domains)
                if cause is None:
                    not_reached.append((id, source_domains))
                    continue
                routes.reached.append(id)
                is_risky, further_domains = self._if_it_changed(self._graph.home.entities[id])
                if is_risky:
                    routes.risky[id] = cause
                for domain in sorted(further_domains):
                    causes.setdefault(domain, cause)
            if len(causes) == domains_before:
                break
            waiting = not_reached
        return routes

    def _unguarded(self, changed: Set[str], lost: Set[str]) -> frozenset[str]:
        """Return the risky entities with unread sources on whose route the context may be lost, before or after them.

        `lost` are the domains in which something may change without the context.
        """
        unguarded = set()
        all_lost = set(lost)
        for id in self._unread_routes(changed).reached:
            follower = self._graph.home.entities[id]
            is_risky, further_domains = self._if_it_changed(follower, follows_in_context(self._context, follower))
            if is_risky:
                unguarded.add(id)
            all_lost |= further_domains
        unguarded.update(self._unread_routes(all_lost).risky)
        return frozenset(unguarded)

    def changing_a_helper(self, lead: EntityChange) -> SideFinding:
        """Tell why changing a helper asks: it may switch an opening on, or a locking, closing or arming off.

        It also asks where it may put off a locking, closing or arming: by cancelling its timer, by holding its time or
        delay, or by being what it waits for. A change in the safe direction does not ask.
        """
        if lead.subject.domain != "calendar" and self._graph.unread_listener():
            return SideFinding("it may set off an automation that the bridge cannot read")
        change = helper_conditions.change_of(self._graph, lead)
        with self._context.without_trust():
            return self._answer(change, lambda: self._through_conditions(change), SideFinding())

    def storing_text(self, lead: EntityChange) -> SideFinding | None:
        """Tell why storing the client's text asks. It does in a helper, list or calendar that feeds an unseen call."""
        id = lead.subject.id
        if not lead.chain.supplied or lead.subject.domain not in HOLDS_TEXT:
            return None
        routine_id = self._answer(("fed", id, self._judge.has_guard), lambda: self._unseen_call_fed_by(id), None)
        if not routine_id:
            return None
        why = "a call that the bridge cannot see, and no trust covers that, as the assistant supplies the data"
        return SideFinding(f"{routine_id} passes it to {why}", trustable=False)

    def speaking_text(self, lead: EntityChange) -> SideFinding:
        """Return the effects of a routine that may later have a speaker use the client's text which is stored here.

        A routine that only copies the text stores it in its turn, so this is asked again of the copy.
        """
        if not stores_text(lead.chain, lead.subject):
            return SideFinding()

        def work_out() -> SideFinding:
            holders = holders_of_text(self._graph, lead.subject)
            heard = []
            for routine, _ in routines_reading(self._graph, holders, by_name=True):
                sound = self._find(self._runs_of(routine), judge.is_unwanted_client_sound, text_holders=holders).effect
                if sound:
                    heard.append(replace(sound, knock_on=True))
            return SideFinding(effects=tuple(heard))

        return self._answer(("heard", lead.subject.id), work_out, SideFinding())

    def _through_conditions(self, change: helper_conditions.HelperChange) -> SideFinding:
        """Return what a helper's change may do to guarded devices through the conditions that read it."""
        influence = helper_conditions.influence_of(self._context, change, self._enabled)
        opening = self._find(influence.favoured, judge.opens).effect
        if opening:
            return SideFinding(f"it may let {opening.via[0]} go ahead", trustable=False, effects=(opening,))
        why = "has a condition that may read this helper, and opens, locks, closes or arms something guarded"
        unseen = []
        for routine in influence.unresolved.values():
            if self._moves_something_guarded(routine):
                unseen.append(Unseen(Chain(routine).as_knock_on().through(routine), UnseenCause.SOURCES, why))
        securing = self._find(influence.hindered, judge.secures).effect
        if securing:
            asks = f"it may keep {securing.via[0]} from securing {securing.subject.id}"
            return SideFinding(asks, unseen=tuple(unseen))
        return SideFinding(unseen=tuple(unseen))

    def _unseen_call_fed_by(self, text_id: str) -> str | None:
        """Return a routine that could later hand this text to an unseen call, with nobody being asked then."""
        affected = made_from(self._graph, self._graph.home.entities[text_id])
        for entity, _ in routines_reading(self._graph, affected, by_name=True):
            if not self._find(self._runs_of(entity), judge.is_unseen_and_supplied, supplied=affected).effect:
                continue
            runs_by_itself = entity.domain == "automation" and self._context.is_enabled(entity, self._enabled)
            if runs_by_itself or not self._run_has(entity, judge.is_not_allowed, self._judge.has_guard):
                return entity.id
        return None

    def _runs_of(self, routine: Subject, keeps_context: bool = False) -> list[Lead]:
        """Return a lead for each way in which a routine may start."""
        definition = definition_of(self._graph, routine)
        starts = every_start(definition, self._graph.interpreter) if definition else [ANY_ARGUMENTS]
        chain = Chain(routine, certain=False, keeps_context=keeps_context)
        return [RunStarted(chain, routine, arguments) for arguments in starts]

    def _moves_something_guarded(self, routine: Entity) -> bool:
        """Tell whether a routine moves something guarded behind a condition that may read any helper."""

        def work_out() -> bool:
            leads = helper_conditions.behind_unresolved_conditions(self._context, routine)
            return self._find(leads, judge.opens_or_secures).effect is not None

        return self._answer(("unresolved", routine.id), work_out, False)

    def _run_has(self, routine: Subject, test: EffectTest, keeps_context: bool = False) -> bool:
        """Tell whether some run of a routine has an effect that passes the test."""

        def work_out() -> bool:
            return self._find(self._runs_of(routine, keeps_context), test).effect is not None

        return self._answer((routine.id, test, keeps_context), work_out, False)

    def _if_it_changed(self, entity: Entity, keeps_context: bool = False) -> tuple[bool, frozenset[str]]:
        """Tell whether something that lets in or is denied could follow unguarded, and which domains change so."""

        def work_out() -> tuple[bool, frozenset[str]]:
            leads = [StateChanged(Chain(entity, keeps_context=keeps_context).as_knock_on(), entity)]
            result = self._find(leads, judge.slips_past_the_guard)
            return result.effect is not None, result.unguarded_domains

        return self._answer(("changed", entity.id, keeps_context), work_out, (False, frozenset[str]()))

    def _within_reach(self, lead: UnknownTarget) -> list[Selected]:
        """Return every entity that a call with an unknown target could be given."""
        home = self._graph.home
        stems = tuple(lead.call.target.stems)
        domains = domains_taken(lead.call) or sorted(home.values("domain"))
        return [Selected(entity) for entity in home.in_domains(*domains) if entity.id.startswith(stems)]

    def _needs_the_owner(self, lead: Lead, is_generic: bool) -> bool:
        """Tell whether no trust can cover a lead: it meets a `deny`, or its very service opens something guarded."""
        if not isinstance(lead, EntityChange):
            return False
        effect = lead.effect()
        if not judge.is_not_allowed(self._judge, effect):
            return False
        return judge.is_denied_by_a_rule(self._judge, effect) or (not is_generic and judge.opens(self._judge, effect))

    def _answer(self, question: Hashable, work_out: Callable[[], T], if_circular: T) -> T:
        return self._context.answer(question, work_out, if_circular, self._enabled)


def _first_cause(causes: Mapping[str, str], source_domains: Set[str]) -> str | None:
    """Return the cause of the first changed domain that an entity's sources may be of."""
    for domain, cause in causes.items():
        if domain in source_domains or ANY in source_domains:
            return cause
    return None
