"""The one rule for who may learn which zone someone is in. Every state that a client reads passes through it.

A zone's name is shown only if the client sees both the zone and the trackers that report it. Otherwise a person is
`away` and a tracker is `not_home`. A zone's own state counts the people in it, and is withheld unless the client could
have counted them itself.
"""

from ambient_bridge.home.devices.person import AWAY, TRACKERS, ZONE
from ambient_bridge.home.entity import UNAVAILABLE, UNKNOWN, Entity
from ambient_bridge.home.names import fold
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.redaction import REDACTED

LOCATING_DOMAINS = ("person", "device_tracker", "zone")
NOT_HOME = "not_home"
STATES_WITHOUT_ZONE = ("home", AWAY, NOT_HOME, UNAVAILABLE, UNKNOWN)
ZONES_WITHHELD = (
    "Which zone someone is in, such as work, cannot be told: the policy hides trackers or zones from this client. "
    "Anyone who is away may be in any zone. Only the owner can allow more."
)

_HOME_ZONE = "zone.home"


def present_state(home: VisibleHome, entity: Entity) -> str:
    """Return an entity's state as this client may read it."""
    return permitted_state(home, entity, entity.state, entity.text(ZONE))


def permitted_state(home: VisibleHome, entity: Entity, state: str, zone: str | None = None) -> str:
    """Return a present or past state as this client may read it. `zone` is where a person was while `away`."""
    domain = entity.domain
    if domain == "person" and zone and _sees_trackers_of(home, entity) and _sees_zone(home, zone):
        return home.conceal(str(zone))
    if domain == "device_tracker" and state not in STATES_WITHOUT_ZONE and not _sees_zone(home, state):
        return NOT_HOME
    if is_count_withheld(home, entity):
        return REDACTED
    return home.conceal(state)


def is_count_withheld(home: VisibleHome, entity: Entity) -> bool:
    """Tell whether this is a zone whose count, and so each change of it, tells of someone the client may not follow."""
    if entity.domain != "zone":
        return False
    people = home.whole.ids("domain", "person")
    if not home.hidden.isdisjoint(people):
        return True
    return entity.id != _HOME_ZONE and not all(_sees_trackers_of(home, person) for person in home.among(people))


def is_private_move(home: VisibleHome, before: Entity, after: Entity) -> bool:
    """Tell whether someone went into or out of a zone, and this client may not learn even that they moved."""
    if after.domain not in LOCATING_DOMAINS:
        return False
    has_moved = (before.state, before.text(ZONE)) != (after.state, after.text(ZONE))
    return is_count_withheld(home, after) or (has_moved and present_state(home, before) == present_state(home, after))


def may_be_in_unseen_zone(home: VisibleHome, person: Entity) -> bool:
    """Tell whether a person reads as `away` although they may be in a zone. It does not tell whether they are."""
    return present_state(home, person) == AWAY and not sees_every_zone_of(home, person)


def sees_every_zone_of(home: VisibleHome, person: Entity) -> bool:
    """Tell whether this client is told of whichever zone the person enters."""
    return _sees_trackers_of(home, person) and not _hides_any(home, "zone")


def names_seen_zone(home: VisibleHome, person: Entity, name: str) -> bool:
    """Tell whether the person could read as being in a place of this name."""
    return _sees_trackers_of(home, person) and (sees_every_zone_of(home, person) or _is_visible_zone(home, name))


def _sees_trackers_of(home: VisibleHome, person: Entity) -> bool:
    trackers = person.options(TRACKERS)
    if home.among(trackers):
        return home.hidden.isdisjoint(trackers)
    # Any tracker may have placed this person. The home zone is the one of that kind that every home has.
    return home.get(_HOME_ZONE) is not None and not _hides_any(home, "device_tracker")


def _sees_zone(home: VisibleHome, name: str) -> bool:
    """Tell whether the client may read this name of a place.

    A name that no zone has is a tracker's own word for a place, or the former name of any zone.
    """
    return not _hides_any(home, "zone") or _is_visible_zone(home, name)


def _is_visible_zone(home: VisibleHome, name: str) -> bool:
    namesakes = home.whole.ids("domain", "zone") & home.whole.ids("name", fold(name))
    return bool(namesakes) and home.hidden.isdisjoint(namesakes)


def _hides_any(home: VisibleHome, domain: str) -> bool:
    return not home.hidden.isdisjoint(home.whole.ids("domain", domain))
