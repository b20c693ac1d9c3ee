"""A policy as the engine holds it. A key that a rule leaves out is None, and holds for everything."""

import hashlib
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from enum import StrEnum
from functools import cached_property, lru_cache

from ambient_bridge.home.actions import Action, Values
from ambient_bridge.home.caller import Caller
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.policy.run_together import with_parts

OTHER_CLIENTS = ""
"""Where clients are listed by name, this stands for all those that no rule names."""

WHOLE_DOMAIN = ".*"
"""In an `except`, a domain with this after it stands for all the entities of that domain."""

PRESET_PREFIX = "Preset: "
"""The names of the rules that the bridge writes for one client's access start with this."""

_fold_client = lru_cache(maxsize=1024)(fold)
_with_parts = lru_cache(maxsize=1024)(with_parts)


class RuleType(StrEnum):
    """The six sections of a policy file that hold rules, such as `[[allow]]`."""

    ALLOW = "allow"
    CONFIRM = "confirm"
    DENY = "deny"
    LIMIT = "limit"
    HIDE = "hide"
    TRUST = "trust"

    @property
    def permits(self) -> bool:
        """Return whether such a rule lets more through, as an `allow` or a `trust` does.

        The names in such a rule are read narrowly, and those in any other rule widely.
        """
        return self in (RuleType.ALLOW, RuleType.TRUST)


@dataclass(frozen=True, slots=True)
class Hours:
    """A span of the day from `start` up to, but not including, `end`. It may cross midnight."""

    start: time
    end: time

    def __contains__(self, moment: time) -> bool:
        if self.start < self.end:
            return self.start <= moment < self.end
        return moment >= self.start or moment < self.end

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


@dataclass(frozen=True, slots=True)
class Range:
    """The least and the most that a `limit` lets one value be."""

    value: str
    """The name of the value, such as `brightness_percent`."""
    min: float | None = None
    max: float | None = None
    unit: str | None = None
    """`C` or `F`. A temperature with none is in the home's unit."""


@dataclass(frozen=True, slots=True)
class Reach:
    """What a rule's names stand for in one home, as IDs. An empty set matches nothing."""

    entities: Set[str] = frozenset()
    excepted: Set[str] = frozenset()
    areas: Set[str] = frozenset()
    floors: Set[str] = frozenset()
    labels: Set[str] = frozenset()
    labelled: Set[str] = frozenset()
    """Entities that count as having one of the labels because a group of theirs has it."""
    excepted_areas: Set[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule of a policy file.

    Its entities and places are as the owner wrote them. Matching goes by `reach`, which `bind` fills in.
    """

    type: RuleType
    name: str
    kinds: tuple[Kind, ...] | None = None
    actions: tuple[Action, ...] | None = None
    entities: tuple[str, ...] | None = None
    areas: tuple[str, ...] | None = None
    floors: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    clients: tuple[str, ...] | None = None
    between: Hours | None = None
    services: tuple[str, ...] | None = None
    excepted: tuple[str, ...] = ()
    """The key `except`."""
    optional: bool = False
    """It is no fault if the home lacks something that the rule names."""
    unexposed: bool = False
    """In a `hide`: it covers only what is not exposed to Assist."""
    ranges: tuple[Range, ...] = ()
    modes: tuple[str, ...] | None = None
    reach: Reach = Reach()
    routines: tuple[str, ...] | None = None
    """The key `in` of a trust."""
    definitions: Mapping[str, str] | None = field(default=None, hash=False)
    """By entity ID, the fingerprints that `routines`, and the routines that they call, must still have."""
    knock_ons: bool = False
    """In a `trust`: it holds only for what automations do in reaction."""
    until: datetime | None = None
    """When a `trust` expires. Without a time zone, it is in the home's."""
    excepted_areas: tuple[str, ...] = ()
    history: bool = False
    """In a `hide`: it hides the past, and not the present."""
    spares_knock_ons: bool = False
    """`knock_ons = false` in a `deny`, a `confirm` or a `hide`: what automations do in reaction is left alone."""
    classes: tuple[str, ...] | None = None
    """Device classes, which only a `hide` takes."""
    despite_trust: bool = False
    """On a `confirm`: no trust lifts it, except for a knock-on."""

    def __str__(self) -> str:
        return f'[[{self.type}]] "{self.name}"'

    @property
    def lacks_definitions(self) -> bool:
        """Return whether it has an `in` with no `definitions`, which the bridge then has to pin."""
        return self.routines is not None and self.definitions is None

    @property
    def is_preset(self) -> bool:
        """Return whether the bridge wrote it for the access of one client."""
        return self.name.startswith(PRESET_PREFIX) and len(self.clients or ()) == 1

    @property
    def picks_things(self) -> bool:
        """Return whether it is about some things and not others, leaving its exceptions aside."""
        keys = (self.kinds, self.entities, self.areas, self.floors, self.labels, self.classes, self.unexposed)
        return any(keys)

    @property
    def client_names(self) -> tuple[str, ...]:
        """Return the names for which it holds. A rule that restricts also holds for each part of `kids, guest`."""
        names = self.clients or ()
        if self.type.permits or self.is_preset:
            return names
        return _with_parts(names)

    def is_only_for(self, client: str) -> bool:
        """Return whether its `clients` are this one name and no other."""
        return {_fold_client(name) for name in self.clients or ()} == {_fold_client(client)}

    def applies_to(self, client: str) -> bool:
        """Return whether the rule holds for the client of this name."""
        return self.clients is None or _fold_client(client) in map(_fold_client, self.client_names)

    def has_expired(self, now: datetime) -> bool:
        """Return whether its `until` has come. `now` is in the home's time zone."""
        if self.until is None:
            return False
        return now.timestamp() >= self.until.replace(tzinfo=self.until.tzinfo or now.tzinfo).timestamp()


@dataclass(frozen=True, slots=True)
class Example:
    """One `[[test]]` of a policy file. It has either an `entity` or a `kind`."""

    name: str
    action: Action
    expect: Decision
    entity: str | None = None
    kind: Kind | None = None
    client: str = ""
    at: time = time(12)
    values: Values = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Concealment:
    """What the `hide` rules mean for one client, besides the entities that it cannot see."""

    asking_as_knock_ons: Set[str] = frozenset()
    """The hidden entities on which even a knock-on asks."""
    past: Set[str] = frozenset()
    """The entities whose past is hidden."""
    only_areas: Set[str] | None = None
    """The IDs of the only areas that exist for it, if it is kept to some."""


@dataclass(frozen=True)
class Policy:
    """The rules and settings of one policy file. Only a policy that `bind` has returned can decide."""

    rules: tuple[Rule, ...] = ()
    treat_as: Mapping[str, Kind] = field(default_factory=dict)
    """By entity ID, the kind that the owner says it really is."""
    optional_treat_as: Set[str] = frozenset()
    """The IDs in `treat_as` that the home may lack."""
    examples: tuple[Example, ...] = ()
    max_entities: int = 50
    max_writes_per_minute: int = 60
    digest: str = ""
    """The SHA-256 of its text."""
    source: str = ""
    """Where it came from, in words for the owner."""
    missing: tuple[str, ...] = ()
    """Once bound, a clause for each protection that does not hold in this home. Writes are refused while there is one.
    It names nothing hidden: `review.faults` says more."""
    hidden: Mapping[str, Set[str]] = field(default_factory=dict)
    """Once bound, entity IDs by the folded name of each client that a `hide` names, and for `OTHER_CLIENTS`."""
    count_lights_off: bool = True
    concealments: Mapping[str, Concealment] = field(default_factory=dict)
    """Once bound, under the same keys as `hidden`."""

    @property
    def names_services(self) -> bool:
        """Return whether some `allow` grants a service to `ha_call_action`."""
        return any(rule.services for rule in self.of_type(RuleType.ALLOW))

    @cached_property
    def depends_on_time(self) -> bool:
        """Return whether some rule has `between`, so that it matters when an effect comes."""
        return any(rule.between for rule in self.rules)

    @cached_property
    def trusted_routines(self) -> frozenset[str]:
        """Return the IDs of all the routines that some trust names with `in`."""
        routine_ids: set[str] = set()
        for rule in self.rules:
            routine_ids.update(rule.routines or ())
        return frozenset(routine_ids)

    @cached_property
    def without_trust(self) -> "Policy":
        """Return the same policy without its `[[trust]]` rules."""
        rules = tuple(rule for rule in self.rules if rule.type is not RuleType.TRUST)
        return self if len(rules) == len(self.rules) else replace(self, rules=rules)

    @cached_property
    def meaning(self) -> str:
        """Return a digest that is equal for two policies, bound to one home, with the same rules and kinds."""
        written = [replace(rule, reach=Reach()) for rule in self.rules]
        return hashlib.sha256(repr((written, sorted(self.treat_as.items()))).encode()).hexdigest()

    def of_type(self, type: RuleType) -> list[Rule]:
        """Return the rules of this type, in the file's order."""
        return [rule for rule in self.rules if rule.type is type]

    def rules_for(self, kind: Kind, client: str) -> tuple[Rule, ...]:
        """Return the rules that can bear on a verdict for this kind of thing and this client."""
        if (kind, client) not in self._rules_by_kind_and_client:
            rules = []
            for rule in self.rules:
                has_the_kind = rule.kinds is None or kind in rule.kinds
                if has_the_kind and rule.type is not RuleType.HIDE and rule.applies_to(client):
                    rules.append(rule)
            self._rules_by_kind_and_client[kind, client] = tuple(rules)
        return self._rules_by_kind_and_client[kind, client]

    def kind_of(self, entity: Subject) -> Kind:
        """Return the entity's kind, after `treat_as`."""
        return self.treat_as.get(entity.id, entity.kind)

    def hidden_from(self, caller: Caller) -> Set[str]:
        """Return the IDs of the entities that this caller may not see."""
        return self.hidden.get(_fold_client(caller.name), self.hidden.get(OTHER_CLIENTS, frozenset()))

    def concealment_for(self, caller: Caller) -> Concealment:
        """Return what else the `hide` rules mean for this caller."""
        for_its_name = self.concealments.get(_fold_client(caller.name))
        return for_its_name or self.concealments.get(OTHER_CLIENTS) or Concealment()

    def hides_all_history_from(self, caller: Caller) -> bool:
        """Return whether a `hide` takes the past of everything from this caller. It needs no binding."""
        for rule in self.rules:
            is_partial = rule.picks_things or rule.excepted or rule.excepted_areas
            if rule.history and not is_partial and rule.applies_to(caller.name):
                return True
        return False

    def view(self, home: Home, caller: Caller) -> VisibleHome:
        """Return the home, to which the policy is bound, as this caller may see it."""
        concealment = self.concealment_for(caller)
        return VisibleHome(home, self.hidden_from(caller), self.treat_as, concealment.only_areas, concealment.past)

    def counts(self, effect: Effect) -> bool:
        """Return whether the effect counts towards `max_entities` and `max_writes_per_minute`."""
        if self.count_lights_off:
            return True
        action = effect.change.action
        is_light = self.kind_of(effect.subject) is Kind.LIGHT
        if action is Action.RUN_UNSEEN:
            # What was asked of such a light is an effect of its own.
            return not is_light
        behind_a_light = bool(effect.via) and effect.via[-1].startswith("light.")
        turns_a_light_off = action is Action.TURN_OFF and (is_light or behind_a_light)
        return not turns_a_light_off

    @cached_property
    def _rules_by_kind_and_client(self) -> dict[tuple[Kind, str], tuple[Rule, ...]]:
        return {}
