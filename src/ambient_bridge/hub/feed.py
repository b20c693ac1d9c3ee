"""Feed the mirror from one socket: subscribe, then snapshot, then fetch again whatever a registry event names."""

import asyncio
import gc
from collections.abc import Collection
from functools import partial
from typing import Any

from ambient_bridge.errors import HubUnreachable
from ambient_bridge.hub import registries
from ambient_bridge.hub.mirror import Mirror
from ambient_bridge.hub.registries import Registration
from ambient_bridge.hub.socket import Socket

# A large home's registry takes a small hub far longer than any other reply.
_LOAD_SECONDS = 60
_ENTRIES_AT_ONCE = 1000
_PLACES = ("area", "floor", "label")


class Feed:
    def __init__(self, socket: Socket, mirror: Mirror) -> None:
        self._socket, self._mirror, self._home = socket, mirror, mirror.home
        self._stale: set[str] = set()
        self._stale_entities: set[str] = set()
        self._woken = asyncio.Event()
        self._next_round: asyncio.Future[Any] | None = None
        self._this_round: asyncio.Future[Any] | None = None

    async def load(self) -> None:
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
        self._home.info = registries.hub_info(config)
        await self._fetch({"device", *_PLACES})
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
        while True:
            await self._woken.wait()
            self._woken.clear()
            self._this_round, self._next_round = self._next_round, None
            stale, entities, self._stale, self._stale_entities = self._stale, self._stale_entities, set(), set()
            entries = await self._entries(entities)
            touched = await self._fetch(stale) | self._mirror.take_entries(entries)
            self._mirror.awaited.intersection_update(self._stale_entities)
            self._mirror.rebuild(touched)
            if self._this_round:
                self._this_round.set_result(None)
            self._this_round = None

    async def settled(self) -> None:
        """Wait until every registry change announced so far is in the mirror, or the socket has closed."""
        if round := self._next_round or self._this_round:
            await asyncio.wait([round, self._socket.closed], return_when=asyncio.FIRST_COMPLETED)

    async def _listen(self, event_type: str, registry: str) -> None:
        await self._socket.subscribe("subscribe_events", {"event_type": event_type}, partial(self._mark, registry))

    def _mark(self, registry: str, event: dict[str, Any]) -> None:
        if registry == "entity":
            named = {id for key in ("entity_id", "old_entity_id") if (id := event["data"].get(key))}
            self._stale_entities |= named
            self._mirror.awaited |= named
        else:
            self._stale.add(registry)
        self._next_round = self._next_round or asyncio.get_running_loop().create_future()
        self._woken.set()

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

    async def _fetch(self, stale: set[str]) -> set[str]:
        """Replace whole registries, all at one moment. Returns the entities that this touches."""
        home = self._home
        rows = {registry: await self._list(registry) for registry in stale - {"config"}}
        if "config" in stale:
            home.info = registries.hub_info(await self._socket.command("get_config"))
        areas, devices = home.areas, home.devices
        home.areas = registries.areas(rows["area"]) if "area" in rows else areas
        home.floors = registries.floors(rows["floor"]) if "floor" in rows else home.floors
        home.labels = registries.labels(rows["label"]) if "label" in rows else home.labels
        home.devices = registries.devices(rows["device"]) if "device" in rows else devices
        home.shape += 1
        changed = (
            {id for id, device in home.devices.items() if device != devices.get(id)} if "device" in rows else set()
        )
        children = {id for id, device in home.devices.items() if device.parent_id in changed} if changed else set()
        moved = {id for id in {*areas, *home.areas} if areas.get(id) != home.areas.get(id)}
        in_moved = {entity_id for id in moved for entity_id in home.ids("area", id)}
        disabled = {id for id, entity in home.disabled.items() if entity.area_id in moved} if moved else set()
        return self._mirror.on_devices(changed | children) | in_moved | disabled
