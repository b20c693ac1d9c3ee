"""Which speakers a request to play or to announce names, or finds in a place."""

from collections.abc import Callable, Collection, Sequence, Set
from typing import NamedTuple

from ambient_bridge.control.drafting.targets import leaves, require_in_place
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import InvalidArgument
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.naming.lookup import Lookup
from ambient_bridge.home.naming.places import ids_in, is_in_plain_sight
from ambient_bridge.home.naming.registry_items import places_called
from ambient_bridge.home.naming.resolution import NameRule
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.home.visible import VisibleHome


class SpeakerTargets(NamedTuple):
    """What a request's targets mean: some speakers, and some places in which it has yet to choose."""

    named: list[Selected]
    places: list[Set[str] | None]
    """For each place, the IDs among which the request has to choose. None is the whole home."""


def require_no_blank_target(blanks: Set[str], given: Collection[object]) -> None:
    """Refuse a blank name where leaving it out would mean the whole home."""
    blank = sorted(blanks & {"targets", "area", "floor"})
    if blank and not any(given):
        raise InvalidArgument(f"{blank[0]} is blank.", "Fill it in, or pass no targets, area or floor at all.")


def resolve_targets(
    home: VisibleHome,
    references: Sequence[str] | None,
    within: Set[str] | None,
    domains: Collection[str],
    is_able: Callable[[Entity], bool],
) -> SpeakerTargets:
    """Return what a request's targets mean, or with none, its place. Of namesakes, one that `is_able` is meant."""
    if not references:
        return SpeakerTargets([], [within])
    named: dict[str, Selected] = {}
    places: list[Set[str] | None] = []
    lookup = Lookup(home, within, (*domains, "group"), is_able)
    for reference in references:
        place = _place_called(lookup, reference, domains, is_able)
        if place:
            places.append(place)
            continue
        resolution = lookup.one_or_several(reference)
        if resolution.rule is NameRule.PLACE:
            places.append({entity.id for entity in resolution.entities})
            continue
        home.record(resolution)
        for speaker in _speakers_of(home, resolution.entities[0], within, domains):
            named.setdefault(speaker.entity.id, speaker)
    return SpeakerTargets(list(named.values()), places)


def _place_called(
    lookup: Lookup, reference: str, domains: Collection[str], is_able: Callable[[Entity], bool]
) -> set[str]:
    """Return the IDs of the able speakers in the place of this name, unless an able one has the name too."""
    places = places_called(lookup.home, reference)
    if len(places) != 1:
        return set()
    for namesake in lookup.namesakes(reference):
        members = [member for member, _ in leaves(lookup.home, namesake) if member.domain in domains]
        if any(is_able(member) or not member.available for member in members):
            return set()
    ids = ids_in(lookup.home, places[0])
    if lookup.within is not None:
        ids = ids.intersection(lookup.within)
    present = speakers_in(lookup.home, ids, domains)
    return {speaker.id for speaker in present if is_able(speaker)}


def _speakers_of(home: VisibleHome, named: Entity, within: Set[str] | None, domains: Collection[str]) -> list[Selected]:
    """Return the named speaker, or those in the named group. Raises if there is none, or one is guarded."""
    require_in_place(named, within)
    members = [Selected(member, path) for member, path in leaves(home, named) if member.domain in domains]
    if not members:
        raise InvalidArgument(f"{named.id} is not a speaker that this tool acts on.", "Name a media player.")
    for member, _ in members:
        kind = home.kind_of(member)
        if kind in GUARDED:
            raise InvalidArgument(f"{member.id} is of kind {kind}, which only ha_control_access acts on.")
    return members


def speakers_in(home: VisibleHome, place: Set[str] | None, domains: Collection[str]) -> list[Entity]:
    """Return the speakers that anybody would count as being in the place, or with none, in the home."""
    speakers = []
    for domain in domains:
        for entity in home.having("domain", domain):
            is_there = place is None or entity.id in place
            if is_there and is_in_plain_sight(entity) and home.kind_of(entity) not in GUARDED:
                speakers.append(entity)
    return speakers


def preferring(speakers: Sequence[Entity], *tests: Callable[[Entity], bool]) -> list[Entity]:
    """Narrow the speakers by each test in turn, passing over a test that would leave none."""
    preferred = list(speakers)
    for test in tests:
        passing = [speaker for speaker in preferred if test(speaker)]
        if passing:
            preferred = passing
    return preferred


def is_denied(context: PlanContext, speaker: Entity, action: Action) -> bool:
    """Tell whether the policy refuses this action on the speaker itself."""
    return context.decide(Effect(speaker, Change(action))).decision is Decision.DENY


def effect_on(speaker: Selected, change: Change) -> Effect:
    """Return the effect of a change to a speaker, with the groups through which it was named."""
    return Effect(speaker.entity, change, tuple(group.id for group in speaker.within), speaker.within)
