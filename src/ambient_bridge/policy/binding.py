"""Resolve a policy's names in one home. A name that protects and finds nothing is listed in `Policy.missing`."""

from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import TypeAlias

from ambient_bridge.home.devices.table import device_types
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import GUARDED, Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import Area, Floor, Label
from ambient_bridge.policy.hiding import concealments_by_client, hidden_by_client
from ambient_bridge.policy.related import equivalent_ids, is_unlisted, known, with_members
from ambient_bridge.policy.rules import WHOLE_DOMAIN, Policy, Reach, Rule
from ambient_bridge.policy.run_together import parts_of
from ambient_bridge.policy.table import nearest

_Places: TypeAlias = Mapping[str, Area | Floor | Label]


@dataclass(frozen=True, slots=True)
class MissingName:
    """A name in the policy that the hub lacks."""

    where: str
    """The rule or the table that has it, such as `[[deny]] "Freezer"`."""
    noun: str
    """What it should be the name of, such as `entity` or `area`."""
    name: str
    protects: bool
    """Without it, the policy lets more through than the owner meant."""
    optional: bool
    candidates: Collection[str]
    """The names of that sort that the hub does have."""

    @property
    def blocks_writes(self) -> bool:
        """Return whether every write is refused while the name is missing."""
        return self.protects and not self.optional

    def __str__(self) -> str:
        return f'{self.where} names the {self.noun} "{self.name}", which Home Assistant does not have'

    def with_a_guess(self) -> str:
        """Describe it and suggest the nearest name. Show this to the owner only, as that name may be hidden."""
        close = nearest(self.name, self.candidates, at_least=80)
        return f'{self} (did you mean "{close}"?)' if close else str(self)


def bind(policy: Policy, home: Home) -> Policy:
    """Return the policy with its names looked up in this home, so that it can decide.

    Bind it again when the home's entities, groups or places change.
    """
    # Each step uses what the one before has filled in.
    missing = tuple(str(absence) for absence in absences(policy, home) if absence.blocks_writes)
    policy = replace(policy, treat_as=_kinds_in_force(policy, home), missing=missing)
    rules = [replace(rule, reach=_reach(rule, policy, home)) for rule in policy.rules]
    policy = replace(policy, rules=tuple(rules))
    policy = replace(policy, hidden=hidden_by_client(policy, home))
    return replace(policy, concealments=concealments_by_client(policy, home))


def absences(policy: Policy, home: Home) -> Iterator[MissingName]:
    """Yield each entity, area, floor and label that the policy names and the home lacks."""
    for entity_id in policy.treat_as:
        if not known(home, entity_id):
            optional = entity_id in policy.optional_treat_as
            yield MissingName("[treat_as]", "entity", entity_id, True, optional, home.entities)
    for rule in policy.rules:
        # What protects in an `allow` or a `trust` is its exceptions. In any other rule, it is the other names.
        permits = rule.type.permits
        yield from _missing_entities(rule, rule.entities, home, protects=not permits)
        yield from _missing_entities(rule, rule.routines, home, protects=not permits)
        yield from _missing_entities(rule, rule.excepted, home, protects=permits)
        yield from _missing_places(rule, "area", rule.areas, home.areas, protects=not permits)
        yield from _missing_places(rule, "floor", rule.floors, home.floors, protects=not permits)
        yield from _missing_places(rule, "label", rule.labels, home.labels, protects=not permits)
        yield from _missing_places(rule, "area", rule.excepted_areas, home.areas, protects=permits)


def _missing_entities(rule: Rule, ids: tuple[str, ...] | None, home: Home, *, protects: bool) -> Iterator[MissingName]:
    for entity_id in ids or ():
        if not _exists(home, entity_id) and not is_unlisted(entity_id):
            yield MissingName(str(rule), "entity", entity_id, protects, rule.optional, home.entities)


def _exists(home: Home, name: str) -> bool:
    """Return whether an entity ID, or a whole domain such as `light.*`, means something in this home.

    A home may have no entity of a domain yet, so only a domain that is unheard of counts as a mistake.
    """
    if name.endswith(WHOLE_DOMAIN):
        domain = name.removesuffix(WHOLE_DOMAIN)
        return domain in device_types() or bool(home.ids("domain", domain))
    return known(home, name) is not None


def _missing_places(
    rule: Rule, noun: str, names: tuple[str, ...] | None, places: _Places, *, protects: bool
) -> Iterator[MissingName]:
    for name in names or ():
        if not _places_called(name, places):
            candidates = [place.name for place in places.values()]
            yield MissingName(str(rule), noun, name, protects, rule.optional, candidates)


def _kinds_in_force(policy: Policy, home: Home) -> dict[str, Kind]:
    """Return `treat_as` with each guarded kind spread to a group's members and a switch's equivalents.

    An everyday kind never spreads.
    """
    kinds = {}
    for named_id, kind in sorted(policy.treat_as.items()):
        if kind not in GUARDED:
            continue
        for entity_id in with_members(home, [named_id]):
            entity = known(home, entity_id)
            if entity and entity.kind not in GUARDED:
                kinds[entity_id] = kind
    kinds.update(policy.treat_as)
    return kinds


def _reach(rule: Rule, policy: Policy, home: Home) -> Reach:
    """Return the IDs that the rule's names stand for."""
    grants = rule.type.permits
    labels = _place_ids(rule.labels, home.labels, grants)
    labelled: Set[str]
    if grants:
        entities = _granted_entities(rule, policy, home)
        labelled = frozenset()
    else:
        entities = with_members(home, rule.entities or ())
        labelled = with_members(home, _groups_with_labels(labels, home))
    excepted_areas = _excepted_areas(rule, home)
    return Reach(
        entities=entities,
        excepted=with_members(home, rule.excepted) | _switches_shown_in(excepted_areas, home),
        areas=_place_ids(rule.areas, home.areas, grants),
        floors=_place_ids(rule.floors, home.floors, grants),
        labels=labels,
        labelled=labelled,
        excepted_areas=excepted_areas,
    )


def _groups_with_labels(label_ids: Collection[str], home: Home) -> Iterator[str]:
    for label_id in label_ids:
        for entity_id in home.ids("label", label_id):
            if home.entities[entity_id].is_group:
                yield entity_id


def _excepted_areas(rule: Rule, home: Home) -> set[str]:
    """Return the IDs of the areas in the rule's `except_areas`.

    An exception to a rule that restricts is a grant. There an ID means its area, whatever another is now called.
    """
    if rule.type.permits:
        return _place_ids(rule.excepted_areas, home.areas, grants=False)
    ids = {name for name in rule.excepted_areas if name in home.areas}
    names = tuple(name for name in rule.excepted_areas if name not in ids)
    return ids | _place_ids(names, home.areas, grants=True)


def _switches_shown_in(area_ids: Collection[str], home: Home) -> set[str]:
    """Return the switches that are shown as another type in these areas.

    A switch that is shown as a light is where that light is, although its device may be in the next room.
    """
    switches = set()
    for area_id in area_ids:
        for entity_id in home.ids("area", area_id):
            switch = home.entities[entity_id].wraps
            if switch:
                switches.add(switch)
    return switches


def _granted_entities(rule: Rule, policy: Policy, home: Home) -> set[str]:
    """Return the IDs that the `entities` of an `allow` or a `trust` stand for.

    A guarded entity is granted only under a name of its own, never through a group or an everyday equivalent.
    """
    named = set(rule.entities or ())
    granted = set()
    for entity_id in with_members(home, named):
        entity = known(home, entity_id)
        is_guarded = entity is not None and policy.kind_of(entity) in GUARDED
        if not is_guarded:
            granted.add(entity_id)
        elif entity_id in named:
            granted |= equivalent_ids(home, entity_id)
    return granted


def _place_ids(names: tuple[str, ...] | None, places: _Places, grants: bool) -> set[str]:
    """Return the IDs of the areas, floors or labels that these names stand for.

    A name that fits several places restricts them all, and grants only the one that is now called so.
    """
    ids: set[str] = set()
    for name in names or ():
        fitting = _places_called(name, places)
        if grants and len(fitting) > 1:
            fitting = [place for place in fitting if fold(place.name) == fold(name)]
        elif not grants and not fitting:
            # It may be several names that were typed as one text.
            for part in parts_of(name):
                fitting += _places_called(part, places)
        ids.update(place.id for place in fitting)
    return ids


def _places_called(name: str, places: _Places) -> list[Area | Floor | Label]:
    wanted = fold(name)
    return [place for place in places.values() if wanted in place.names or name == place.id]
