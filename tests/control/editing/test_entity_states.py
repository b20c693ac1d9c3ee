"""Saving refuses a state that an entity never has, and no other."""

import json
from dataclasses import replace

import pytest

from ambient_bridge.control.editing.validation.validity import require_known_entities
from ambient_bridge.errors import InvalidArgument, NotFound
from ambient_bridge.home.entity_states import states_of
from tests.views.homes import home_of, thing

THINGS = (
    thing("person.ann", "away"),
    thing("device_tracker.phone", "not_home", platform="mobile_app"),
    thing("zone.home", "0", "Our House"),
    thing("zone.office", "0", "Work"),
    thing("binary_sensor.door", device_class="door"),
    thing("cover.garage", "closed"),
    thing("climate.hall", "heat"),
    thing("alarm_control_panel.house", "disarmed"),
    thing("input_select.mode", "Day", attributes={"options": ["Day", "Night"]}),
    thing("input_number.level", "3.0"),
    thing("sensor.power", "3", unit="W"),
    thing("sensor.washer", "idle"),
    thing("event.button", "unknown"),
    thing("group.family", "home"),
    thing("lock.front", "locked"),
    thing("weather.town", "sunny"),
    thing("sun.sun", "above_horizon"),
)
HOME = home_of(*THINGS)


def trigger(entity_id, state, key="to"):
    return {"triggers": [{"trigger": "state", "entity_id": entity_id, key: state}]}


def condition(entity_id, state):
    return {"condition": "state", "entity_id": entity_id, "state": state}


def refusal(definition, home=HOME, versions=()):
    try:
        require_known_entities(home, definition, versions)
    except InvalidArgument as error:
        return error.message
    return None


@pytest.mark.parametrize(
    ("entity_id", "state", "advice"),
    [
        ("person.ann", "away", '"not_home"'),
        ("person.ann", "Home", '"home"'),
        ("person.ann", "Our House", '"home"'),
        ("person.ann", "work", '"Work"'),
        ("person.ann", "zone.office", '"Work"'),
        ("device_tracker.phone", ["home", "Away"], '"not_home"'),
        ("group.family", "away", '"not_home"'),
        ("binary_sensor.door", "open", '"on"'),
        ("binary_sensor.door", "Off", '"off"'),
        ("binary_sensor.door", True, '"on"'),
        ("binary_sensor.door", "Unavailable", '"unavailable"'),
        (["cover.garage", "binary_sensor.door"], "open", '"on"'),
        ("cover.garage", "off", '"closed"'),
        ("climate.hall", "heating", "heat, heat_cool"),
        ("alarm_control_panel.house", "armed", "armed_away"),
        ("input_select.mode", "night", '"Night"'),
        ("input_number.level", "20", '"20.0"'),
        ("lock.front", "on", '"unlocked"'),
        ("lock.front", "off", '"locked"'),
        ("weather.town", "rain", '"rainy"'),
        ("weather.town", "Partly Cloudy", '"partlycloudy"'),
        ("sun.sun", "set", '"below_horizon"'),
        ("person.ann", ["unknown", "away"], '"not_home"'),
    ],
)
def test_a_state_that_an_entity_never_has_is_refused_with_the_right_one(entity_id, state, advice):
    for key in ("to", "from", "not_to", "not_from"):
        assert advice in refusal(trigger(entity_id, state, key))
    assert advice in refusal({"conditions": [condition(entity_id, state)]})


@pytest.mark.parametrize(
    ("entity_id", "state", "advice"),
    [
        ("person.ann", "Gym", "home, not_home, Work"),
        ("input_select.mode", "Party", "Day, Night"),
        ("sensor.power", "high", "numeric_state"),
        ("event.button", "single_press", "an attribute"),
        ("climate.hall", "away", "Its states are"),
        ("weather.town", "nice", "Its states are"),
        ("binary_sensor.door", "none", "Its states are"),
    ],
)
def test_a_state_that_is_like_no_real_one_cannot_be_awaited_and_may_be_excluded(entity_id, state, advice):
    assert advice in refusal(trigger(entity_id, state))
    assert advice in refusal({"conditions": [condition(entity_id, state)]})
    assert refusal(trigger(entity_id, state, "not_from")) is None


@pytest.mark.parametrize(
    "step",
    [
        condition("person.ann", "away"),
        {"choose": [{"conditions": [{"or": [condition("person.ann", "away")]}], "sequence": []}]},
        {"repeat": {"until": condition("person.ann", "away"), "sequence": []}},
        {"wait_for_trigger": {"platform": "state", "entity_id": "person.ann", "to": "away"}},
        {"wait_template": "{{ is_state('person.ann', 'away') }}"},
        {"if": "{{ states('person.ann') != 'away' }}", "then": []},
        {"condition": "template", "value_template": "{{ states.person.ann.state in ['away', 'Away'] }}"},
    ],
)
def test_it_is_found_at_any_depth_and_in_a_template(step):
    assert '"not_home"' in refusal({"actions": [step]})


@pytest.mark.parametrize(
    "definition",
    [
        trigger("person.ann", ["not_home", "Work", "unknown"]),
        trigger("binary_sensor.door", "*"),
        trigger("binary_sensor.door", ["unknown", "unavailable", "none", ""], "not_from"),
        trigger("person.ann", ["away", "not_home"], "not_to"),
        trigger("binary_sensor.door", ["on", "unavailable", "none"]),
        trigger(["cover.garage", "binary_sensor.door"], ["closed", "on"]),
        {"triggers": [{"trigger": "state", "entity_id": "person.ann", "to": "away", "enabled": False}]},
        {"actions": [{"if": [condition("person.ann", "away")], "then": [], "enabled": False}]},
        trigger("binary_sensor.door", None),
        trigger(["cover.garage", "binary_sensor.door"], ["open", "on"]),
        trigger("sensor.washer", "Rinsing"),
        trigger("sensor.power", "0"),
        trigger("input_number.level", "20.0"),
        {"triggers": [{"trigger": "state", "entity_id": "climate.hall", "attribute": "hvac_action", "to": "heating"}]},
        {"conditions": [condition("person.ann", "input_select.mode")]},
        {"conditions": "{{ states('sensor.power') not in ['unknown', 'none', 'n/a'] }}"},
        {"conditions": "{{ states('person.ann') | replace('not_home', 'away') == 'away' }}"},
        {"actions": [{"event": "x", "event_data": condition("person.ann", "away")}]},
        trigger("input_select.mode", "Party") | {"actions": [{"action": "input_select.set_options"}]},
    ],
)
def test_a_state_that_it_may_have_is_not_refused(definition):
    assert refusal(definition) is None


def test_a_place_passes_where_a_tracker_or_a_zone_may_give_it():
    assert refusal(trigger("person.ann", "Gym"), home_of(*THINGS, thing("device_tracker.tag", platform="mqtt"))) is None
    assert refusal(trigger("person.ann", "Away"), home_of(*THINGS, thing("zone.far", "0", "Away"))) is None


def test_a_hidden_zone_can_be_neither_read_nor_guessed():
    home = home_of(*THINGS, hidden=["zone.office"])
    assert [refusal(trigger("person.ann", state), home) for state in ("Work", "work", "office", "Gym")] == [None] * 4
    assert "Work" not in refusal(trigger("person.ann", "away"), home)


def test_what_the_automation_already_had_may_stay():
    old = trigger("person.ann", "away")
    assert refusal(old | {"alias": "Renamed"}, versions=[old]) is None


async def test_saving_refuses_the_bridges_own_words_and_takes_every_state_of_the_hub(hub, trusted):
    assistant = await trusted(hub)
    actions = [{"action": "light.turn_on", "entity_id": "light.study"}]
    definition = json.dumps({"alias": "New", "actions": actions} | trigger("binary_sensor.entrance_door", "open"))
    error = await assistant.error("ha_save_automation", definition=definition)
    assert (error["error"], 'Write "on"' in error["message"]) == ("invalid_argument", True)
    saved = await assistant.call("ha_save_automation", definition=definition.replace('"open"', '"on"'))
    assert saved["status"] == "pending"

    home = assistant.bridge.policy.view(assistant.bridge.hub.home, assistant.caller)
    for state in hub.request("GET", "/api/states").json():
        if entity := home.get(state["entity_id"]):
            # What it has now passes for that reason alone, so it is asked as of an entity that has no state yet.
            unheard = replace(entity, state="unknown")
            assert states_of(home, unheard, state["state"]).may_be(state["state"]), entity.id


AT_HOME = {"entity_id": "person.ann", "zone": "zone.home"}


@pytest.mark.parametrize(
    "definition",
    [
        {"triggers": [{"trigger": "zone", "event": "enter", **AT_HOME}]},
        {"conditions": [{"condition": "zone", **AT_HOME}]},
        {"triggers": [{"trigger": "numeric_state", "entity_id": ["zone.home"], "below": 1}]},
        trigger("zone.home", "0"),
        {"conditions": "{{ states('zone.home') | int == 0 }}"},
    ],
)
def test_the_home_zone_may_be_named_though_hidden_and_no_other_may(definition):
    home = home_of(*THINGS, hidden=["zone.home", "zone.office"])
    assert refusal(definition, home) is None
    for other in ("zone.office", "zone.invented"):
        with pytest.raises(NotFound, match=f"names {other}, and there is no such entity"):
            refusal(json.loads(json.dumps(definition).replace("zone.home", other)), home)


@pytest.mark.parametrize(
    "definition",
    [
        {"conditions": "{{ state_attr('zone.home', 'latitude') > 50 }}"},
        {"triggers": [{"trigger": "numeric_state", "entity_id": "zone.home", "attribute": "latitude", "above": 50}]},
        {"actions": [{"action": "homeassistant.update_entity", "entity_id": "zone.home"}]},
    ],
)
def test_the_attributes_of_a_hidden_home_zone_are_not_named(definition):
    assert "only as a zone" in refusal(definition, home_of(*THINGS, hidden=["zone.home"]))
    assert refusal(definition) is None


def test_a_mistaken_state_is_refused_of_a_hidden_home_zone_and_in_a_templates_list():
    assert "never has" in refusal(trigger("zone.home", "home"), home_of(*THINGS, hidden=["zone.home"]))
    assert "not_home" in refusal({"conditions": "{{ is_state('person.ann', ['home', 'away']) }}"})


async def test_an_automation_is_saved_with_the_home_zone_while_trackers_are_hidden(hub, trusted):
    assistant = await trusted(hub, '\n[[hide]]\nkinds = "tracker"\n')
    assert (await assistant.error("ha_get_entity", entity_id="zone.home"))["error"] == "not_found"
    definition = {
        "alias": "Empty house",
        "triggers": [{"trigger": "numeric_state", "entity_id": "zone.home", "below": 1}],
        "actions": [{"action": "light.turn_off", "entity_id": "light.study"}],
    }
    assert (await assistant.call("ha_save_automation", definition=json.dumps(definition)))["status"] == "pending"
