"""Which speakers a request to play or to announce names, or finds in a place."""

from collections.abc import Callable, Collection, Sequence, Set

from ambient_bridge.control.drafting.targets import leaves
from ambient_bridge.control.planning.context import PlanContext
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.actions import Action
from ambient_bridge.home.changes import Change
from ambient_bridge.home.effects import Decision, Effect
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import GUARDED
from ambient_bridge.home.routines.targets import Selected
from ambient_bridge.home.visible import VisibleHome

MOST_CANDIDATES = 10


def require_no_blank_target(blanks: Set[str], given: Collection[object]) -> None:
    """Refuse a blank name where leaving it out would mean the whole home."""
    if not any(given) and (blank := sorted(blanks & {"targets", "area", "floor"})):
        raise InvalidArgument(f"{blank[0]} is blank.", "Fill it in, or pass no targets, area or floor at all.")


def named_speakers(
    home: VisibleHome,
    references: Sequence[str],
    within: Set[str] | None,
    domains: Collection[str],
    is_able: Callable[[Entity], bool],
) -> list[Selected]:
    """Return each speaker that these names mean, once. Of namesakes, one that `is_able` is meant."""
    found: dict[str, Selected] = {}
    for reference in references:
        named = home.entity(reference, within=within, domains=(*domains, "group"), fits=is_able)
        if within is not None and named.id not in within:
            raise NotFound(
                f"{named.id} is not in that place.", "Give targets or a place. With both, the place only narrows."
            )
        members = [Selected(member, path) for member, path in leaves(home, named) if member.domain in domains]
        if not members:
            raise InvalidArgument(f"{named.id} is not a speaker that this tool acts on.", "Name a media player.")
        for member in members:
            if (kind := home.kind_of(member.entity)) in GUARDED:
                raise InvalidArgument(f"{member.entity.id} is of kind {kind}, which only ha_control_access acts on.")
            found.setdefault(member.entity.id, member)
    return list(found.values())


def speakers_in(home: VisibleHome, place: Set[str] | None, domains: Collection[str]) -> list[Entity]:
    """Return the speakers that anybody would count as being in the place, or with none, in the home."""
    found = []
    for domain in domains:
        for entity in home.having("domain", domain):
            is_in_sight = not (entity.hidden_in_hub or entity.category or entity.is_group)
            if is_in_sight and home.kind_of(entity) not in GUARDED and (place is None or entity.id in place):
                found.append(entity)
    return found


def preferring(speakers: Sequence[Entity], *tests: Callable[[Entity], bool]) -> list[Entity]:
    """Narrow the speakers by each test in turn, passing over a test that would leave none."""
    kept = list(speakers)
    for test in tests:
        kept = [speaker for speaker in kept if test(speaker)] or kept
    return kept


def is_denied(context: PlanContext, speaker: Entity, action: Action) -> bool:
    """Tell whether the policy refuses this action on the speaker itself."""
    return context.decide(Effect(speaker, Change(action))).decision is Decision.DENY


def effect_on(speaker: Selected, change: Change) -> Effect:
    """Return the effect of a change to a speaker, with the groups through which it was named."""
    return Effect(speaker.entity, change, tuple(group.id for group in speaker.within), speaker.within)
