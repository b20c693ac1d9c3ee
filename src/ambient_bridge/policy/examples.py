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
from ambient_bridge.home.subjects import AnyOfKind, Subject, as_entity
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.matching import NATIVE_DOMAIN
from ambient_bridge.policy.related import known, with_members
from ambient_bridge.policy.rules import Example, Policy, Rule

_DOMAINS = {**NATIVE_DOMAIN, Kind.BLIND: "cover", Kind.MEDIA: "media_player"}
_AT_REST = {"alarm_control_panel": "disarmed"}


@dataclass(frozen=True, slots=True)
class Failure:
    example: Example
    verdict: Verdict
    on_a_routine: bool
    through_expiry: bool = False
    """It would pass, had no trust reached its `until`."""

    @property
    def looser(self) -> bool:
        """The rules let more through than the owner expects, so something has stopped protecting."""
        return strictest([self.verdict.decision, self.example.expect]) is self.example.expect

    def __str__(self) -> str:
        example, verdict = self.example, self.verdict
        why = ", ".join([*(f'"{name}"' for name in verdict.rules), *filter(None, [verdict.reason])])
        aside = "; a test judges a routine itself, not its steps" if self.on_a_routine else ""
        by = f" by {example.client}" if example.client else ""
        return (
            f'[[test]] "{example.name}" expects {example.expect} for {example.action} on '
            f"{example.entity or example.kind}{by}, but the rules give {verdict.decision} ({why}{aside})"
        )


def failures(policy: Policy, home: Home) -> Iterator[Failure]:
    """`policy` is bound to `home`. A test whose entity is not there is not run."""
    for example in policy.examples:
        verdict = run_example(policy, example, home)
        if verdict and verdict.decision is not example.expect:
            entity = known(home, example.entity or "")
            before = _run(_without_until(policy, policy.rules), example, home)
            through_expiry = before is not None and before.decision is example.expect
            yield Failure(example, verdict, bool(entity and entity.kind in ROUTINES), through_expiry)


def run_example(policy: Policy, example: Example, home: Home) -> Verdict | None:
    """On a group, the strictest verdict among its members. None where the home lacks the entity."""
    # A test has a time of day of its own, but a trust expires by the real clock.
    unexpired = [rule for rule in policy.rules if not rule.has_expired(home.now())]
    return _run(_without_until(policy, unexpired), example, home)


def _without_until(policy: Policy, rules: Iterable[Rule]) -> Policy:
    return replace(policy, rules=tuple(replace(rule, until=None) if rule.until else rule for rule in rules))


def _run(policy: Policy, example: Example, home: Home) -> Verdict | None:
    caller = Caller("test", example.client, Scope.MANAGE)
    now = datetime.combine(home.now(), example.at, home.info.zone)
    effects = [Effect(entity, _change(example, as_entity(entity), home)) for entity in _subjects(example, home)]
    verdicts = [decide(policy, effect, caller, now, read_only=False) for effect in effects]
    return max(verdicts, key=lambda verdict: list(Decision).index(verdict.decision), default=None)


def _subjects(example: Example, home: Home) -> list[Subject]:
    if example.kind:
        return [AnyOfKind.of(_DOMAINS.get(example.kind, example.kind), example.kind)]
    entities = (known(home, id) for id in sorted(with_members(home, [example.entity or ""])))
    return [entity for entity in entities if entity and not entity.is_group]


def _change(example: Example, entity: Entity, home: Home) -> Change:
    """As the device's type reads it, and from rest, so that a test does not come and go with the device's state."""
    # A test on a kind must give one result with or without a hub, so its temperature is in the limit's own unit.
    heats = example.entity and not set(TEMPERATURES).isdisjoint(example.values)
    values = {"temperature_unit": home.info.temperature_unit, **example.values} if heats else example.values
    if "speed_percent" in values:
        values = {**values, "speed_percent": percent_to_send(entity, float(values["speed_percent"]))}
    type = device_type(entity.domain)
    if isinstance(type, Controllable) and (example.action is Action.SET or example.action in type.verbs):
        return type.change(Entity(entity.id, _AT_REST.get(entity.domain, UNKNOWN)), example.action, values)
    return Change(example.action, values, implies=frozenset(POWER if example.action is Action.PULSE else ()))
