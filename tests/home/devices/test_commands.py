"""Every kind's actions and values on the real hub: the exact calls, the outcome, and the state that follows."""

from typing import NamedTuple

import pytest

from ambient_bridge.control.drafting.targets import tool_for
from tests.realhub.install import OLDER_HUB


class Case(NamedTuple):
    action: str
    values: dict
    calls: dict
    """Data by service, in order."""
    then: dict
    outcome: str = "verified"


def case(action, values, calls, outcome="verified", **then):
    return Case(action, values, calls, then, outcome)


def plain(action, service, outcome="verified", **then):
    return Case(action, {}, {service: {}}, then, outcome)


def step(**values):
    return values | {"relative": True}


def sets(value, service, data, state):
    return case("set", {"value": value}, {service: data}, state=state)


JOURNEYS = {
    "light.bed_light": [
        case("set", {"brightness_percent": 40}, {"turn_on": {"brightness_pct": 40}}, state="on", brightness=102),
        case("set", step(brightness_percent=1), {"turn_on": {"brightness_pct": 41}}, brightness=105),
        case("set", {"brightness_percent": 41}, {"turn_on": {"brightness_pct": 41}}, "unchanged", brightness=105),
        case("set", step(brightness_percent=90), {"turn_on": {"brightness_pct": 100}}, brightness=255),
        case("set", {"brightness_percent": 0.2}, {"turn_on": {"brightness_pct": 1}}, brightness=3),
        case("set", {"color": "Dark Orange"}, {"turn_on": {"rgb_color": [255, 140, 0]}}, color_mode="hs"),
        case("set", {"color": "#008"}, {"turn_on": {"rgb_color": [0, 0, 136]}}, rgb_color=[0, 0, 255]),
        case(
            "turn_on",
            {"color_temperature_kelvin": 3000},
            {"turn_on": {"color_temp_kelvin": 3000}},
            color_temp_kelvin=3000,
        ),
        case("set", {"effect": "OFF"}, {"turn_on": {"effect": "off"}}, effect="off"),
        case("set", {"brightness_percent": 0}, {"turn_off": {}}, state="off"),
        plain("turn_off", "turn_off", "unchanged", state="off"),
        plain("toggle", "turn_on", state="on"),
    ],
    "switch.coffee_maker": [
        case("pulse", {}, {"turn_on": {}, "turn_off": {}}, state="off"),
        plain("turn_on", "turn_on", state="on"),
        plain("toggle", "turn_off", state="off"),
    ],
    "fan.living_room_fan": [
        case("set", {"speed_percent": 50}, {"turn_on": {"percentage": 50}}, state="on", percentage=50),
        case("set", step(speed_percent=30), {"set_percentage": {"percentage": 80}}, percentage=80),
        case("turn_on", {"preset": "Sleep"}, {"set_preset_mode": {"preset_mode": "sleep"}}, preset_mode="sleep"),
        case("set", {"speed_percent": 0}, {"turn_off": {}}, state="off"),
        plain("toggle", "turn_on", state="on"),
    ],
    "cover.bedroom_blind": [
        case("set", {"position": 30}, {"set_cover_position": {"position": 30}}, current_position=30),
        case("set", step(position=-10), {"set_cover_position": {"position": 20}}, current_position=20),
        plain("toggle", "close_cover", state="closed"),
        case("open", {"position": 60}, {"set_cover_position": {"position": 60}}, current_position=60),
        plain("open", "open_cover", current_position=100),
        plain("stop", "stop_cover", "unchanged"),
    ],
    "cover.living_room_window": [
        case("set", {"tilt": 60}, {"set_cover_tilt_position": {"tilt_position": 60}}, current_tilt_position=60)
    ],
    "cover.pergola_roof": [plain("open", "open_cover_tilt", "unchanged", current_tilt_position=60)],
    "climate.hvac": [
        case("set", {"temperature": 19.5}, {"set_temperature": {"temperature": 19.5}}, temperature=19.5),
        case("set", step(temperature=-1), {"set_temperature": {"temperature": 18.5}}, temperature=18.5),
        case(
            "set",
            {"temperature": 68, "temperature_unit": "F"},
            {"set_temperature": {"temperature": 20}},
            temperature=20,
        ),
        case(
            "set", step(temperature=9, temperature_unit="F"), {"set_temperature": {"temperature": 25}}, temperature=25
        ),
        case(
            "turn_on",
            {"mode": "Heat", "humidity": 45, "fan_mode": "auto low"},
            {
                "set_hvac_mode": {"hvac_mode": "heat"},
                "set_humidity": {"humidity": 45},
                "set_fan_mode": {"fan_mode": "auto_low"},
            },
            state="heat",
            humidity=45,
            fan_mode="auto_low",
        ),
        plain("turn_off", "turn_off", state="off"),
        plain("toggle", "turn_on", state="heat"),
        case("set", {"mode": "off"}, {"set_hvac_mode": {"hvac_mode": "off"}}, state="off"),
    ],
    "climate.ecobee": [
        case(
            "set",
            {"temperature_low": 19},
            {"set_temperature": {"target_temp_low": 19, "target_temp_high": 24}},
            target_temp_low=19,
            target_temp_high=24,
        ),
        case("set", {"preset": "eco"}, {"set_preset_mode": {"preset_mode": "eco"}}, preset_mode="eco"),
    ],
    "water_heater.demo_water_heater_celsius": [
        case("set", {"temperature": 50}, {"set_temperature": {"temperature": 50}}, temperature=50),
        case("set", {"mode": "heat pump"}, {"set_operation_mode": {"operation_mode": "heat_pump"}}, state="heat_pump"),
        plain("turn_off", "turn_off", state="off"),
        plain("turn_on", "turn_on", state="eco"),
    ],
    "humidifier.hygrostat": [
        plain("turn_off", "turn_off", state="off"),
        case(
            "turn_on",
            {"humidity": 55, "mode": "eco"},
            {"turn_on": {}, "set_mode": {"mode": "eco"}, "set_humidity": {"humidity": 55}},
            state="on",
            humidity=55,
            mode="eco",
        ),
    ],
    "media_player.walkman": [
        plain("pause", "media_pause", state="paused"),
        case("play", {"volume_percent": 35}, {"volume_set": {"volume_level": 0.35}, "media_play": {}}, state="playing"),
        case("set", step(volume_percent=-6), {"volume_set": {"volume_level": 0.29}}, volume_level=0.29),
        plain("next", "media_next_track", media_track=2),
        plain("previous", "media_previous_track", media_track=1),
        case("mute", {}, {"volume_mute": {"is_volume_muted": True}}, is_volume_muted=True),
        case("unmute", {}, {"volume_mute": {"is_volume_muted": False}}, is_volume_muted=False),
        plain("stop", "media_stop", state="off"),
        plain("turn_on", "turn_on", state="playing"),
        plain("toggle", "turn_off", state="off"),
    ],
    "media_player.lounge_room": [
        case("set", {"source": "YouTube"}, {"select_source": {"source": "youtube"}}, source="youtube")
    ],
    "vacuum.demo_vacuum_0_ground_floor": [
        case("start", {"fan_mode": "max"}, {"start": {}, "set_fan_speed": {"fan_speed": "max"}}, state="cleaning"),
        plain("pause", "pause", state="paused"),
        plain("stop", "stop", state="idle"),
        plain("dock", "return_to_base", "in_progress", state="returning"),
    ],
    "input_boolean.guest_mode": [plain("toggle", "turn_on", state="on")],
    "input_number.target_humidity": [
        sets(45, "set_value", {"value": 45}, "45.0"),
        case("set", step(value="-2.5"), {"set_value": {"value": 42.5}}, state="42.5"),
    ],
    "input_select.house_mode": [sets("night", "select_option", {"option": "Night"}, "Night")],
    "number.temperature_setting": [
        case("set", {"value": 77, "temperature_unit": "F"}, {"set_value": {"value": 25}}, state="25.0")
    ],
    "select.speed": [sets("Light Speed", "select_option", {"option": "light_speed"}, "light_speed")],
    "text.text": [sets("Grüße", "set_value", {"value": "Grüße"}, "Grüße")],
    "date.date": [sets("2027-03-01", "set_value", {"date": "2027-03-01"}, "2027-03-01")],
    "time.time": [sets("7:30", "set_value", {"time": "07:30:00"}, "07:30:00")],
    "datetime.date_and_time": [
        sets("2027-03-01 08:00", "set_value", {"datetime": "2027-03-01T07:00:00+00:00"}, "2027-03-01T07:00:00+00:00")
    ],
    "remote.remote_one": [plain("turn_on", "turn_on", state="on")],
    "lock.main_entrance": [plain("unlock", "unlock", state="unlocked"), plain("lock", "lock", state="locked")],
    "lock.openable_lock": [plain("open", "open", state="open")],
    "lock.workshop": [plain("unlock", "unlock", "failed", state="jammed")],
    "cover.main_garage": [
        plain("open", "open_cover", state="open"),
        case("set", {"position": 40}, {"set_cover_position": {"position": 40}}, current_position=40),
        plain("close", "close_cover", state="closed"),
    ],
    "switch.garage_relay": [plain("turn_on", "turn_on", state="on")],
    "valve.back_garden": [case("set", {"position": 60}, {"set_valve_position": {"position": 60}}, current_position=60)],
    "valve.orchard": [plain("open", "open_valve", state="open")],
    "siren.siren": [
        case("pulse", {}, {"turn_off": {}, "turn_on": {}}, state="on"),
        plain("turn_off", "turn_off", state="off"),
    ],
}


async def follow(assistant, hub, new_calls, entity_id, cases):
    home = await assistant.bridge.hub.barrier()
    tool, domain = tool_for(home.entities[entity_id].kind), entity_id.partition(".")[0]
    for one in cases:
        report = await assistant.call(tool, action=one.action, targets=[entity_id], **one.values)
        told = f"{entity_id} {one.action} {one.values}: {report['summary']}"
        expected = [(f"{domain}.{service}", {"entity_id": entity_id, **data}) for service, data in one.calls.items()]
        assert [call for call in new_calls(hub) if call[1].get("entity_id") == entity_id] == expected, told
        assert report["effects"][0]["outcome"] == one.outcome, told
        state = hub.state(entity_id)
        now = state["attributes"] | {"state": state["state"]}
        assert {key: now.get(key) for key in one.then} == one.then, told


@pytest.mark.parametrize("entity_id", JOURNEYS)
async def test_a_device_takes_its_actions_and_values(hub, trusted, new_calls, entity_id):
    if OLDER_HUB and entity_id in ("cover.living_room_window", "cover.pergola_roof", "remote.remote_one"):
        pytest.skip("the demo of an older Home Assistant has no remote, and its tilting covers have no class")
    await follow(await trusted(hub), hub, new_calls, entity_id, JOURNEYS[entity_id])


async def test_the_other_helpers_take_their_values(hub, trusted, new_calls):
    for domain, settings in {"counter": {"restore": False}, "timer": {}, "input_text": {}, "input_button": {}}.items():
        hub.command(f"{domain}/create", name="Mine", **settings)
    assistant = await trusted(hub)
    journeys = {
        "counter.mine": [case("set", step(value=3), {"set_value": {"value": 3}}, state="3")],
        "input_text.mine": [sets("007", "set_value", {"value": "007"}, "007")],
        "timer.mine": [
            case("start", {"value": 600}, {"start": {"duration": "0:10:00"}}, state="active"),
            case("set", {"value": "1:30:00"}, {"start": {"duration": "1:30:00"}}, duration="1:30:00"),
            plain("pause", "pause", state="paused"),
            plain("stop", "cancel", state="idle"),
        ],
    }
    for entity_id, cases in journeys.items():
        await follow(assistant, hub, new_calls, entity_id, cases)
    for button, outcome in {"input_button.mine": "verified", "button.push": "unverified"}.items():
        assert (await assistant.call("ha_run_routine", routine=button))["effects"][0]["outcome"] == outcome
        assert new_calls(hub)[0] == (f"{button.partition('.')[0]}.press", {"entity_id": button})


async def test_a_date_and_time_helper_is_made_and_set_in_the_homes_time(quirky_hub, trusted, new_calls):
    assistant = await trusted(quirky_hub)
    await assistant.call("ha_edit_helper", action="create", name="Mine", type="datetime")
    quirky_hub.forget_calls()
    local = "2027-07-01 10:00:00"
    for entity_id, one in {
        "input_datetime.wake": sets("06:45", "set_datetime", {"time": "06:45:00"}, "06:45:00"),
        "input_datetime.mine": sets("2027-07-01T08:00Z", "set_datetime", {"datetime": local}, local),
    }.items():
        await follow(assistant, quirky_hub, new_calls, entity_id, [one])


async def test_a_fahrenheit_home_is_commanded_and_limited_in_its_own_unit(quirky_hub, connect, new_calls):
    hub, assistant = quirky_hub, await connect(quirky_hub)
    hub.forget_calls()

    def warms(values, to, shown):
        return case("set", values, {"set_temperature": {"temperature": to}}, temperature=shown)

    cases = [
        warms({"temperature": 72}, 72, 72),
        warms({"temperature": 21, "temperature_unit": "C"}, 69.8, 70),
        warms(step(temperature=5, temperature_unit="C"), 79, 79),
        warms({"temperature": 28, "temperature_unit": "C"}, 82.4, 82),
    ]
    await follow(assistant, hub, new_calls, "climate.hvac", cases)
    too_warm = await assistant.call("ha_control", action="set", targets=["climate.hvac"], temperature=83)
    meant_celsius = await assistant.error("ha_control", action="set", targets=["climate.hvac"], temperature=21)
    assert too_warm["decision"] == "deny"
    assert "from 45 up to 95 °F" in meant_celsius["message"]
    assert new_calls(hub) == []


async def test_an_alarm_takes_its_code_from_the_owner(hub, connect, new_calls):
    assistant, alarm = await connect(hub), "alarm_control_panel.security"
    for action, state in {"arm_away": "arming", "disarm": "disarmed"}.items():
        asked = await assistant.call("ha_control_access", action=action, targets=[alarm])
        assert (asked["status"], new_calls(hub)) == ("pending", [])
        done = await assistant.approve(asked, codes={alarm: "1234"})
        assert new_calls(hub) == [(f"alarm_control_panel.alarm_{action}", {"entity_id": alarm, "code": "1234"})]
        assert done["effects"][0]["outcome"] == ("in_progress" if state == "arming" else "verified")
        assert hub.state(alarm)["state"] == state


async def test_arming_less_than_now_asks_like_disarming(hub, connect):
    alarm = "alarm_control_panel.security"
    assistant = await connect(hub, device_codes={alarm: "1234"})
    for state, action, service, decision in [
        ("disarmed", "arm_home", "alarm_arm_home", "allow"),
        ("armed_home", "arm_night", "alarm_arm_night", "allow"),
        ("armed_away", "arm_home", "alarm_arm_home", "confirm_required"),
        ("armed_away", "arm_night", "alarm_arm_night", "confirm_required"),
        ("triggered", "arm_away", "alarm_arm_away", "confirm_required"),
    ]:
        hub.set_state(alarm, state)
        plan = await assistant.call("ha_control_access", action=action, targets=[alarm], dry_run=True)
        assert (plan["decision"], plan["calls"][0]["service"]) == (decision, f"alarm_control_panel.{service}")


async def test_a_device_with_an_assumed_state_is_never_claimed_verified(hub, trusted):
    hub.set_state("switch.coffee_maker", "off", {"assumed_state": True})
    report = await (await trusted(hub)).call("ha_control", action="turn_on", targets=["switch.coffee_maker"])
    assert (report["effects"][0]["outcome"], hub.state("switch.coffee_maker")["state"]) == ("unverified", "on")


async def test_what_a_device_does_not_take_is_refused_with_the_cause(hub, trusted, new_calls):
    assistant = await trusted(hub)
    for entity_id, action, values, code, words in [
        ("light.hallway", "set", {"color": "red"}, "unsupported", "It takes: brightness_percent"),
        ("light.hallway", "open", {}, "unsupported", "turn_on"),
        ("light.hallway", "set", {}, "invalid_argument", "needs a value"),
        ("light.hallway", "set", {"brightness_percent": 101}, "invalid_argument", "up to 100"),
        ("light.hallway", "turn_off", {"brightness_percent": 5}, "invalid_argument", "takes no values"),
        ("light.bed_light", "set", {"color": "warm white"}, "invalid_argument", "color_temperature_kelvin"),
        ("light.bed_light", "set", {"color": "red", "color_temperature_kelvin": 3000}, "invalid_argument", "not both"),
        ("light.bed_light", "set", step(color_temperature_kelvin=100), "invalid_argument", "nothing to step from"),
        ("fan.preset_only_limited_fan", "set", {"speed_percent": 10}, "unsupported", "preset"),
        ("cover.bedroom_blind", "close", step(position=10), "invalid_argument", "either way"),
        ("climate.hvac", "set", {"mode": "turbo"}, "invalid_argument", "fan_only"),
        ("climate.ecobee", "set", {"temperature": 20}, "unsupported", "temperature_low"),
        ("climate.ecobee", "set", {"temperature_low": 30}, "invalid_argument", "above temperature_high"),
        ("number.volume", "set", {"value": "nan"}, "invalid_argument", "must be a number"),
        ("text.password", "set", {"value": "new"}, "unsupported", "can only be read"),
        ("text.text_with_1_to_5_characters", "set", {"value": "too long"}, "invalid_argument", "1 to 5"),
        ("date.date", "set", {"value": "1/2/27"}, "invalid_argument", "YYYY-MM-DD"),
        ("datetime.date_and_time", "set", {"value": "2027-10-31 02:30"}, "invalid_argument", "clocks change"),
    ]:
        error = await assistant.error("ha_control", action=action, targets=[entity_id], **values)
        assert error["error"] == code and words in error["message"] + error["hint"], error
    assert new_calls(hub) == []
