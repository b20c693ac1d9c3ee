"""Compare what the policy says of each entity, and what it hides, before and after."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from ambient_bridge.control.editing.comparing.clients import (
    ClientAtTime,
    callers_of,
    clients_over_time,
    is_looser,
    loosening_in_words,
)
from ambient_bridge.control.editing.comparing.findings import Findings, verb_of
from ambient_bridge.control.editing.comparing.probes import probes_of
from ambient_bridge.control.editing.comparing.scenarios import Scenario, Scenarios
from ambient_bridge.home.actions import Action
from ambient_bridge.home.effects import Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import ALSO_OTHER, Kind
from ambient_bridge.home.phones import PHONE_SERVICES, phone_behind
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.subjects import NotifyService, Subject
from ambient_bridge.policy.binding import absences, bind
from ambient_bridge.policy.examples import failures
from ambient_bridge.policy.matching import covers
from ambient_bridge.policy.rules import Policy, Rule, RuleType


class _Coverage(NamedTuple):
    """All that a verdict on an entity takes from its ID, its area and its labels."""

    kind: Kind
    covering: frozenset[tuple[int, Kind]]
    """The position of each rule that speaks of it, with the kind as which it does."""
    naming: frozenset[int]
    hidden: tuple[bool, ...]
    """Whether it is hidden from each of the callers. The next two fields have an item for each caller too."""
    past_hidden: tuple[bool, ...]
    asks_as_a_knock_on: tuple[bool, ...]


class _Judged(NamedTuple):
    """An entity or a phone's notify service, today or after some changes, with the policy as it is bound then."""

    subject: Subject
    policy: Policy
    coverage: _Coverage


class _Versions(NamedTuple):
    """An entity or a phone as it is today, and as it would be."""

    key: str
    """Today's entity ID, or for a phone the name of its notify service."""
    before: Subject
    after: Subject


class _Loosened(NamedTuple):
    """How a verdict gets looser, or a hidden set smaller."""

    rules: tuple[str, ...]
    reason: str


class RuleComparison:
    """Finds the rules that would stop restricting something, or begin to permit it, where that changes a verdict."""

    def __init__(
        self, scenarios: Scenarios, policy: Policy, configuration: Configuration, now: datetime, findings: Findings
    ) -> None:
        self._scenarios = scenarios
        self._home = scenarios.home
        self._policy = policy
        self._findings = findings
        self._configuration = configuration
        self._now = now
        self._callers = callers_of(policy)
        self._phones = sorted(service for service in configuration.services if service.startswith(PHONE_SERVICES))
        self._judged_today: dict[str, _Judged] = {}
        self._loosened_by_coverage: dict[Hashable, _Loosened | None] = {}
        self._reported: set[str] = set()

    def compare(self) -> None:
        """Report to the findings what any scenario loosens."""
        for scenario in self._scenarios.all:
            policy = bind(self._policy, scenario.home)
            self._compare_ids(scenario)
            for versions in self._subjects(scenario, policy):
                if versions.key not in self._reported:
                    self._compare_subject(scenario, policy, versions)
            self._compare_rooms(scenario, policy)
            self._compare_faults(scenario, policy)

    def _compare_subject(self, scenario: Scenario, policy: Policy, versions: _Versions) -> None:
        """Deny a change that loosens a verdict on the subject, and caution against one that tightens a verdict."""
        key = versions.key
        if key not in self._judged_today:
            self._judged_today[key] = self._judged(versions.before, self._policy)
        before = self._judged_today[key]
        after = self._judged(versions.after, policy)
        subject_id = versions.before.id
        causes = [subject_id, *self._owners_of(key)]
        makes_every_change = scenario is self._scenarios.all[-1]
        loosened = self._loosened(before, after)
        if loosened:
            self._reported.add(key)
            self._findings.deny(scenario.positions, causes, loosened.rules, loosened.reason, subject_id)
        elif makes_every_change and self._loosened(after, before):
            reason = "the rules would get stricter on {}, so an undo could not put this back"
            self._findings.caution(scenario.positions, causes, reason, subject_id)

    def _compare_ids(self, scenario: Scenario) -> None:
        """Deny a new ID that takes an entity from a rule which protects it, or gives it another routine's trust.

        A rule goes on naming an ID whatever has it, so no verdict of today shows all that is lost or gained.
        """
        for old, new in scenario.new_ids.items():
            protecting = [rule.name for rule in self._policy.rules if old in _protected_by(rule)]
            if protecting or old in self._policy.treat_as:
                reason = "the policy protects {} by its ID, and would lose track of it"
                self._findings.deny(scenario.positions, [old], protecting, reason, old)
                self._reported.add(old)
            trusts = [rule.name for rule in self._policy.rules if new in (rule.routines or ())]
            if trusts:
                reason = "{} would take over a trust that was given to another routine"
                self._findings.deny(scenario.positions, [old], trusts, reason, old)

    def _compare_rooms(self, scenario: Scenario, policy: Policy) -> None:
        """Deny a change that gives another room to a client which is kept to some."""
        for caller in self._callers:
            before = self._policy.concealment_for(caller).only_areas
            after = policy.concealment_for(caller).only_areas
            if before is None or after is None or after <= before:
                continue
            rules = []
            for rule in self._policy.of_type(RuleType.HIDE):
                if rule.applies_to(caller.name) and rule.excepted_areas:
                    rules.append(rule.name)
            self._findings.deny(scenario.positions, [], rules, "a client that is kept to some rooms would get another")

    def _compare_faults(self, scenario: Scenario, policy: Policy) -> None:
        """Deny a change that would break the policy, unless something is denied already."""
        stops = "and no write would be made until the owner has repaired the policy"
        newly_missing = set(policy.missing) - set(self._policy.missing)
        if newly_missing and not self._findings.loosenings:
            gone_names = []
            places = set()
            for absence in absences(policy, scenario.home):
                if absence.protects and not absence.optional:
                    gone_names.append(absence.name)
                    places.add(absence.where)
            rules = [rule.name for rule in policy.rules if str(rule) in places]
            reason = f"a rule would name something that is gone, {stops}"
            self._findings.deny(scenario.positions, gone_names, rules, reason)
        failing_today = [failure.example for failure in failures(self._policy, self._home) if failure.looser]
        for failure in failures(policy, scenario.home):
            if failure.looser and failure.example not in failing_today and not self._findings.loosenings:
                reason = f"a test in the policy would fail, {stops}"
                self._findings.deny(scenario.positions, [failure.example.entity or ""], [], reason)

    def _subjects(self, scenario: Scenario, policy: Policy) -> Iterator[_Versions]:
        """Yield each entity and each phone that may be judged otherwise in this scenario."""
        is_bound_otherwise = policy.rules != self._policy.rules or policy.treat_as != self._policy.treat_as
        hidden_otherwise = _hidden_otherwise(self._policy, policy)
        for entity in (*self._home.entities.values(), *self._home.disabled.values()):
            after = scenario.entity(entity.id)
            # An entity that no change touches is the very same object in the scenario.
            if after and (is_bound_otherwise or after is not entity or entity.id in hidden_otherwise):
                yield _Versions(entity.id, entity, after)
        for service in self._phones:
            yield _Versions(service, _phone(self._home, service), _phone(scenario.home, service))

    def _owners_of(self, key: str) -> list[str]:
        """Return the entities from which a phone's service takes its place."""
        if key not in self._phones:
            return []
        return [entity.id for entity in self._scenarios.touched if entity.platform == "mobile_app"]

    def _loosened(self, before: _Judged, after: _Judged) -> _Loosened | None:
        """Return the first way in which some client could see more of the subject afterwards, or do more to it."""
        old = before.coverage
        new = after.coverage
        if old == new:
            return None
        revealed = self._revealed(old, new)
        if revealed:
            return revealed
        wiring = self._configuration.wiring
        is_wired = before.subject.id in wiring or after.subject.id in wiring
        key = (old, new, _what_decides_its_probes(before.subject), is_wired)
        if key not in self._loosened_by_coverage:
            positions = {position for position, _ in old.covering | new.covering}
            rules = [self._policy.rules[position] for position in sorted(positions)]
            probes = list(probes_of(before.subject, rules, self._home.info, is_wired=is_wired))
            self._loosened_by_coverage[key] = self._first_loosened(probes, before.policy, after, rules)
        return self._loosened_by_coverage[key]

    def _judged(self, subject: Subject, policy: Policy) -> _Judged:
        return _Judged(subject, policy, self._coverage(subject, policy))

    def _coverage(self, subject: Subject, policy: Policy) -> _Coverage:
        own_kind = policy.kind_of(subject)
        kinds = {own_kind}
        if own_kind in ALSO_OTHER:
            kinds.add(Kind.OTHER)
        if own_kind in (Kind.OTHER, Kind.NOTIFICATION):
            kinds.add(Kind.MEDIA)  # for what it may announce
        covering = set()
        naming = set()
        for position, rule in enumerate(policy.rules):
            for kind in kinds:
                if covers(rule, subject, kind):
                    covering.add((position, kind))
            if subject.id in (rule.entities or ()):
                naming.add(position)
        concealments = [policy.concealment_for(caller) for caller in self._callers]
        return _Coverage(
            own_kind,
            frozenset(covering),
            frozenset(naming),
            hidden=tuple(subject.id in policy.hidden_from(caller) for caller in self._callers),
            past_hidden=tuple(subject.id in concealment.past for concealment in concealments),
            asks_as_a_knock_on=tuple(subject.id in concealment.asking_as_knock_ons for concealment in concealments),
        )

    def _revealed(self, old: _Coverage, new: _Coverage) -> _Loosened | None:
        """Return how some client would come to see the subject or its history, if any would."""
        for number, caller in enumerate(self._callers):
            if new.hidden[number]:
                continue
            if old.hidden[number]:
                reason = "a client that may not see {} would see it"
            elif old.past_hidden[number] and not new.past_hidden[number]:
                reason = "a client that may not see the history of {} would see it"
            else:
                continue
            names = []
            for position, _ in old.covering - new.covering:
                rule = self._policy.rules[position]
                if rule.type is RuleType.HIDE and rule.applies_to(caller.name):
                    names.append(rule.name)
            return _Loosened(tuple(names), reason)
        return None

    def _first_loosened(
        self, probes: Sequence[Effect], policy: Policy, after: _Judged, rules: Sequence[Rule]
    ) -> _Loosened | None:
        """Return the first of these effects that some client, at some hour, gets a looser verdict on afterwards."""
        pairs = [(probe, replace(probe, subject=after.subject)) for probe in probes]
        for client in self._clients(rules):
            old_policy = client.its_policy(policy)
            new_policy = client.its_policy(after.policy)
            # A client cannot ask for what it cannot see. Only a routine that it runs, or sets off, reaches that.
            is_hidden = after.subject.id in after.policy.hidden_from(client.caller)
            for old_effect, new_effect in pairs:
                if is_hidden and not new_effect.inside:
                    continue
                old = client.decide(old_policy, old_effect)
                new = client.decide(new_policy, new_effect)
                if is_looser(new.decision, old.decision):
                    return _Loosened(old.rules or new.rules, _in_words(new_effect, old, new))
        return None

    def _clients(self, relevant: Sequence[Rule]) -> list[ClientAtTime]:
        """Return every client at the hours of these rules. The hours of any other rule change no verdict here."""
        rules = []
        for rule in self._policy.rules:
            if rule not in relevant:
                rule = replace(rule, between=None)
            rules.append(rule)
        return clients_over_time(replace(self._policy, rules=tuple(rules)), self._callers, self._now)


def _protected_by(rule: Rule) -> tuple[str, ...]:
    """Return the IDs that a rule restricts by name, or leaves out of what it permits."""
    if rule.type.permits:
        return rule.excepted
    return rule.entities or ()


def _hidden_otherwise(old: Policy, new: Policy) -> set[str]:
    """Return the IDs for which the `hide` rules mean something else, to any client, under the new binding."""
    ids: set[str] = set()
    for client, hidden in old.hidden.items():
        ids |= hidden ^ new.hidden[client]
    for client, before in old.concealments.items():
        after = new.concealments[client]
        ids |= before.past ^ after.past
        ids |= before.asking_as_knock_ons ^ after.asking_as_knock_ons
    return ids


def _what_decides_its_probes(subject: Subject) -> Hashable:
    """Return a key that subjects share if the same actions and values are tried on them."""
    if not isinstance(subject, Entity):
        return subject.domain, subject.kind
    features = subject.attributes.get("supported_features"), subject.attributes.get("percentage_step")
    return subject.domain, subject.kind, subject.platform, repr(features), bool(subject.members)


def _phone(home: Home, service: str) -> Subject:
    """Return what a message through this service is judged on: the phone's notify entity, or else the service."""
    return phone_behind(home, service) or NotifyService.of(service)


def _in_words(effect: Effect, old: Verdict, new: Verdict) -> str:
    action = effect.change.action
    if action is Action.CHANGE:
        what = "an edit of {}"
    elif effect.inside:
        what = f"a step to {verb_of(action)} {{}}"
    else:
        what = f"a request to {verb_of(action)} {{}}"
    if effect.change.values:
        what += " with a value beyond a limit"
    if effect.knock_on:
        what += " in an automation"
    elif effect.inside:
        what += " in a routine"
    return loosening_in_words(what, old.decision, new.decision)
