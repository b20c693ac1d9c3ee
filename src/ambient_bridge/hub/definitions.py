"""The definitions of scenes, scripts and automations: one read afresh, or all of a domain from a cache.

The cache is dropped on a reload event, on a new connection, and when an automation or a script comes, goes or is
replaced, which the hub shows as a spell of `unavailable`. After a minute it is read again in any case.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import quote

from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import Routine, Setting
from ambient_bridge.home.routines.naming import is_foreign_scene
from ambient_bridge.hub.cached import CachedValue
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.socket import Refused
from ambient_bridge.hub.syntax.routines import parse_automation, parse_scene, parse_script

MOST_INDEXED = 2000
_AT_ONCE = 50
_SENSORS = ("binary_sensor", "sensor")
# Each works a sensor out from one other entity, which it names in this attribute.
_SOURCE_ATTRIBUTES = {
    **dict.fromkeys(("threshold", "trend", "filter"), "entity_id"),
    **dict.fromkeys(("derivative", "compensation"), "source"),
}
_NEEDS_ADMIN = "the bridge's Home Assistant token is not an administrator's"


class Unreadable(HubError):
    """The hub does not give this definition."""


class Definitions:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._indexes = {
            "automation": CachedValue(hub, lambda: self._index("automation")),
            "script": CachedValue(hub, lambda: self._index("script")),
        }
        self._services = CachedValue(hub, self._load_services)
        self._platforms = CachedValue(hub, self._load_platforms)
        self._followers = CachedValue(hub, self._load_followers)
        self.running_scripts: set[str] = set()
        hub.on_event("automation_reloaded", self._indexes["automation"].drop)
        hub.home.watch(self._notice)

    async def read(self, entity: Entity) -> Routine:
        """As it is now. Raises `HubAdminRequired`, `Unsupported` or `Unreadable`.

        A scene of the hub's own is always readable, though perhaps not the states that it sets.
        """
        if entity.domain == "scene":
            return await self._scene(entity)
        try:
            config = (await self._hub.query(f"{entity.domain}/config", entity_id=entity.id))["config"]
        except Refused:
            config = None
        if not isinstance(config, dict):
            raise Unreadable(f"Home Assistant has not loaded a definition for {entity.id}.")
        return parse_script(config) if entity.domain == "script" else parse_automation(config)

    async def automations(self, *, refresh: bool = False) -> Index:
        """Every edit is announced, so this waits only after one, and never for the cache's age."""
        if refresh:
            self._indexes["automation"].drop()
        return await self._indexes["automation"].get(or_last=True)

    async def scripts(self, *, refresh: bool = False) -> Index:
        """For answering questions. No event announces an edit, so a plan uses `read`."""
        if refresh:
            self._indexes["script"].drop()
        return await self._indexes["script"].get()

    async def has_service(self, service: str) -> bool:
        return service in await self._services.get()

    async def platform_of(self, entity: Entity) -> str | None:
        """Also of an entity with no unique ID, of which the registry knows nothing."""
        return entity.platform or (await self._platforms.get(or_last=True)).get(entity.id)

    async def followers(self) -> Mapping[str, list[str]]:
        """By entity ID, the sensors that are worked out from it."""
        return await self._followers.get(or_last=True)

    async def devices_meant_by(self, device_id: str) -> list[str]:
        """A device that the hub has split is gone from the registry, yet its ID still reaches the parts."""
        found = await self._hub.query("extract_from_target", target={"device_id": [device_id]})
        return sorted(found["referenced_devices"])

    def _notice(self, before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        assert entity
        if before is None or after is None or before.available != after.available:
            if entity.domain in self._indexes:
                self._indexes[entity.domain].drop()
            unregistered = entity.platform is None and (before is None or after is None)
            if unregistered:
                self._platforms.drop()
            if entity.domain in _SENSORS and (unregistered or entity.platform in _SOURCE_ATTRIBUTES):
                self._followers.drop()
        if before is None:
            self._services.drop()
        if entity.id.startswith("script."):
            (self.running_scripts.add if after and after.state == "on" else self.running_scripts.discard)(entity.id)

    async def _index(self, domain: str) -> Index:
        home = await self._hub.current()
        entities = sorted(
            (home.entities[id] for id in home.ids("domain", domain)), key=lambda e: (e.state != "on", e.id)
        )
        if not self._hub.is_admin:
            return Index(unread={entity.id: _NEEDS_ADMIN for entity in entities})
        routines: dict[str, Routine] = {}
        unread = {entity.id: f"only {MOST_INDEXED:,} {domain}s are read" for entity in entities[MOST_INDEXED:]}

        async def take(entity: Entity) -> None:
            try:
                routines[entity.id] = await self.read(entity)
            except HubAdminRequired:
                unread[entity.id] = _NEEDS_ADMIN
            except (Unsupported, Unreadable):
                unread[entity.id] = "Home Assistant does not give the definition"

        for start in range(0, min(len(entities), MOST_INDEXED), _AT_ONCE):
            await asyncio.gather(*map(take, entities[start : min(start + _AT_ONCE, MOST_INDEXED)]))
        return Index(dict(sorted(routines.items())), unread)

    async def _scene(self, scene: Entity) -> Routine:
        if is_foreign_scene(scene):
            raise Unreadable(f"{scene.id} is kept by another system, which does not say what it does.")
        if scene.unique_id and self._hub.is_admin:
            response = await self._hub.get(f"/api/config/scene/config/{quote(scene.unique_id, safe='')}")
            config = response.json() if response.status_code == 200 else None
            routine = parse_scene(config) if isinstance(config, dict) else None
            # This is the file, which may be ahead of what the hub has loaded.
            if routine and {setting.entity_id for setting in routine.settings} == set(scene.members):
                return routine
        return Routine(",".join(scene.members), settings=tuple(map(Setting, scene.members)))

    async def _load_followers(self) -> Mapping[str, list[str]]:
        home, found = self._hub.home, defaultdict(list)
        for sensor in [home.entities[id] for domain in _SENSORS for id in home.ids("domain", domain)]:
            if attribute := _SOURCE_ATTRIBUTES.get(await self.platform_of(sensor) or ""):
                response = await self._hub.get(f"/api/states/{sensor.id}")
                if response.status_code == 200 and (source := response.json()["attributes"].get(attribute)):
                    found[str(source)].append(sensor.id)
        return {source: sorted(ids) for source, ids in found.items()}

    async def _load_services(self) -> frozenset[str]:
        domains = await self._hub.query("get_services")
        return frozenset(f"{domain}.{name}" for domain, names in domains.items() for name in names)

    async def _load_platforms(self) -> Mapping[str, str]:
        sources, entities = await self._hub.query("entity/source"), self._hub.home.entities
        return {id: row["domain"] for id, row in sources.items() if id in entities and not entities[id].platform}
