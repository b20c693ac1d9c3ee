"""The guarded devices of a home, and what the rules say just now to opening each of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ambient_bridge.control.analysis.clients import ClientClass, ClientSubset, client_subset, looseness
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.home.actions import OPENING, Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.policy.matching import is_stand_in
from ambient_bridge.policy.rules import Policy

_ORDER = (Kind.LOCK, Kind.GATE, Kind.ALARM, Kind.VALVE, Kind.SIREN)


@dataclass(frozen=True, slots=True)
class Opening:
    """The loosest answer that any client gets for opening one guarded device."""

    entity: Entity
    action: Action
    is_stand_in: bool
    decision: Decision
    clients: ClientSubset | None
    """None where every client gets it."""


def guarded_devices(policy: Policy, home: Home) -> list[Entity]:
    """Return what is guarded, locks first, without groups and the settings of devices. `policy` is bound to `home`."""
    entity_ids = set(policy.treat_as).union(*(home.ids("kind", kind) for kind in GUARDED))
    devices = []
    for entity_id in entity_ids & home.entities.keys():
        entity = home.entities[entity_id]
        is_a_setting = entity.category and entity_id not in policy.treat_as
        if policy.kind_of(entity) in GUARDED and not entity.is_group and not is_a_setting:
            devices.append(entity)
    return sorted(devices, key=lambda entity: (_ORDER.index(policy.kind_of(entity)), entity.name, entity.id))


def openings(classes: Sequence[ClientClass]) -> list[Opening]:
    """Judge the opening itself of each guarded device. What an automation would do in reaction is left aside."""
    policy = classes[0].context.policy
    home = classes[0].context.home.whole
    answers = []
    for entity in guarded_devices(policy, home):
        kind = policy.kind_of(entity)
        by_decision: dict[Decision, list[ClientClass]] = {}
        for client_class in classes:
            decision = _decision(client_class.context, entity, OPENING[kind])
            by_decision.setdefault(decision, []).append(client_class)
        loosest = max(by_decision, key=looseness)
        clients = client_subset(by_decision[loosest], classes)
        answers.append(Opening(entity, OPENING[kind], is_stand_in(entity, kind), loosest, clients))
    return answers


def _decision(context: PlanContext, entity: Entity, action: Action) -> Decision:
    if context.policy.missing or entity.id in context.home.hidden:
        return Decision.DENY
    return context.decide(Effect(entity, Change(action))).decision
