from dataclasses import replace

import pytest
import yaml

from ambient_bridge.home.kinds import Kind
from ambient_bridge.home.registries import Area
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.syntax.routines import parse_script
from ambient_bridge.policy.relays import find_relays, likely_relays
from tests.planner.paper_home import PaperHome, entity

RELAY = "switch.shelly_1_channel_0"
CONTACT = "binary_sensor.input"
ON, OFF = (f"{{action: switch.turn_{way}, entity_id: {RELAY}}}" for way in ("on", "off"))
PULSE = f"{ON}, {{delay: {{milliseconds: 500}}}}, {OFF}"
PRESS = "{action: button.press, entity_id: button.rela_2}"
IS_OPEN = f"{{condition: state, entity_id: {CONTACT}, state: 'on'}}"
NO_RELAYS = [
    replace(entity("light.channel_2"), name="Channel 2"),
    entity("switch.gate_lights"),
    entity("switch.garagenlicht"),
    entity("switch.port_4_poe"),
    entity("switch.socket_class", device_class="outlet"),
    entity("switch.eco", category="config"),
    entity("button.again", device_class="restart"),
]


def contact(device_class="garage_door", id=CONTACT, **fields):
    return entity(id, device_class=device_class, **fields)


def found(*entities, treat_as=None, **definitions):
    paper = PaperHome(entities=entities, **definitions)
    paper.home.areas = {"shed": Area("shed", "Shed")}
    return {relay.entity_id: relay for relay in find_relays(paper.home, paper.configuration, treat_as or {})}


def opening(steps):
    return Wiring(actions={"open_cover": (parse_script(yaml.safe_load(f"sequence: [{steps}]")),)})


@pytest.mark.parametrize(
    "id", ["switch.garage_door_opener", "light.side_gate_relay", "button.unlock_shed_door", "switch.yard_siren"]
)
def test_a_name_alone_is_no_evidence(id):
    assert found(entity(id, area_id="shed"), contact("door", area_id="shed")) == {}


@pytest.mark.parametrize(("device_class", "kind"), [("garage_door", "gate"), ("opening", "gate"), ("door", "lock")])
def test_only_the_relay_on_the_device_of_a_contact_is_found(device_class, kind):
    others = [replace(other, device_id="a") for other in NO_RELAYS[1:]]
    [relay] = found(contact(device_class, device_id="a"), entity(RELAY, device_id="a"), *others).values()
    assert (relay.entity_id, relay.kind) == (RELAY, kind)
    assert relay.evidence == f"It is on the same device as the contact “{CONTACT}”."


@pytest.mark.parametrize("part", [entity("number.setpoint"), entity("sensor.inside", device_class="temperature")])
def test_an_appliance_with_a_door_has_no_relay(part):
    appliance = [contact("door"), entity("switch.rapid"), part]
    assert found(*(replace(each, device_id="a") for each in appliance)) == {}


def test_only_a_bare_switch_or_button_in_the_area_of_a_garage_door_is_found():
    others = [
        *NO_RELAYS,
        entity("switch.metered", device_id="plug"),
        entity("sensor.watts", device_class="power", device_id="plug", category="diagnostic"),
        entity("switch.behind_a_bulb"),
        entity("light.bulb", wraps="switch.behind_a_bulb"),
    ]
    in_the_shed = [
        replace(each, area_id="shed") for each in (contact(), entity(RELAY), entity("button.rela_2"), *others)
    ]
    relays = found(*in_the_shed, entity("switch.elsewhere"))
    assert set(relays) == {RELAY, "button.rela_2"}
    assert relays[RELAY].evidence.startswith(f"It is in Shed with the garage door contact “{CONTACT}”")


@pytest.mark.parametrize(
    ("more", "wiring", "expected"),
    [
        ([entity("cover.door", area_id="shed")], {}, set()),
        ([entity("cover.door", device_id="a")], {}, set()),
        ([entity("cover.door")], {"cover.door": Wiring(templates=(f"{{{{ states('{CONTACT}') }}}}",))}, set()),
        ([entity("switch.its_own", device_id="a")], {}, {"switch.its_own"}),
        ([replace(entity("cover.shade", area_id="shed"), kind=Kind.BLIND)], {}, {RELAY}),
        ([entity("cover.door", area_id="shed")], {"cover.door": Wiring(unread_actions=frozenset("*"))}, {RELAY}),
        ([entity("cover.door", area_id="shed"), contact(id="binary_sensor.second", area_id="shed")], {}, {RELAY}),
    ],
)
def test_the_area_counts_only_while_nothing_is_known_to_open_the_door(more, wiring, expected):
    door, switch = contact(area_id="shed", device_id="a"), entity(RELAY, area_id="shed")
    assert set(found(door, switch, *more, wiring=wiring)) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (f"{IS_OPEN}, {PULSE}", {RELAY}),
        (f"{IS_OPEN}, {PRESS}", {"button.rela_2"}),
        (f"{IS_OPEN}, {{action: script.pulse}}", {RELAY}),
        (f"{{if: \"{{{{ is_state('{CONTACT}', 'on') }}}}\", then: [{PULSE}]}}", {RELAY}),
        (PULSE, set()),
        (f"{IS_OPEN}, {ON}", set()),
        (f"{IS_OPEN}, {ON}, {{delay: '00:05:00'}}, {OFF}", set()),
        (f"{{if: [{IS_OPEN}], then: [{ON}], else: [{OFF}]}}", set()),
        (f"{IS_OPEN}, {{enabled: false, sequence: [{PULSE}]}}", set()),
        (f"{IS_OPEN}, {PULSE.replace(RELAY, 'switch.gate_lights')}", set()),
    ],
)
def test_what_a_routine_pulses_while_it_looks_at_a_contact_is_found(steps, expected):
    scripts = f"{{shut: {{sequence: [{steps}]}}, pulse: {{sequence: [{PULSE}, {{action: script.pulse}}]}}}}"
    relays = found(contact(), entity(RELAY), entity("button.rela_2"), *NO_RELAYS, scripts=scripts)
    assert set(relays) == expected
    assert all(relay.evidence.startswith("“script.shut” looks at the contact") for relay in relays.values())


@pytest.mark.parametrize(("device_class", "expected"), [("door", set()), ("garage_door", {"button.rela_2"})])
def test_a_button_that_is_pressed_when_a_room_door_opens_is_no_relay(device_class, expected):
    automations = f"[{{triggers: [{{trigger: state, entity_id: {CONTACT}}}], actions: [{PRESS}]}}]"
    assert set(found(contact(device_class), entity("button.rela_2"), automations=automations)) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (f"{ON}, {{action: homeassistant.turn_on, entity_id: [light.a, switch.gate_lights]}}", {RELAY}),
        ("{action: script.turn_on, entity_id: script.pulse}", {RELAY}),
        ("{action: light.toggle, entity_id: light.channel_2}", {"light.channel_2"}),
        ("{action: mqtt.publish}, {action: light.turn_on, entity_id: light.channel_2}", set()),
    ],
)
def test_what_a_guarded_entity_drives_to_open_is_found(steps, expected):
    home = (entity("cover.door"), entity(RELAY), *NO_RELAYS)
    relays = found(*home, scripts=f"{{pulse: {{sequence: [{PULSE}]}}}}", wiring={"cover.door": opening(steps)})
    assert set(relays) == expected
    assert all(relay.evidence == "“cover.door” works by operating it." for relay in relays.values())


def test_a_switch_that_is_shown_as_a_lock_is_found():
    assert found(entity(RELAY), entity("lock.shed", wraps=RELAY))[RELAY].kind is Kind.LOCK


@pytest.mark.parametrize("treat_as", [{"cover.door": Kind.BLIND}, {RELAY: Kind.GATE}])
def test_what_the_owner_has_declared_is_not_suggested(treat_as):
    home, wiring = (entity("cover.door"), entity(RELAY)), {"cover.door": opening(ON)}
    assert likely_relays(PaperHome(entities=home).home, wiring) == {RELAY: "gate"}
    assert found(*home, wiring=wiring, treat_as=treat_as) == {}
