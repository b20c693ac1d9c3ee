"""The wiring of every helper entity in the home, read once and kept up to date.

Home Assistant unloads and reloads an entity whenever its configuration changes, which the mirror shows as the entity
leaving or being marked `restored`. That drops the cache. Only what has changed, or could not be read, is read again.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from ambient_bridge.errors import BridgeError, HubError, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.home import Home
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.cached import CachedValue
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.wiring.assembly import unread_wiring, wiring_from
from ambient_bridge.hub.wiring.integrations import PLATFORMS, UNKNOWN_PLATFORM, HelperIntegration, integration_of
from ambient_bridge.hub.wiring.options_flow import read_options_form
from ambient_bridge.hub.wiring.setups import HelperSetup, setup_in_attributes, setup_in_form

_READS_AT_ONCE = 8


class WiringReader:
    """Reads from one hub what its helper entities follow and drive."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._platforms = CachedValue(hub, self._load_platforms)
        self._wiring = CachedValue(hub, self._load_wiring)
        self._latest: Mapping[str, Wiring] = {}
        self._versions: dict[str, object] = {}
        """By entity ID, a mark that is replaced whenever a helper entity comes or goes."""
        self._awaiting_attributes: set[str] = set()
        """Unread helpers that may yet name their sources. An entity that is unavailable has no such attributes."""
        self._setups: dict[str, tuple[Hashable, HelperSetup]] = {}
        """By entity ID or entry ID: the version that was read, and what it held."""
        self._registry_ids: set[str] = set()
        """Those by which a helper names its source. They outlive a change of the source's entity ID."""
        self._turns = asyncio.Semaphore(_READS_AT_ONCE)
        hub.home.watch(self._notice)

    async def get(self) -> Mapping[str, Wiring]:
        """Return the wiring by entity ID. It is the very same mapping until something in it changes."""
        return await self._wiring.get(or_last=True)

    async def platforms(self) -> Mapping[str, str]:
        """Return the platform of each entity that has no unique ID, and so no `Entity.platform`."""
        return await self._platforms.get(or_last=True)

    def _notice(self, before: Entity | None, after: Entity | None) -> None:
        entity = after or before
        assert entity
        may_be_helper = entity.platform is None or entity.platform in PLATFORMS
        if before is None or after is None or before.platform != after.platform:
            if entity.platform is None:
                self._platforms.drop()
            if may_be_helper or entity.id in self._latest or entity.registry_id in self._registry_ids:
                self._forget(entity)
        elif may_be_helper and self._may_read_differently(before, after):
            self._forget(entity)

    def _may_read_differently(self, before: Entity, after: Entity) -> bool:
        if before.attributes.get("restored") != after.attributes.get("restored"):
            return True
        if bool(before.members) != bool(after.members):
            return True
        return after.id in self._awaiting_attributes and after.available and not before.available

    def _forget(self, entity: Entity) -> None:
        self._versions.pop(entity.id, None)
        self._wiring.drop()

    async def _load_platforms(self) -> Mapping[str, str]:
        try:
            sources = await self._hub.query("entity/source")
        except Unsupported:
            sources = None
        unregistered = [entity.id for entity in self._hub.home.entities.values() if not entity.platform]
        if sources is None:
            return dict.fromkeys(unregistered, UNKNOWN_PLATFORM)
        return {id: sources[id]["domain"] for id in unregistered if id in sources}

    async def _load_wiring(self) -> Mapping[str, Wiring]:
        home = await self._hub.current()
        platforms, entries = await self.platforms(), await self._config_entries()
        helpers = _helpers_in(home, platforms, entries)
        setups = await asyncio.gather(*(self._setup(entity, known, entries) for entity, known in helpers))
        self._registry_ids = _registry_ids_in(setups)
        entity_ids = {entity.registry_id: entity.id for entity in home.entities.values() if entity.registry_id}
        wiring, self._awaiting_attributes = {}, set()
        for (entity, integration), setup in zip(helpers, setups, strict=True):
            found = wiring_from(entity, integration, setup, entity_ids) if setup else unread_wiring(entity, integration)
            if setup is None and integration.attributes:
                self._awaiting_attributes.add(entity.id)
            if entity.platform == "utility_meter" and entity.config_entry_id:
                found = replace(found, sources=found.sources | _tariff_selects(home, entity))
            if setup:
                found = replace(found, references=setup.references)
            if found != Wiring() or found.references:
                wiring[entity.id] = replace(found, platform=entity.platform or platforms.get(entity.id))
        self._setups = {key: kept for key, kept in self._setups.items() if key in home.entities or key in entries}
        if wiring != self._latest:
            self._latest = wiring
        return self._latest

    async def _config_entries(self) -> Mapping[str, Any]:
        try:
            return {row["entry_id"]: row for row in await self._hub.query("config_entries/get")}
        except BridgeError:
            return {}

    async def _setup(
        self, entity: Entity, integration: HelperIntegration, entries: Mapping[str, Any]
    ) -> HelperSetup | None:
        """The attributes come first: they cost less than a flow, and any token may read them."""

        async def from_attributes() -> HelperSetup | None:
            return setup_in_attributes(await self._attributes(entity), integration.attributes)

        async def from_options() -> HelperSetup | None:
            return setup_in_form(await read_options_form(self._hub, entry["entry_id"]))

        entry = entries.get(entity.config_entry_id or "", {})
        version = (self._hub.connections, self._versions.setdefault(entity.id, object()), entry.get("modified_at"))
        setup = await self._cached(entity.id, version, from_attributes) if integration.attributes else None
        if setup is None and integration.has_options and entry:
            return await self._cached(entry["entry_id"], entry.get("modified_at") or version, from_options)
        return setup

    async def _cached(
        self, key: str, version: Hashable, read: Callable[[], Awaitable[HelperSetup | None]]
    ) -> HelperSetup | None:
        """A read that fails is not kept, so the next load tries it again."""
        async with self._turns:
            if key in self._setups and self._setups[key][0] == version:
                return self._setups[key][1]
            self._setups.pop(key, None)
            try:
                setup = await read()
            except BridgeError:
                return None
            if setup:
                self._setups[key] = version, setup
            return setup

    async def _attributes(self, entity: Entity) -> Any:
        response = await self._hub.fetch(f"/api/states/{quote(entity.id, safe='')}")
        try:
            return response.json()["attributes"]
        except (ValueError, LookupError, TypeError):
            raise HubError(f"Home Assistant did not give the attributes of {entity.id}.") from None


def _helpers_in(
    home: Home, platforms: Mapping[str, str], entries: Mapping[str, Any]
) -> list[tuple[Entity, HelperIntegration]]:
    helpers = []
    for entity in home.entities.values():
        integration = integration_of(entity, entity.platform or platforms.get(entity.id))
        if integration is None:
            continue
        source = entries.get(entity.config_entry_id or "", {}).get("source", "import")
        if source == "import" or not integration.needs_yaml:
            helpers.append((entity, integration))
    return helpers


def _registry_ids_in(setups: list[HelperSetup | None]) -> set[str]:
    found: set[str] = set()
    for setup in filter(None, setups):
        for references in setup.references.values():
            found.update(reference for reference in references if "." not in reference)
    return found


def _tariff_selects(home: Home, meter: Entity) -> set[str]:
    """A meter with tariffs starts and pauses with the select that its own entry made."""
    return {id for id in home.ids("domain", "select") if home.entities[id].config_entry_id == meter.config_entry_id}
