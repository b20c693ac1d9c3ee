"""Tell a state that a device reports from one that Home Assistant only assumes."""

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.routines.naming import entity_id_of
from ambient_bridge.home.subjects import Subject


def is_assumed(home: Home, subject: Subject) -> bool:
    """Tell whether an entity's state only repeats what it was last told, in whole or in part.

    A `switch_as_x` wrapper never passes `assumed_state` on, and only some groups do, so this also looks at the wrapped
    switch and at every member, hidden ones included. A subject that is no entity has no state to assume.
    """
    if not isinstance(subject, Entity):
        return False
    seen = {subject.id}
    waiting = [subject]
    while waiting:
        part = waiting.pop()
        if part.attributes.get("assumed_state"):
            return True
        for source_id in _sources(home, part):
            if source_id not in seen and source_id in home.entities:
                seen.add(source_id)
                waiting.append(home.entities[source_id])
    return False


def _sources(home: Home, entity: Entity) -> tuple[str, ...]:
    if entity.wraps:
        return (entity_id_of(home, entity.wraps),)
    return entity.members if entity.is_group else ()
