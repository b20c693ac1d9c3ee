"""Keep a `Home` equal to the hub, from the states and registry rows that it is handed. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ambient_bridge.home.entity import DISABLED, Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.kinds import STAND_IN_DOMAINS, Kind
from ambient_bridge.hub.entities import assemble, own_kind
from ambient_bridge.hub.registries import Registration
from ambient_bridge.hub.states import Reported, visible_state

_UNREGISTERED = Registration()
_MOST_EARLY = 8


class Mirror:
    """Keeps each entity's last state and registry entry, and builds the entities of a `Home` from them."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.awaited: set[str] = set()
        """Entities whose registration is being fetched. A new one stays out until then, as its labels may hide it."""
        self._reported: dict[str, Reported] = {}
        self._early: dict[str, list[dict[str, Any]]] = defaultdict(list)
        """Diffs that overtook their entity's first state, as they do on 2025.12 when a listener updates a new one."""
        self._entries: dict[str, Registration] = {}
        self._on_device: dict[str, set[str]] = defaultdict(set)

    def load(self, entries: Mapping[str, Registration], states: dict[str, Any]) -> None:
        """Start again from a whole registry and a snapshot."""
        earlier, self._reported = self._reported, {}
        self._early.clear()
        self._entries.clear()
        self._on_device.clear()
        for entity_id, entry in entries.items():
            self._register(entity_id, entry)
        while states:
            entity_id, state = states.popitem()
            self._take_whole(entity_id, state, earlier.get(entity_id))
        self.rebuild(sorted({*self._reported, *entries, *self.home.entities, *self.home.disabled}))

    def take_states(self, event: dict[str, Any]) -> None:
        """Apply one event of `subscribe_entities`, which holds removed (`r`), added (`a`) and changed (`c`) states."""
        for entity_id in event.get("r", ()):
            self._reported.pop(entity_id, None)
            self.rebuild(self._with_neighbours(entity_id))
        for entity_id, state in event.get("a", {}).items():
            self._take_whole(entity_id, state, self._reported.get(entity_id))
            self.rebuild(self._with_neighbours(entity_id))
            for diff in sorted(self._early.pop(entity_id, ()), key=_made_at):
                if _made_at(diff) >= self._reported[entity_id].updated_at:
                    self._take_diff(entity_id, diff)
        for entity_id, diff in event.get("c", {}).items():
            if entity_id in self._reported:
                self._take_diff(entity_id, diff)
            elif len(self._early[entity_id]) < _MOST_EARLY:
                self._early[entity_id].append(diff)
            else:
                raise LookupError(f"{entity_id} keeps changing, and its first state has not come")

    def take_entries(self, entries: Mapping[str, Registration | None]) -> set[str]:
        """Store registry entries, where None removes one, and return the IDs of the entities to rebuild."""
        touched: set[str] = set()
        for entity_id, entry in entries.items():
            touched |= self._with_neighbours(entity_id)
            self._register(entity_id, entry)
            touched |= self._with_neighbours(entity_id)
        return touched

    def on_devices(self, device_ids: Iterable[str]) -> set[str]:
        """Return the IDs of the entities that belong to these devices."""
        return {entity_id for device_id in device_ids for entity_id in self._on_device.get(device_id, ())}

    def rebuild(self, entity_ids: Iterable[str]) -> None:
        """Put these entities together anew in the home, or remove those that are neither there nor disabled."""
        for entity_id in entity_ids:
            reported, entry = self._reported.get(entity_id), self._entries.get(entity_id, _UNREGISTERED)
            if reported and (entity_id in self.home.entities or entity_id not in self.awaited):
                self.home.put(assemble(self.home, entity_id, reported, entry, self._kinds_beside(entry)))
            elif entry.disabled:
                entity = assemble(self.home, entity_id, Reported(DISABLED), entry, self._kinds_beside(entry))
                self.home.put_disabled(replace(entity, state=DISABLED))
            else:
                self.home.remove(entity_id)

    def _take_whole(self, entity_id: str, state: dict[str, Any], earlier: Reported | None) -> None:
        reported = self._reported[entity_id] = Reported(located=bool(earlier and earlier.located))
        reported.apply(entity_id.partition(".")[0], state, [])

    def _take_diff(self, entity_id: str, diff: dict[str, Any]) -> None:
        reported, entity = self._reported[entity_id], self.home.entities.get(entity_id)
        reshaped = reported.apply(entity_id.partition(".")[0], diff.get("+", {}), diff.get("-", {}).get("a", []))
        if reshaped or not entity:
            self.rebuild(self._with_neighbours(entity_id))
        else:
            self.home.report(_refreshed(entity, reported))

    def _register(self, entity_id: str, entry: Registration | None) -> None:
        if (old := self._entries.pop(entity_id, None)) and old.device_id:
            self._on_device[old.device_id].discard(entity_id)
        if entry:
            self._entries[entity_id] = entry
            if entry.device_id:
                self._on_device[entry.device_id].add(entity_id)

    def _kinds_beside(self, entry: Registration) -> Iterator[Kind]:
        """Disabled neighbours count: a relay still opens the door whose cover entity was switched off."""
        device = self.home.devices.get(entry.device_id or "")
        for other in self.on_devices(filter(None, (entry.device_id, device.parent_id if device else None))):
            yield own_kind(other, self._reported.get(other), self._entries[other])

    def _with_neighbours(self, entity_id: str) -> set[str]:
        """The entity, and those that may take their kind from it."""
        device_id = self._entries.get(entity_id, _UNREGISTERED).device_id
        if not device_id or not entity_id.startswith(("lock.", "cover.", "alarm_control_panel.")):
            return {entity_id}
        family = [device_id, *(device.id for device in self.home.devices.values() if device.parent_id == device_id)]
        return {entity_id} | {other for other in self.on_devices(family) if other.partition(".")[0] in STAND_IN_DOMAINS}


def _made_at(diff: dict[str, Any]) -> float:
    added = diff.get("+", {})
    return float(added.get("lu", added.get("lc", 0)))


def _refreshed(entity: Entity, reported: Reported) -> Entity:
    return replace(
        entity,
        state=visible_state(entity.id, reported.attributes.get("mode"), reported.state),
        attributes=reported.attributes,
        changed_at=reported.changed_at,
        updated_at=reported.updated_at,
        context=reported.context,
    )
