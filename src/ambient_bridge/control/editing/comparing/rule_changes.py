"""Compare what the policy says of each entity, and what it hides, before and after."""

from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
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
from ambient_bridge.home.subjects import NotifyService, Subject, as_entity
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
    """For each of the callers, as are the next two."""
    past_hidden: tuple[bool, ...]
    asks_as_a_knock_on: tuple[bool, ...]


class _Judged(NamedTuple):
    """An entity, today or after some changes, with the policy as it is bound then."""

    entity: Entity
    policy: Policy
    coverage: _Coverage


class _Loosened(NamedTuple):
    """How a verdict gets looser, or a hidden set smaller."""

    rules: tuple[str, ...]
    reason: str


class RuleComparison:
    """Finds the rules that would stop restricting something, or begin to permit it, where that changes a verdict."""

    def __init__(
        self, scenarios: Scenarios, policy: Policy, configuration: Configuration, now: datetime, findings: Findings
    ) -> None:
        self._scenarios, self._home, self._policy, self._findings = scenarios, scenarios.home, policy, findings
        self._configuration, self._now = configuration, now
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
            for key, before, after in self._subjects(scenario, policy):
                if key not in self._reported:
                    self._compare_subject(scenario, key, before, self._judged(after, policy))
            self._compare_rooms(scenario, policy)
            self._compare_faults(scenario, policy)

    def _compare_subject(self, scenario: Scenario, key: str, entity: Entity, after: _Judged) -> None:
        if key not in self._judged_today:
            self._judged_today[key] = self._judged(entity, self._policy)
        before, causes = self._judged_today[key], [entity.id, *self._owners_of(key)]
        if loosened := self._loosened(before, after):
            self._reported.add(key)
            self._findings.deny(scenario.positions, causes, loosened.rules, loosened.reason, entity.id)
        elif scenario is self._scenarios.all[-1] and self._loosened(after, before):
            reason = "the rules would get stricter on {}, so an undo could not put this back"
            self._findings.caution(scenario.positions, causes, reason, entity.id)

    def _compare_ids(self, scenario: Scenario) -> None:
        """A rule goes on naming an ID whatever has it, so no verdict of today shows all that is lost or gained."""
        for old, new in scenario.new_ids.items():
            protecting = [rule.name for rule in self._policy.rules if old in _protected_by(rule)]
            if protecting or old in self._policy.treat_as:
                reason = "the policy protects {} by its ID, and would lose track of it"
                self._findings.deny(scenario.positions, [old], protecting, reason, old)
                self._reported.add(old)
            if trusts := [rule.name for rule in self._policy.rules if new in (rule.routines or ())]:
                reason = "{} would take over a trust that was given to another routine"
                self._findings.deny(scenario.positions, [old], trusts, reason, old)

    def _compare_rooms(self, scenario: Scenario, policy: Policy) -> None:
        for caller in self._callers:
            before, after = (each.concealment_for(caller).only_areas for each in (self._policy, policy))
            if before is not None and after is not None and not after <= before:
                rules = (rule for rule in self._policy.of_type(RuleType.HIDE) if rule.applies_to(caller.name))
                reason = "a client that is kept to some rooms would get another"
                self._findings.deny(scenario.positions, [], (r.name for r in rules if r.excepted_areas), reason)

    def _compare_faults(self, scenario: Scenario, policy: Policy) -> None:
        stops = "and no write would be made until the owner has repaired the policy"
        if not set(policy.missing) <= set(self._policy.missing) and not self._findings.loosenings:
            gone = [each for each in absences(policy, scenario.home) if each.protects and not each.optional]
            rules = (rule.name for rule in policy.rules if any(each.where == str(rule) for each in gone))
            reason = f"a rule would name something that is gone, {stops}"
            self._findings.deny(scenario.positions, [each.name for each in gone], rules, reason)
        failing = [failure.example for failure in failures(self._policy, self._home) if failure.looser]
        for failure in failures(policy, scenario.home):
            if failure.looser and failure.example not in failing and not self._findings.loosenings:
                causes, reason = [failure.example.entity or ""], f"a test in the policy would fail, {stops}"
                self._findings.deny(scenario.positions, causes, [], reason)

    def _subjects(self, scenario: Scenario, policy: Policy) -> Iterator[tuple[str, Entity, Entity]]:
        """Yield each entity and each phone that may be judged otherwise: a key, what it is, and what it would be."""
        old = self._policy
        rebound = (policy.rules, policy.treat_as) != (old.rules, old.treat_as)
        shown_otherwise = _differing(old.hidden, policy.hidden)
        for client, before in old.concealments.items():
            after = policy.concealments[client]
            shown_otherwise |= (before.past ^ after.past) | (before.asking_as_knock_ons ^ after.asking_as_knock_ons)
        for entity in (*self._home.entities.values(), *self._home.disabled.values()):
            version = scenario.entity(entity.id)
            if version and (rebound or version is not entity or entity.id in shown_otherwise):
                yield entity.id, entity, version
        for service in self._phones:
            yield service, as_entity(_phone(self._home, service)), as_entity(_phone(scenario.home, service))

    def _owners_of(self, key: str) -> list[str]:
        """Return the entities from which a phone's service takes its place."""
        if key not in self._phones:
            return []
        return [entity.id for entity in self._scenarios.touched if entity.platform == "mobile_app"]

    def _loosened(self, before: _Judged, after: _Judged) -> _Loosened | None:
        old, new, entity = before.coverage, after.coverage, before.entity
        if old == new:
            return None
        if shown := self._shown(old, new):
            return shown
        is_wired = entity.id in self._configuration.wiring or after.entity.id in self._configuration.wiring
        features = entity.attributes.get("supported_features"), entity.attributes.get("percentage_step")
        key = (old, new, entity.domain, entity.kind, entity.platform, repr(features), is_wired, bool(entity.members))
        if key not in self._loosened_by_coverage:
            positions = {position for position, _ in old.covering | new.covering}
            rules = [self._policy.rules[position] for position in sorted(positions)]
            probes = list(probes_of(entity, rules, self._home.info, is_wired=is_wired))
            self._loosened_by_coverage[key] = self._first_loosened(probes, before.policy, after, rules)
        return self._loosened_by_coverage[key]

    def _judged(self, entity: Entity, policy: Policy) -> _Judged:
        return _Judged(entity, policy, self._coverage(entity, policy))

    def _coverage(self, entity: Entity, policy: Policy) -> _Coverage:
        kind = policy.kind_of(entity)
        kinds = {kind, *([Kind.OTHER] if kind in ALSO_OTHER else [])}
        if kind in (Kind.OTHER, Kind.NOTIFICATION):
            kinds.add(Kind.MEDIA)
        rules = list(enumerate(policy.rules))
        concealments = [policy.concealment_for(caller) for caller in self._callers]
        return _Coverage(
            kind,
            frozenset((position, each) for position, rule in rules for each in kinds if covers(rule, entity, each)),
            frozenset(position for position, rule in rules if entity.id in (rule.entities or ())),
            tuple(entity.id in policy.hidden_from(caller) for caller in self._callers),
            tuple(entity.id in concealment.past for concealment in concealments),
            tuple(entity.id in concealment.asking_as_knock_ons for concealment in concealments),
        )

    def _shown(self, old: _Coverage, new: _Coverage) -> _Loosened | None:
        lost = (self._policy.rules[position] for position, _ in old.covering - new.covering)
        hides = [rule for rule in lost if rule.type is RuleType.HIDE]
        for number, caller in enumerate(self._callers):
            names = tuple(rule.name for rule in hides if rule.applies_to(caller.name))
            if new.hidden[number]:
                continue
            if old.hidden[number]:
                return _Loosened(names, "a client that may not see {} would see it")
            if old.past_hidden[number] and not new.past_hidden[number]:
                return _Loosened(names, "a client that may not see the history of {} would see it")
        return None

    def _first_loosened(
        self, probes: Sequence[Effect], policy: Policy, after: _Judged, rules: Sequence[Rule]
    ) -> _Loosened | None:
        pairs = [(probe, replace(probe, subject=after.entity)) for probe in probes]
        for client in self._clients(rules):
            old_policy, new_policy = client.its_policy(policy), client.its_policy(after.policy)
            # A client cannot ask for what it cannot see. Only a routine that it runs, or sets off, reaches that.
            is_hidden = after.entity.id in after.policy.hidden_from(client.caller)
            for old_effect, new_effect in pairs:
                if is_hidden and not new_effect.inside:
                    continue
                old, new = client.decide(old_policy, old_effect), client.decide(new_policy, new_effect)
                if is_looser(new.decision, old.decision):
                    return _Loosened(old.rules or new.rules, _in_words(new_effect, old, new))
        return None

    def _clients(self, rules: Sequence[Rule]) -> list[ClientAtTime]:
        """Hours that none of these rules has change no verdict here."""
        untimed = (rule if rule in rules else replace(rule, between=None) for rule in self._policy.rules)
        return clients_over_time(replace(self._policy, rules=tuple(untimed)), self._callers, self._now)


def _protected_by(rule: Rule) -> tuple[str, ...]:
    return rule.excepted if rule.type.permits else rule.entities or ()


def _differing(before: Mapping[str, Set[str]], after: Mapping[str, Set[str]]) -> set[str]:
    return set[str]().union(*(ids ^ after[client] for client, ids in before.items()))


def _phone(home: Home, service: str) -> Subject:
    return phone_behind(home, service) or NotifyService.of(service)


def _in_words(effect: Effect, old: Verdict, new: Verdict) -> str:
    action = effect.change.action
    what = "an edit of {}" if action is Action.CHANGE else f"a request to {verb_of(action)} {{}}"
    if effect.inside and action is not Action.CHANGE:
        what = f"a step to {verb_of(action)} {{}}"
    if effect.change.values:
        what += " with a value beyond a limit"
    if effect.knock_on:
        what += " in an automation"
    elif effect.inside:
        what += " in a routine"
    return loosening_in_words(what, old.decision, new.decision)
