"""Follow leads until none is left: first all that the step does itself, then the automations that it may set off."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ambient_bridge.home.actions import MANAGING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.contexts import hears_a_change_in_context, hears_an_event_in_context
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.routines.model import DEFINED
from ambient_bridge.home.subjects import Subject
from ambient_bridge.planner import states, triggers, wiring
from ambient_bridge.planner.client_text import stores_text
from ambient_bridge.planner.context import SearchContext
from ambient_bridge.planner.followed import Followed
from ambient_bridge.planner.judge import (
    TESTS_OF_MOVEMENT,
    EffectTest,
    is_ruled_against,
    is_unwanted_client_sound,
    opens,
    secures,
)
from ambient_bridge.planner.knock_ons import KnockOns
from ambient_bridge.planner.leads import (
    Chain,
    EntityChange,
    EventFired,
    Lead,
    RunStarted,
    StateChanged,
    UnknownTarget,
    Unseen,
    VariablesUsed,
)
from ambient_bridge.planner.passed_variables import passed_on_by_event
from ambient_bridge.planner.remembered import has_stopped_actions, remembered_after
from ambient_bridge.planner.routines import definition_of, of_run
from ambient_bridge.planner.side_questions import SideFinding, SideQuestions, SideResult, domains_without_context

_SWITCHES_A_ROUTINE = frozenset({Action.STOP, Action.ENABLE, Action.DISABLE})
_ENDS_A_RUN = frozenset({Action.STOP, Action.DISABLE})
_OPERATES_NOTHING = MANAGING | {Action.NOTE}


class EffectSearch:
    """One search from some leads to all their effects. Call `follow`, and then read `effects` and `notes`."""

    def __init__(
        self,
        context: SearchContext,
        enabled: Iterable[str] = (),
        until: EffectTest | None = None,
        thorough: bool = True,
        supplied: Iterable[str] = (),
        *,
        text_holders: Iterable[str] = (),
        until_next_calls: bool = False,
        with_knock_ons: bool = True,
    ) -> None:
        """Set up a search, which ends early at the first effect that passes the test `until`.

        `enabled` are the automations that the request enables. `supplied` are the entities that already hold data which
        the client chose, and `text_holders` those that hold its text.

        A search that is not `thorough` is itself a guess about a helper, so it makes no further guesses of that sort.
        With `until_next_calls` it passes over the service calls of each run that keeps the context. Without
        `with_knock_ons` it starts no automation that is set off, and does not work out why something asks.
        """
        self._context = context
        self._graph = context.graph
        self._judge = context.judge
        self._until = until
        self._thorough = thorough
        self._until_next_calls = until_next_calls
        self._with_knock_ons = with_knock_ons
        self._works_out_asking = with_knock_ons and until not in TESTS_OF_MOVEMENT
        self._followed = Followed(context.judge)
        self._supplied: dict[str, frozenset[str] | None] = dict.fromkeys(supplied)
        """The entities that now hold data which the client chose, each with the number that it was set to."""
        self._text_holders = set(text_holders)
        """The entities that now hold the client's own text."""
        self._changed_domains: dict[str, Chain] = {}
        self.knock_ons = KnockOns(context, enabled)
        self._questions = SideQuestions(context, self._find, self.knock_ons.enabled)
        self.effects: list[Effect] = []
        self.notes: dict[str, None] = {}
        """The keys are the notes, each once and in order."""
        self.variables_used: list[VariablesUsed] = []
        self.found: Effect | None = None
        """The first effect that passed the test `until`."""
        self.runs: set[tuple[str, bool]] = set()
        """The ID of each routine that may run, with whether it does so as a knock-on."""
        self.changed: set[str] = set()
        """The IDs of the entities whose state may change."""
        self.unknown_targets: list[UnknownTarget] = []

    def follow(self, leads: Iterable[Lead]) -> None:
        """Follow these leads and all that they lead to, depth first. Raises `OutOfBudget` if that is too much."""
        stack: list[Iterator[Lead]] = [iter(leads)]
        while self.found is None:
            lead = next(stack[-1], None) if stack else self._next_knock_on()
            if lead is not None:
                self._context.budget.spend()
                further = self._take(lead)
                if further:
                    stack.append(iter(further))
            elif stack:
                stack.pop()
            else:
                break
        if self.found is None and self._thorough:
            for unseen in self._questions.unread_followers(self._changed_domains):
                self._unseen(unseen)

    def _next_knock_on(self) -> Lead | None:
        return self.knock_ons.next() if self._with_knock_ons else None

    def _take(self, lead: Lead) -> Iterable[Lead]:
        """Record the effects of one lead, and return the leads that follow from it directly."""
        match lead:
            case EntityChange():
                return self._entity_change(lead)
            case StateChanged():
                return self._state_changed(lead)
            case RunStarted():
                return self._run_started(lead)
            case EventFired():
                firings = triggers.fired_by_event(self._graph, lead)
                if lead.carries_variables:
                    firings = passed_on_by_event(firings)
                self.knock_ons.set_off(lead.chain, firings, hears_an_event_in_context)
            case UnknownTarget():
                self.unknown_targets.append(lead)
                self._unknown_target(lead)
            case Unseen():
                self._unseen(lead)
            case VariablesUsed():
                self.variables_used.append(lead)
        return ()

    def _entity_change(self, lead: EntityChange) -> Iterator[Lead]:
        subject, change, chain = lead.subject, lead.change, lead.chain
        is_a_routine = subject.domain in DEFINED
        if subject.domain == "alarm_control_panel":
            # Whether arming also disarms depends on how it is armed now.
            self._context.rests_on_state_of(subject)
        if not lead.incidental or is_ruled_against(self._judge, lead.effect(), lead.beside):
            self._record_change(lead)
        if self._until is secures and opens(self._judge, lead.effect()):
            # A locking that only answers an opening is not lost when the opening is.
            return
        if change.action is Action.RUN and is_a_routine:
            yield RunStarted(lead.onward(), subject, lead.arguments)
        command = (subject.id, change.action, str(change.values), str(change.possible), lead.service)
        if not self._followed.is_new((command, self._followed.verdict_key(chain)), chain):
            return
        yield from states.reported_by_the_hub(self._graph, lead)
        if change.action is Action.ENABLE:
            self.knock_ons.enable(subject.id)
        if is_a_routine and _does_any(change, _ENDS_A_RUN):
            self.knock_ons.end(lead.onward(), subject)
        if change.action not in _OPERATES_NOTHING:
            left_to_the_guard = not has_stopped_actions(self._judge, subject)
            yield from wiring.passed_on(self._graph, lead._replace(chain=chain.keeping_context(left_to_the_guard)))
        for remembered, note in remembered_after(self._context, lead, self.knock_ons.enabled):
            self.notes[note] = None
            yield remembered

    def _run_started(self, lead: RunStarted) -> Iterable[Lead]:
        self.runs.add((lead.subject.id, lead.chain.knock_on))
        routine = lead.routine or definition_of(self._graph, lead.subject)
        interpreter = self._context.interpreter_for(lead.arguments)
        arguments = interpreter.reduced(routine, lead.arguments) if routine else lead.arguments
        start = self._followed.new_run(RunStarted(lead.chain, lead.subject, arguments, routine))
        if start is None:
            return ()
        without_calls = self._until_next_calls and start.chain.keeps_context
        return of_run(
            self._context,
            start,
            self._supplied,
            self._followed,
            text_holders=self._text_holders,
            without_calls=without_calls,
        )

    def _state_changed(self, lead: StateChanged) -> Iterable[Lead]:
        subject, chain = lead.subject, lead.chain
        self.changed.add(subject.id)
        if chain.text_keys:
            if stores_text(chain, subject) or not lead.commanded:
                self._text_holders.add(subject.id)
            # The state of a to-do list is a count.
            chain = chain.passing_text_on(subject.id in self._text_holders and subject.domain != "todo")
            lead = lead._replace(chain=chain)
        verdict_key = (chain.supplied, chain.text_keys, chain.keeps_context)
        key = (subject.id, lead.states, lead.commanded, lead.may_keep_its_state, verdict_key)
        if not self._followed.is_new(key, chain if chain.knock_on else chain.as_knock_on()):
            return ()
        if chain.supplied:
            numbers = lead.states if subject.domain == "input_number" else None
            self._supplied.setdefault(subject.id, numbers)
        self._note_change_in(subject.domain, chain)
        if lead.commanded and self._is_helper(subject):
            # What may follow the hub's own helpers may follow a number or a text that serves as one.
            self._note_change_in("input_boolean", chain)
        firings = triggers.fired_by_state(self._context, lead)
        self.knock_ons.set_off(chain, firings, partial(hears_a_change_in_context, subject))
        return wiring.followers(self._context, lead)

    def _note_change_in(self, domain: str, chain: Chain) -> None:
        """Keep the first chain that changes a domain. It keeps the context only if every later one does too."""
        first = self._changed_domains.get(domain, chain)
        self._changed_domains[domain] = first.keeping_context(chain.keeps_context)

    def _record_change(self, lead: EntityChange) -> None:
        """Record a command's effect, with why it asks whatever the rules say, and the definition that it rests on."""
        if lead.change.action in _OPERATES_NOTHING:
            self._record(lead.effect())
            return
        basis = ""
        if lead.subject.domain in DEFINED:
            routine = definition_of(self._graph, lead.subject)
            if routine:
                basis = routine.fingerprint
        finding = self._side_finding(lead)
        effect = lead.effect(basis)
        if finding and finding.asks:
            effect = replace(effect, asks=finding.asks, trustable=finding.trustable)
        self._record(effect)
        if finding:
            self._record_finding(finding, lead.onward())
        if self._thorough or self._until is is_unwanted_client_sound:
            self._record_finding(self._questions.speaking_text(lead), lead.onward())

    def _side_finding(self, lead: EntityChange) -> SideFinding | None:
        """Ask the side questions that fit a command, about switching a routine, changing a helper or storing text."""
        subject = lead.subject
        finding = None
        if subject.domain in DEFINED:
            if self._works_out_asking and _does_any(lead.change, _SWITCHES_A_ROUTINE):
                finding = self._questions.switching(subject, lead.change)
        elif self._thorough and (self._is_helper(subject) or (subject.domain == "calendar" and lead.chain.supplied)):
            finding = self._questions.changing_a_helper(lead)
        if self._thorough and (finding is None or finding.trustable):
            finding = self._questions.storing_text(lead) or finding
        return finding

    def _record_finding(self, finding: SideFinding, chain: Chain) -> None:
        """Record what a side search has found, as following from this chain."""
        for effect in finding.effects:
            self._record(replace(effect, via=chain.via + effect.via))
        for unseen in finding.unseen:
            longer = unseen.chain._replace(via=chain.via + unseen.chain.via)
            self._unseen(unseen._replace(chain=longer))

    def _unknown_target(self, lead: UnknownTarget) -> None:
        if not self._works_out_asking:
            for effect in self._questions.guarded_within_reach(lead):
                self._record(effect)
            return
        unseen = self._questions.unknown_target(lead, self._followed.verdict_key(lead.chain), self._thorough)
        if unseen:
            self._unseen(unseen)
        else:
            self.notes[f"{lead.chain.owner.id} {lead.why}. All that it could reach is allowed."] = None

    def _unseen(self, lead: Unseen) -> None:
        self.notes[f"{lead.chain.owner.id} {lead.why}."] = None
        self._record(lead.effect())

    def _record(self, effect: Effect) -> None:
        self.effects.append(effect)
        if self.found is None and self._until is not None and self._until(self._judge, effect):
            self.found = effect

    def _is_helper(self, subject: Subject) -> bool:
        return self._judge.kind_of(subject) is Kind.HELPER or subject.domain == "input_button"

    def _find(
        self,
        leads: Iterable[Lead],
        test: EffectTest,
        thorough: bool = False,
        supplied: Iterable[str] = (),
        text_holders: Iterable[str] = (),
    ) -> SideResult:
        """Run a side search. This is the `Finder` that the side questions are given."""
        side = EffectSearch(self._context, self.knock_ons.enabled, test, thorough, supplied, text_holders=text_holders)
        side.follow(leads)
        return SideResult(side.found, domains_without_context(side._changed_domains))


def _does_any(change: Change, actions: frozenset[Action]) -> bool:
    """Tell whether a change is one of these actions, or implies one."""
    return change.action in actions or not actions.isdisjoint(change.implies)
