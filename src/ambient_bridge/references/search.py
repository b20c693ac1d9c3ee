"""What uses an entity: by its ID, through its device, place, label or group, or by running a routine that does."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from ambient_bridge.home.copies import on_a_copy
from ambient_bridge.home.devices.table import device_type
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.phones import phone_behind
from ambient_bridge.home.phrases import some_of
from ambient_bridge.home.routines.model import By, Name
from ambient_bridge.home.routines.naming import (
    counterparts,
    entity_id_of,
    groups_of,
    is_foreign_scene,
    names_of,
    script_key,
    script_with_key,
)
from ambient_bridge.home.routines.targets import is_swept, select
from ambient_bridge.home.routines.walk import Mention, Role
from ambient_bridge.home.subjects import Subject
from ambient_bridge.home.visible import SOMETHING_HIDDEN, VisibleHome
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.hub.syntax.template_names import ENTITY_ID
from ambient_bridge.hub.wiring.integrations import FOLLOW_A_NEW_ID
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.library import read_whole_library
from ambient_bridge.references.model import EntityReference, Reason, Referrer, ReferrerType

_MOST_NAMED = 5
_MOST_FOR_THE_OWNER = 20
_WORDS = {By.TEXT: "template", By.VALUE: "template", By.SCRIPT_KEY: "id", By.ACTION: "id"}
_SPELLINGS = (By.ID, By.TEMPLATE, By.VALUE, By.TEXT)
_SWEEPS = (By.DEVICE, By.AREA, By.FLOOR, By.LABEL, By.ALL)
_STARTS = {"script": ("turn_on", "toggle"), "scene": ("turn_on",), "automation": ("trigger",)}


@dataclass(frozen=True, slots=True)
class Uses:
    """What one caller may be told of the uses of an entity."""

    found: list[EntityReference]
    unchecked: list[str]
    """A sentence for each reason why there may be more."""


@dataclass(frozen=True, slots=True)
class IdReferences:
    """What names each of several entities by its very ID."""

    found: Mapping[str, list[EntityReference]]
    """It has a key for each ID that was asked about. Hidden referrers are left out."""
    unchecked: list[str]
    """A sentence for each reason why there may be more."""

    @property
    def complete(self) -> bool:
        """Whether all that could name one of them was read."""
        return not self.unchecked


async def references_to(
    definitions: Definitions, hub: Hub, home: VisibleHome, entity_ids: Iterable[str]
) -> IdReferences:
    """Return what would break if these entity IDs changed, or has broken if they already have.

    That leaves out a reference by registry ID, device, place or label, a script that is called by its key, and the
    helpers that Home Assistant rewrites by itself.
    """
    library, ids = await read_whole_library(definitions, hub), list(entity_ids)
    return await on_a_copy(home, lambda copy: _references_to(ReferenceIndex(library, copy), ids))


def _references_to(index: ReferenceIndex, entity_ids: list[str]) -> IdReferences:
    home, found = index.home, {}
    for entity_id in entity_ids:
        names = [] if is_hidden(home, entity_id) else [Name(by, entity_id) for by in _SPELLINGS]
        uses = _visible(index, _by_names(index, names))
        will_change = home.get(entity_id) is not None
        found[entity_id] = [use for use in uses if not (will_change and _follows_a_new_id(use.referrer))]
    return IdReferences(found, index.unchecked(lambda _, gap: gap.may_hide(found)))


def referrers_in_words(uses: Iterable[EntityReference]) -> str:
    """Return what makes these uses, for the owner: `the scene “Film”, the dashboard “Home”`."""
    named = dict.fromkeys(f"the {use.referrer.sort} “{use.referrer.name}”" for use in uses)
    return some_of(list(named), _MOST_FOR_THE_OWNER)


def uses_of(index: ReferenceIndex, entity: Entity) -> Uses:
    """Return all that uses a visible entity, directly or not."""
    home = index.home.whole
    direct = list(_naming(index, entity, entity))
    reached_by = [entity]
    for twin in [entity, *counterparts(home, entity)]:
        others = [(twin, "wrapper")] * (twin is not entity) + [(group, "group") for group in groups_of(home, twin)]
        for other, by in others:
            reached_by.append(other)
            indirect = (use for use in _naming(index, other, twin) if use.referrer.id != entity.id)
            direct += [replace(use, by=by, via=(other.id,)) for use in indirect]
    ids = [each.id for each in reached_by if each.id not in index.home.hidden]
    unchecked = index.unchecked(lambda _, gap: gap.may_hide(ids)) + _foreign_scenes(index.home, entity)
    return Uses(_visible(index, with_callers(index, direct)), unchecked)


def uses_of_id(index: ReferenceIndex, id: str) -> Uses:
    """Return what names an action, or an entity that is gone or disabled. Nothing names one that is hidden."""
    home = index.home
    names = [Name(by, id) for by in (*_SPELLINGS, By.ACTION)]
    disabled = home.whole.disabled.get(id)
    if disabled and disabled.registry_id:
        names.append(Name(By.ID, disabled.registry_id))
    if id.startswith("script."):
        names.append(Name(By.SCRIPT_KEY, script_key(disabled) if disabled else id.removeprefix("script.")))
    found = [] if is_hidden(home, id) else _visible(index, with_callers(index, list(_by_names(index, names))))
    return Uses(found, index.unchecked(lambda _, gap: gap.may_hide([id]) and gap.reason is not Reason.CARD_FILTER))


def is_hidden(home: VisibleHome, id: str) -> bool:
    """Tell whether an ID is that of a hidden entity, or the action by which a hidden script or phone is called."""
    id = entity_id_of(home.whole, id)
    if id in home.hidden or id in home.whole.entities:
        return id in home.hidden
    domain, _, name = id.partition(".")
    behind: Subject | None = None
    if domain == "script":
        behind = script_with_key(home.whole, name) or disabled_script(home.whole, name)
    elif domain == "notify":
        behind = phone_behind(home.whole, id)
    return behind is not None and behind.id in home.hidden


def disabled_script(home: Home, key: str) -> Entity | None:
    """Return the disabled script that has this key."""
    scripts = (entity for entity in home.disabled.values() if entity.domain == "script")
    return next((script for script in scripts if script_key(script) == key), None)


def use_at(referrer: Referrer, mention: Mention) -> EntityReference:
    """Return the direct use that a mention is."""
    name = mention.name
    by = _WORDS.get(name.by, name.by.value)
    if name.by is By.VALUE and referrer.sort is ReferrerType.DASHBOARD:
        by = "id"
    service = mention.call.service if mention.call else None
    wildcard = name.by is By.TEXT and not ENTITY_ID.fullmatch(name.value)
    return EntityReference(referrer, mention.role, by, mention.path, (), service, mention.enabled, wildcard)


def naming(index: ReferenceIndex, entity: Entity) -> list[EntityReference]:
    """Return the places that name an entity itself, hidden ones included."""
    return list(_naming(index, entity, entity))


def with_callers(index: ReferenceIndex, direct: list[EntityReference]) -> list[EntityReference]:
    """Return these uses, and one for all that runs the routines that they are in, however many lie between."""
    found = list(dict.fromkeys(direct))
    followed = set()
    for inner in found:
        routine = inner.referrer.entity
        if routine is None or routine.domain not in _STARTS or inner.role is Role.TRIGGER or not inner.enabled:
            continue
        if (routine.id, inner.role) in followed or (routine.domain == "automation" and inner.role is not Role.ACTION):
            continue
        followed.add((routine.id, inner.role))
        for caller in _naming(index, routine, routine):
            if (caller.service or "").partition(".")[2] in _STARTS[routine.domain]:
                through = replace(caller, role=inner.role, by=routine.domain, via=(routine.id, *inner.via))
                found.append(replace(through, service=inner.service, wildcard=inner.wildcard))
    return found


def _by_names(index: ReferenceIndex, names: Iterable[Name]) -> Iterator[EntityReference]:
    for name in names:
        yield from (use_at(referrer, mention) for referrer, mention in index.naming(name))


def _naming(index: ReferenceIndex, named: Entity, acted_on: Entity) -> Iterator[EntityReference]:
    home = index.home.whole
    for name in (*names_of(home, named), Name(By.VALUE, named.id)):
        for referrer, mention in index.naming(name):
            is_itself = referrer.entity is named and referrer.sort not in (ReferrerType.AUTOMATION, ReferrerType.SCRIPT)
            if not is_itself and _reaches(home, mention, named, acted_on):
                yield use_at(referrer, mention)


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


def _visible(index: ReferenceIndex, uses: Iterable[EntityReference]) -> list[EntityReference]:
    """Only an automation is listed for what it does through something hidden, as that moves the entity by itself."""
    hidden = index.home.hidden
    found: dict[EntityReference, None] = {}
    for use in uses:
        is_an_automation = use.referrer.sort is ReferrerType.AUTOMATION
        if index.is_visible(use.referrer) and (is_an_automation or hidden.isdisjoint(use.via)):
            found[replace(use, via=tuple(SOMETHING_HIDDEN if id in hidden else id for id in use.via))] = None
    return list(found)


def _follows_a_new_id(referrer: Referrer) -> bool:
    helper = referrer.entity
    return helper is not None and helper.config_entry_id is not None and helper.platform in FOLLOW_A_NEW_ID


def _foreign_scenes(home: VisibleHome, entity: Entity) -> list[str]:
    """A scene that another system keeps can set only that system's devices."""
    if entity.domain in ("scene", "sensor", "binary_sensor", "event") or entity.platform is None:
        return []
    scenes = (scene for scene in home.having("domain", "scene") if is_foreign_scene(scene) and not scene.members)
    ids = [scene.id for scene in scenes if scene.platform == entity.platform]
    return [f"{Reason.FOREIGN_SCENE}: {some_of(ids, _MOST_NAMED)}."] if ids else []
