"""The definitions of scenes, scripts and automations: one read afresh, or all of them from a cache.

The cache is dropped on a reload event, on a new connection, and when a routine comes, goes or is replaced, which the
hub shows as a spell of `unavailable`. After a minute it is read again in any case, slowly, while the old one serves.
"""

import asyncio
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import quote

from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.configuration import Configuration
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import DEFINED, Routine
from ambient_bridge.home.routines.naming import is_foreign_scene, loaded_scene, scene_from_members, script_key
from ambient_bridge.hub.cached import CachedValue
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.commands import is_reading_path
from ambient_bridge.hub.edits import stored_routine
from ambient_bridge.hub.errors import Refused
from ambient_bridge.hub.syntax.names import listed
from ambient_bridge.hub.syntax.routines import fingerprint_of, parse_automation, parse_scene, parse_script
from ambient_bridge.hub.wiring.reader import WiringReader
from ambient_bridge.planner.graph import Graph, GraphCache

ServiceTargets: TypeAlias = Mapping[str, frozenset[str] | None]
"""By `domain.service`, the domains that it takes as a target: none if it takes all, and None if it has no target."""

_TRIES = 6
_AT_ONCE = 50
_AT_ONCE_UNHURRIED = 4
_UNHURRIED_PAUSE_SECONDS = 0.025
_NEEDS_ADMIN = "the bridge's Home Assistant token is not an administrator's"
_PARSERS = {"automation": parse_automation, "script": parse_script, "scene": parse_scene}


class DescribedServices(NamedTuple):
    """What the hub says of its services, by `domain.service`."""

    targets: ServiceTargets
    fields: Mapping[str, frozenset[str]]
    """The keys of its data that each one lists. It may take others too."""


class Unreadable(HubError):
    """The hub does not give this definition."""


class Definitions:
    """Reads the hub's scenes, scripts and automations, and keeps them parsed for the planner."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._indexes = {domain: CachedValue(hub, partial(self._load_index, domain)) for domain in DEFINED}
        self._latest = {domain: Index() for domain in DEFINED}
        self._services = CachedValue(hub, self._load_services)
        self._wiring = WiringReader(hub)
        self._split_devices = CachedValue(hub, self._load_split_devices)
        self._lacking_devices: frozenset[str] = frozenset()
        self._configuration = Configuration()
        self._graphs = GraphCache(hub.home)
        hub.on_event("automation_reloaded", self._indexes["automation"].drop)
        hub.home.watch(self._notice)

    async def read(self, entity: Entity) -> Routine:
        """Return the definition as it is now. Raises `HubAdminRequired`, `Unsupported` or `Unreadable`.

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
        return self._parsed(entity, config)

    async def as_written(self, entity: Entity) -> Mapping[str, Any] | None:
        """Return a routine as the editor's file has it, secrets included. Unlike `read`, this keeps `use_blueprint`.

        There is none for a routine from another file, for a file that the editor cannot read, and without an
        administrator's token.
        """
        id = _key_in_its_file(entity)
        if not id or not self._hub.is_admin or is_foreign_scene(entity):
            return None
        try:
            return await stored_routine(self._hub, id, entity.domain)
        except HubError:
            return None

    async def automations(self, *, refresh: bool = False) -> Index:
        """Return every automation. This waits only after an edit, and never for the cache's age."""
        return await self._index("automation", refresh)

    async def scripts(self, *, refresh: bool = False) -> Index:
        """Return every script, as `automations` does."""
        return await self._index("script", refresh)

    async def graph(self, *, shows_names: bool = True) -> Graph:
        """Return what follows what in the home as it is now. See `GraphCache.get` for `shows_names`."""
        configuration = await self._read_configuration()
        return self._graphs.get(configuration, shows_names=shows_names)

    async def is_current(self, configuration: Configuration, entity: Entity) -> bool:
        """Tell whether a configuration has this routine as the hub now does. If not, the cache is dropped."""
        if not self._hub.is_admin or (entity.domain == "scene" and not _may_be_in_a_file(entity)):
            return True
        try:
            fingerprint = (await self.read(entity)).fingerprint
        except (Unsupported, Unreadable):
            fingerprint = None
        cached = configuration.routine(entity.id)
        cached_fingerprint = cached.fingerprint if cached else None
        is_current = fingerprint == cached_fingerprint
        if not is_current:
            self._indexes[entity.domain].drop()
        return is_current

    async def has_service(self, service: str) -> bool:
        """Tell whether the hub has this `domain.service`, going by the cached list."""
        return service in await self._services.get()

    async def described_services(self) -> DescribedServices:
        """Return every service that the hub has just now, with what it can be aimed at and given."""
        domains = await self._hub.query("get_services")
        described = {}
        for domain, services in domains.items():
            for name, description in services.items():
                described[f"{domain}.{name}"] = description
        if described.keys() != await self._services.get():
            self._services.drop()
        return DescribedServices(
            {service: _target_domains(description.get("target")) for service, description in described.items()},
            {service: _field_keys(description) for service, description in described.items()},
        )

    async def platform_of(self, entity: Entity) -> str | None:
        """Return the integration that provides an entity, even one with no unique ID, which the registry lacks."""
        if entity.platform:
            return entity.platform
        platforms = await self._wiring.platforms()
        return platforms.get(entity.id)

    async def devices_meant_by(self, device_id: str) -> list[str]:
        """Return the devices that a target with this device ID reaches.

        A device that the hub has split is gone from the registry, yet its ID still reaches the parts.
        """
        found = await self._hub.query("extract_from_target", target={"device_id": [device_id]})
        return sorted(found["referenced_devices"])

    async def _index(self, domain: str, refresh: bool = False) -> Index:
        if refresh:
            self._indexes[domain].drop()
        return await self._indexes[domain].get(or_last=True)

    async def _read_configuration(self) -> Configuration:
        """Return all routines, helpers and services, as the very same object until something in them changes.

        A part that is dropped while another loads is loaded again, so all of it held at one moment.
        """
        for _ in range(_TRIES):
            wiring = await self._wiring.get()
            automations = await self._index("automation")
            scripts = await self._index("script")
            scenes = await self._index("scene")
            services = await self._services.get(or_last=True)
            split_devices = await self._split_devices_among(automations.devices | scripts.devices)
            if wiring is await self._wiring.get() and all(cache.is_valid for cache in self._indexes.values()):
                configuration = Configuration(automations, scripts, scenes, wiring, services, split_devices)
                if configuration != self._configuration:
                    self._configuration = configuration
                return self._configuration
        raise HubError("Home Assistant keeps reloading its configuration.", "Try again in a moment.")

    async def _split_devices_among(self, device_ids: frozenset[str]) -> Mapping[str, list[str]]:
        """Return, for each of these devices that the registry lacks, the devices that its ID still reaches."""
        lacking = device_ids.difference(self._hub.home.devices)
        if lacking != self._lacking_devices:
            self._lacking_devices = lacking
            self._split_devices.drop()
        return await self._split_devices.get(or_last=True)

    def _notice(self, before: Entity | None, after: Entity | None) -> None:
        """Drop what the coming, going or reloading of an entity may have made stale."""
        entity = after or before
        assert entity
        is_replaced = before is None or after is None or before.available != after.available
        is_in_no_file = entity.domain == "scene" and not entity.unique_id
        if is_replaced and entity.domain in DEFINED and not is_in_no_file:
            self._indexes[entity.domain].drop()
        if before is None:
            self._services.drop()

    def _parsed(self, entity: Entity, config: Mapping[str, Any]) -> Routine:
        known = self._latest[entity.domain].routines.get(entity.id)
        if known and known.fingerprint == fingerprint_of(config) and known.source.get("id") == config.get("id"):
            return known
        return _PARSERS[entity.domain](config)

    async def _load_index(self, domain: str) -> Index:
        home = await self._hub.current()
        entities = [home.entities[id] for id in sorted(home.ids("domain", domain))]
        if domain == "scene":
            entities = [entity for entity in entities if self._hub.is_admin and _may_be_in_a_file(entity)]
        if self._hub.is_admin:
            index = await self._read_all(entities, unhurried=self._indexes[domain].is_valid)
        else:
            index = Index(unread={entity.id: _NEEDS_ADMIN for entity in entities})
        self._latest[domain] = index
        return index

    async def _read_all(self, entities: list[Entity], unhurried: bool) -> Index:
        routines: dict[str, Routine] = {}
        unread: dict[str, str] = {}

        async def take(entity: Entity) -> None:
            try:
                routines[entity.id] = await self.read(entity)
            except HubAdminRequired:
                unread[entity.id] = _NEEDS_ADMIN
            except (Unsupported, Unreadable):
                unread[entity.id] = "Home Assistant does not give the definition"

        size = _AT_ONCE_UNHURRIED if unhurried else _AT_ONCE
        for start in range(0, len(entities), size):
            if unhurried and start:
                await asyncio.sleep(_UNHURRIED_PAUSE_SECONDS)
            await asyncio.gather(*map(take, entities[start : start + size]))
        return Index(dict(sorted(routines.items())), unread)

    async def _scene(self, scene: Entity) -> Routine:
        if is_foreign_scene(scene):
            raise Unreadable(f"{scene.id} is kept by another system, which does not say what it does.")
        if not scene.unique_id or not self._hub.is_admin:
            return scene_from_members(scene)
        path = f"/api/config/scene/config/{quote(scene.unique_id, safe='')}"
        if not is_reading_path(path):
            return scene_from_members(scene)
        response = await self._hub.fetch(path)
        config = response.json() if response.status_code == 200 else None
        routine = self._parsed(scene, config) if isinstance(config, dict) else None
        return loaded_scene(scene, routine)

    async def _load_services(self) -> frozenset[str]:
        domains = await self._hub.query("get_services")
        return frozenset(f"{domain}.{name}" for domain, names in domains.items() for name in names)

    async def _load_split_devices(self) -> Mapping[str, list[str]]:
        return {id: await self.devices_meant_by(id) for id in sorted(self._lacking_devices)}


def _target_domains(target: Mapping[str, Any] | None) -> frozenset[str] | None:
    if target is None:
        return None
    filters = [listed(each.get("domain")) for each in listed(target.get("entity"))]
    if not all(filters):  # one of them takes any domain
        return frozenset()
    return frozenset().union(*filters)


def _field_keys(description: Mapping[str, Any]) -> frozenset[str]:
    """A field with fields of its own is a section of the form."""
    keys: set[str] = set()
    for key, field in (description.get("fields") or {}).items():
        if isinstance(field, dict) and "fields" in field:
            keys |= _field_keys(field)
        else:
            keys.add(key)
    return frozenset(keys)


def _key_in_its_file(routine: Entity) -> str | None:
    if routine.domain == "script":
        return script_key(routine)
    return routine.unique_id or routine.text("id")


def _may_be_in_a_file(scene: Entity) -> bool:
    return bool(scene.unique_id) and not is_foreign_scene(scene)
