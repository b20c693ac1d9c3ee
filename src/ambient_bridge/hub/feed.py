"""Feed the mirror from one socket: subscribe, then snapshot, then fetch again whatever a registry event names.

A read waits for every change that may bear on what it shows to whom. It does not wait for a new name or firmware
version: those are fetched at once after a quiet spell, and together during a burst. A write waits for them too.
"""

import asyncio
import gc
import time
from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ambient_bridge.errors import HubUnreachable
from ambient_bridge.home.naming.english import NAMED_DOMAINS, is_english
from ambient_bridge.home.registries import Area, Device, HubInfo
from ambient_bridge.hub import registries
from ambient_bridge.hub.errors import Refused
from ambient_bridge.hub.feed_socket import FeedSocket
from ambient_bridge.hub.mirror import Mirror
from ambient_bridge.hub.registries import Registration

# A large home's registry takes a small hub far longer than any other reply.
_LOAD_SECONDS = 60
_ENTRIES_AT_ONCE = 1000
_PLACES = ("area", "floor", "label")
# A device's own `name` is not among them: a phone's notify service is called after it, and may be hidden.
_COSMETIC = {
    "device": {"name_by_user", "sw_version", "hw_version", "configuration_url"},
    "entity": {"name", "original_name", "original_name_unprefixed", "icon", "original_icon"},
}
_SHORTEST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.2, 1.0
_REST_TO_WORK = 10


@dataclass(slots=True)
class _Stale:
    """What has been announced and not yet fetched."""

    registries: set[str] = field(default_factory=set)
    entities: set[str] = field(default_factory=set)
    devices: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.registries or self.entities)

    def add(self, other: "_Stale") -> None:
        self.registries |= other.registries
        self.entities |= other.entities
        self.devices |= other.devices


class Feed:
    """Fills the mirror from one socket, and keeps it up to date for as long as that socket lives."""

    def __init__(self, socket: FeedSocket, mirror: Mirror) -> None:
        self._socket, self._mirror, self._home = socket, mirror, mirror.home
        self._stale, self._cosmetic = _Stale(), _Stale()
        self._cosmetic_due = 0.0
        self._is_fetching = False
        self._woken = asyncio.Event()
        self._next_round: asyncio.Future[Any] | None = None
        self._this_round: asyncio.Future[Any] | None = None

    async def load(self) -> None:
        """Subscribe to changes, then read the registries and all states. Raises if the hub is still starting."""
        # A large home makes a million objects and no cycles, and the collector would walk them over and over.
        gc.disable()
        try:
            await self._load()
        finally:
            gc.enable()

    async def _load(self) -> None:
        self._mirror.awaited.clear()
        for registry in ("entity", "device", *_PLACES):
            await self._listen(f"{registry}_registry_updated", registry)
        await self._listen("core_config_updated", "config")
        config = await self._socket.command("get_config")
        if config.get("state") != "RUNNING":
            raise HubUnreachable("Home Assistant is still starting.", "Try again in a moment.")
        self._home.info = await self._info(config)
        await self._fetch({"device", *_PLACES}, self._home.devices.keys())
        listed = [row["entity_id"] for row in await self._list("entity")]
        entries = {id: entry for id, entry in (await self._entries(listed)).items() if entry}
        loaded: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

        def take(event: dict[str, Any]) -> None:
            if loaded.done():
                self._mirror.take_states(event)
            else:
                self._mirror.load(entries, event.get("a", {}))
                entries.clear()
                loaded.set_result(None)

        await self._socket.subscribe("subscribe_entities", {}, take)
        await asyncio.wait([loaded, self._socket.closed], timeout=_LOAD_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not loaded.done():
            raise self._socket.closed.result() if self._socket.closed.done() else HubUnreachable("No states came.")

    async def follow(self) -> None:
        """Fetch what is announced, round after round, for as long as the socket lives."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._cosmetic_due - time.monotonic() if self._cosmetic else None):
                    await self._woken.wait()
            self._woken.clear()
            if self._cosmetic and time.monotonic() >= self._cosmetic_due:
                self._take_up_cosmetic()
            if self._stale or self._next_round:
                await self._round()

    def hurry(self) -> None:
        """Make `settled` wait for the cosmetic changes announced so far too."""
        if self._cosmetic or self._is_fetching:
            self._take_up_cosmetic()
            self._ask_for_a_round()

    async def settled(self) -> None:
        """Wait until all but the cosmetic changes announced so far are in the mirror, or the socket has closed."""
        if round := self._next_round or self._this_round:
            await asyncio.wait([round, self._socket.closed], return_when=asyncio.FIRST_COMPLETED)

    async def _listen(self, event_type: str, registry: str) -> None:
        await self._socket.subscribe("subscribe_events", {"event_type": event_type}, partial(self._mark, registry))

    def _mark(self, registry: str, event: dict[str, Any]) -> None:
        data = event["data"]
        if registry == "entity":
            named = _Stale(entities={id for key in ("entity_id", "old_entity_id") if (id := data.get(key))})
        else:
            named = _Stale({registry}, devices={data["device_id"]} if registry == "device" else set())
        changes = data.get("changes")
        if changes and changes.keys() <= _COSMETIC.get(registry, set()):
            self._cosmetic.add(named)
            self._woken.set()
        else:
            self._stale.add(named)
            self._mirror.awaited |= named.entities
            self._ask_for_a_round()

    def _ask_for_a_round(self) -> None:
        self._next_round = self._next_round or asyncio.get_running_loop().create_future()
        self._woken.set()

    def _take_up_cosmetic(self) -> None:
        self._stale.add(self._cosmetic)
        self._cosmetic = _Stale()

    async def _round(self) -> None:
        started, self._is_fetching = time.monotonic(), True
        self._this_round, self._next_round = self._next_round, None
        stale, self._stale = self._stale, _Stale()
        entries = await self._entries(stale.entities)
        touched = await self._fetch(stale.registries, stale.devices) if stale.registries else set()
        touched |= self._mirror.take_entries(entries)
        self._mirror.awaited.intersection_update(self._stale.entities)
        self._mirror.rebuild(touched)
        if self._this_round:
            self._this_round.set_result(None)
        else:
            rest = min(max((time.monotonic() - started) * _REST_TO_WORK, _SHORTEST_REST_SECONDS), _LONGEST_REST_SECONDS)
            self._cosmetic_due = time.monotonic() + rest
        self._this_round, self._is_fetching = None, False

    async def _info(self, config: dict[str, Any]) -> HubInfo:
        """The bridge has English words of its own, and can do without those of a hub that has no frontend."""
        info = registries.hub_info(config)
        if is_english(info.language):
            return info
        wanted = {"language": info.language, "category": "entity_component", "integration": list(NAMED_DOMAINS)}
        try:
            translations = await self._socket.command("frontend/get_translations", wanted, _LOAD_SECONDS)
        except Refused:
            return info
        return registries.hub_info(config, translations)

    async def _list(self, registry: str) -> Any:
        return await self._socket.command(f"config/{registry}_registry/list", timeout=_LOAD_SECONDS)

    async def _entries(self, entity_ids: Collection[str]) -> dict[str, Registration | None]:
        ids = list(entity_ids)
        starts = iter(range(0, len(ids), _ENTRIES_AT_ONCE))
        entries: dict[str, Registration | None] = {}

        async def fetch() -> None:
            for start in starts:
                wanted = {"entity_ids": ids[start : start + _ENTRIES_AT_ONCE]}
                rows = await self._socket.command("config/entity_registry/get_entries", wanted, _LOAD_SECONDS)
                entries.update({id: registries.registration(row) if row else None for id, row in rows.items()})

        # Two at a time, so that the hub writes one part while the bridge reads another.
        await asyncio.gather(fetch(), fetch())
        return entries

    async def _fetch(self, stale: set[str], stale_devices: Set[str]) -> set[str]:
        """Replace whole registries, all at one moment. Return the entities that this touches."""
        home = self._home
        rows = {registry: await self._list(registry) for registry in stale - {"config"}}
        if "config" in stale:
            home.info = await self._info(await self._socket.command("get_config"))
        areas_before, devices_before = home.areas, home.devices
        if "area" in rows:
            home.areas = registries.areas(rows["area"])
        if "floor" in rows:
            home.floors = registries.floors(rows["floor"])
        if "label" in rows:
            home.labels = registries.labels(rows["label"])
        if "device" in rows:
            home.devices = registries.devices(rows["device"], _unchanged(devices_before, stale_devices))
        home.shape += 1
        return self._on_changed_devices(devices_before) | self._in_changed_areas(areas_before)

    def _on_changed_devices(self, before: Mapping[str, Device]) -> set[str]:
        """Return the entities of the devices that have changed, and those of such a device's parts."""
        devices = self._home.devices
        # Most are the very same object, which is far quicker to see than that they are equal.
        remade = [device for id, device in devices.items() if device is not before.get(id)]
        changed = {device.id for device in remade if device != before.get(device.id)}
        if not changed:
            return set()
        children = {id for id, device in devices.items() if device.parent_id in changed}
        return self._mirror.on_devices(changed | children)

    def _in_changed_areas(self, before: Mapping[str, Area]) -> set[str]:
        """Return the entities, disabled ones included, of the areas that have come, gone or changed."""
        home = self._home
        changed = {id for id in {*before, *home.areas} if before.get(id) != home.areas.get(id)}
        if not changed:
            return set()
        enabled = {entity_id for id in changed for entity_id in home.ids("area", id)}
        disabled = {id for id, entity in home.disabled.items() if entity.area_id in changed}
        return enabled | disabled


def _unchanged(devices: dict[str, Device], stale: Set[str]) -> dict[str, Device]:
    """A part of a device may take its area from the whole."""
    return {id: device for id, device in devices.items() if id not in stale and device.parent_id not in stale}
