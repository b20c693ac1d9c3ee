"""WebSocket commands: `rig/mark` remembers the home, `rig/rewind` puts it back, `rig/report` sets a state."""

import asyncio
import copy
from datetime import date, time
from enum import Enum
from pathlib import Path

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import area_registry, device_registry, entity_registry, floor_registry, label_registry

EDITABLE = {"automation": "automations.yaml", "scene": "scenes.yaml", "script": "scripts.yaml"}
REGISTRIES = (area_registry, device_registry, entity_registry, floor_registry, label_registry)
HELPERS = {"counter", "input_boolean", "input_button", "input_number", "input_select", "input_text", "timer"}
SIMULATED = {"demo", "labhome", "template", "homeassistant", *HELPERS}
DRIFTING = (
    "sun.",
    "sensor.sun_",
    "geo_location.",
    "sensor.total_",
    "calendar.calendar_",
    "camera.",
    "image_processing.",
)
ENTITY_FIELDS = ("name", "icon", "area_id", "aliases", "labels", "hidden_by", "disabled_by", "device_class")
DEVICE_FIELDS = ("name_by_user", "area_id", "labels", "disabled_by")


def is_plain(value):
    if isinstance(value, list | tuple | set):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | int | float | Enum | date | time)


def memory(entity):
    """A simulated device keeps its whole condition in plain attributes."""
    return {key: value for key, value in vars(entity).items() if is_plain(value)}


def entities(hass):
    return {e.entity_id: e for component in hass.data["entity_components"].values() for e in component.entities}


def differences(old, new, fields):
    return {field: getattr(old, field) for field in fields if getattr(old, field) != getattr(new, field)}


def stored_dashboards(hass):
    dashboards = hass.data["lovelace"].dashboards if "lovelace" in hass.data else {}
    return {path: dashboard for path, dashboard in dashboards.items() if dashboard.mode == "storage"}


async def config_of(dashboard):
    """The configuration, or None for a dashboard that was never saved."""
    try:
        return await dashboard.async_load(False)
    except HomeAssistantError:
        return None


class Mark:
    """The home at one moment."""

    def __init__(self, hass, dashboards):
        self.hass, self.dashboards = hass, dashboards
        self.files = {key: Path(hass.config.path(file)).read_bytes() for key, file in EDITABLE.items()}
        self.states = {state.entity_id: state for state in hass.states.async_all()}
        self.memories = {
            entity_id: copy.deepcopy(memory(entity))
            for entity_id, entity in entities(hass).items()
            if entity.platform.platform_name in SIMULATED and not entity_id.startswith(DRIFTING)
        }
        self.config_entries = set(hass.config_entries.async_entry_ids())
        self.entries = {entry.id: entry for entry in entity_registry.async_get(hass).entities.values()}
        devices = device_registry.async_get(hass)
        self.devices = {e.device_id: devices.async_get(e.device_id) for e in self.entries.values() if e.device_id}
        self.places = [(registry, dict(items), items, fields) for registry, items, fields in self._places()]

    def _places(self):
        labels, floors, areas = (m.async_get(self.hass) for m in (label_registry, floor_registry, area_registry))
        yield labels, labels.labels, ("name", "description")
        yield floors, floors.floors, ("name", "aliases", "level")
        yield areas, areas.areas, ("name", "aliases", "floor_id", "labels")

    async def rewind(self):
        """Put the home back, and return the commands that delete the helpers and dashboards made since."""
        await self._halt()
        for entry_id in set(self.hass.config_entries.async_entry_ids()) - self.config_entries:
            await self.hass.config_entries.async_remove(entry_id)
        await self._restore_files()
        self._restore_places()
        deletions = await self._restore_entries() + await self._restore_dashboards()
        await self._restore_extras()
        self._restore_devices()
        await self.hass.async_block_till_done()
        self._restore_states()
        await self.hass.async_block_till_done()
        return deletions

    async def _restore_dashboards(self):
        deletions = []
        for path, dashboard in stored_dashboards(self.hass).items():
            if path not in self.dashboards:
                deletions.append(["lovelace/dashboards/delete", {"dashboard_id": dashboard.config["id"]}])
            elif (before := self.dashboards[path]) != await config_of(dashboard):
                await (dashboard.async_delete() if before is None else dashboard.async_save(before))
        return deletions

    async def _halt(self):
        for task in [task for task in self.hass._background_tasks if isinstance(task, asyncio.Task)]:
            if task.get_name().endswith("handle_call_service"):  # such as a demo lock that is still turning
                task.cancel()
        for entity in entities(self.hass).values():
            if routine := vars(entity).get("action_script") or vars(entity).get("script"):
                await routine.async_stop()
                routine.last_triggered = None
            if entity.entity_id.startswith("automation.") and entity.available and not entity.is_on:
                await entity.async_turn_on()

    async def _restore_files(self):
        for domain, content in self.files.items():
            path = Path(self.hass.config.path(EDITABLE[domain]))
            if path.read_bytes() != content:
                path.write_bytes(content)
                await self._free_entity_ids(domain)
                await self.hass.services.async_call(domain, "reload", blocking=True)

    async def _free_entity_ids(self, domain):
        """Saving one automation gives an ID to those that had none, and its entry would keep their entity ID taken."""
        registry = entity_registry.async_get(self.hass)
        for entry in list(registry.entities.values()):
            if entry.domain == domain and entry.id not in self.entries:
                registry.async_remove(entry.entity_id)
        await self.hass.async_block_till_done()

    def _restore_places(self):
        for registry, before, now, fields in self.places:
            for key in now.keys() - before.keys():
                registry.async_delete(key)
            for key, old in before.items():
                if key not in now:
                    registry.async_create(old.name)
                if changes := differences(old, now[key], fields):
                    registry.async_update(key, **changes)
        devices = device_registry.async_get(self.hass)
        for key, old in self.devices.items():
            if (new := devices.async_get(key)) and (changes := differences(old, new, DEVICE_FIELDS)):
                devices.async_update_device(key, **changes)

    async def _restore_entries(self):
        registry, helpers = entity_registry.async_get(self.hass), []
        for new in list(registry.entities.values()):
            if old := self.entries.get(new.id):
                changes = differences(old, new, ENTITY_FIELDS)
                if old.entity_id != new.entity_id:
                    changes["new_entity_id"] = old.entity_id
                assert "disabled_by" not in changes, "A test that disables an entity needs a hub of its own."
                if changes:
                    registry.async_update_entity(new.entity_id, **changes)
                for domain in {*old.options, *new.options} if old.options != new.options else ():
                    registry.async_update_entity_options(old.entity_id, domain, old.options.get(domain))
            elif new.platform in HELPERS:
                helpers.append([f"{new.platform}/delete", {f"{new.platform}_id": new.unique_id}])
            else:
                registry.async_remove(new.entity_id)
        await self.hass.async_block_till_done()
        return helpers

    async def _restore_extras(self):
        data = self.hass.data
        data.get("trace", {}).clear()
        if "energy" in self.hass.config.components:
            from homeassistant.components.energy.data import async_get_manager

            (await async_get_manager(self.hass)).data = None
        if (todo := entities(self.hass).get("todo.shopping_list")) and todo.todo_items:
            await todo.async_delete_todo_items([item.uid for item in todo.todo_items])

    def _restore_devices(self):
        for entity_id, entity in entities(self.hass).items():
            entity._context = entity._context_set = None
            if (before := self.memories.get(entity_id)) is None:
                continue
            fields = vars(entity)
            for key in [key for key in fields if key.startswith(("_unsub_late", "_unsub_listener"))]:
                if fields[key]:  # still moving
                    fields[key]()
                    fields[key] = None
            if (now := memory(entity)) != before:
                for key in now.keys() - before.keys():
                    del fields[key]
                fields.update({k: copy.copy(v) for k, v in before.items() if k in now or k not in fields})
                entity.async_write_ha_state()

    def _restore_states(self):
        states, live = self.hass.states, entities(self.hass)
        for entity_id in set(states.async_entity_ids()) - self.states.keys() - live.keys():
            states.async_remove(entity_id)
        for entity_id, old in self.states.items():
            new = states.get(entity_id)
            if new and (new.state, new.attributes) == (old.state, old.attributes):
                continue
            if entity_id in live:
                live[entity_id].async_write_ha_state()
            elif not entity_id.startswith(DRIFTING):
                states.async_set(entity_id, old.state, old.attributes)


def report(hass, entity_id, state, attributes):
    """Set a state as a device would report it: with no user behind it."""
    entity, old = entities(hass).get(entity_id), hass.states.get(entity_id)
    if entity and entity.platform.platform_name == "labhome":
        entity._context = entity._context_set = None
        entity.value = state
        entity._attr_available = state != "unavailable"
    if attributes is None:
        attributes = old.attributes if old else {}
        if entity and entity.platform.platform_name == "labhome" and entity.state == state:
            entity.async_write_ha_state()  # brings brightness or position along
            return
    hass.states.async_set(entity_id, state, attributes)


def register(hass):
    from homeassistant.components import websocket_api

    @websocket_api.websocket_command({"type": "rig/mark"})
    @websocket_api.async_response
    async def mark(hass, connection, message):
        dashboards = {path: await config_of(dashboard) for path, dashboard in stored_dashboards(hass).items()}
        hass.data["rig_mark"] = Mark(hass, dashboards)
        connection.send_result(message["id"])

    @websocket_api.websocket_command({"type": "rig/rewind"})
    @websocket_api.async_response
    async def rewind(hass, connection, message):
        connection.send_result(message["id"], await hass.data["rig_mark"].rewind())

    @websocket_api.websocket_command({"type": "rig/report", "entity_id": str, "state": str, "attributes": object})
    def set_state(hass, connection, message):
        report(hass, message["entity_id"], message["state"], message["attributes"])
        connection.send_result(message["id"])

    @websocket_api.websocket_command({"type": "rig/reloaded"})
    @websocket_api.async_response
    async def reloaded(hass, connection, message):
        """An editor's reload follows its reply. Waiting for every task would also wait for running scripts."""
        await asyncio.gather(*(task for task in hass._tasks if "<locals>.hook" in repr(task)))
        tasks = (task for task in hass._tasks if isinstance(task, asyncio.Task))  # bare futures have no name
        calls = (task for task in tasks if task.get_name().startswith("service call background"))
        await asyncio.gather(*(task for task in calls if task.get_name().endswith(".reload")))
        connection.send_result(message["id"])

    for command in (mark, rewind, set_state, reloaded):
        websocket_api.async_register_command(hass, command)
