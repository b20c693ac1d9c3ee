"""Run a policy's `[[test]]`s. Each judges one action on one thing, as a client with every scope and control on."""

from collections.abc import Iterator
from datetime import datetime

from ambient_bridge.home.actions import Action
from ambient_bridge.home.caller import Caller, Scope
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect, Verdict
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import ROUTINES, Kind
from ambient_bridge.policy.decide import decide
from ambient_bridge.policy.kin import kin, known
from ambient_bridge.policy.matching import NATIVE_DOMAIN
from ambient_bridge.policy.rules import Example, Policy

_DOMAINS = {**NATIVE_DOMAIN, Kind.BLIND: "cover"}


def failures(policy: Policy, home: Home) -> Iterator[str]:
    """A sentence for each test that fails. `policy` is bound to `home`; a test whose entity is not there is not run."""
    for example in policy.examples:
        verdict = run_example(policy, example, home)
        if verdict and verdict.decision is not example.expect:
            why = ", ".join([*(f'"{name}"' for name in verdict.rules), *filter(None, [verdict.reason])])
            entity = known(home, example.entity or "")
            aside = "; a test judges a routine itself, not its steps" if entity and entity.kind in ROUTINES else ""
            yield (
                f'[[test]] "{example.name}" expects {example.expect} for {example.action} on '
                f"{example.entity or example.kind}, but the rules give {verdict.decision} ({why}{aside})"
            )


def run_example(policy: Policy, example: Example, home: Home) -> Verdict | None:
    """On a group, the strictest verdict among its members. None where the home lacks the entity."""
    caller = Caller("test", example.client, Scope.MANAGE)
    now = datetime.combine(home.now(), example.at, home.info.zone)
    effects = [Effect(entity, _change(example, entity, home)) for entity in _subjects(example, home)]
    verdicts = [decide(policy, effect, caller, now, read_only=False) for effect in effects]
    return max(verdicts, key=lambda verdict: list(Decision).index(verdict.decision), default=None)


def _subjects(example: Example, home: Home) -> list[Entity]:
    if example.kind:
        return [Entity(f"{_DOMAINS.get(example.kind, example.kind)}.(any)", kind=example.kind)]
    entities = (known(home, id) for id in sorted(kin(home, [example.entity or ""])))
    return [entity for entity in entities if entity and not entity.is_group]


def _change(example: Example, entity: Entity, home: Home) -> Change:
    unlatches = entity.domain == "lock" and example.action is Action.OPEN
    return Change(
        example.action,
        {"temperature_unit": home.info.temperature_unit, **example.values},
        implies=frozenset({Action.UNLOCK} if unlatches else ()),
    )
