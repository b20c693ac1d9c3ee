"""Read all that can refer to an entity. A part that the hub does not give is noted, and the rest is still read."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ambient_bridge.errors import HubAdminRequired, HubError, Unsupported
from ambient_bridge.home.routines.index import Index
from ambient_bridge.home.routines.model import By
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub import health
from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.dashboards import Dashboard, DashboardConfig, list_dashboards, read_dashboard
from ambient_bridge.hub.definitions import Definitions
from ambient_bridge.hub.references import read_actions, read_energy_preferences
from ambient_bridge.redaction import Json

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Library:
    """The hub's configuration, hidden things and secrets included. Scenes, groups and persons are in the `Home`."""

    automations: Index
    scripts: Index
    wiring: Mapping[str, Wiring] = field(default_factory=dict)
    actions: frozenset[str] = frozenset()
    """Every `domain.service` that the hub has."""
    split_devices: Mapping[str, list[str]] = field(default_factory=dict)
    dashboards: Sequence[tuple[Dashboard, DashboardConfig]] = field(default=(), repr=False)
    energy: Json = field(default=None, repr=False)
    failed_entries: frozenset[str] = frozenset()
    """The IDs of the config entries that could not be set up."""
    is_admin: bool = True
    unread: tuple[str, ...] = ()
    """A sentence for each part that the hub would not give."""


async def read_library(definitions: Definitions, *, refresh: bool = False) -> Library:
    """Return the part that the bridge keeps in its caches: routines, helpers and actions."""
    if refresh:
        await definitions.automations(refresh=True)
        await definitions.scripts(refresh=True)
    known = (await definitions.graph(shows_names=False)).configuration
    return Library(known.automations, known.scripts, known.wiring, known.services, known.split_devices)


async def read_whole_library(definitions: Definitions, hub: Hub) -> Library:
    """Return everything, with every edit that the hub has taken until now."""
    home = await hub.barrier()
    # The cache learns of an edit when a script becomes unavailable, which one that does not load already is.
    if any(home.entities[id].state == "unavailable" for id in home.ids("domain", "script")):
        await definitions.scripts(refresh=True)
    unread: list[str] = []

    async def attempt(part: str, request: Awaitable[T]) -> T | None:
        try:
            return await request
        except Unsupported:
            # The integration is not loaded, so it holds nothing.
            return None
        except (HubAdminRequired, HubError) as error:
            unread.append(f"{part}: {error.message}")
            return None

    library = await read_library(definitions)
    actions, dashboards, energy, entries = await asyncio.gather(
        read_actions(hub),
        attempt("Dashboards", _read_dashboards(hub)),
        attempt("The energy dashboard", read_energy_preferences(hub)),
        attempt("Integrations", health.integrations(hub)),
    )
    lacking = _named_devices(library) - home.devices.keys()
    return replace(
        library,
        actions=actions,
        split_devices={id: await definitions.devices_meant_by(id) for id in lacking},
        dashboards=dashboards or (),
        energy=energy,
        failed_entries=frozenset(entry.entry_id for entry in entries or () if entry.failed),
        is_admin=bool(hub.is_admin),
        unread=tuple(sorted(unread)),
    )


def _named_devices(library: Library) -> set[str]:
    """The cache knows what has become of a device only if it is a call's target, and not if it is a trigger's."""
    names = (*library.automations.mentions, *library.scripts.mentions)
    return {name.value for name in names if name.by is By.DEVICE}


async def _read_dashboards(hub: Hub) -> list[tuple[Dashboard, DashboardConfig]]:
    return [(dashboard, await read_dashboard(hub, dashboard)) for dashboard in await list_dashboards(hub)]
