"""Which automations refer to an entity, and which name one that is gone. Each answer says what it could not check."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.phrases import counted, some_of
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import ANY, By, Name
from ambient_bridge.home.routines.naming import (
    counterparts,
    entity_id_of,
    groups_of,
    is_opaque,
    names_of,
    script_with_key,
)
from ambient_bridge.home.routines.targets import is_swept, select
from ambient_bridge.home.routines.walk import Mention, Role
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.views.computed_reads import ComputedRead, computed_reads

_MOST_NAMED = 10
_WORDS = {By.TEXT: "template", By.SCRIPT_KEY: "id"}
_SWEEPS = (By.DEVICE, By.AREA, By.FLOOR, By.LABEL, By.ALL)
_STARTS = {"script": ("turn_on", "toggle"), "scene": ("turn_on",), "automation": ("trigger",)}
_ONLY_READ = (Kind.SENSOR, Kind.PERSON, Kind.TRACKER)


@dataclass(frozen=True, slots=True)
class Library:
    automations: Index
    scripts: Index


@dataclass(frozen=True, slots=True)
class Reference:
    routine: Entity
    role: Role
    by: str
    """`id`, `device`, `area`, `floor`, `label`, `all`, `template`, `group`, `wrapper`, or the routine that it runs:
    `script`, `scene` or `automation`."""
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


async def read_library(definitions: Definitions, *, refresh: bool = False) -> Library:
    return Library(await definitions.automations(refresh=refresh), await definitions.scripts(refresh=refresh))


def references_to(library: Library, home: VisibleHome, entity: Entity) -> References:
    whole = home.whole
    twins = [entity, *counterparts(whole, entity)]
    computed = [read for index in (library.automations, library.scripts) for read in computed_reads(index, whole)]
    direct = [*_naming(library, whole, entity, entity), *_reading(computed, whole, entity)]
    for twin in twins:
        others = [(twin, "wrapper")] * (twin is not entity) + [(group, "group") for group in groups_of(whole, twin)]
        for other, by in others:
            indirect = (*_naming(library, whole, other, twin), *_reading(computed, whole, other))
            direct += [replace(found, by=by, via=(other.id,)) for found in indirect]
    found = [
        replace(reference, via=tuple(SOMETHING_HIDDEN if id in home.hidden else id for id in reference.via))
        for reference in _with_callers(library, whole, direct)
        if reference.routine.domain == "automation" and reference.routine.id not in home.hidden
    ]
    blind = [] if entity.kind in _ONLY_READ else _blind(library, home, {twin.domain for twin in twins})
    unchecked = unread(library.automations, home) + blind + _unresolved(library, home, computed)
    return References(sorted(found, key=lambda each: each.routine.id), unchecked)


def missing_entities(library: Library, home: VisibleHome) -> Missing:
    # A scene that a step creates is missing only until that step has run.
    excused = library.automations.scenes_made | library.scripts.scenes_made
    found: dict[str, set[str]] = {}
    for name, mentions in library.automations.mentions.items():
        if (gone := _gone(home.whole, name)) and gone not in home.hidden and gone not in excused:
            for automation_id in {id for id, mention in mentions if mention.enabled and home.get(id)}:
                found.setdefault(automation_id, set()).add(gone)
    return Missing({id: sorted(found[id]) for id in sorted(found)}, unread(library.automations, home))


def unread(automations: Index, home: VisibleHome) -> list[str]:
    reasons = Counter(reason for id, reason in automations.unread.items() if home.get(id))
    return [f"{counted(count, 'automation')} could not be read: {reason}." for reason, count in reasons.items()]


def _gone(home: Home, name: Name) -> str | None:
    if name.by is By.SCRIPT_KEY:
        return None if script_with_key(home, name.value) else f"script.{name.value}"
    entity_id = entity_id_of(home, name.value) if name.by in (By.ID, By.TEMPLATE) else None
    return None if entity_id in home.entities else entity_id


def _naming(library: Library, home: Home, named: Entity, acted_on: Entity) -> Iterator[Reference]:
    for name in names_of(home, named):
        if name == (By.TEXT, ANY):
            continue
        for index in (library.automations, library.scripts):
            for routine_id, mention in index.mentions.get(name, ()):
                if (routine := home.entities.get(routine_id)) and _reaches(home, mention, named, acted_on):
                    service = mention.call.service if mention.call else None
                    by = _WORDS.get(name.by, name.by.value)
                    yield Reference(routine, mention.role, by, mention.path, (), service, mention.enabled)
    scenes = (home.entities[id] for id in sorted(home.ids("member", named.id)) if id.startswith("scene."))
    yield from (Reference(scene, Role.ACTION, "id") for scene in scenes)


def _reading(computed: list[ComputedRead], home: Home, entity: Entity) -> Iterator[Reference]:
    for read in computed:
        routine, mention = home.entities.get(read.routine_id), read.mention
        if routine and read.is_resolved and read.reads.includes(entity.id):
            yield Reference(routine, mention.role, "template", mention.path, enabled=mention.enabled)


def _unresolved(library: Library, home: VisibleHome, computed: list[ComputedRead]) -> list[str]:
    """Name the automations that read a state without it being known which."""
    whole = home.whole
    starts = [
        Reference(whole.entities[read.routine_id], read.mention.role, "template")
        for read in computed
        if not read.is_resolved and read.mention.enabled and read.routine_id in whole.entities
    ]
    named = _automations_running(library, home, starts)
    return [f"{some_of(named, _MOST_NAMED)} may read it through a name that a template works out."] if named else []


def _automations_running(library: Library, home: VisibleHome, starts: list[Reference]) -> list[str]:
    routines = (reference.routine for reference in _with_callers(library, home.whole, starts) if reference.enabled)
    return sorted({routine.id for routine in routines if routine.domain == "automation" and home.get(routine.id)})


def _reaches(home: Home, mention: Mention, named: Entity, acted_on: Entity) -> bool:
    """A call on a room, a group or everything acts only on what has that service."""
    call, swept = mention.call, mention.name.by in _SWEEPS
    if not call or not call.service or call.settings or (named is acted_on and not swept):
        return True
    if not is_swept(named, mention.name) or (mention.name.by is By.ALL and named.is_group):
        return False
    if call.target.excluded and not any(
        found.entity.id in (named.id, acted_on.id) for found in select(home, call.target)
    ):
        return False
    if call.domain == "homeassistant" and acted_on.domain not in _STARTS:
        return device_type(acted_on.domain).interpret(acted_on, call.name, {}, home.info) is not None
    return call.domain in (acted_on.domain, "homeassistant")


def _with_callers(library: Library, home: Home, direct: list[Reference]) -> list[Reference]:
    """Also the routines that run those, however many lie between."""
    found = list({(each.routine.id, each.role, each.by, each.path, each.via): each for each in direct}.values())
    followed = set()
    for inner in found:
        routine = inner.routine
        if inner.role is Role.TRIGGER or not inner.enabled or (routine.id, inner.role) in followed:
            continue
        followed.add((routine.id, inner.role))
        for caller in _naming(library, home, routine, routine):
            if (caller.service or "").partition(".")[2] in _STARTS[routine.domain] and (
                routine.domain != "automation" or inner.role is Role.ACTION
            ):
                via = (routine.id, *inner.via)
                found.append(replace(caller, role=inner.role, by=routine.domain, via=via, service=inner.service))
    return found


def _blind(library: Library, home: VisibleHome, domains: set[str]) -> list[str]:
    whole = home.whole
    ids = [id for index in (library.automations, library.scripts) for id, to in index.blind if to in (ANY, *domains)]
    starts = [
        Reference(whole.entities[id], Role.ACTION, "id")
        for id in (*ids, *library.scripts.unread)
        if id in whole.entities
    ]
    for opaque in filter(is_opaque, whole.entities.values()):
        starts += [found for found in _naming(library, whole, opaque, opaque) if found.role is Role.ACTION]
    named = _automations_running(library, home, starts)
    reach = "may reach it through a template or a definition that cannot be read"
    return [f"{some_of(named, _MOST_NAMED)} {reach}."] if named else []
