"""Whether one rule speaks of one effect. All the keys of a rule must hold; in a list, any value."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field, replace
from datetime import time

from ambient_bridge.home.actions import CLIENT_SOUNDS, MANAGING, OPENING, Action
from ambient_bridge.home.effects import Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ALSO_OTHER, GUARDED, ROUTINES, Kind
from ambient_bridge.home.subjects import DashboardSubject, Subject
from ambient_bridge.policy.other_kinds import MOWING
from ambient_bridge.policy.rules import WHOLE_DOMAIN, Rule, RuleType

NATIVE_DOMAIN = {
    Kind.LOCK: "lock",
    Kind.GATE: "cover",
    Kind.ALARM: "alarm_control_panel",
    Kind.VALVE: "valve",
    Kind.SIREN: "siren",
}
_ABOUT_THE_ENTRY = MANAGING | {Action.NOTE}
_MAY_SPEAK = frozenset({Kind.OTHER, Kind.NOTIFICATION})
_STARTS_NOTHING = _ABOUT_THE_ENTRY | {Action.STOP, Action.ENABLE, Action.DISABLE}


def is_stand_in(entity: Subject, kind: Kind) -> bool:
    """Return whether the entity works a guarded device without being one, as a relay does."""
    return kind in GUARDED and entity.domain != NATIVE_DOMAIN[kind]


def covers(rule: Rule, entity: Subject, kind: Kind) -> bool:
    """Whether the keys that say which things a rule is about hold for this one."""
    reach = rule.reach
    return (
        (rule.kinds is None or kind in rule.kinds)
        and (rule.entities is None or entity.id in reach.entities)
        and (rule.areas is None or entity.area_id in reach.areas)
        and (rule.floors is None or entity.floor_id in reach.floors)
        and (rule.labels is None or entity.id in reach.labelled or not entity.labels.isdisjoint(reach.labels))
        and (rule.classes is None or _has_a_class(entity, rule.classes))
        and not (rule.unexposed and _counts_as_exposed(entity))
        and entity.id not in reach.excepted
        and entity.area_id not in reach.excepted_areas
        and not (rule.excepted and entity.domain + WHOLE_DOMAIN in rule.excepted)
    )


def _has_a_class(subject: Subject, classes: Collection[str]) -> bool:
    if not isinstance(subject, Entity):
        return False
    return subject.device_class in classes or subject.original_device_class in classes


def _counts_as_exposed(subject: Subject) -> bool:
    """No dashboard can be exposed to Assist, so a `hide` of what is unexposed says nothing about one."""
    if isinstance(subject, Entity):
        return subject.exposed
    return isinstance(subject, DashboardSubject)


def tells_actions_apart(rule: Rule) -> bool:
    """Return whether the rule may judge two ways of operating one device differently."""
    return rule.type is RuleType.LIMIT or not _ABOUT_THE_ENTRY.issuperset(rule.actions or ())


@dataclass(slots=True)
class Case:
    """An effect as the rules see it."""

    effect: Effect
    kind: Kind
    client: str
    at: time
    unseen: bool = field(init=False)
    names: Set[Action] = field(init=False)
    """The words by which an `allow` or a `trust` can match it."""
    does: Set[Action] = field(init=False)
    """The words by which any other rule can catch it."""

    def __post_init__(self) -> None:
        change = self.effect.change
        self.unseen = change.action is Action.RUN_UNSEEN
        self.names = {change.action, *change.same_as}
        self.does = self.names | change.implies
        if self.is_owners_step:
            # Like a step on anything else of `other`, it is a `set` too, and no `run`.
            self.names |= {Action.SET}
            self.does -= {Action.RUN}
        if change.action is Action.PLAY_ADDRESS:
            self.names |= {Action.PLAY}
        if change.action in CLIENT_SOUNDS:
            # Speech is played, and an address may hold speech.
            self.does |= {Action.PLAY, Action.ANNOUNCE}
        if change.action is Action.TRIGGER:
            # Many panels end a triggered alarm disarmed.
            self.does |= {Action.DISARM}
        operates = change.action not in _ABOUT_THE_ENTRY and not self.unseen
        if operates and is_stand_in(self.effect.subject, self.kind):
            self.names = {OPENING[self.kind]}
            self.does |= self.names

    @property
    def is_client_sound(self) -> bool:
        """Whether a speaker says or plays something that the client supplies."""
        return self.effect.change.action in CLIENT_SOUNDS

    @property
    def is_owners_step(self) -> bool:
        """Whether it is a routine's step on a mower or a calendar that none of a client's variables reach."""
        effect = self.effect
        if self.kind not in ALSO_OTHER or self.unseen or effect.service or effect.supplied:
            return False
        return bool(effect.inside or effect.step_service)

    @property
    def also_kind(self) -> Kind | None:
        """A second kind whose rules bear on it, as those on players do on a satellite that speaks for a client."""
        if self.is_client_sound and self.kind in _MAY_SPEAK:
            return Kind.MEDIA
        if self.kind in ALSO_OTHER and (self.is_owners_step or self.effect.change.action in _ABOUT_THE_ENTRY):
            return Kind.OTHER
        return None

    @property
    def opens(self) -> bool:
        """Whether it is the opening of a guarded kind."""
        return self.kind in GUARDED and not self.does.isdisjoint({OPENING[self.kind], Action.OPEN})

    @property
    def trustable(self) -> bool:
        """Whether it is of a sort that the owner may say yes to in advance."""
        effect = self.effect
        may_open = self.opens or (self.unseen and is_stand_in(effect.subject, self.kind))
        return effect.trustable and not may_open and self.does.isdisjoint(MANAGING) and not self._is_opaque_call

    def matches(self, rule: Rule) -> bool:
        """Return whether the rule speaks of it, leaving aside for which clients and at what time the rule holds."""
        if not covers(rule, self.effect.subject, self.kind) and not self._is_covered_as_another_kind(rule):
            return False
        if rule.type is RuleType.ALLOW:
            return self._fits_allow(rule)
        if rule.type is RuleType.TRUST:
            return self._fits_trust(rule) and self.trustable
        if rule.services and self.effect.service not in rule.services:
            return False
        if rule.spares_knock_ons and self.effect.knock_on:
            return False
        return rule.actions is None or not self.does.isdisjoint(rule.actions)

    def meets(self, rule: Rule) -> bool:
        """Return whether the rule matches it, for this client and at this time of day."""
        in_hours = rule.between is None or self.at in rule.between
        return in_hours and rule.applies_to(self.client) and self.matches(rule)

    def is_granted_by(self, rule: Rule) -> bool:
        """Return whether the rule is an `allow` that it meets."""
        return rule.type is RuleType.ALLOW and self.meets(rule)

    def has_outlived(self, rule: Rule) -> bool:
        """Return whether it would meet this trust rule, had the routines that lead to it not been edited."""
        pinned = rule.definitions or {}
        present = {id: fingerprint for id, fingerprint in self.effect.inside if id in pinned}
        is_edited = any(pinned[id] != fingerprint for id, fingerprint in present.items())
        return is_edited and self.meets(replace(rule, definitions=present))

    def is_vouched_for_by(self, rule: Rule) -> bool:
        """Return whether an `allow` that grants it also names this very entity, and lets it be started."""
        starts = rule.actions is None or not _STARTS_NOTHING.issuperset(rule.actions)
        return starts and self.effect.subject.id in (rule.entities or ())

    def is_spelled_out_by(self, rule: Rule) -> bool:
        """Return whether a rule that matches it lists its very action, or grants its very service."""
        grants_the_service = rule.type is RuleType.ALLOW and bool(rule.services)
        return grants_the_service or self.effect.change.action in (rule.actions or ())

    def is_named_by(self, rule: Rule) -> bool:
        """Return whether a rule names this very entity, or its own kind without `other`."""
        kinds = rule.kinds or ()
        return self.effect.subject.id in (rule.entities or ()) or (self.kind in kinds and Kind.OTHER not in kinds)

    def _is_covered_as_another_kind(self, rule: Rule) -> bool:
        """Allowing media players allows a voice satellite too, but no way of sending messages."""
        kind = self.also_kind
        if kind is None or (rule.type is RuleType.ALLOW and self.kind is Kind.NOTIFICATION):
            return False
        return covers(rule, self.effect.subject, kind)

    @property
    def _is_opaque_call(self) -> bool:
        """`ha_call_action` judges a service that it cannot interpret as a `run` that may do anything."""
        change = self.effect.change
        if self.effect.service is None:
            return False
        runs_a_routine = self.effect.subject.kind in ROUTINES and not change.implies
        return self.unseen or (change.action is Action.RUN and not runs_a_routine)

    @property
    def _is_a_granted_play(self) -> bool:
        """Whether it is a call to play through `ha_call_action`, whose `allow` has spelled the service out."""
        return self.effect.service is not None and Action.PLAY in self.effect.change.same_as

    def _fits_allow(self, rule: Rule) -> bool:
        service = self.effect.service
        if not (service in rule.services if rule.services else service is None):
            return False
        if self.effect.change.action in MANAGING:
            return self.effect.change.action in (rule.actions or ())
        return self.unseen or rule.actions is None or not self.names.isdisjoint(rule.actions)

    def _fits_trust(self, rule: Rule) -> bool:
        effect = self.effect
        if rule.knock_ons and not effect.knock_on:
            return False
        names = self.names
        if self.is_owners_step and not self.is_named_by(rule):
            # A vacuum has these actions too, and the trust may be meant for that alone.
            names = names - MOWING
        if rule.actions and names.isdisjoint(rule.actions):
            return False
        if self.is_client_sound and not self.is_spelled_out_by(rule) and not self._is_a_granted_play:
            return False
        if rule.services and effect.step_service not in rule.services:
            return False
        if rule.routines and not self._is_inside(rule):
            return False
        return not (self.unseen or effect.asks) or self._is_singled_out_by(rule)

    def _is_singled_out_by(self, rule: Rule) -> bool:
        """Trusting switches in general says nothing of a switch that runs actions which nobody has seen."""
        spells_it_out = self.unseen and Action.RUN_UNSEEN in (rule.actions or ())
        return bool(rule.services or rule.routines) or spells_it_out or self.effect.subject.id in (rule.entities or ())

    def _is_inside(self, rule: Rule) -> bool:
        """Whether a routine that the rule names leads to it, through definitions that are all as they were pinned."""
        pinned = rule.definitions or {}
        for routine in reversed(self.effect.inside):
            if pinned.get(routine.entity_id) != routine.fingerprint:
                return False
            if routine.entity_id in (rule.routines or ()):
                return True
        return False
