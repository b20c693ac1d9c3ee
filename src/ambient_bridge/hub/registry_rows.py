"""Devices, areas and labels as the hub stores them now, for an edit to compare and to put back."""

import asyncio
from collections.abc import Iterator
from itertools import count
from typing import Any, Literal, TypeAlias
from weakref import WeakKeyDictionary

from ambient_bridge.hub.client import Hub
from ambient_bridge.hub.edits import Definition

Place: TypeAlias = Literal["area", "label"]
_Rows: TypeAlias = dict[str, dict[str, Any]]

_KEYS = {"device": "id", "area": "area_id", "label": "label_id"}
_NOT_SETTINGS = frozenset({"area_id", "label_id", "created_at", "modified_at"})

_next_lists: WeakKeyDictionary[Hub, dict[str, "asyncio.Task[_Rows]"]] = WeakKeyDictionary()


async def stored_device(hub: Hub, device_id: str) -> Definition | None:
    """Return the name, the area and the labels that a device's own entry has, or None if there is no such device."""
    row = (await _rows(hub, "device")).get(device_id)
    if row is None:
        return None
    return {"name": row.get("name_by_user"), "area_id": row.get("area_id"), "labels": sorted(row.get("labels") or ())}


async def stored_place(hub: Hub, registry: Place, id: str) -> Definition | None:
    """Return the name of an area or a label, with whatever else is set on it, or None if there is none."""
    row = (await _rows(hub, registry)).get(id)
    return None if row is None else {key: value for key, value in row.items() if value and key not in _NOT_SETTINGS}


async def slug_of(hub: Hub, name: str) -> str:
    """Return the ID that the hub makes of a name, unless that is taken. Only the hub knows how it spells `书房`."""
    return await hub.slugify(name)


def numbered(slug: str) -> Iterator[str]:
    """Yield the IDs that the hub tries in turn until one is free: `hall`, `hall_2`, `hall_3` and so on."""
    return (slug if number == 1 else f"{slug}_{number}" for number in count(1))


async def _rows(hub: Hub, registry: str) -> _Rows:
    """The hub only gives whole lists. All who ask before the next one is requested share it, so none is stale."""
    waiting = _next_lists.setdefault(hub, {})

    async def fetch() -> _Rows:
        try:
            await hub.current()
        finally:
            del waiting[registry]
        return {row[_KEYS[registry]]: row for row in await hub.query(f"config/{registry}_registry/list")}

    if registry not in waiting:
        waiting[registry] = asyncio.create_task(fetch())
    return await asyncio.shield(waiting[registry])
