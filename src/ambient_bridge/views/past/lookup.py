"""Find the statistic that a caller names, whether or not it has an entity."""

from collections.abc import Sequence

from ambient_bridge.errors import Ambiguous, NotFound, Unsupported
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.statistics import Statistic, find_statistic, list_statistics
from ambient_bridge.policy.rules import Rule
from ambient_bridge.views.past.external import external_called, statistic_called, visible_without_entity


async def named_statistic(
    hub: Hub, home: VisibleHome, reference: str, hides: Sequence[Rule] | None
) -> tuple[Statistic, str]:
    """Return an entity's statistic, or else one that has no entity, and its name. A whole name comes before a part."""

    async def without_entity() -> list[Statistic]:
        return visible_without_entity(home, hides, await list_statistics(hub))

    try:
        entity = home.entity(reference)
    except NotFound as no_entity:
        external = external_called(reference, await without_entity(), no_entity)
        return external, external.name or external.id
    except Ambiguous:
        if home.ids("name", fold(reference)) or not (other := statistic_called(reference, await without_entity())):
            raise
        return other, other.name or other.id
    statistic = await find_statistic(hub, entity.id)
    is_named = entity.id == reference.strip().lower() or fold(reference) in entity.names
    if not (statistic and is_named) and (other := statistic_called(reference, await without_entity())):
        return other, other.name or other.id
    if not statistic:
        raise Unsupported(
            f"The hub keeps no statistics for {entity.id}. It does so for sensors with a state class.",
            "ha_get_entity_history has its recent states.",
        )
    return statistic, home.conceal(entity.name)
