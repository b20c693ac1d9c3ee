"""The part of the search for references that is about automations. Each answer says what it could not check."""

from collections import Counter
from dataclasses import dataclass

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.phrases import counted, some_of
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import ANY
from ambient_bridge.home.routines.naming import counterparts, is_opaque
from ambient_bridge.home.routines.walk import Role
from ambient_bridge.home.visible import VisibleHome
from ambient_bridge.references.broken import UnusableStatus, broken_references
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.library import Library as Library
from ambient_bridge.references.library import read_library as read_library
from ambient_bridge.references.model import EntityReference, Reason, ReferrerType
from ambient_bridge.references.search import naming, uses_of, with_callers

_MOST_NAMED = 10
_ONLY_READ = (Kind.SENSOR, Kind.PERSON, Kind.TRACKER)


@dataclass(frozen=True, slots=True)
class Reference:
    """One place in an automation that refers to an entity. See `EntityReference` for its fields."""

    routine: Entity
    role: Role
    by: str
    path: str = ""
    via: tuple[str, ...] = ()
    service: str | None = None
    enabled: bool = True


@dataclass(frozen=True, slots=True)
class References:
    found: list[Reference]
    """Of visible automations."""
    unchecked: list[str]


@dataclass(frozen=True, slots=True)
class Missing:
    found: dict[str, list[str]]
    """By visible automation: the entities that it names and the hub lacks or has disabled."""
    unchecked: list[str]


def references_to(library: Library, home: VisibleHome, entity: Entity) -> References:
    """Return the places in automations that refer to an entity."""
    index = ReferenceIndex(library, home)
    found = [
        Reference(use.referrer.entity, use.role, use.by, use.path, use.via, use.service, use.enabled)
        for use in uses_of(index, entity).found
        if use.referrer.sort is ReferrerType.AUTOMATION and use.referrer.entity
    ]
    domains = {twin.domain for twin in (entity, *counterparts(home.whole, entity))}
    blind = [] if entity.kind in _ONLY_READ else _blind(index, domains)
    unchecked = unread(library.automations, home) + blind + _unresolved(index, entity)
    return References(sorted(found, key=lambda each: each.routine.id), unchecked)


def missing_entities(library: Library, home: VisibleHome) -> Missing:
    """Return the entities that are gone or disabled, by the automation that names them in a step that is in use."""
    found: dict[str, set[str]] = {}
    for absent, use in broken_references(ReferenceIndex(library, home)).found:
        is_missing = absent.type == "entity" and absent.status is not UnusableStatus.RESTORED
        if is_missing and use.enabled and use.referrer.sort is ReferrerType.AUTOMATION:
            found.setdefault(use.referrer.id, set()).add(absent.id)
    return Missing({id: sorted(found[id]) for id in sorted(found)}, unread(library.automations, home))


def unread(automations: Index, home: VisibleHome) -> list[str]:
    """Return a sentence for each reason why visible automations could not be read."""
    reasons = Counter(reason for id, reason in automations.unread.items() if home.get(id))
    return [f"{counted(count, 'automation')} could not be read: {reason}." for reason, count in reasons.items()]


def _unresolved(index: ReferenceIndex, entity: Entity) -> list[str]:
    """Name the automations that read a state without it being known which."""
    starts = [
        EntityReference(referrer, Role.CONDITION, "template")
        for referrer in index.referrers
        if any(gap.reason is Reason.COMPUTED_READ and gap.may_hide([entity.id]) for gap in referrer.gaps)
    ]
    named = _automations_running(index, starts)
    return [f"{some_of(named, _MOST_NAMED)} may read it through a name that a template works out."] if named else []


def _blind(index: ReferenceIndex, domains: set[str]) -> list[str]:
    library = index.library
    ids = {id for each in (library.automations, library.scripts) for id, to in each.blind if to in (ANY, *domains)}
    ids.update(library.scripts.unread)
    starts = [EntityReference(referrer, Role.ACTION, "id") for referrer in index.referrers if referrer.id in ids]
    for opaque in filter(is_opaque, index.home.whole.entities.values()):
        starts += [use for use in naming(index, opaque) if use.role is Role.ACTION]
    named = _automations_running(index, starts)
    reach = "may reach it through a template or a definition that cannot be read"
    return [f"{some_of(named, _MOST_NAMED)} {reach}."] if named else []


def _automations_running(index: ReferenceIndex, starts: list[EntityReference]) -> list[str]:
    referrers = (use.referrer for use in with_callers(index, starts) if use.enabled)
    return sorted({each.id for each in referrers if each.sort is ReferrerType.AUTOMATION and index.home.get(each.id)})
