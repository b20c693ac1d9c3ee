"""Record the demo home from the rig: `python -m tests.realhub.record_demo`.

The hub's replies are kept as they came, less the rig's traps and clutter, its secrets and its paths.
"""

import itertools
import json
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml

from tests.realhub.install import install
from tests.realhub.process import RealHub

HERE = Path(__file__).parent
RECORDING = HERE.parents[1] / "src" / "ambient_bridge" / "demo" / "recording.json"
HOME = yaml.safe_load((HERE / "home.yaml").read_text(encoding="utf-8"))
TRAPS = {
    "light.note", "light.cellar", "lock.side_gate", "lock.workshop", "lock.safe", "sensor.phone_location",
    "sensor.feed_address", "switch.disabled_plug",
}  # fmt: skip
FROM_CONFIG = """group.appliances group.everything switch.kitchen_plugs cover.all_covers light.ceilings scene.evening
    scene.welcome script.lights_out script.let_in script.good_morning script.anything automation.hallway_motion_light
    automation.party_mode_opens_the_door automation.no_id_and_a_missing_light input_boolean.guest_mode
    input_boolean.open_sesame input_select.house_mode input_number.target_humidity todo.shopping_list sun.sun"""
# Devices of Home Assistant's demo integration: the ID and name that each has in the demo home.
BORROWED = {
    "climate.hvac": ("climate.hvac", "Air Conditioner"),
    "climate.ecobee": ("climate.ecobee", "Bedroom Thermostat"),
    "light.ceiling_lights": ("light.ceiling_lights", "Living Room Lights"),
    "media_player.living_room": ("media_player.living_room", "Living Room TV"),
    "alarm_control_panel.security": ("alarm_control_panel.security", "Alarm"),
    "valve.front_garden": ("valve.front_garden", "Garden Tap"),
    "humidifier.humidifier": ("humidifier.humidifier", "Humidifier"),
    "siren.siren": ("siren.siren", "Siren"),
    "button.push": ("button.chime", "Chime"),
    "number.volume": ("number.chime_volume", "Chime Volume"),
    "notify.notifier": ("notify.notifier", "Family Notices"),
    "sensor.outside_humidity": ("sensor.outside_humidity", "Outside Humidity"),
    "lawn_mower.my_lawn_mower": ("lawn_mower.mower", "Mower"),
    "vacuum.demo_vacuum_0_ground_floor": ("vacuum.robot", "Robot Vacuum"),
    "water_heater.demo_water_heater_celsius": ("water_heater.boiler", "Boiler"),
    "weather.demo_weather_south": ("weather.home", "Weather"),
    "calendar.calendar_1": ("calendar.household", "Household"),
    "camera.demo_camera_png": ("camera.garden", "Garden Camera"),
}
UNWANTED = (
    "access_token", "entity_picture", "media_content", "media_duration", "media_position", "app_name", "attribution",
    "message", "all_day", "start_time", "end_time", "location", "description",
)  # fmt: skip
AMENDED = {
    "alarm_control_panel.security": {"code_format": None, "code_arm_required": False},
    "media_player.living_room": {"media_title": "Nature documentary", "volume_level": 0.3},
}
QUIETED = {"siren.siren": "off", "valve.front_garden": "closed", "camera.demo_camera_png": "idle"}
KEPT = sorted({spec["id"] for spec in HOME["entities"]} - TRAPS | {*FROM_CONFIG.split(), *BORROWED})
SEEN_MINUTES_AGO = 12


def live_a_little(hub):
    """Give the home a dashboard, a shopping list and one automation run to explain."""
    grid = {"type": "grid", "stat_energy_from": "sensor.house_energy", "cost_adjustment_day": 0}
    hub.command(
        "energy/save_prefs", energy_sources=[grid], device_consumption=[{"stat_consumption": "sensor.freezer_energy"}]
    )
    for item in ("Coffee beans", "Batteries for the door sensor"):
        hub.call("todo.add_item", entity_id="todo.shopping_list", item=item)
    hub.call("valve.close_valve", entity_id="valve.front_garden")
    for entity_id, entry in hub.command("config/entity_registry/get_entries", entity_ids=list(BORROWED)).items():
        name = BORROWED[entity_id][1]
        if entry and entry["device_id"]:
            hub.command("config/device_registry/update", device_id=entry["device_id"], name_by_user=name)
        elif entry:
            hub.update_entity(entity_id, name=name)
    began = time.time()
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    hub.set_state("binary_sensor.hallway_motion", "off")
    while len(logbook := hub.command("logbook/get_events", start_time=iso(began))) < 4:
        pass
    return began, [row for row in logbook if row.get("entity_id") in KEPT]


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def tidy_history(rows, began):
    """The rig was born a moment ago; the demo home has stood for days."""
    older = [row for row in rows if row["lu"] < began - 600] or [[row for row in rows if row["lu"] < began][-1]]
    settled = [row for row in rows if row["lu"] < began][-1] | {"lu": began - 1800}
    rows = [older[0] | {"lu": began - 9 * 86400}, *older[1:], settled, *(row for row in rows if row["lu"] >= began)]
    runs = itertools.groupby(rows, key=lambda row: row["s"])
    return [[next(run)["lu"], state] for state, run in runs]


def record_states(hub, began):
    past = hub.command("history/history_during_period", start_time=iso(began - 5 * 86400), entity_ids=KEPT)
    states = {}
    for entity_id in KEPT:
        state = hub.state(entity_id)
        attributes = {key: value for key, value in state["attributes"].items() if not key.startswith(UNWANTED)}
        if entity_id in BORROWED:
            attributes["friendly_name"] = BORROWED[entity_id][1]
        history = tidy_history(past[entity_id], began)
        if entity_id in QUIETED:
            history = [[history[0][0], QUIETED[entity_id]]]
        attributes |= AMENDED.get(entity_id, {}) | ({"is_closed": True} if entity_id.startswith("valve.") else {})
        states[entity_id] = {"attributes": attributes, "context": state["context"], "history": history}
    return states


def record_routines(hub):
    configs = {
        entity_id: hub.command(f"{domain}/config", entity_id=entity_id)["config"]
        for entity_id in KEPT
        if (domain := entity_id.split(".")[0]) in ("automation", "script")
    }
    scenes = {
        f"scene.{s['id']}": hub.rest("GET", f"/api/config/scene/config/{s['id']}") for s in HOME["config"]["scene"]
    }
    return configs | scenes


def record(hub):
    began, logbook = live_a_little(hub)
    states = record_states(hub, began)
    entries = {k: e for k, e in hub.command("config/entity_registry/get_entries", entity_ids=KEPT).items() if e}
    devices = {entry["device_id"] for entry in entries.values()}
    domains = {entity_id.split(".")[0] for entity_id in KEPT} | {"homeassistant", "logbook", "persistent_notification"}
    config = hub.command("get_config")
    config |= {"config_dir": "/config", "allowlist_external_dirs": [], "whitelist_external_dirs": []}
    config["components"] = sorted(name for name in config["components"] if "." not in name)
    shapes = {spec["id"]: spec["statistics"] for spec in HOME["entities"] if "statistics" in spec}
    forecast = hub.call(
        "weather.get_forecasts", entity_id="weather.demo_weather_south", type="daily", return_response=True
    )
    whole = ["config/area_registry/list", "config/floor_registry/list", "config/label_registry/list"]
    whole += ["config_entries/get", "repairs/list_issues", "energy/get_prefs"]
    return {
        "recorded_at": began + SEEN_MINUTES_AGO * 60,
        "states": states,
        "entries": entries,
        "routines": record_routines(hub),
        "logbook": logbook,
        "traces": [
            hub.command("trace/get", domain="automation", item_id=run["item_id"], run_id=run["run_id"])
            for run in hub.command("trace/list", domain="automation")
        ],
        "services": {
            name: sorted(rows) for name, rows in sorted(hub.command("get_services").items()) if name in domains
        },
        "statistics": {
            row["statistic_id"]: {"shape": shapes[row["statistic_id"]], "metadata": row}
            for row in hub.command("recorder/list_statistic_ids")
            if row["statistic_id"] in shapes
        },
        "forecast": forecast["response"]["weather.demo_weather_south"]["forecast"],
        "todo": hub.command("todo/item/list", entity_id="todo.shopping_list")["items"],
        "replies": {command: hub.command(command) for command in whole}
        | {
            "get_config": config,
            "config/device_registry/list": [
                d for d in hub.command("config/device_registry/list") if d["id"] in devices
            ],
            "system_log/list": [row for row in hub.command("system_log/list") if row["name"] == "demo.garden"],
        },
    }


def lines(value, depth=0):
    """JSON with one entity, row or reply on a line."""
    rows_of_objects = isinstance(value, list) and value and isinstance(value[0], dict)
    if not (rows_of_objects and depth <= 2) and not (isinstance(value, dict) and depth <= 1):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict):
        rows, ends = [f"{json.dumps(key)}: {lines(item, depth + 1)}" for key, item in value.items()], "{}"
    else:
        rows, ends = [json.dumps(item, ensure_ascii=False) for item in value], "[]"
    indent = "\n" + " " * depth
    return ends[0] + ",".join(f"{indent} {row}" for row in rows) + indent + ends[1]


def main():
    install()
    with tempfile.TemporaryDirectory() as folder:
        hub = RealHub(Path(folder), home=(HERE / "demo.yaml").read_text(encoding="utf-8")).start()
        try:
            hub.call("system_log.write", logger="demo.garden", level="warning", message="Pond Light did not answer")
            text = lines(record(hub))
        finally:
            hub.kill()
    for old, (new, _) in BORROWED.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    RECORDING.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
