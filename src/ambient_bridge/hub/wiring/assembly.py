"""Put one entity's `Wiring` together from what was read of it. What was not read is declared unread. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import Routine
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.wiring.integrations import EVERYTHING, ON_OR_OFF, HelperIntegration, takes_commands
from ambient_bridge.hub.wiring.setups import HelperSetup
from ambient_bridge.hub.wiring.template_actions import services_that_run


def unread_wiring(entity: Entity, integration: HelperIntegration) -> Wiring:
    """Return the wiring of an entity of which nothing could be read."""
    follows = integration.follows
    if entity.platform == "template" and entity.config_entry_id:
        # One made in the UI can be read, so there is no call to take it more narrowly than is sure.
        follows = EVERYTHING
    passes_on = integration.passes_on if takes_commands(entity) else frozenset()
    return Wiring(unread_sources=follows, unread_actions=passes_on)


def wiring_from(
    entity: Entity, integration: HelperIntegration, setup: HelperSetup, entity_ids: Mapping[str, str]
) -> Wiring:
    """Return the wiring of an entity with this setup. `entity_ids` gives the home's entity IDs by registry ID."""
    sources: set[str] = set()
    for references in setup.references.values():
        sources |= _resolved(references, entity_ids)
    wiring = Wiring(frozenset(sources), tuple(setup.templates), unread_sources=integration.also_follows)
    if integration.drives and takes_commands(entity):
        if integration.drives not in setup.references:
            return unread_wiring(entity, integration)
        return _driving(wiring, entity, _resolved(setup.references[integration.drives], entity_ids))
    return _running(wiring, entity, setup.actions)


def _resolved(references: Iterable[str], entity_ids: Mapping[str, str]) -> frozenset[str]:
    """A registry ID that no entity has leads nowhere."""
    ids = (entity_ids.get(reference, reference) for reference in references)
    return frozenset(id for id in ids if "." in id)


def _driving(wiring: Wiring, entity: Entity, driven: frozenset[str]) -> Wiring:
    alike = frozenset(id for id in driven if id.startswith(f"{entity.domain}."))
    switches = frozenset(id for id in driven - alike if id.partition(".")[0] in ON_OR_OFF)
    unread = EVERYTHING if driven - alike - switches else frozenset()
    return replace(wiring, forwards_to=alike, switches=switches, unread_actions=unread)


def _running(wiring: Wiring, entity: Entity, actions: Mapping[str, Routine]) -> Wiring:
    by_service: dict[str, tuple[Routine, ...]] = defaultdict(tuple)
    for action, routine in actions.items():
        services = services_that_run(entity.domain, action, frozenset(actions))
        if services is None:
            wiring = replace(wiring, unread_actions=EVERYTHING)
        for service in services or ():
            by_service[service] += (routine,)
    return replace(wiring, actions=dict(by_service))
