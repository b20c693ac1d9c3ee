"""Find devices as an owner looks for them: by part of a name, an ID, a room or a floor, in any case."""

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.names import fold
from ambient_bridge.home.subjects import Subject


def is_found_by(text: str, entity: Subject, home: Home) -> bool:
    """Tell whether each word of the text is part of something that the entity, or its place, is called."""
    names = [fold(entity.id), fold(entity.name)]
    if isinstance(entity, Entity):
        names += entity.names
    for place in (home.areas.get(entity.area_id or ""), home.floors.get(entity.floor_id or "")):
        if place:
            names += place.names
    known_as = " ".join(names)
    return all(word in known_as for word in fold(text).split())
