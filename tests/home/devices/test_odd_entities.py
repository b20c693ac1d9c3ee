"""Home Assistant passes on whatever an integration reports. One odd entity spoils no answer and no write."""

import json
import random
from contextlib import suppress

import pytest

from ambient_bridge.control.drafting.targets import tool_for
from ambient_bridge.errors import InvalidArgument, Unsupported
from ambient_bridge.home.actions import Action
from ambient_bridge.home.devices.controllable import Controllable
from ambient_bridge.home.devices.table import device_type, device_types
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.registries import HubInfo
from ambient_bridge.tools.catalogue import all_tools

ODD = {
    "huge": 1e308,
    "large": 2**62,
    "tiny": 1e-308,
    "negative": -7,
    "zero": 0,
    "not_a_number": "nan",
    "huge_text": "-1e308",
    "true": True,
    "list": [1e308, -1e308, 1e308],
    "nested": [[1], {"a": None}],
    "mapping": {"a": 1},
    "missing": None,
}
# With these left as they are, a device is still taken for what it is, so that its odd values are used.
DESCRIBING = {"friendly_name", "device_class", "supported_features", "supported_color_modes", "color_mode"}
DESCRIBING |= {"unit_of_measurement", "hvac_modes", "entity_id"}
ONE_OF_EACH = [
    *("light.ceiling_lights", "light.ceilings", "fan.three_speeds", "cover.living_room_window", "cover.main_garage"),
    *("valve.back_garden", "climate.hvac", "climate.both_forms", "water_heater.demo_water_heater"),
    *("humidifier.hygrostat", "media_player.walkman", "media_player.soundbar", "vacuum.demo_vacuum_0_ground_floor"),
    *("lock.main_entrance", "alarm_control_panel.security", "siren.siren", "number.volume", "select.speed"),
    *("text.text", "counter.fives", "input_number.target_humidity", "input_datetime.wake", "todo.shopping_list"),
    *("sensor.door_battery", "sensor.bedroom_temperature", "sensor.house_energy", "binary_sensor.entrance_door"),
    *("weather.demo_weather_south", "update.demo_add_on", "calendar.calendar_1", "sun.sun", "scene.evening"),
    *("script.lights_out", "automation.hallway_motion_light"),
]
VALUES = {"color": "red", "mode": "heat", "temperature_low": 60}


def make_odd(hub, value, spared, odd_states):
    states = {state["entity_id"]: state for state in hub.rest("GET", "/api/states")}
    with hub.socket() as socket:
        for entity_id in states.keys() & ONE_OF_EACH:
            old = states[entity_id]
            names = {*old["attributes"], *device_type(entity_id.partition(".")[0]).attributes} - spared
            attributes = old["attributes"] | dict.fromkeys(names, value)
            state = str(value) if odd_states else old["state"]
            socket.command("rig/report", entity_id=entity_id, state=state, attributes=attributes)
    return sorted(states.keys() & ONE_OF_EACH)


def reads(entity_ids):
    for name, tool in all_tools().items():
        if not tool.writes and not any(field.is_required() for field in tool.arguments.model_fields.values()):
            yield name, {}
    yield from [("ha_get_area", {"area": "Living Room"}), ("ha_get_floor", {"floor": "Ground Floor"})]
    yield from [("ha_get_routine", {"routine": "script.lights_out"}), ("ha_get_device", {"device": "climate.hvac"})]
    yield "ha_get_automation", {"automation": "automation.hallway_motion_light"}
    yield "ha_get_forecast", {"entity_id": "weather.demo_weather_south"}
    yield "ha_wait_for", {"entity_id": "sensor.door_battery", "above": -1, "timeout_seconds": 0}
    for entity_id in entity_ids:
        yield "ha_get_entity", {"entity_id": entity_id}
        if entity_id.startswith(("sensor.", "climate.", "light.", "number.")):
            yield "ha_domain_summary", {"domain": entity_id.partition(".")[0]}
            for name in ("ha_get_entity_history", "ha_get_statistics", "ha_find_activity_cause"):
                yield name, {"entity_id": entity_id}


def writes(home, entity_ids):
    """Each value of each device, set and stepped. The verdicts of `ha_get_entity` have planned its plain actions."""
    for entity in (home.entities[entity_id] for entity_id in entity_ids):
        tool = tool_for(entity.kind)
        for name in device_type(entity.domain).offers(entity, home.info).values:
            asked = {"action": "set", "targets": [entity.id], name: VALUES.get(name, 50), "dry_run": True}
            yield tool, asked
            if tool == "ha_control":
                yield tool, asked | {"relative": True}
    yield "ha_control", {"action": "turn_off", "area": "Living Room", "dry_run": True}
    yield "ha_run_routine", {"routine": "scene.evening", "dry_run": True}


@pytest.mark.parametrize(("odd", "everything"), [("huge", False), ("negative", False), ("huge", True), ("list", True)])
async def test_no_tool_breaks(quirky_hub, trusted, odd, everything):
    assistant = await trusted(quirky_hub)
    entity_ids = make_odd(quirky_hub, ODD[odd], set() if everything else DESCRIBING, everything)
    home = await assistant.bridge.hub.barrier()

    broken = []
    for tool, arguments in (*reads(entity_ids), *writes(home, entity_ids)):
        result = await assistant.client.call_tool(tool, arguments)
        if result.is_error and json.loads(result.content[0].text)["error"] == "internal_error":
            broken.append((tool, arguments))
    assert broken == []


@pytest.mark.parametrize("brightness", [1e308, 1000, -7, "nan", True, [1], None])
async def test_a_brightness_beyond_belief_is_left_out(hub, connect, brightness):
    hub.set_state("light.desk", "on", hub.state("light.desk")["attributes"] | {"brightness": brightness})

    lights = (await (await connect(hub)).call("ha_get_lights_on"))["lights"]

    shown = {light["entity_id"]: light.get("brightness_percent") for light in lights}
    assert (shown["light.desk"], shown["light.kitchen_ceiling"]) == (None, 71)


def odd_entity(domain, dice):
    plausible = [1, 33, 50, 100, 0.5, "heat", ["off", "heat", "heat_cool"], ["hs", "color_temp"], [255, 0, 0], "hs"]
    names = sorted(device_type(domain).attributes)
    attributes = {name: dice.choice(dice.choice([plausible, list(ODD.values())])) for name in names}
    attributes["supported_features"] = dice.choice([-1, dice.getrandbits(15)])
    state = dice.choice(["on", "off", "open", "closed", "heat", "heat_cool", "playing", "5", "1e308", "nan", "unknown"])
    return Entity(f"{domain}.odd", state, attributes)


@pytest.mark.parametrize("domain", [name for name, type in device_types().items() if isinstance(type, Controllable)])
def test_any_mix_of_odd_attributes_is_commanded_watched_and_undone_or_refused(domain):
    dice, type, info = random.Random(domain), device_type(domain), HubInfo()
    for _ in range(150):
        before, after = odd_entity(domain, dice), odd_entity(domain, dice)
        offer = type.offers(before, info)
        requests = [(action, {}) for action in offer.actions] + type.restore(after, before, info)
        for name in offer.values:
            value = VALUES.get(name) or dice.choice([0, 50, -10, 3000])
            requests += [(Action.SET, {name: value}), (Action.SET, {name: value, "relative": True})]
        changes = list(type.towards(before, after.state, after.attributes, info))
        for action, values in requests:
            with suppress(InvalidArgument, Unsupported):
                command = type.command(before, action, values, info)
                json.dumps([move.call.data for move in command.moves], allow_nan=False)
                changes.append(command.change)
        assert all(change.goal.reached(after) in (True, False) for change in changes if change.goal)
