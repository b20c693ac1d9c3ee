"""Values that are valid TOML, but cannot mean what the owner typed them for.

A stored file must keep opening, and a name may hold a comma, so the loader lets these pass and `policy check` fails
them. Meanwhile a rule that restricts holds for each part of a list that was typed as one name.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from ambient_bridge.home.caller import LONGEST_NAME
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.registries import Area, Floor, Label
from ambient_bridge.policy.rules import Policy, Rule
from ambient_bridge.policy.run_together import is_punctuated, parts_of
from ambient_bridge.policy.table import quoted

_LOWEST_KELVIN = 100


def slips(policy: Policy, home: Home | None, clients: Collection[str]) -> list[str]:
    """Return a clause for each such value, with its remedy. `clients` are the names of tokens and connections."""
    existing = set(map(fold, clients))
    clauses = []
    for rule in policy.rules:
        for problem in (*_in_clients(rule, existing), *_in_places(rule, home), *_in_values(rule)):
            clauses.append(f"{rule} {problem}")
    for example in policy.examples:
        if example.client and client_slip(example.client, existing):
            clauses.append(f'[[test]] "{example.name}" takes one client, and none is called {quoted(example.client)}')
    return clauses


def client_slip(name: str, existing: Set[str]) -> str | None:
    """Say why this name matches no client, unless it may just be one that has no token yet. `existing` are folded."""
    if fold(name) in existing:
        return None
    names = _names_meant(name, existing)
    if names:
        return _as_a_list("client", "clients", name, names)
    if "*" in name:
        return f"names the client {quoted(name)}, and there are no wildcards: for every client, leave clients out"
    if not fold(name) or not fold(name).isprintable() or len(" ".join(name.split())) > LONGEST_NAME:
        return f"names the client {quoted(name)}, but a client's name is 1 to {LONGEST_NAME} printable characters"
    return None


def _names_meant(name: str, existing: Set[str]) -> Sequence[str]:
    """Return the names that an unknown name was meant to list, or none if there is no sign that it is a list."""
    parts = parts_of(name)
    if is_punctuated(name) or any(fold(part) in existing for part in parts):
        return parts
    words = name.split()
    if existing >= set(map(fold, words)):
        return words
    return ()


def _in_clients(rule: Rule, existing: Set[str]) -> Iterator[str]:
    if rule.is_preset:
        return
    for name in rule.clients or ():
        problem = client_slip(name, existing)
        if problem:
            yield problem


def _in_places(rule: Rule, home: Home | None) -> Iterator[str]:
    if home is None:
        return
    yield from _in_place_names("area", "areas", rule.areas, home.areas)
    yield from _in_place_names("area", "except_areas", rule.excepted_areas, home.areas)
    yield from _in_place_names("floor", "floors", rule.floors, home.floors)
    yield from _in_place_names("label", "labels", rule.labels, home.labels)


def _in_place_names(
    noun: str, key: str, names: Sequence[str] | None, places: Mapping[str, Area | Floor | Label]
) -> Iterator[str]:
    existing: set[str] = set()
    for place in places.values():
        existing.update((*place.names, fold(place.id)))
    for name in names or ():
        if fold(name) in existing:
            continue
        meant = _names_meant(name, existing)
        if meant:
            yield _as_a_list(noun, key, name, meant)


def _in_values(rule: Rule) -> Iterator[str]:
    for mode in rule.modes or ():
        if is_punctuated(mode):
            yield _as_a_list("mode", "mode", mode, parts_of(mode))
    for limit in rule.ranges:
        for bound in (limit.min, limit.max):
            if limit.value == "color_temperature_kelvin" and isinstance(bound, float) and 0 < bound < _LOWEST_KELVIN:
                yield f"limits the colour to {bound:g} K, as a point marks decimals: write {bound * 1000:.0f}"


def _as_a_list(noun: str, key: str, name: str, parts: Sequence[str]) -> str:
    listed = ", ".join(map(quoted, parts))
    return f"reads {quoted(name)} as the name of one {noun}, and there is none: write {key} = [{listed}]"
