"""Values that are valid TOML, but cannot mean what the owner typed them for.

A stored file must keep opening, and a name may hold a comma, so the loader lets these pass and `policy check` fails
them. Meanwhile a rule that restricts holds for each part of a list that was typed as one name.
"""

from collections.abc import Collection, Iterator, Sequence, Set

from ambient_bridge.home.caller import LONGEST_NAME
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.policy.rules import Policy, Rule
from ambient_bridge.policy.run_together import is_punctuated, parts_of
from ambient_bridge.policy.table import quoted

_LOWEST_KELVIN = 100


def slips(policy: Policy, home: Home | None, clients: Collection[str]) -> list[str]:
    """Return a clause for each slip, with its remedy. `clients` are the names that tokens and connections have."""
    existing = set(map(fold, clients))
    found = []
    for rule in policy.rules:
        problems = [client_slip(name, existing) for name in rule.clients or () if not rule.is_preset]
        problems += [*_in_places(rule, home), *_in_values(rule)]
        found += [f"{rule} {problem}" for problem in problems if problem]
    for example in policy.examples:
        if example.client and client_slip(example.client, existing):
            found.append(f'[[test]] "{example.name}" takes one client, and none is called {quoted(example.client)}')
    return found


def client_slip(name: str, existing: Set[str]) -> str | None:
    """Say why this name matches no client, unless it may just be one that has no token yet. `existing` are folded."""
    if fold(name) in existing:
        return None
    if several := _several(name, existing):
        return _as_a_list("client", "clients", name, several)
    if "*" in name:
        return f"names the client {quoted(name)}, and there are no wildcards: for every client, leave clients out"
    if not fold(name) or not fold(name).isprintable() or len(" ".join(name.split())) > LONGEST_NAME:
        return f"names the client {quoted(name)}, but a client's name is 1 to {LONGEST_NAME} printable characters"
    return None


def _several(name: str, existing: Set[str]) -> Sequence[str]:
    """The names that one which does not exist was meant to list, or none if there is no sign of that."""
    parts = parts_of(name)
    if is_punctuated(name) or any(fold(part) in existing for part in parts):
        return parts
    words = name.split()
    return words if all(fold(word) in existing for word in words) else ()


def _in_places(rule: Rule, home: Home | None) -> Iterator[str]:
    if home is None:
        return
    named = (
        ("area", "areas", rule.areas, home.areas),
        ("area", "except_areas", rule.excepted_areas, home.areas),
        ("floor", "floors", rule.floors, home.floors),
        ("label", "labels", rule.labels, home.labels),
    )
    for noun, key, names, places in named:
        existing = {name for place in places.values() for name in (*place.names, fold(place.id))}
        for name in names or ():
            if fold(name) not in existing and (several := _several(name, existing)):
                yield _as_a_list(noun, key, name, several)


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
