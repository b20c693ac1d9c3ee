"""Pick entities by domain, kind, place, label and state. Filters compose, and each works from an index."""

from collections.abc import Iterable, Iterator

from ambient_bridge.errors import Ambiguous, InvalidArgument, NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.names import fold
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import LOCATING_DOMAINS, present_state

_NO_AREA = frozenset({"none", "no area", "no room", "unassigned"})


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
    found = []
    if area and fold(area) in _NO_AREA and not places_called(home, area):
        found, area = [{entity.id for entity in home if not entity.area_id}], None
    found += [] if (placed := home.place(area, floor)) is None else [placed]
    found += [home.ids("domain", domain_word(domain))] if domain else []
    found += [home.ids("kind", kind)] if kind else []
    found += [home.ids("label", home.label(label).id)] if label else []
    return set.intersection(*found) if found else None


def in_state(home: VisibleHome, ids: set[str] | None, state: str | None, available: bool | None) -> set[str] | None:
    """Narrow a selection by what its entities report."""
    if state is None and available is None:
        return ids
    entities = [
        entity for entity in (home if ids is None else each(home, ids)) if available in (None, entity.available)
    ]
    if state is None:
        return {entity.id for entity in entities}
    wanted = fold(state)
    spellings = {seen for seen in {entity.state for entity in entities} if fold(home.conceal(seen)) == wanted}
    found = {entity.id for entity in entities if entity.state in spellings}
    for entity in each(home, narrowed(locating(home), ids)):
        found.discard(entity.id)
        if available in (None, entity.available) and fold(present_state(home, entity)) == wanted:
            found.add(entity.id)
    return found


def locating(home: VisibleHome) -> set[str]:
    """Return the visible IDs of the people, trackers and zones, whose states do not read the same for every client."""
    return set[str]().union(*(home.ids("domain", domain) for domain in LOCATING_DOMAINS))


def domain_word(text: str) -> str:
    return fold(text).rstrip(".").replace(" ", "_")


def of_classes(home: VisibleHome, domain: str, *device_classes: str) -> set[str]:
    """The visible IDs of one domain that have any of these device classes."""
    in_domain, found = home.whole.ids("domain", domain), set[str]()
    for device_class in device_classes:
        found.update(in_domain & home.whole.ids("class", device_class))
    found.difference_update(home.hidden)
    return found


def singly(entities: Iterable[Entity]) -> list[Entity]:
    """In the order of their IDs, and without a group that has a member among them: that would count twice."""
    by_id = {entity.id: entity for entity in entities}
    ordered = map(by_id.__getitem__, sorted(by_id))
    return [e for e in ordered if not (e.members and e.is_group and by_id.keys() & set(e.members) - {e.id})]


def each(home: VisibleHome, ids: Iterable[str]) -> Iterator[Entity]:
    """The entities behind IDs known to be visible, unsorted: for a pass over thousands."""
    return map(home.whole.entities.__getitem__, ids)


def narrowed(ids: set[str], within: set[str] | None) -> set[str]:
    return ids if within is None else ids & within


def entity_of(home: VisibleHome, reference: str | None, *domains: str) -> Entity:
    """The entity that is named, which must be of these domains; with none named, the only one that there is."""
    noun = " or ".join(domains)
    if reference:
        entity = home.entity(reference, domains=domains)
        if entity.domain not in domains:
            raise InvalidArgument(f"{entity.id} is no {noun} entity.", "ha_search_entities finds one by domain.")
        return entity
    found = [entity for domain in domains for entity in home.having("domain", domain)]
    if len(found) > 1:
        candidates = [home.describe(entity) for entity in found[:10]]
        raise Ambiguous(f"This home has {len(found)} {noun} entities.", candidates=candidates)
    if not found:
        raise NotFound(f"This home has no {noun} entity.", "The owner can add one in Home Assistant.")
    return found[0]
