"""The entities that one name stands for: a group's members, and both entities of a switch shown as another type."""

from collections.abc import Iterable

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import is_external_statistic
from ambient_bridge.home.phones import same_recipient
from ambient_bridge.home.routines.naming import same_switch


def known(home: Home, entity_id: str) -> Entity | None:
    """Return the entity with this ID, even if it is disabled, since it then comes back under the same rules."""
    return home.entities.get(entity_id) or home.disabled.get(entity_id)


def is_unlisted(id: str) -> bool:
    """Return whether the home may have it without listing it, as a notify service, a dashboard or a statistic.

    Such a name never counts as gone, so `policy check` cannot tell that an external statistic is misspelt.
    """
    return id.startswith(("notify.", "dashboard.")) or is_external_statistic(id)


def equivalent_ids(home: Home, entity_id: str) -> set[str]:
    """Return the entity's ID, with those of the entities that are the same physical switch or phone."""
    return same_switch(home, entity_id) | set(same_recipient(home, entity_id))


def with_members(home: Home, entity_ids: Iterable[str]) -> set[str]:
    """Return these entities, their members at any depth, and the equivalents of them all. A scene is no group."""
    reached: set[str] = set()
    waiting = list(entity_ids)
    while waiting:
        for entity_id in equivalent_ids(home, waiting.pop()) - reached:
            reached.add(entity_id)
            entity = home.entities.get(entity_id)
            if entity and entity.is_group:
                # By ID, as a member that is missing or disabled comes back under the same rules.
                waiting += entity.members
    return reached
