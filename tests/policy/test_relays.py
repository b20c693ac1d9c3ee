import pytest

from ambient_bridge.home.home import Home
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.policy.relays import likely_relays
from tests.policy.house import thing


def device(id, **more):
    return thing(id, more.pop("kind", id.partition(".")[0]), **more)


@pytest.mark.parametrize(
    ("id", "kind"),
    [
        ("switch.garage_door_opener", "gate"),
        ("switch.garage_opener", "gate"),
        ("light.side_gate_relay", "gate"),
        ("button.open_drive_gate", "gate"),
        ("switch.lobby_door_strike", "lock"),
        ("button.intercom_buzzer", "lock"),
        ("button.unlock_shed_door", "lock"),
        ("switch.turoffner", "lock"),
        ("switch.mains_water_valve", "valve"),
        ("switch.yard_siren", "siren"),
    ],
)
def test_a_name_that_says_what_it_works_is_pointed_out(id, kind):
    assert likely_relays(Home([device(id)])) == {id: kind}


@pytest.mark.parametrize(
    "id",
    [
        *("switch.garage", "switch.back_door", "switch.garage_relay", "switch.boiler_relay", "light.gate"),
        *("switch.garage_switch_port_7", "switch.gate_camera_poe", "switch.garage_door_socket"),
        *("light.garage_door_opener", "switch.gate_opener_lamp", "switch.door_buzzer_mute", "switch.gate_open"),
        *("switch.purifier_buzzer", "switch.lightning_strike", "switch.kettle_child_lock", "button.laptop_lock"),
        *("button.show_gate", "switch.window_opener", "switch.radiator_valve", "switch.siren_on_motion"),
    ],
)
def test_a_place_or_a_word_in_passing_is_no_evidence(id):
    assert likely_relays(Home([device(id)])) == {}


def test_a_setting_is_no_relay():
    assert likely_relays(Home([device("switch.gate_opener_eco", category="config")])) == {}


def test_a_switch_beside_a_garage_doors_contact_is_pointed_out():
    contacts = [
        device(f"binary_sensor.{what}", kind="sensor", device_class=what, device_id=what)
        for what in ("garage_door", "door")
    ]
    others = [device("light.channel_2", device_id="garage_door"), device("switch.ice_maker", device_id="door")]
    home = Home([*contacts, *others, device("switch.channel_1", device_id="garage_door")])
    assert likely_relays(home) == {"switch.channel_1": "gate"}


def test_a_switch_that_a_guarded_entity_drives_to_open_is_pointed_out():
    def switching(*ids):
        return (parse_script({"sequence": [{"action": "homeassistant.turn_on", "target": {"entity_id": list(ids)}}]}),)

    switches = [device(id) for id in ("switch.one", "switch.two", "switch.three", "light.drive")]
    home = Home([*switches, device("lock.shed"), device("fan.loft")])
    wiring = {
        "lock.shed": Wiring(
            actions={"unlock": switching("switch.one", "light.drive"), "lock": switching("switch.two")}
        ),
        "fan.loft": Wiring(actions={"turn_on": switching("switch.three")}),
    }
    assert likely_relays(home, wiring) == {"switch.one": "lock"}
