"""What a name means when all that are called so cannot do what is asked."""

from collections.abc import Sequence
from dataclasses import replace

from ambient_bridge.errors import NotFound
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import ROUTINES
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.matching import EntityMatch
from ambient_bridge.home.naming.phrase import Phrase
from ambient_bridge.home.naming.resolution import Resolution


def unfit_namesakes(lookup: Lookup, reference: str) -> list[Entity]:
    """Return the entities with this whole name, unless one of them fits or, being unavailable, may fit."""
    if lookup.fits is None or lookup.home.get(reference.strip().lower()):
        return []
    namesakes = lookup.namesakes(reference)
    if any(lookup.fits(entity) or not entity.available for entity in namesakes):
        return []
    return namesakes


def device_instead(lookup: Lookup, reference: str, namesakes: Sequence[Entity]) -> Resolution | None:
    """Return the one entity of another kind that the words fit. Raises `Ambiguous`.

    A lamp that cannot be dimmed does not pass its name to another lamp, nor a `TV` to its backlight.
    """
    home, phrase = lookup.home, Phrase(lookup.home, reference)
    if phrase.last_kinds and any(EntityMatch(home, phrase, entity).may_be_that_kind() for entity in namesakes):
        return None
    same_kind = set[str]().union(*(home.ids("kind", home.kind_of(entity)) for entity in namesakes))
    return _fitting(replace(lookup, without=same_kind), reference)


def routine_instead(lookup: Lookup, reference: str) -> Resolution | None:
    """Return the one routine that the words fit, where they are the name of a device that does not fit."""
    home, namesakes = lookup.home, unfit_namesakes(lookup, reference)
    if not namesakes or lookup.domains or any(home.kind_of(entity) in ROUTINES for entity in namesakes):
        return None
    return _fitting(replace(lookup, domains=("scene", "script", "automation")), reference)


def _fitting(lookup: Lookup, reference: str) -> Resolution | None:
    try:
        resolution = lookup.one(reference)
    except NotFound:
        return None
    return resolution if lookup.fits and lookup.fits(resolution.entities[0]) else None
