import pytest

from ambient_bridge.contract.answers import Paged, render
from ambient_bridge.views.batteries import low_batteries
from ambient_bridge.views.diagnosis import diagnosis
from ambient_bridge.views.findings import state_findings
from ambient_bridge.views.openings import OpeningFilter, openings
from ambient_bridge.views.outages import unavailable
from ambient_bridge.views.security import security
from ambient_bridge.views.summary import home_summary
from ambient_bridge.views.tolerance import Tolerance
from ambient_bridge.views.waiting import Condition
from tests.views.homes import home_of, said, thing

SHUT = (
    thing("lock.front", "locked"),
    thing("binary_sensor.window", "off", device_class="window"),
    thing("cover.garage", "closed", device_class="garage"),
    thing("cover.blind", "open", device_class="blind"),
    thing("alarm_control_panel.house", "armed_night"),
)


def findings(home, tolerance=None):
    return said(diagnosis(home, state_findings(home, tolerance or Tolerance()), [], Paged()))["findings"]


def test_a_house_that_is_closed_locked_and_armed_is_secure():
    assert security(home_of(*SHUT)).secure


@pytest.mark.parametrize(
    "weak",
    [
        *(thing("lock.x", s) for s in ("unlocked", "jammed", "locking", "unlocking", "open", "unavailable", "unknown")),
        *(thing("cover.x", s, device_class="gate") for s in ("open", "opening", "closing", "unavailable", "unknown")),
        *(thing("binary_sensor.x", s, device_class="door") for s in ("on", "unavailable", "unknown")),
        *(thing("alarm_control_panel.x", s) for s in ("disarmed", "arming", "pending", "triggered", "unavailable")),
        thing("binary_sensor.x", "on", device_class="lock"),
        thing("cover.x", "open", device_class="blind", original_device_class="garage"),
    ],
    ids=lambda entity: f"{entity.id}-{entity.state}",
)
def test_one_thing_that_is_open_moving_jammed_or_silent_makes_it_not_secure_and_is_named(weak):
    answer = security(home_of(*SHUT, weak))
    assert not answer.secure
    assert (answer.not_closed + answer.not_locked + answer.alarms)[0].entity_id == weak.id


def test_an_open_cover_of_no_class_is_pointed_out():
    assert security(home_of(*SHUT, thing("cover.mystery", "open"))).unjudged_covers == ["Mystery: open"]


def test_a_summary_has_only_the_sections_that_the_home_has():
    assert set(said(home_summary(home_of(thing("light.a")), Tolerance()))) == {
        *("time", "lights", "device_health", "needs_attention", "climate")
    }
    assert "climate" not in render(home_summary(home_of(thing("light.a")), Tolerance())).text


def test_every_list_of_a_summary_is_bounded_and_counts_the_rest():
    sorts = [
        ("lock", "jammed", None),
        ("light", "on", None),
        ("person", "home", None),
        ("climate", "heat", None),
        ("cover", "open", None),
        ("sensor", "20", "temperature"),
        ("binary_sensor", "on", "door"),
    ]
    home = home_of(*(thing(f"{d}.n{n}", state, device_class=c) for d, state, c in sorts for n in range(500)))
    answer = said(home_summary(home, Tolerance()))
    lists = [answer["needs_attention"], answer["lights"]["names"], answer["presence"]["home"], answer["climate"]]
    for lines in [*lists, answer["environment"]["temperature"], answer["security"]["unjudged_covers"]]:
        assert lines[-1] == f"and {500 - len(lines) + 1} more"
    guarded = answer["security"]
    assert len(guarded["not_closed"]) + len(guarded["not_locked"]) + guarded["more"] == 1000
    assert len(render(home_summary(home, Tolerance())).text) < 4000


@pytest.mark.parametrize(
    ("entity", "severity", "type"),
    [
        *((thing("binary_sensor.x", "on", device_class=c), "critical", c) for c in ("smoke", "gas", "carbon_monoxide")),
        (thing("alarm_control_panel.x", "triggered"), "critical", "alarm_triggered"),
        (thing("binary_sensor.x", "on", device_class="moisture"), "warning", "leak"),
        (thing("binary_sensor.x", "on", device_class="problem"), "warning", "problem"),
        (thing("binary_sensor.x", "off", device_class="connectivity"), "warning", "lost_connectivity"),
        (thing("binary_sensor.x", "unavailable", device_class="smoke"), "warning", "unavailable"),
        (thing("cover.x", "closing", device_class="garage"), "warning", "open_garage"),
        (thing("lock.x", "jammed"), "warning", "jammed_lock"),
        (thing("sensor.x", "20", device_class="battery", unit="%"), "warning", "low_battery"),
        (thing("binary_sensor.x", "on", device_class="window"), "info", "open"),
        (thing("sensor.x", "unknown"), "info", "unknown"),
    ],
)
def test_each_trouble_is_one_finding_of_its_severity(entity, severity, type):
    [found] = findings(home_of(*SHUT, entity))
    assert (found["severity"], found["type"], found["entity_id"], found["state"]) == (
        severity,
        type,
        entity.id,
        entity.state,
    )


def test_a_button_never_pressed_and_a_name_that_sounds_alarming_are_no_findings():
    assert findings(home_of(thing("button.x", "unknown"), thing("binary_sensor.smoke_leak", "on"))) == []


def test_a_printer_with_seventy_unavailable_entities_is_one_finding():
    home = home_of(*(thing(f"sensor.ink_{n}", "unavailable", device_id="printer") for n in range(70)))
    assert [found["message"] for found in findings(home)] == ["Laser Printer has 70 unavailable entities"]
    [row] = said(unavailable(home, Tolerance(), None, 0, Paged()))["unavailable"]
    assert (row["device"], row["count"], row["entity_ids"][-1]) == ("Laser Printer", 70, "and 65 more")


def test_a_hundred_low_batteries_do_not_push_an_outage_off_the_first_page():
    batteries = (thing(f"sensor.b{n}", "1", device_class="battery", unit="%") for n in range(100))
    assert "light.x" in [found["entity_id"] for found in findings(home_of(*batteries, thing("light.x", "unavailable")))]


def test_the_owner_can_ignore_anything_but_what_is_critical():
    home = home_of(thing("light.x", "unavailable"), thing("binary_sensor.x", "on", device_class="smoke"))
    assert [found["type"] for found in findings(home, Tolerance(ignored=("*.x",)))] == ["smoke"]


def test_only_a_percentage_or_a_flag_is_a_low_battery():
    states = {"at": "20", "empty": "0", "over": "20.5", "nan": "nan", "minus_infinity": "-inf", "gone": "unavailable"}
    home = home_of(
        *(thing(f"sensor.{name}", state, device_class="battery", unit="%") for name, state in states.items()),
        thing("sensor.volts", "3", device_class="battery", unit="V"),
        thing("sensor.battery", "5", unit="%"),
        thing("binary_sensor.flag", "on", device_class="battery"),
    )
    answer = said(low_batteries(home, Tolerance(), None, Paged()))
    assert [(row["entity_id"], row["percent"]) for row in answer["batteries"]] == [
        ("sensor.empty", 0),
        ("sensor.at", 20),
    ]
    assert ([row["entity_id"] for row in answer["low_flags"]], answer["not_reporting"]) == (["binary_sensor.flag"], 1)


def test_a_group_is_judged_itself_only_when_none_of_its_members_is():
    group = thing("binary_sensor.doors", "on", device_class="door", members=("binary_sensor.a",))
    for device_class, named in (("door", "binary_sensor.a"), (None, "binary_sensor.doors")):
        home = home_of(group, thing("binary_sensor.a", "on", device_class=device_class))
        assert [concern.entity_id for concern in security(home).not_closed] == [named]


def sensors(device_class, **states):
    for name, text in states.items():
        state, _, unit = text.partition(" ")
        yield thing(f"sensor.{name}", state, device_class=device_class, unit=unit)


def test_a_summary_lists_the_largest_readings_across_units():
    home = home_of(
        *sensors("power", a="40 W", b="900 W", c="nan W", solar="-2.5 kW", e="50000 mW", wallbox="11 kW", f="99 kW"),
        *sensors("energy", g="9000 Wh", h="10 kWh", i="1 MWh", j="1 MJ"),
        *sensors("carbon_dioxide", k="400 ppm", m="broken ppm", n="1800 ppm"),
        *sensors("temperature", o="21 °C", p="68 °F", q="22 °C", r="35 °C", s="40 °F"),
        hidden=["sensor.f"],
    )
    answer = home_summary(home, Tolerance())
    assert answer.energy["power_now"] == ["Wallbox: 11 kW", "Solar: -2.5 kW", "B: 900 W", "and 3 more"]
    assert answer.energy["meter_readings"] == ["I: 1 MWh", "H: 10 kWh", "G: 9000 Wh", "and 1 more"]
    assert answer.environment["co2"] == ["N: 1800 ppm", "K: 400 ppm", "M: broken ppm"]
    assert answer.environment["temperature"] == ["R: 35 °C", "S: 40 °F", "O: 21 °C", "and 2 more"]


def test_no_cut_list_of_a_summary_loses_its_most_telling_entry():
    crowd = [("binary_sensor", "on", "problem"), ("binary_sensor", "on", "window"), ("climate", "off", None)]
    crowd += [("lock", "unlocked", None), ("alarm_control_panel", "disarmed", None), ("light", "on", None)]
    home = home_of(
        *(thing(f"{d}.a{c}{n}", state, device_class=c, changed_at=9) for d, state, c in crowd for n in range(20)),
        thing("cover.z", "open", "Garage", device_class="garage"),
        thing("lock.z", "jammed", "Back Door"),
        thing("alarm_control_panel.z", "triggered", "Alarm"),
        thing("sensor.z", "unavailable", "Pump"),
        thing("climate.y", "heat", "Idle"),
        thing("climate.z", "heat", "Busy", attributes={"hvac_action": "heating"}),
        thing("light.z", "on", "Forgotten", changed_at=1),
    )
    answer = home_summary(home, Tolerance())
    assert answer.needs_attention[:3] == ["CRITICAL: Alarm is triggered", "Back Door is jammed", "Garage is open"]
    assert "Pump is unavailable" in answer.needs_attention
    guarded = answer.security
    assert [listed[0].name for listed in (guarded.not_closed, guarded.not_locked, guarded.alarms)] == [
        *("Garage", "Back Door", "Alarm")
    ]
    assert (answer.climate[:2], answer.lights.names[0]) == (["Busy: heat", "Idle: heat"], "Forgotten")


@pytest.mark.parametrize(
    "doubtful",
    [
        thing("cover.x", "closed", device_class="garage", attributes={"assumed_state": True}),
        thing("lock.x", "locked", wraps="switch.relay"),
        thing("alarm_control_panel.x", "armed_away", attributes={"assumed_state": True}),
    ],
    ids=lambda entity: entity.id,
)
def test_secure_says_what_is_only_assumed(doubtful):
    home = home_of(*SHUT, doubtful, thing("switch.relay", attributes={"assumed_state": True}))
    answer = security(home)
    assert (answer.secure, answer.assumed, answer.summary.count("1 only assumed")) == (True, ["X"], 1)
    assert openings(home, OpeningFilter()).assumed_closed == (["X"] if doubtful.domain == "cover" else [])
    assert "assumed" not in render(security(home_of(*SHUT))).text


def test_a_condition_takes_open_for_a_door_sensor_that_is_on():
    door = thing("binary_sensor.door", "on", device_class="door")
    assert Condition(entity_id=door.id, state="open").holds(home_of(door), door)


def test_the_summary_gives_the_setpoint_that_the_mode_follows():
    both = {"temperature": 69, "target_temp_low": 65, "target_temp_high": 75}
    home = home_of(
        thing("climate.a", "heat_cool", attributes=both | {"current_temperature": 74}),
        thing("climate.b", "heat", attributes=both | {"current_temperature": 68}),
        thing("climate.c", "heat_cool", attributes={"temperature": 69}),
    )
    assert home_summary(home, Tolerance()).climate == [
        "B: heat, 68 °C, set to 69",
        "A: heat_cool, 74 °C, set to 65-75",
        "C: heat_cool, set to 69",
    ]
