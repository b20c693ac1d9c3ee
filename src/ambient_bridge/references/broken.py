"""Every reference to an entity, an action, a device, a place or a label that is not there. In doubt it says nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import By, Name
from ambient_bridge.home.routines.naming import entity_id_of, script_with_key
from ambient_bridge.hub.syntax.template_names import ENTITY_ID
from ambient_bridge.references.index import ReferenceIndex
from ambient_bridge.references.model import ENTITY_DOMAINS, EntityReference, Reason, Referrer
from ambient_bridge.references.search import disabled_script, is_hidden, use_at

REGISTRY_ID = re.compile(r"[0-9a-f]{32}")

_PLACE_ID = re.compile(r"(?!\d+$)\w[\w ]{0,63}")
# Files and hosts, as in `camera.jpg` and `weather.com`.
_OTHER_ENDINGS = frozenset(
    {"png", "jpg", "jpeg", "gif", "svg", "webp", "mp3", "wav", "ogg", "mp4", "m3u8", "yaml", "yml", "json", "jinja"}
    | {"txt", "log", "csv", "xml", "html", "css", "js", "py", "sh", "db", "pdf", "zip", "ics", "cgi", "php"}
    | {"com", "org", "net", "gov", "io", "local", "lan", "internal", "de", "nl", "fr", "uk", "eu"}
    # Apple's icons, as in `lock.fill`.
    | {"fill", "circle", "slash", "shield"}
)
_EVENTS = frozenset({"timer.started", "timer.restarted", "timer.paused", "timer.cancelled", "timer.finished"})
_ACTIONS_THAT_MAKE_ENTITIES = {
    "scene.create": ("scene", "scene_id"),
    "group.set": ("group", "object_id"),
    "device_tracker.see": ("device_tracker", "dev_id"),
}


class UnusableStatus(StrEnum):
    """Why something cannot be used."""

    GONE = "gone"
    DISABLED = "disabled"
    RESTORED = "restored"
    """It is still in the registry, but its integration no longer provides it."""


class Absent(NamedTuple):
    """Something that is named and cannot be used."""

    id: str
    type: str
    """`entity`, `action`, `device`, `area`, `floor` or `label`."""
    status: UnusableStatus = UnusableStatus.GONE


@dataclass(frozen=True, slots=True)
class BrokenReferences:
    """What one caller may be told of the references that lead nowhere."""

    found: list[tuple[Absent, EntityReference]]
    unchecked: list[str]


def broken_references(index: ReferenceIndex) -> BrokenReferences:
    """Return the references of visible referrers that lead nowhere. What is hidden is never among them."""
    judge = _Judge(index)
    found = {each: None for referrer in filter(index.is_visible, index.referrers) for each in judge.broken_in(referrer)}
    # A filter picks from what there is.
    return BrokenReferences(list(found), index.unchecked(lambda _, gap: gap.reason is not Reason.CARD_FILTER))


def status_of(index: ReferenceIndex, entity: Entity) -> UnusableStatus | None:
    """Return why an entity cannot be used, if it cannot. One whose integration failed to start is only unavailable."""
    if entity.id in index.home.whole.disabled:
        return UnusableStatus.DISABLED
    if entity.attributes.get("restored") and entity.config_entry_id not in index.library.failed_entries:
        return UnusableStatus.RESTORED
    return None


class _Judge:
    def __init__(self, index: ReferenceIndex) -> None:
        self._index, self._home, self._actions = index, index.home, index.library.actions
        self._verdicts: dict[Name, Absent | None] = {}

    def broken_in(self, referrer: Referrer) -> Iterator[tuple[Absent, EntityReference]]:
        """Yield each reference of a referrer that leads nowhere."""
        for mention in (*referrer.mentions, *referrer.needs):
            name = mention.name
            if name not in self._verdicts:
                self._verdicts[name] = self._absent(name)
            absent = self._verdicts[name]
            if absent and not (name.by is By.VALUE and self._is_a_stem(name.value, referrer)):
                yield absent, use_at(referrer, mention)

    def _absent(self, name: Name) -> Absent | None:
        value, whole = name.value, self._home.whole
        match name.by:
            case By.ID | By.TEMPLATE:
                return self._entity(entity_id_of(whole, value))
            case By.VALUE if self._means_an_entity(value):
                return self._entity(value)
            case By.SCRIPT_KEY:
                script = script_with_key(whole, value) or disabled_script(whole, value)
                return self._entity(script.id) if script else self._gone(f"script.{value}", "entity")
            case By.ACTION if self._actions and value not in self._actions:
                return self._gone(value, "action")
            case By.DEVICE:
                return self._device(value)
            case By.AREA | By.FLOOR | By.LABEL:
                return self._place(name)
        return None

    def _entity(self, id: str) -> Absent | None:
        whole = self._home.whole
        if entity := whole.entities.get(id) or whole.disabled.get(id):
            status = None if id in self._home.hidden else status_of(self._index, entity)
            return Absent(id, "entity", status) if status else None
        is_an_id = ENTITY_ID.fullmatch(id) or REGISTRY_ID.fullmatch(id)
        return self._gone(id, "entity") if is_an_id and id not in self._made_by_steps else None

    def _gone(self, id: str, type: str) -> Absent | None:
        return None if is_hidden(self._home, id) else Absent(id, type)

    def _device(self, id: str) -> Absent | None:
        """An integration's own `device_id`, as in the data of its events, has another form than the registry's."""
        home = self._home
        if device := home.whole.devices.get(id):
            own = (entity for entity in home.whole.disabled.values() if entity.device_id == id)
            is_known = device.disabled and any(entity.id not in home.hidden for entity in own)
            return Absent(id, "device", UnusableStatus.DISABLED) if is_known else None
        parts = self._index.library.split_devices.get(id, ())
        is_gone = REGISTRY_ID.fullmatch(id) and home.whole.devices.keys().isdisjoint(parts)
        return Absent(id, "device") if is_gone else None

    def _place(self, name: Name) -> Absent | None:
        """To a caller that is kept to some areas, every other place is alike, whether it exists or not."""
        whole = self._home.whole
        known = {By.AREA: whole.areas.keys(), By.FLOOR: whole.floors.keys(), By.LABEL: whole.labels.keys()}[name.by]
        if name.value in known or self._home.only_areas is not None or not _PLACE_ID.fullmatch(name.value):
            return None
        return Absent(name.value, name.by.value)

    def _means_an_entity(self, text: str) -> bool:
        domain, _, rest = text.partition(".")
        is_something_else = text in self._actions or text in _EVENTS or rest in _OTHER_ENDINGS
        return domain in ENTITY_DOMAINS and not rest.endswith("_") and not is_something_else

    def _is_a_stem(self, text: str, referrer: Referrer) -> bool:
        """Tell whether a value may be the beginning of the IDs that its referrer's templates put together."""
        if text in self._home.whole.entities or not referrer.gaps:
            return False
        return any(id.startswith(text) for id in self._home.ids("domain", text.partition(".")[0]))

    @cached_property
    def _made_by_steps(self) -> set[str]:
        """The entities that are missing only until a step has run."""
        made = set()
        for action, (domain, key) in _ACTIONS_THAT_MAKE_ENTITIES.items():
            calls = (mention.call for _, mention in self._index.naming(Name(By.ACTION, action)) if mention.call)
            made |= {f"{domain}.{call.data.get(key)}" for call in calls}
        return made
