"""Run a policy's `[[test]]`s. Each judges one action on one thing, as a client with every scope and control on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from ambient_bridge.home.actions import TEMPERATURES, Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.devices.fan import percent_to_send
from ambient_bridge.home.devices.powered import POWER
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.effects import Decision, Effect, Verdict, strictest
from ambient_bridge.home.entity import UNKNOWN, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import ROUTINES, Kind
from ambient_bridge.home.subjects import AnyOfKind, Subject
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.matching import NATIVE_DOMAIN
from ambient_bridge.policy.related import known, with_members
from ambient_bridge.policy.rules import Example, Policy, Rule

_DOMAINS = {**NATIVE_DOMAIN, Kind.BLIND: "cover", Kind.MEDIA: "media_player"}
_AT_REST = {"alarm_control_panel": "disarmed"}


@dataclass(frozen=True, slots=True)
class Failure:
    """A `[[test]]` whose verdict is not the one that it expects."""

    example: Example
    verdict: Verdict
    on_a_routine: bool
    """Its entity is a routine, whose steps a test does not judge."""
    through_expiry: bool = False
    """It would pass, had no trust reached its `until`."""

    @property
    def looser(self) -> bool:
        """Return whether the rules let more through than the test expects, so that a protection has gone."""
        return strictest([self.verdict.decision, self.example.expect]) is self.example.expect

    def __str__(self) -> str:
        example = self.example
        grounds = [f'"{name}"' for name in self.verdict.rules]
        if self.verdict.reason:
            grounds.append(self.verdict.reason)
        why = ", ".join(grounds)
        if self.on_a_routine:
            why += "; a test judges a routine itself, not its steps"
        request = f"{example.action} on {example.entity or example.kind}"
        if example.client:
            request += f" by {example.client}"
        return (
            f'[[test]] "{example.name}" expects {example.expect} for {request}, '
            f"but the rules give {self.verdict.decision} ({why})"
        )


def failures(policy: Policy, home: Home) -> Iterator[Failure]:
    """Yield the tests that fail. `policy` is bound to `home`, and a test whose entity is not there is not run."""
    for example in policy.examples:
        verdict = run_example(policy, example, home)
        if verdict and verdict.decision is not example.expect:
            entity = known(home, example.entity or "")
            before = _run(_without_until(policy, policy.rules), example, home)
            through_expiry = before is not None and before.decision is example.expect
            yield Failure(example, verdict, bool(entity and entity.kind in ROUTINES), through_expiry)


def run_example(policy: Policy, example: Example, home: Home) -> Verdict | None:
    """Return the verdict on one test, or None if the home lacks its entity.

    On a group, it is the strictest verdict among the members.
    """
    # A test has a time of day of its own, but a trust expires by the real clock.
    unexpired = [rule for rule in policy.rules if not rule.has_expired(home.now())]
    return _run(_without_until(policy, unexpired), example, home)


def _without_until(policy: Policy, rules: Iterable[Rule]) -> Policy:
    """Return the policy with only these rules, none of which expires."""
    lasting = []
    for rule in rules:
        lasting.append(replace(rule, until=None) if rule.until else rule)
    return replace(policy, rules=tuple(lasting))


def _run(policy: Policy, example: Example, home: Home) -> Verdict | None:
    caller = Caller("test", example.client, Scope.MANAGE)
    now = datetime.combine(home.now(), example.at, home.info.zone)
    verdicts = []
    for subject in _subjects(example, home):
        effect = Effect(subject, _change(example, subject, home))
        verdicts.append(decide(policy, effect, caller, now, read_only=False))
    return max(verdicts, key=lambda verdict: list(Decision).index(verdict.decision), default=None)


def _subjects(example: Example, home: Home) -> Iterator[Subject]:
    """Yield what a test is about: any one thing of its kind, its entity, or the members of its group."""
    if example.kind:
        yield AnyOfKind.of(_DOMAINS.get(example.kind, example.kind), example.kind)
        return
    for entity_id in sorted(with_members(home, [example.entity or ""])):
        entity = known(home, entity_id)
        if entity and not entity.is_group:
            yield entity


def _change(example: Example, subject: Subject, home: Home) -> Change:
    """Return the change that a test asks for, as the subject's type of device reads it."""
    # The type is shown a plain device at rest, so that a test does not come and go with the real one's state.
    at_rest = Entity(subject.id, _AT_REST.get(subject.domain, UNKNOWN))

    values = example.values
    # A test on a kind must give one result with or without a hub, so its temperature is in the limit's own unit.
    if example.entity and any(name in values for name in TEMPERATURES):
        values = {"temperature_unit": home.info.temperature_unit, **values}
    if "speed_percent" in values:
        fan = subject if isinstance(subject, Entity) else at_rest
        values = {**values, "speed_percent": percent_to_send(fan, float(values["speed_percent"]))}

    type = device_type(subject.domain)
    if isinstance(type, Controllable) and (example.action is Action.SET or example.action in type.verbs):
        return type.change(at_rest, example.action, values)
    if example.action is Action.PULSE:
        return Change(example.action, values, implies=frozenset(POWER))
    return Change(example.action, values)
