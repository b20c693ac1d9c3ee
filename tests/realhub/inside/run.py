"""Run Home Assistant's real core on loopback with a described home. Runs on Home Assistant's own Python."""

import argparse
import asyncio
import gc
import json
import logging
import os
import random
import shutil
import signal
import sys
import threading
from pathlib import Path

import loopback  # noqa: F401 - must precede Home Assistant
import rewind
import seed
import yaml
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import entity_platform, issue_registry, recorder
from homeassistant.requirements import async_get_integration_with_requirements
from homeassistant.setup import async_setup_component

HERE = Path(__file__).parent
# No discovery, cloud or analytics integration is loaded, so nothing has a reason to leave the machine.
COMPONENTS = """homeassistant persistent_notification network system_log http recorder frontend history logbook
    energy person zone group input_boolean input_button input_number input_select input_text counter timer todo
    light switch cover lock sensor binary_sensor scene script automation template demo mobile_app"""
NEED_RECORDER = {"history", "logbook", "energy"}


def merged(base, extra):
    """Mappings merge key by key, lists are joined, and anything else is replaced."""
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: merged(base.get(key), value) for key, value in extra.items()}
    return base + extra if isinstance(base, list) and isinstance(extra, list) else extra


def read_yaml(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def write_config(folder, config, first):
    """Lay the files out as an owner has them, so that the hub's editors and reloads work."""
    editable = rewind.EDITABLE
    if first:
        for key, file in editable.items():
            (folder / file).write_text(yaml.safe_dump(config[key], allow_unicode=True), encoding="utf-8")
    fixed = yaml.safe_dump({key: value for key, value in config.items() if key not in editable}, allow_unicode=True)
    includes = "".join(f"{key}: !include {file}\n" for key, file in editable.items())
    (folder / "configuration.yaml").write_text(fixed + includes, encoding="utf-8")
    return config | {key: read_yaml(folder / file) for key, file in editable.items()}


def write_dashboards(folder, home, first):
    """Put each dashboard where the hub looks for it: in a YAML file that the configuration names, or in storage."""

    def store(key, data):
        (folder / ".storage").mkdir(exist_ok=True)
        (folder / ".storage" / key).write_text(json.dumps({"version": 1, "key": key, "data": data}))

    stored = []
    for dashboard in home.get("dashboards", ()):
        path = dashboard["url_path"]
        row = {"title": dashboard["title"], "mode": dashboard.get("mode", "storage")}
        if row["mode"] == "yaml":
            (folder / f"{path}.yaml").write_text(yaml.safe_dump(dashboard["config"]), encoding="utf-8")
            listed = home["config"].setdefault("lovelace", {}).setdefault("dashboards", {})
            listed[path] = row | {"filename": f"{path}.yaml"}
        elif first:
            id = path.replace("-", "_")
            stored.append(row | {"id": id, "url_path": path, "require_admin": False, "show_in_sidebar": True})
            store(f"lovelace.{id}", {"config": dashboard["config"]})
    if stored:
        store("lovelace_dashboards", {"items": stored})


def listen_on_loopback(folder, config, port):
    from homeassistant.components.network import util as network

    network.async_get_source_ip = lambda _: "127.0.0.1"
    address = {"server_host": ["127.0.0.1"], "server_port": port}
    try:
        from homeassistant.components.http.config import _DEFAULT_CONFIG
    except ImportError:  # older releases take it from YAML
        config["http"] = config.get("http", {}) | address
        return
    # The YAML `http:` block is only a five-minute trial, after which the hub would listen everywhere.
    _DEFAULT_CONFIG.update(address)
    (folder / ".storage" / "http").unlink(missing_ok=True)


def log_every_failed_login():
    """The hub answers first and logs later, and logs nothing if the client has hung up by then."""
    from homeassistant.components.websocket_api import auth

    process = auth.process_wrong_login
    auth.process_wrong_login = lambda request: asyncio.shield(process(request))


def skip_waiting_for_the_disk():
    """The recorder would sync after each event. What it has written survives a killed hub all the same."""
    from homeassistant.components.recorder import util

    execute = util.execute_on_connection

    def without_syncing(connection, statement):
        execute(connection, statement.replace("synchronous=FULL", "synchronous=OFF"))

    util.execute_on_connection = without_syncing


async def allow_named_triggers(hass):
    """In 2025.12, triggers such as `light.turned_on` are a Labs feature, which an owner switches on."""
    from homeassistant.components import automation, labs

    if feature := getattr(automation, "NEW_TRIGGERS_CONDITIONS_FEATURE_FLAG", None):
        await async_setup_component(hass, "labs", {})
        hass.data[labs.LABS_DATA].data.preview_feature_status.add(("automation", feature))


async def add_entry(hass, domain):
    await async_setup_component(hass, domain, {})  # loads the entry saved by an earlier run
    if not hass.config_entries.async_entries(domain):
        flow = await hass.config_entries.flow.async_init(domain, context={"source": "user"})
        if flow["type"] == "form":
            await hass.config_entries.flow.async_configure(flow["flow_id"], {})


async def boot(args, home, first):
    write_dashboards(args.dir, home, first)
    config = write_config(args.dir, home["config"], first)
    # A real large home spreads its entities over many integrations and grows slowly; this one does neither.
    entity_platform.MAX_ENABLED_ENTITIES_PER_CONFIG_ENTRY = core._MAX_QUEUED_EVENT_DISPATCHES = 1_000_000
    # The usual 30 s would reload an integration under a later test.
    config_entries.RELOAD_AFTER_UPDATE_DELAY = 0
    hass = core.HomeAssistant(str(args.dir))
    hass.config.skip_pip = not args.install
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    hass.data["labhome"] = home["entities"]
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    if "recorder" not in args.without:
        recorder.async_initialize_recorder(hass)
    if args.install:  # these are imported even where they are never set up
        for name in ("http", "network", "tts", "camera", "stream", "assist_pipeline", "hassio", "mcp_server"):
            await async_get_integration_with_requirements(hass, name)
    listen_on_loopback(args.dir, config, args.port)
    log_every_failed_login()
    if args.fast_disk and "recorder" not in args.without:
        skip_waiting_for_the_disk()
    for name in dict.fromkeys([*COMPONENTS.split(), *config]):
        if name in args.without:
            continue
        if not await async_setup_component(hass, name, config):
            raise RuntimeError(f"could not set up {name}")
        if name == "homeassistant":
            await async_process_ha_core_config(hass, config["homeassistant"])
        if name == "recorder" and first:
            seed.backfill_states(hass, home)
    # The repair that 2025.12 opens for `listen_on_loopback` is no part of the home.
    issue_registry.async_delete_issue(hass, "http", "server_host_deprecated")
    await allow_named_triggers(hass)
    await add_entry(hass, "labhome")
    await add_entry(hass, "shopping_list")
    await hass.async_block_till_done()
    await hass.async_start()
    await hass.async_block_till_done()
    return hass


async def furnish(hass, home):
    """Do what a first start needs, and return the tokens."""
    seed.arrange(hass, home)
    if "recorder" in hass.config.components:
        seed.backfill_statistics(hass, home)
    tokens = {
        "admin_token": await seed.token(hass, "Admin", "system-admin"),
        "owner_token": await seed.token(hass, "Owner", "system-admin"),
        "user_token": await seed.token(hass, "Member", "system-users"),
    }
    # The hub puts off its writes; one that is killed must come back with the same users and places.
    registries = [module.async_get(hass) for module in rewind.REGISTRIES]
    for keeper in (*registries, hass.auth._store, hass.config_entries):
        await keeper._store._async_handle_write_data()
    return tokens


async def churn(hass, per_second):
    sensors = [
        state
        for state in hass.states.async_all("sensor")
        if state.entity_id.startswith("sensor.unit_") and state.entity_id.endswith("temperature")
    ]
    while sensors:
        for state in random.choices(sensors, k=max(1, per_second // 10)):
            hass.states.async_set(state.entity_id, f"{random.uniform(18, 25):.1f}", state.attributes)
        await asyncio.sleep(0.1)


def keep_journal(hass, path):
    journal = path.open("a", buffering=1, encoding="utf-8")

    @core.callback
    def write(event):
        row = {**event.data, "context": event.context.id, "user_id": event.context.user_id}
        journal.write(json.dumps(row, default=str) + "\n")

    hass.bus.async_listen("call_service", write)


async def main(args):
    ready, saved = args.dir / "hub.json", args.dir / "tokens.json"
    first = not saved.exists()
    ready.unlink(missing_ok=True)
    shutil.copytree(HERE / "custom_components", args.dir / "custom_components", dirs_exist_ok=True)
    home = read_yaml(args.home)
    if args.extra:
        home = merged(home, read_yaml(args.extra))
        specs = {}
        for spec in home["entities"]:  # one named twice is amended
            specs[spec["id"]] = specs.get(spec["id"], {}) | spec
        home["entities"] = list(specs.values())
    home["entities"] += seed.padding(args.pad)
    hass = await boot(args, home, first)
    if first:
        saved.write_text(json.dumps(await furnish(hass, home)))
    if args.builtin_mcp:
        await add_entry(hass, "mcp_server")
    if "recorder" in hass.config.components:
        await recorder.get_instance(hass).async_block_till_done()
    rewind.register(hass)
    keep_journal(hass, args.dir / "calls.jsonl")
    gc.freeze()
    gc.enable()
    if args.churn:
        hass.async_create_background_task(churn(hass, args.churn), "churn")
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        hass.loop.add_signal_handler(number, stop.set)
    details = {"url": f"http://127.0.0.1:{args.port}", "pid": os.getpid(), **json.loads(saved.read_text())}
    ready.write_text(json.dumps(details))
    print(f"ready: {len(hass.states.async_all())} entities; see {ready}", flush=True)
    if not args.install:
        await stop.wait()
    ready.unlink()
    await hass.async_stop()


def die_with_parent():
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="config folder; reuse it to restart the same hub")
    parser.add_argument("--port", type=int, default=18123)
    parser.add_argument("--home", type=Path, default=HERE.parent / "home.yaml")
    parser.add_argument("--extra", type=Path, help="a home file to merge over --home")
    parser.add_argument("--without", action="append", default=[], help="leave this component out")
    parser.add_argument("--pad", type=int, default=0, help="add this many generated entities")
    parser.add_argument("--churn", type=int, default=0, help="state changes a second among the generated sensors")
    parser.add_argument("--builtin-mcp", action="store_true", help="also serve Home Assistant's own /api/mcp")
    parser.add_argument("--fast-disk", action="store_true", help="do not sync the recorder's file")
    parser.add_argument("--tethered", action="store_true", help="end when standard input closes")
    parser.add_argument("--install", action="store_true", help="fetch what the components need, start once and end")
    args = parser.parse_args()
    args.dir = args.dir.resolve()
    if "recorder" in args.without:
        args.without += NEED_RECORDER
    return args


if __name__ == "__main__":
    gc.disable()  # start-up makes a great many objects and next to no garbage
    arguments = parse_arguments()
    logging.basicConfig(level=logging.WARNING)
    for noisy in ("homeassistant.components.camera.img_util", "haffmpeg.core", "haffmpeg.tools"):
        logging.getLogger(noisy).disabled = True
    if arguments.tethered:
        threading.Thread(target=die_with_parent, daemon=True).start()
    try:
        asyncio.run(main(arguments))
    except Exception:
        logging.exception("the hub did not start")
        os._exit(1)  # the recorder's thread would keep the process alive
    os._exit(0)
