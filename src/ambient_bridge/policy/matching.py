"""Tell whether one rule matches one effect. All the keys of a rule must hold, and in a list any one value is enough.

`covers` checks the keys that select things, such as `kinds` and `areas`. `Case.matches` adds the keys about what is
done, such as `actions`. A rule that permits is read narrowly, and a rule that restricts is read widely.
"""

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
"""For each guarded kind, the domain in which Home Assistant has such devices."""

# These change or annotate what Home Assistant stores about a thing, and do not operate it.
_NON_OPERATING_ACTIONS = MANAGING | {Action.NOTE}
_NON_STARTING_ACTIONS = _NON_OPERATING_ACTIONS | {Action.STOP, Action.ENABLE, Action.DISABLE}
# Besides media players: voice satellites, and notifiers that read a message out.
_KINDS_THAT_MAY_SPEAK = frozenset({Kind.OTHER, Kind.NOTIFICATION})


def is_stand_in(entity: Subject, kind: Kind) -> bool:
    """Return whether the entity works a guarded device without being one, as a relay does."""
    return kind in GUARDED and entity.domain != NATIVE_DOMAIN[kind]


def covers(rule: Rule, entity: Subject, kind: Kind) -> bool:
    """Return whether a bound rule selects this entity or other subject, taking it to be of this kind."""
    reach = rule.reach
    if rule.kinds is not None and kind not in rule.kinds:
        return False
    if rule.entities is not None and entity.id not in reach.entities:
        return False
    if rule.areas is not None and entity.area_id not in reach.areas:
        return False
    if rule.floors is not None and entity.floor_id not in reach.floors:
        return False
    if rule.labels is not None and entity.id not in reach.labelled and entity.labels.isdisjoint(reach.labels):
        return False
    if rule.classes is not None and not _has_device_class(entity, rule.classes):
        return False
    if rule.unexposed and _counts_as_exposed(entity):
        return False

    if entity.id in reach.excepted or entity.area_id in reach.excepted_areas:
        return False
    if rule.excepted:
        return entity.domain + WHOLE_DOMAIN not in rule.excepted
    return True


def _has_device_class(subject: Subject, classes: Collection[str]) -> bool:
    """Return whether the subject has one of these device classes, or had it before the owner chose another."""
    if not isinstance(subject, Entity):
        return False
    return subject.device_class in classes or subject.original_device_class in classes


def _counts_as_exposed(subject: Subject) -> bool:
    """Return whether a `hide` of what is not exposed to Assist leaves the subject alone."""
    if isinstance(subject, Entity):
        return subject.exposed
    # No dashboard can be exposed, so such a rule says nothing about one.
    return isinstance(subject, DashboardSubject)


def tells_actions_apart(rule: Rule) -> bool:
    """Return whether the rule may judge two ways of operating one device differently."""
    return rule.type is RuleType.LIMIT or not _NON_OPERATING_ACTIONS.issuperset(rule.actions or ())


@dataclass(slots=True)
class Case:
    """One effect of one client at one time of day, with all that a rule can ask about it."""

    effect: Effect
    kind: Kind
    """The kind of the effect's subject, after `treat_as`."""
    client: str
    at: time
    unseen: bool = field(init=False)
    """Its action is `run_unseen`: the bridge cannot see what it does."""
    names: Set[Action] = field(init=False)
    """The actions that an `allow` or a `trust` can list to match it: its own, and any that mean the same."""
    does: Set[Action] = field(init=False)
    """The actions that any other rule can list to match it. These include what it does besides."""

    def __post_init__(self) -> None:
        change = self.effect.change
        self.unseen = change.action is Action.RUN_UNSEEN
        self.names = {change.action, *change.same_as}
        self.does = self.names | change.implies
        if self.is_mower_or_calendar_step:
            # Like a step on anything else of the kind `other`, it is a `set` too, and no `run`.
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
        operates = change.action not in _NON_OPERATING_ACTIONS and not self.unseen
        if operates and is_stand_in(self.effect.subject, self.kind):
            # Nobody can tell which action of a relay opens the door, so each counts as the opening.
            self.names = {OPENING[self.kind]}
            self.does |= self.names

    @property
    def is_client_sound(self) -> bool:
        """Return whether a speaker says or plays something that the client supplies."""
        return self.effect.change.action in CLIENT_SOUNDS

    @property
    def is_mower_or_calendar_step(self) -> bool:
        """Return whether it is a routine's step on a mower or a calendar that none of a client's variables reach.

        Such a step is judged much like one on the kind `other`: see `other_kinds.py`.
        """
        effect = self.effect
        if self.kind not in ALSO_OTHER or self.unseen or effect.service or effect.supplied:
            return False
        return bool(effect.inside or effect.step_service)

    @property
    def second_kind(self) -> Kind | None:
        """Return another kind whose rules apply too, such as `media` for a satellite that speaks for a client."""
        if self.is_client_sound and self.kind in _KINDS_THAT_MAY_SPEAK:
            return Kind.MEDIA
        if self.kind not in ALSO_OTHER:
            return None
        if self.is_mower_or_calendar_step or self.effect.change.action in _NON_OPERATING_ACTIONS:
            return Kind.OTHER
        return None

    @property
    def opens(self) -> bool:
        """Return whether it opens something guarded, as unlocking a lock or disarming an alarm does."""
        if self.kind not in GUARDED:
            return False
        return OPENING[self.kind] in self.does or Action.OPEN in self.does

    @property
    def trustable(self) -> bool:
        """Return whether a `trust` can match it at all. None matches an opening or a managing action."""
        if not self.effect.trustable or self.opens:
            return False
        if self.unseen and is_stand_in(self.effect.subject, self.kind):
            # What a relay does unseen may open its door.
            return False
        return self.does.isdisjoint(MANAGING) and not self._is_opaque_call

    @property
    def _is_opaque_call(self) -> bool:
        """Return whether it is a call through `ha_call_action` of a service that the bridge cannot interpret."""
        if self.effect.service is None:
            return False
        if self.unseen:
            return True
        # Such a call is judged as a `run` that may do anything, which has to be told from the plain run of a routine.
        change = self.effect.change
        runs_a_routine = self.effect.subject.kind in ROUTINES and not change.implies
        return change.action is Action.RUN and not runs_a_routine

    def matches(self, rule: Rule) -> bool:
        """Return whether the rule matches the effect, leaving aside the rule's `clients`, `between` and `until`."""
        if not covers(rule, self.effect.subject, self.kind) and not self._is_covered_as_second_kind(rule):
            return False
        if rule.type is RuleType.ALLOW:
            return self._matches_allow(rule)
        if rule.type is RuleType.TRUST:
            return self._matches_trust(rule) and self.trustable
        return self._matches_restriction(rule)

    def meets(self, rule: Rule) -> bool:
        """Return whether the rule matches the effect, and holds for this client at this time of day."""
        in_hours = rule.between is None or self.at in rule.between
        return in_hours and rule.applies_to(self.client) and self.matches(rule)

    def is_granted_by(self, rule: Rule) -> bool:
        """Return whether the rule is an `allow` that the case meets."""
        return rule.type is RuleType.ALLOW and self.meets(rule)

    def would_meet_but_for_an_edit(self, rule: Rule) -> bool:
        """Return whether the case would meet this `trust`, had the routines that lead to it not been edited."""
        pinned = rule.definitions or {}
        present = {}
        for routine in self.effect.inside:
            if routine.entity_id in pinned:
                present[routine.entity_id] = routine.fingerprint
        is_edited = any(pinned[routine_id] != present[routine_id] for routine_id in present)
        return is_edited and self.meets(replace(rule, definitions=present))

    def is_vouched_for_by(self, rule: Rule) -> bool:
        """Return whether a matching `allow` names this very entity and lets it be started.

        The owner has then accepted whatever the bridge cannot see in it.
        """
        if rule.actions is not None and _NON_STARTING_ACTIONS.issuperset(rule.actions):
            return False
        return self._is_in_entities_of(rule)

    def is_spelled_out_by(self, rule: Rule) -> bool:
        """Return whether a matching rule lists the effect's own action, or is an `allow` that grants its service."""
        if rule.type is RuleType.ALLOW and rule.services:
            return True
        return self.effect.change.action in (rule.actions or ())

    def is_named_by(self, rule: Rule) -> bool:
        """Return whether the rule names this very entity, or lists its kind and not `other`."""
        if self._is_in_entities_of(rule):
            return True
        kinds = rule.kinds or ()
        return self.kind in kinds and Kind.OTHER not in kinds

    def _is_in_entities_of(self, rule: Rule) -> bool:
        """Return whether the rule's `entities` have the subject's own ID, and not just a group that holds it."""
        return self.effect.subject.id in (rule.entities or ())

    def _is_covered_as_second_kind(self, rule: Rule) -> bool:
        """Return whether the rule selects the subject when that is taken to be of its `second_kind`."""
        second_kind = self.second_kind
        if second_kind is None:
            return False
        if rule.type is RuleType.ALLOW and self.kind is Kind.NOTIFICATION:
            # Allowing media players allows a voice satellite too, but no way of sending messages.
            return False
        return covers(rule, self.effect.subject, second_kind)

    def _matches_allow(self, rule: Rule) -> bool:
        """Return whether an `allow` that covers the subject also grants what is done to it."""
        # An `allow` with `services` is for `ha_call_action` alone, and one without is for the other tools alone.
        if rule.services:
            if self.effect.service not in rule.services:
                return False
        elif self.effect.service is not None:
            return False

        action = self.effect.change.action
        if action in MANAGING:
            # Leaving `actions` out never grants managing.
            return action in (rule.actions or ())
        if self.unseen or rule.actions is None:
            return True
        return not self.names.isdisjoint(rule.actions)

    def _matches_restriction(self, rule: Rule) -> bool:
        """Return whether a `deny`, `confirm` or `limit` that covers the subject is also about what is done to it."""
        if rule.services and self.effect.service not in rule.services:
            return False
        if rule.spares_knock_ons and self.effect.knock_on:
            return False
        return rule.actions is None or not self.does.isdisjoint(rule.actions)

    def _matches_trust(self, rule: Rule) -> bool:
        """Return whether a `trust` that covers the subject is also about what is done to it, and by which routine."""
        effect = self.effect
        if rule.knock_ons and not effect.knock_on:
            return False

        names = self.names
        if self.is_mower_or_calendar_step and not self.is_named_by(rule):
            # A vacuum has these actions too, and the trust may be meant for that alone.
            names = names - MOWING
        if rule.actions and names.isdisjoint(rule.actions):
            return False

        if self.is_client_sound:
            # To play through `ha_call_action` takes an `allow` that has spelled the service out already.
            plays_by_service = effect.service is not None and Action.PLAY in effect.change.same_as
            if not plays_by_service and not self.is_spelled_out_by(rule):
                return False

        # In a `trust`, `services` are those that a routine's step calls.
        if rule.services and effect.step_service not in rule.services:
            return False
        if rule.routines and not self._is_inside_pinned_routine(rule):
            return False
        if self.unseen or effect.asks:
            return self._is_singled_out_by(rule)
        return True

    def _is_singled_out_by(self, rule: Rule) -> bool:
        """Return whether a `trust` names the effect's service, routine or entity, or lists its `run_unseen`.

        Trusting switches in general says nothing of a switch that runs actions which nobody has seen.
        """
        if rule.services or rule.routines or self._is_in_entities_of(rule):
            return True
        return self.unseen and Action.RUN_UNSEEN in (rule.actions or ())

    def _is_inside_pinned_routine(self, rule: Rule) -> bool:
        """Return whether a routine in the rule's `in` leads to the effect, through definitions that are unedited."""
        pinned = rule.definitions or {}
        for routine in reversed(self.effect.inside):
            if pinned.get(routine.entity_id) != routine.fingerprint:
                return False
            if routine.entity_id in (rule.routines or ()):
                return True
        return False
