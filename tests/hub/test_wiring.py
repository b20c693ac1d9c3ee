"""What helper entities follow and drive, read from a real hub."""

import json

import httpx
import pytest
import yaml

from ambient_bridge.errors import BridgeError, Unsupported
from ambient_bridge.home.entity import Entity
from ambient_bridge.home.routines.model import ANY
from ambient_bridge.home.wiring import Wiring
from ambient_bridge.hub.wiring.assembly import unread_wiring, wiring_from
from ambient_bridge.hub.wiring.integrations import PLATFORMS, integration_of
from ambient_bridge.hub.wiring.options_flow import read_options_form
from ambient_bridge.hub.wiring.reader import WiringReader
from ambient_bridge.hub.wiring.setups import setup_in_attributes
from tests.realhub.install import OLDER_HUB, VENV
from tests.realhub.process import RealHub

FLOWS, OPTIONS = "/api/config/config_entries/flow", "/api/config/config_entries/options/flow"
LAMP, RELAY, GOAL, WARMTH = "light.porch", "switch.decorative_lights", "input_number.goal", "sensor.outside_temperature"
DAMP = "sensor.outside_humidity"
READS_LAMP = "{{ is_state('light.porch', 'on') }}"
IN_YAML = f"""
input_number: {{goal: {{min: 0, max: 30}}}}
template:
  - binary_sensor: [{{name: yaml follower, state: "{READS_LAMP}"}}]
    switch: [{{name: yaml switch, unique_id: yaml_switch, turn_on: [], turn_off: []}}]
sensor:
  - {{platform: min_max, name: yaml highest, entity_ids: [{GOAL}, {WARMTH}]}}
  - {{platform: group, name: yaml sum, type: sum, entities: [{GOAL}, {WARMTH}]}}
  - {{platform: derivative, name: yaml slope, source: {GOAL}}}
  - {{platform: integration, name: yaml total, source: {GOAL}}}
  - {{platform: filter, name: yaml smooth, entity_id: {GOAL}, filters: [{{filter: lowpass}}]}}
  - {{platform: statistics, name: yaml mean, entity_id: {GOAL}, state_characteristic: mean, sampling_size: 5}}
  - {{platform: history_stats, name: yaml lit, entity_id: {LAMP}, state: "on", end: "{{{{ now() }}}}", duration: 3600}}
binary_sensor:
  - {{platform: threshold, name: yaml high, entity_id: {GOAL}, upper: 20}}
  - platform: bayesian
    name: yaml likely
    prior: 0.5
    observations:
      - {{platform: state, entity_id: {RELAY}, to_state: "on", prob_given_true: 0.9, prob_given_false: 0.1}}
      - {{platform: template, value_template: "{READS_LAMP}", prob_given_true: 0.9, prob_given_false: 0.1}}
light:
  - {{platform: switch, name: yaml lamp, entity_id: {RELAY}}}
  - {{platform: group, name: yaml gone, entities: [light.attic]}}
climate: [{{platform: generic_thermostat, name: yaml heating, heater: {RELAY}, target_sensor: {WARMTH}}}]
media_player: [{{platform: universal, name: yaml telly, children: [media_player.bedroom]}}]
plant: {{fern: {{sensors: {{temperature: {WARMTH}}}}}}}
alert: {{lit: {{name: lit, entity_id: {LAMP}, repeat: 30}}}}
"""


@pytest.fixture(scope="module")
def yaml_hub(_home_assistant, tmp_path_factory):
    hub = RealHub(tmp_path_factory.mktemp("wiring"), home={"config": yaml.safe_load(IN_YAML)}).start()
    hub.mark()
    yield hub
    hub.kill()


@pytest.fixture
def hub(yaml_hub):
    yield yaml_hub
    yaml_hub.rewind()


class Reading:
    """A reader on a hub, and the REST requests that it makes."""

    def __init__(self, bridge):
        self.hub, self.reader, self.requests = bridge.hub, WiringReader(bridge.hub), []
        self.send = bridge.hub.rest.request
        bridge.hub.rest.request = self.request

    async def request(self, method, path, body=None):
        self.requests.append((method, path))
        return await self.send(method, path, body)

    async def get(self):
        await self.hub.barrier()
        return await self.reader.get()


@pytest.fixture
async def reading(hub, start_bridge):
    return Reading(await start_bridge(hub))


def finish(hub, path, handler, answers):
    step = hub.rest("POST", path, {"handler": handler})
    for answer in answers:
        step = hub.rest("POST", f"{path}/{step['flow_id']}", answer)
    assert step["type"] == "create_entry", step
    return step


def make(hub, integration, *answers):
    """Make a helper as the UI does, and return the ID of its entry."""
    return finish(hub, FLOWS, integration, answers)["result"]["entry_id"]


def make_template(hub, domain, **options):
    return make(hub, "template", {"next_step_id": domain}, {"name": "made", **options})


def step(service, entity_id=LAMP):
    return [{"action": service, "target": {"entity_id": entity_id}}]


def services_run(wiring, service):
    return {routine.source["sequence"][0]["action"] for routine in wiring.actions.get(service, ())}


async def test_helpers_in_yaml_give_the_sources_that_they_publish(reading):
    wiring = await reading.get()
    for name in ("sensor.yaml_slope", "sensor.yaml_total", "sensor.yaml_smooth", "binary_sensor.yaml_high"):
        assert wiring[name] == Wiring(frozenset({GOAL})), name
    assert wiring["sensor.yaml_sum"] == Wiring(frozenset({GOAL, WARMTH}))
    assert OLDER_HUB or wiring["sensor.yaml_highest"] == Wiring(frozenset({GOAL, WARMTH}))
    assert wiring["plant.fern"] == Wiring(frozenset({WARMTH}))
    likely = wiring["binary_sensor.yaml_likely"]
    assert (likely.sources, likely.templates) == ({RELAY}, (READS_LAMP,))
    assert LAMP not in wiring


async def test_what_yaml_keeps_to_itself_is_declared_unread(reading):
    wiring = await reading.get()
    for name in ("binary_sensor.yaml_follower", "switch.yaml_switch", "binary_sensor.yaml_likely"):
        assert {"input_boolean", "counter", "timer"} <= wiring[name].unread_sources
        assert wiring[name].unread_sources.isdisjoint({ANY, "light", "sensor"})
    assert wiring["sensor.yaml_lit"].unread_sources == wiring["alert.lit"].unread_sources == {ANY}
    assert {"sensor", "binary_sensor", "input_number"} <= wiring["sensor.yaml_mean"].unread_sources
    assert wiring["sensor.yaml_mean"].unread_sources.isdisjoint({ANY, "light"})
    assert "media_player" in wiring["media_player.yaml_telly"].unread_sources
    assert wiring["light.yaml_lamp"].unread_sources == {"switch"}
    assert wiring["light.yaml_gone"].unread_sources == {"light"}
    assert "person" in wiring["zone.home"].unread_sources
    for name in ("switch.yaml_switch", "climate.yaml_heating", "media_player.yaml_telly", "light.yaml_lamp"):
        assert wiring[name].unread_actions == {ANY}
    assert not wiring["binary_sensor.yaml_follower"].unread_actions


async def test_an_entity_with_no_unique_id_has_its_platform(reading):
    platforms = await reading.reader.platforms()
    assert (platforms["binary_sensor.yaml_follower"], platforms["light.yaml_lamp"]) == ("template", "switch")
    assert LAMP not in platforms


NAMED = {"name": "made"}
MADE_IN_THE_UI = {
    "min_max": ([NAMED | {"entity_ids": [GOAL, WARMTH], "type": "max", "round_digits": 1}], {GOAL, WARMTH}),
    "group": ([{"next_step_id": "sensor"}, NAMED | {"entities": [GOAL, WARMTH], "type": "sum"}], {GOAL, WARMTH}),
    "threshold": ([NAMED | {"entity_id": WARMTH, "upper": 5}], {WARMTH}),
    "derivative": ([NAMED | {"source": GOAL, "time_window": {"seconds": 0}}], {GOAL}),
    "integration": ([NAMED | {"source": GOAL}], {GOAL}),
    "statistics": ([NAMED | {"entity_id": WARMTH}, {"state_characteristic": "mean"}, {"sampling_size": 5}], {WARMTH}),
    "history_stats": (
        [NAMED | {"entity_id": LAMP}, {"state": ["on"]}, {"end": "{{ now() }}", "duration": {"hours": 1}}],
        {LAMP},
    ),
    "mold_indicator": (
        [
            NAMED
            | {"indoor_temp_sensor": WARMTH, "indoor_humidity_sensor": DAMP}
            | {"outdoor_temp_sensor": "sensor.elsewhere", "calibration_factor": 2}
        ],
        {WARMTH, DAMP, "sensor.elsewhere"},
    ),
}


@pytest.mark.parametrize("integration", MADE_IN_THE_UI)
async def test_a_sensor_made_in_the_ui_gives_its_sources(hub, reading, integration):
    answers, sources = MADE_IN_THE_UI[integration]
    before = await reading.get()
    make(hub, integration, *answers)
    after = await reading.get()
    (made,) = after.keys() - before.keys()
    assert (after[made].sources, after[made].unread_sources) == (sources, set())


async def test_a_meter_follows_its_source_and_its_tariff(hub, reading):
    make(hub, "utility_meter", NAMED | {"source": WARMTH, "cycle": "daily", "tariffs": ["peak"]})
    (meter,) = (found for id, found in (await reading.get()).items() if id.endswith("made_peak"))
    (tariff,) = meter.sources - {WARMTH}
    assert WARMTH in meter.sources
    assert hub.state(tariff)["attributes"]["options"] == ["peak"]


async def test_a_thermostat_and_a_hygrostat_give_their_switches(hub, reading):
    make(hub, "generic_thermostat", NAMED | {"heater": RELAY, "target_sensor": WARMTH, "ac_mode": False}, {})
    make(hub, "generic_hygrostat", NAMED | {"humidifier": RELAY, "target_sensor": DAMP, "device_class": "humidifier"})
    found = {id.partition(".")[0]: wiring for id, wiring in (await reading.get()).items() if id.endswith("made")}
    assert found == {
        "climate": Wiring(frozenset({RELAY, WARMTH}), switches=frozenset({RELAY})),
        "humidifier": Wiring(frozenset({RELAY, DAMP}), switches=frozenset({RELAY})),
    }


async def test_a_group_that_is_unavailable_still_gives_its_members(hub, reading):
    make(hub, "group", {"next_step_id": "light"}, NAMED | {"entities": ["light.attic"]})
    members = frozenset({"light.attic"})
    assert (await reading.get())["light.made"] == Wiring(members, forwards_to=members)
    hub.set_state("light.attic", "on")
    hub.wait_for_state("light.made", "on")
    assert "light.made" not in await reading.get()


async def test_a_source_that_is_named_by_its_registry_id_is_followed_through_a_rename(hub, reading):
    registry_id = hub.command("config/entity_registry/get", entity_id="light.attic")["id"]
    make(hub, "group", {"next_step_id": "light"}, NAMED | {"entities": [registry_id]})
    assert (await reading.get())["light.made"].sources == {"light.attic"}
    hub.update_entity("light.attic", new_entity_id="light.loft")
    hub.wait_for_state("light.loft", "unavailable")
    assert (await reading.get())["light.made"].sources == {"light.loft"}


async def test_a_template_gives_every_template_that_it_holds(hub, reading):
    section = "advanced_options" if OLDER_HUB else "additional_options"
    make_template(hub, "binary_sensor", state=READS_LAMP, **{section: {"availability": "{{ has_value('sun.sun') }}"}})
    assert (await reading.get())["binary_sensor.made"] == Wiring(templates=(READS_LAMP, "{{ has_value('sun.sun') }}"))


@pytest.mark.parametrize(
    ("domain", "options", "calls"),
    [
        (
            "fan",
            {"state": "{{ 'on' }}", "turn_on": 0, "turn_off": 1, "set_percentage": 2},
            [("turn_on", {"percentage": 0}), ("turn_off", {}), ("toggle", {}), ("decrease_speed", {})],
        ),
        (
            "light",
            {"state": "{{ 'on' }}", "turn_on": 0, "turn_off": 1, "level": "{{ 9 }}", "set_level": 2},
            [("turn_on", {}), ("turn_on", {"brightness": 0}), ("turn_on", {"brightness": 5}), ("toggle", {})],
        ),
        (
            "cover",
            {"state": "{{ 'open' }}", "set_cover_position": 0},
            [("open_cover", {}), ("close_cover", {}), ("toggle", {}), ("set_cover_position", {"position": 5})],
        ),
        (
            "select",
            {"state": "{{ 'a' }}", "options": "{{ ['a', 'b'] }}", "select_option": 0},
            [("select_next", {}), ("select_option", {"option": "b"})],
        ),
        (
            "alarm_control_panel",
            {"code_arm_required": False, "code_format": "no_code", "disarm": 0, "arm_away": 1},
            [("alarm_arm_away", {}), ("alarm_disarm", {})],
        ),
    ],
)
async def test_whatever_a_call_really_runs_is_among_the_actions_for_its_service(hub, reading, domain, options, calls):
    marks = ["light.turn_on", "light.turn_off", "light.toggle"]
    filled = {key: step(marks[value]) if type(value) is int else value for key, value in options.items()}
    make_template(hub, domain, **filled)
    wiring = (await reading.get())[f"{domain}.made"]
    assert not wiring.unread_actions
    for service, data in calls:
        hub.forget_calls()
        hub.rest("POST", f"/api/services/{domain}/{service}", {"entity_id": f"{domain}.made", **data})
        ran = {f"light.{call['service']}" for call in hub.calls() if LAMP in str(call["service_data"])}
        assert ran and ran <= services_run(wiring, service), (service, data)


async def test_turning_a_template_off_does_not_run_what_turns_it_on(hub, reading):
    make_template(hub, "switch", turn_on=step("lock.unlock", "lock.safe"), turn_off=step("light.turn_off"))
    wiring = (await reading.get())["switch.made"]
    assert services_run(wiring, "turn_off") == {"light.turn_off"}
    assert services_run(wiring, "toggle") == {"light.turn_off", "lock.unlock"}


async def test_the_mapping_stays_the_same_until_a_helper_is_added_edited_or_removed(hub, reading):
    make(hub, "history_stats", *MADE_IN_THE_UI["history_stats"][0])
    first = await reading.get()
    reading.requests.clear()
    hub.call("light.toggle", entity_id=LAMP)
    hub.call("input_number.set_value", entity_id=GOAL, value=25)
    assert await reading.get() is first
    assert reading.requests == []

    entry_id = make_template(hub, "binary_sensor", state=READS_LAMP)
    assert (await reading.get())["binary_sensor.made"].templates == (READS_LAMP,)
    finish(hub, OPTIONS, entry_id, [{"state": "{{ 1 > 0 }}"}])
    hub.wait_for_state("binary_sensor.made", "on")
    assert (await reading.get())["binary_sensor.made"].templates == ("{{ 1 > 0 }}",)
    assert reading.requests.count(("POST", OPTIONS)) == 2

    hub.rest("DELETE", f"/api/config/config_entries/entry/{entry_id}")
    last = await reading.get()
    assert last == first
    hub.call("template.reload")
    assert await reading.get() is last


async def test_reading_submits_nothing_and_leaves_no_flow_open(hub, reading):
    make_template(hub, "binary_sensor", state=READS_LAMP)
    entries = hub.command("config_entries/get")
    await reading.get()
    opened, closed = (request for request in reading.requests if request[0] != "GET")
    assert (opened, closed[0]) == (("POST", OPTIONS), "DELETE")
    assert hub.request("GET", closed[1]).status_code == 404
    assert hub.command("config_entries/get") == entries


async def test_the_options_of_other_integrations_are_never_opened(hub, reading):
    (entry,) = hub.command("config_entries/get", domain="demo")
    with pytest.raises(BridgeError, match="own helpers only"):
        await read_options_form(reading.hub, entry["entry_id"])
    assert reading.requests == []


@pytest.mark.parametrize("thinks_it_is_admin", [False, True])
async def test_without_an_admin_token_a_helper_is_unread_and_no_login_fails(hub, start_bridge, thinks_it_is_admin):
    make_template(hub, "switch", turn_on=step("light.turn_on"))
    reading = Reading(await start_bridge(hub, token=hub.user_token))
    reading.hub.is_admin = thinks_it_is_admin
    wiring = await reading.get()
    assert wiring["switch.made"] == Wiring(unread_sources=frozenset({ANY}), unread_actions=frozenset({ANY}))
    assert wiring["sensor.yaml_sum"].sources == {GOAL, WARMTH}
    assert {method for method, _ in reading.requests} == {"GET"}
    assert not reading.hub.rest.rejected


@pytest.mark.parametrize(
    "reply",
    [
        httpx.Response(500),
        httpx.Response(200, text="<html>"),
        httpx.Response(200, json={"flow_id": "1", "type": "menu"}),
    ],
)
async def test_a_read_that_fails_is_unread_and_is_tried_again(hub, reading, reply):
    async def fail(method, path, body=None):
        return reply

    make_template(hub, "binary_sensor", state=READS_LAMP)
    send, reading.send = reading.send, fail
    wiring = await reading.get()
    assert wiring["binary_sensor.made"] == Wiring(unread_sources=frozenset({ANY}))
    assert "input_number" in wiring["sensor.yaml_sum"].unread_sources
    assert [path for method, path in reading.requests if method == "POST"] == [OPTIONS]
    reading.send = send
    hub.call("template.reload")
    wiring = await reading.get()
    assert (wiring["binary_sensor.made"].templates, wiring["sensor.yaml_sum"].sources) == (
        (READS_LAMP,),
        {GOAL, WARMTH},
    )


async def test_sources_that_were_out_of_sight_are_read_when_the_helper_comes_back(hub, reading):
    attributes = hub.state("sensor.yaml_slope")["attributes"]
    hub.set_state("sensor.yaml_slope", "unavailable", {"friendly_name": "yaml slope"})
    assert "input_number" in (await reading.get())["sensor.yaml_slope"].unread_sources
    hub.set_state("sensor.yaml_slope", "0", attributes)
    assert (await reading.get())["sensor.yaml_slope"] == Wiring(frozenset({GOAL}))


async def test_on_a_hub_that_lacks_the_commands_whatever_may_be_a_helper_is_unread(hub, reading, monkeypatch):
    async def lacking(command, **fields):
        raise Unsupported(command)

    make_template(hub, "switch", turn_on=step("light.turn_on"))
    monkeypatch.setattr(reading.hub, "query", lacking)
    wiring = await reading.get()
    assert wiring["switch.made"].unread_actions == wiring["light.yaml_lamp"].unread_actions == {ANY}


async def test_the_demo_hub_is_read_like_any_other(demo, start_bridge):
    reading = Reading(await start_bridge(demo))
    wiring = await reading.get()
    assert await reading.get() is wiring
    assert LAMP in reading.hub.home.entities and LAMP not in wiring
    assert not reading.hub.rest.rejected


def wiring_of(entity_id, platform, attributes):
    """For integrations that the rig cannot run."""
    entity = Entity(entity_id, platform=platform)
    integration = integration_of(entity, platform)
    setup = setup_in_attributes(attributes, integration.attributes)
    return wiring_from(entity, integration, setup, {}) if setup else unread_wiring(entity, integration)


def test_a_device_that_runs_the_owners_script_says_for_which_services():
    assert wiring_of("switch.pc", "wake_on_lan", {}).unread_actions == {"turn_off", "toggle"}
    assert wiring_of("media_player.tv", "panasonic_viera", {}).unread_actions == {"turn_on", "toggle"}
    assert wiring_of("climate.den", "better_thermostat", {}).unread_actions == {ANY}


def test_a_custom_helper_gives_what_its_attributes_publish():
    assert wiring_of("sensor.power", "powercalc", {"source_entity": LAMP}) == Wiring(frozenset({LAMP}))
    assert wiring_of("sensor.power", "powercalc", {}).unread_sources == {ANY}

    def thermostat(*driven):
        return wiring_of("climate.den", "versatile_thermostat", {"over": {"underlying_entities": list(driven)}})

    both = thermostat(RELAY, "climate.radiator")
    assert (both.switches, both.forwards_to, both.unread_actions) == ({RELAY}, {"climate.radiator"}, set())
    assert thermostat("number.valve").unread_actions == thermostat().unread_actions == {ANY}


async def test_a_player_knows_those_that_it_is_joined_to(hub, reading):
    for members, joined in ((["media_player.bedroom", "media_player.kitchen"], ("media_player.kitchen",)), ([], ())):
        hub.set_state("media_player.bedroom", "playing", {"group_members": members})
        player = (await reading.hub.barrier()).entities["media_player.bedroom"]
        assert player.joined == joined
        assert "media_player.kitchen" not in repr(player)


def test_every_helper_integration_of_home_assistant_is_accounted_for(_home_assistant):
    listing = next(VENV.glob("lib/python3*/site-packages/homeassistant/generated/integrations.json"))
    helpers = json.loads(listing.read_text(encoding="utf-8"))["helper"]
    follow_nothing = {"counter", "timer", "schedule", "manual", "otp", "random", "tod"}
    others = {name for name in helpers if not name.startswith("input_")} - follow_nothing
    assert others - PLATFORMS == {"switch_as_x"}
