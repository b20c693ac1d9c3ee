"""The state that a caller means. Comparing another word with the entity's would say falsely that it is not so."""

from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.entity_states import states_of
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.home.whereabouts import names_seen_zone

_CONTACT_CLASSES = ("door", "window", "garage_door", "garage", "gate", "opening")


def reported_as(entity: Entity, state: str) -> str:
    """Return the entity's own word for a state that a caller names.

    A door sensor that these answers call open reports `on`, and a person whom the hub calls `not_home` is `away`.
    """
    if entity.domain == "person" and fold(state) == fold("not_home"):
        return "away"
    is_contact = entity.domain == "binary_sensor" and entity.device_class in _CONTACT_CLASSES
    return {"open": "on", "closed": "off"}.get(fold(state), state) if is_contact else state


def state_meant(home: VisibleHome, entity: Entity, typed: str) -> str:
    """Return the entity's own word, such as `on` for `detected`. Refuse a state that it never reads as."""
    state = reported_as(entity, typed)
    if entity.domain == "person":
        if fold(state) in ("home", "away", UNAVAILABLE, UNKNOWN) or names_seen_zone(home, entity, state):
            return state
        raise InvalidArgument(
            f"{entity.id} never reads as {typed[:60]!r}: outside the zones that it sees, this client reads a person "
            "only as home or away.",
            "Use home or away. The policy hides trackers or zones, and only the owner can allow more.",
        )
    known = states_of(home, entity, state)
    if known.is_numeric or known.may_be(state):
        return state
    if meant := known.meant_by(state):
        return meant
    if entity.options("options") or entity.domain == "device_tracker":  # these lists may have been others
        return state
    raise InvalidArgument(f"{entity.id} never has the state {typed[:60]!r}.", f"Use one of: {', '.join(known.words)}.")
