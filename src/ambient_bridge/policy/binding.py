"""Resolve a policy's names in one home. A name that protects and finds nothing is listed in `Policy.missing`."""

from collections.abc import Collection, Iterator, Mapping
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
    noun: str
    name: str
    protects: bool
    optional: bool
    candidates: Collection[str]

    def __str__(self) -> str:
        return f'{self.where} names the {self.noun} "{self.name}", which Home Assistant does not have'

    def with_a_guess(self) -> str:
        """For the owner only, since the nearest name may be a hidden one."""
        close = nearest(self.name, self.candidates, at_least=80)
        return f'{self} (did you mean "{close}"?)' if close else str(self)


def bind(policy: Policy, home: Home) -> Policy:
    missing = tuple(str(absence) for absence in absences(policy, home) if absence.protects and not absence.optional)
    policy = replace(policy, treat_as=_kinds_in_force(policy, home), missing=missing)
    policy = replace(policy, rules=tuple(replace(rule, reach=_reach(rule, policy, home)) for rule in policy.rules))
    policy = replace(policy, hidden=hidden_by_client(policy, home))
    return replace(policy, concealments=concealments_by_client(policy, home))


def absences(policy: Policy, home: Home) -> Iterator[MissingName]:
    for id in policy.treat_as:
        if not known(home, id):
            yield MissingName("[treat_as]", "entity", id, True, id in policy.optional_treat_as, home.entities)
    for rule in policy.rules:
        named = (*(rule.entities or ()), *(rule.routines or ()))
        # What protects in an `allow` or a `trust` is its `except`.
        for ids, protects in ((named, not rule.type.permits), (rule.excepted, rule.type.permits)):
            lacking = (id for id in ids if not _is_there(home, id) and not is_unlisted(id))
            yield from (MissingName(str(rule), "entity", id, protects, rule.optional, home.entities) for id in lacking)
        yield from _absent_places(rule, "area", rule.areas, home.areas)
        yield from _absent_places(rule, "floor", rule.floors, home.floors)
        yield from _absent_places(rule, "label", rule.labels, home.labels)
        for absence in _absent_places(rule, "area", rule.excepted_areas, home.areas):
            yield replace(absence, protects=rule.type.permits)


def _is_there(home: Home, name: str) -> bool:
    """A home may have no entity of a domain yet, so only a domain that is unheard of counts as a mistake."""
    if name.endswith(WHOLE_DOMAIN):
        domain = name.removesuffix(WHOLE_DOMAIN)
        return domain in device_types() or bool(home.ids("domain", domain))
    return known(home, name) is not None


def _absent_places(rule: Rule, noun: str, names: tuple[str, ...] | None, places: _Places) -> Iterator[MissingName]:
    for name in names or ():
        if not _called(name, places):
            candidates = [place.name for place in places.values()]
            yield MissingName(str(rule), noun, name, not rule.type.permits, rule.optional, candidates)


def _kinds_in_force(policy: Policy, home: Home) -> dict[str, Kind]:
    """A guarded kind spreads to a group's members and a switch's equivalents. An everyday one never spreads."""
    spread = {
        id: kind
        for named, kind in sorted(policy.treat_as.items())
        if kind in GUARDED
        for id in with_members(home, [named])
        if (entity := known(home, id)) and entity.kind not in GUARDED
    }
    return {**spread, **policy.treat_as}


def _reach(rule: Rule, policy: Policy, home: Home) -> Reach:
    grants = rule.type.permits
    labels = _places(rule.labels, home.labels, grants)
    groups = [id for label in labels for id in home.ids("label", label) if home.entities[id].is_group]
    excepted_areas = _excepted_areas(rule, home)
    return Reach(
        entities=_granted(rule, policy, home) if grants else with_members(home, rule.entities or ()),
        excepted=with_members(home, rule.excepted) | _switches_shown_in(excepted_areas, home),
        areas=_places(rule.areas, home.areas, grants),
        floors=_places(rule.floors, home.floors, grants),
        labels=labels,
        labelled=frozenset() if grants else with_members(home, groups),
        excepted_areas=excepted_areas,
    )


def _excepted_areas(rule: Rule, home: Home) -> set[str]:
    """An exception to a rule that restricts is a grant. There an ID means its area, whatever another is now called."""
    if rule.type.permits:
        return _places(rule.excepted_areas, home.areas, grants=False)
    ids = {name for name in rule.excepted_areas if name in home.areas}
    names = tuple(name for name in rule.excepted_areas if name not in ids)
    return ids | _places(names, home.areas, grants=True)


def _switches_shown_in(area_ids: Collection[str], home: Home) -> set[str]:
    """A switch that is shown as a light is where that light is, although its device may be in the next room."""
    inside = (home.entities[id] for area_id in area_ids for id in home.ids("area", area_id))
    return {entity.wraps for entity in inside if entity.wraps}


def _granted(rule: Rule, policy: Policy, home: Home) -> set[str]:
    """A guarded entity is granted only under a name of its own, never through a group or an everyday equivalent."""
    named = set(rule.entities or ())
    reached = with_members(home, named)
    guarded = {id for id in reached if (entity := known(home, id)) and policy.kind_of(entity) in GUARDED}
    return (reached - guarded).union(*(equivalent_ids(home, id) for id in named & guarded))


def _places(names: tuple[str, ...] | None, places: _Places, grants: bool) -> set[str]:
    """A name that fits several places restricts them all, and grants only the one that is now called so."""
    ids: set[str] = set()
    for name in names or ():
        found = _called(name, places)
        if not found and not grants:
            found = [place for part in parts_of(name) for place in _called(part, places)]
        ids |= {place.id for place in found if not grants or len(found) == 1 or fold(place.name) == fold(name)}
    return ids


def _called(name: str, places: _Places) -> list[Area | Floor | Label]:
    wanted = fold(name)
    return [place for place in places.values() if wanted in place.names or name == place.id]
