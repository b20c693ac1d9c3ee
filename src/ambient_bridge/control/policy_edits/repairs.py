"""Mend a policy that names a device, a room, a floor or a label that Home Assistant no longer has."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from rapidfuzz import fuzz

from ambient_bridge.approvals.effect_words import name_in
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import Area, Floor, Label
from ambient_bridge.policy.binding import absences
from ambient_bridge.policy.editing import RuleChange
from ambient_bridge.policy.rules import Policy, Rule


@dataclass(frozen=True, slots=True)
class GoneName:
    """A name in the policy that Home Assistant no longer has."""

    noun: str
    """`entity`, `area`, `floor` or `label`."""
    name: str


def gone_names(policy: Policy, home: Home) -> list[GoneName]:
    """Return each name that can be repaired, once, and first those for which all writes are refused."""
    lacking = [absence for absence in absences(policy, home) if not absence.optional]
    lacking.sort(key=lambda absence: not absence.protects)
    names = dict.fromkeys(GoneName(absence.noun, absence.name) for absence in lacking)
    return [gone for gone in names if rules_naming(policy, gone) or gone.name in policy.treat_as]


def rules_naming(policy: Policy, gone: GoneName) -> list[Rule]:
    """Return the rules that hold the name."""
    return [rule for rule in policy.rules if _lists_with(gone, rule)]


def successors_of(gone: GoneName, policy: Policy, home: Home, new_id: str | None = None) -> dict[str, str]:
    """Return what may have taken its place, as names by their IDs, with the likeliest first.

    `new_id` is the one that the entity was seen to get. Next come those whose names a rule's own name has in it.
    """
    if gone.noun != "entity":
        return _similar_places(gone, home)
    titles = [fold(rule.name) for rule in rules_naming(policy, gone)]

    def likelihood(entity_id: str) -> tuple[bool, bool, float]:
        name = fold(home.entities[entity_id].name or entity_id)
        is_in_a_title = any(name in title for title in titles)
        return entity_id == new_id, is_in_a_title, fuzz.ratio(gone.name, entity_id)

    domain = gone.name.partition(".")[0]
    candidates = sorted(home.ids("domain", domain))
    candidates.sort(key=likelihood, reverse=True)
    return {entity_id: name_in(home, entity_id) for entity_id in candidates}


def _similar_places(gone: GoneName, home: Home) -> dict[str, str]:
    """Return the names of all areas, floors or labels by their IDs, with the most similar first."""
    registries: dict[str, Mapping[str, Area | Floor | Label]] = {
        "area": home.areas,
        "floor": home.floors,
        "label": home.labels,
    }

    def similarity(place: Area | Floor | Label) -> float:
        return fuzz.ratio(gone.name.casefold(), place.name.casefold())

    places = sorted(registries[gone.noun].values(), key=similarity, reverse=True)
    return {place.id: place.name for place in places}


def replacing(policy: Policy, gone: GoneName, successor: str | None) -> RuleChange:
    """Return the change that puts the successor wherever the name stands. With none, the name is taken out."""
    treat_as: dict[str, Kind | None] = {}
    if gone.noun == "entity" and gone.name in policy.treat_as:
        treat_as[gone.name] = None
        if successor:
            treat_as[successor] = policy.treat_as[gone.name]
    remove = None if successor else partial(_names_nothing_else, gone)
    return RuleChange(remove=remove, update=partial(_new_lists, gone, successor), treat_as=treat_as)


def _lists_with(gone: GoneName, rule: Rule) -> dict[str, tuple[str, ...]]:
    """Return the rule's lists that hold the name, by their keys. An `in` is pinned to what it names, so it stays."""
    lists = {
        "entity": {"entities": rule.entities, "except": rule.excepted},
        "area": {"areas": rule.areas, "except_areas": rule.excepted_areas},
        "floor": {"floors": rule.floors},
        "label": {"labels": rule.labels},
    }
    return {key: names for key, names in lists[gone.noun].items() if names and gone.name in names}


def _names_nothing_else(gone: GoneName, rule: Rule) -> bool:
    """Tell whether the name is the last in a list that says what the rule is about.

    Without that list the rule would hold for everything, so it is removed with the name.
    """
    lists = _lists_with(gone, rule)
    return any(names == (gone.name,) and not key.startswith("except") for key, names in lists.items())


def _new_lists(gone: GoneName, successor: str | None, rule: Rule) -> dict[str, object | None]:
    """Return the rule's lists with the successor in place of the name. One that is left empty is None."""
    lists: dict[str, object | None] = {}
    for key, names in _lists_with(gone, rule).items():
        new_names = []
        for name in names:
            new_name = successor if name == gone.name else name
            if new_name and new_name not in new_names:
                new_names.append(new_name)
        lists[key] = new_names or None
    return lists
