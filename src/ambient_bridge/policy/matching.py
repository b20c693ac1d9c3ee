"""Whether one rule speaks of one effect. All the keys of a rule must hold; in a list, any value."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import time

from ambient_bridge.home.actions import MANAGING, OPENING, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.policy.rules import Rule

NATIVE_DOMAIN = {
    Kind.LOCK: "lock",
    Kind.GATE: "cover",
    Kind.ALARM: "alarm_control_panel",
    Kind.VALVE: "valve",
    Kind.SIREN: "siren",
}
_ABOUT_THE_ENTRY = MANAGING | {Action.NOTE}
_STARTS_NOTHING = _ABOUT_THE_ENTRY | {Action.STOP, Action.ENABLE, Action.DISABLE}


def is_stand_in(entity: Entity, kind: Kind) -> bool:
    return kind in GUARDED and entity.domain != NATIVE_DOMAIN[kind]


def covers(rule: Rule, entity: Entity, kind: Kind) -> bool:
    """Whether the keys that say which things a rule is about hold for this one."""
    reach = rule.reach
    return (
        (rule.kinds is None or kind in rule.kinds)
        and (rule.entities is None or entity.id in reach.entities)
        and (rule.areas is None or entity.area_id in reach.areas)
        and (rule.floors is None or entity.floor_id in reach.floors)
        and (rule.labels is None or entity.id in reach.labelled or not entity.labels.isdisjoint(reach.labels))
        and not (rule.unexposed and entity.exposed)
        and entity.id not in reach.excepted
    )


@dataclass(frozen=True, slots=True)
class Case:
    """An effect as the rules see it."""

    effect: Effect
    kind: Kind
    client: str
    at: time

    @property
    def unseen(self) -> bool:
        return self.effect.change.action is Action.RUN_UNSEEN

    @property
    def names(self) -> Set[Action]:
        """The words by which an `allow` can grant it."""
        change = self.effect.change
        operates = change.action not in _ABOUT_THE_ENTRY and not self.unseen
        if operates and is_stand_in(self.effect.entity, self.kind):
            return {OPENING[self.kind]}
        return {change.action, *change.same_as}

    @property
    def does(self) -> Set[Action]:
        """The words by which any other rule can catch it."""
        change = self.effect.change
        return {*self.names, change.action, *change.same_as, *change.implies}

    @property
    def opens(self) -> bool:
        return self.kind in GUARDED and not self.does.isdisjoint({OPENING[self.kind], Action.OPEN})

    def meets(self, rule: Rule) -> bool:
        """For a `deny`, `confirm` or `limit`."""
        return (
            self._concerns(rule)
            and (rule.actions is None or not self.does.isdisjoint(rule.actions))
            and (rule.services is None or self.effect.service in rule.services)
        )

    def is_granted_by(self, rule: Rule) -> bool:
        service = self.effect.service
        if not self._concerns(rule) or not (service in rule.services if rule.services else service is None):
            return False
        if self.effect.change.action in MANAGING:
            return self.effect.change.action in (rule.actions or ())
        return self.unseen or rule.actions is None or not self.names.isdisjoint(rule.actions)

    def is_vouched_for_by(self, rule: Rule) -> bool:
        """Whether an `allow` that grants it also names this very entity, and lets it be started."""
        starts = rule.actions is None or not _STARTS_NOTHING.issuperset(rule.actions)
        return starts and self.effect.entity.id in (rule.entities or ())

    def _concerns(self, rule: Rule) -> bool:
        return (
            covers(rule, self.effect.entity, self.kind)
            and rule.applies_to(self.client)
            and (rule.between is None or self.at in rule.between)
        )
