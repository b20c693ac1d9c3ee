"""Serve the `home.json` of a folder on a port. Runs on Home Assistant's Python, with the rig's modules on its path."""

import asyncio
import json
import logging
import os
import re
import shutil
import sys
import threading
from pathlib import Path

import loopback  # noqa: F401 - must precede Home Assistant
import run
import seed
import yaml
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.components import automation
from homeassistant.config import async_hass_config_yaml
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import area_registry, device_registry, entity_registry, label_registry, recorder
from homeassistant.setup import async_setup_component

BASE = ("persistent_notification", "network", "system_log", "http", "recorder", "frontend", "history", "logbook")
PLACE = {"name": "Measured", "time_zone": "UTC", "latitude": 10, "longitude": 10, "country": "US"}


async def stay_still(*_, **__):
    """Take the place of an automation's run, so that the home does not change while it is measured."""


async def boot(folder, port, home):
    """Return a hub with its APIs and nothing of the home."""
    shutil.copytree(run.HERE / "custom_components", folder / "custom_components")
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    hass.data["labhome"] = []
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    recorder.async_initialize_recorder(hass)
    config = {"recorder": {"commit_interval": 1}}
    run.listen_on_loopback(folder, config, port)
    await async_setup_component(hass, "homeassistant", config)
    await async_process_ha_core_config(
        hass, PLACE | {"unit_system": "us_customary" if home["fahrenheit"] else "metric"}
    )
    await set_up(hass, BASE, config)
    await run.add_entry(hass, "labhome")
    return hass


async def set_up(hass, names, config):
    """Set up these components, and return the names of those that failed."""
    return [name for name in names if not await async_setup_component(hass, name, config)]


def register(hass, entity_id, **fields):
    """Return the registry's entry for an entity, making it if there is none."""
    domain, key = entity_id.split(".")
    registry = entity_registry.async_get(hass)
    return registry.async_get_or_create(domain, "labhome", entity_id, suggested_object_id=key, **fields)


def register_devices(hass, home):
    """Make the devices that the home mentions, and return its configuration with their new IDs."""
    (config_entry,) = hass.config_entries.async_entries("labhome")
    text = json.dumps(home["config"])
    for name, wanted in home["registry"].items():
        device = device_registry.async_get(hass).async_get_or_create(
            config_entry_id=config_entry.entry_id,
            identifiers={("labhome", wanted["device"])},
            name=f"Device {wanted['device'][:6]}",
        )
        _, attributes = home["stand_ins"].get(wanted["entity_id"], ("off", {}))
        features = attributes.get("supported_features", 0)
        entry = register(
            hass, wanted["entity_id"], config_entry=config_entry, device_id=device.id, supported_features=features
        )
        text = text.replace(wanted["device"], device.id)
        if "." not in name:
            text = text.replace(name, entry.id)
    return json.loads(text)


def write_config(folder, config, scene_file):
    """Lay the files out as an owner has them."""
    files = {"automation": config.pop("automation"), "script": config.pop("script", {}), "scene": scene_file}
    config["scene more"] = [scene for scene in config.pop("scene") if scene not in scene_file]
    text = yaml.safe_dump(config, sort_keys=False)
    for domain, content in files.items():
        (folder / f"{domain}s.yaml").write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
        text += f"{domain}: !include {domain}s.yaml\n"
    (folder / "configuration.yaml").write_text(text, encoding="utf-8")


def add_stand_ins(hass, home):
    """Give a state to each entity that is mentioned and has none, and return their IDs."""
    areas = {}
    for name in home["areas"]:
        word = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        areas[word] = area_registry.async_get(hass).async_get_or_create(name).id
    for name in home["labels"]:
        label_registry.async_get(hass).async_create(name)
    missing = [entity_id for entity_id in home["stand_ins"] if not hass.states.get(entity_id)]
    for entity_id in missing:
        if not entity_id.startswith(("group.", "zone.", "sun.")):
            register(hass, entity_id)
            if words := [word for word in areas if word in entity_id]:
                entity_registry.async_get(hass).async_update_entity(entity_id, area_id=areas[max(words, key=len)])
        hass.states.async_set(entity_id, *home["stand_ins"][entity_id])
    return missing


async def serve(folder, port):
    """Load the home, say that it is ready, and run until the process is ended."""
    home = json.loads((folder / "home.json").read_text(encoding="utf-8"))
    automation.AutomationEntity.async_trigger = stay_still
    hass = await boot(folder, port, home)
    write_config(folder, register_devices(hass, home), home["scene_file"])
    config = await async_hass_config_yaml(hass)
    failed = await set_up(hass, home["platforms"], config)
    await hass.async_block_till_done()
    stand_ins = add_stand_ins(hass, home)
    failed += await set_up(hass, ("script", "automation"), config)
    await hass.async_start()
    await asyncio.sleep(2)  # template entities hold back their first updates
    run.keep_journal(hass, folder / "calls.jsonl")
    details = {"token": await seed.token(hass, "Admin", "system-admin"), "failed": failed, "stand_ins": stand_ins}
    print("ready", json.dumps(details), flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    threading.Thread(target=run.die_with_parent, daemon=True).start()
    try:
        asyncio.run(serve(Path(sys.argv[1]), int(sys.argv[2])))
    except Exception:
        logging.exception("the hub did not start")
    os._exit(1)  # the recorder's thread would keep the process alive
