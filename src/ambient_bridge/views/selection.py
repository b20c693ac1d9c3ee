"""Pick entities by domain, kind, place, label and state. Filters compose, and each works from an index."""

from collections.abc import Iterable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome


def select(
    home: VisibleHome,
    *,
    domain: str | None = None,
    kind: Kind | None = None,
    area: str | None = None,
    floor: str | None = None,
    label: str | None = None,
) -> set[str] | None:
    """The visible IDs that pass every filter, as a caller spells them; None when no filter is given."""
    found = [] if (placed := home.place(area, floor)) is None else [placed]
    found += [home.ids("domain", domain_word(domain))] if domain else []
    found += [home.ids("kind", kind)] if kind else []
    found += [home.ids("label", home.label(label).id)] if label else []
    return set.intersection(*found) if found else None


def in_state(home: VisibleHome, ids: set[str] | None, state: str | None, available: bool | None) -> set[str] | None:
    """Narrow a selection by what its entities report."""
    if state is None and available is None:
        return ids
    entities = [entity for entity in _among(home, ids) if available in (None, entity.available)]
    if state is None:
        return {entity.id for entity in entities}
    wanted = fold(state)
    spellings = {seen for seen in {entity.state for entity in entities} if fold(home.conceal(seen)) == wanted}
    return {entity.id for entity in entities if entity.state in spellings}


def _among(home: VisibleHome, ids: set[str] | None) -> Iterable[Entity]:
    return home if ids is None else (home.whole.entities[id] for id in ids)


def domain_word(text: str) -> str:
    return fold(text).rstrip(".").replace(" ", "_")


def of_classes(home: VisibleHome, domain: str, *device_classes: str) -> set[str]:
    """The visible IDs of one domain that have any of these device classes."""
    in_domain = home.whole.ids("domain", domain)
    found: set[str] = set()
    for device_class in device_classes:
        found.update(in_domain & home.whole.ids("class", device_class))
    return found.difference(home.hidden)
