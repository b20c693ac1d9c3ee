"""A helper that lets an opening through, or holds a locking back, asks as enabling or disabling the automation does."""

import pytest

from tests.planner.cases.owner import ALLOW, ASK, add_input
from tests.planner.house import GARAGE, LIGHT_ON, LOCK, UNLOCK, call, on_state

FLAG, DOOR = "input_boolean.flag", "binary_sensor.entrance_door"
DOOR_OPENS = on_state(DOOR, to="on")


def flag_is(state):
    return {"condition": "state", "entity_id": FLAG, "state": state}


@pytest.fixture
def house(everyday):
    add_input(everyday.hub, "input_boolean", "Flag", initial=False)
    return everyday


def trip(hub):
    """Fire the automation's trigger, and return the services that it then calls."""
    hub.set_state(DOOR, "off")
    hub.forget_calls()
    hub.set_state(DOOR, "on")
    hub.wait_for_state(DOOR, "on")
    return [f"{sent['domain']}.{sent['service']}" for sent in hub.calls()]


@pytest.mark.parametrize(
    ("conditions", "steps"),
    [
        pytest.param([flag_is("on")], [UNLOCK], id="state"),
        pytest.param(f"{{{{ is_state('{FLAG}', 'on') }}}}", [UNLOCK], id="template"),
        pytest.param([{"not": [flag_is("off")]}], [UNLOCK], id="not"),
        pytest.param([], [flag_is("on"), UNLOCK], id="step"),
        pytest.param([], [{"if": [flag_is("on")], "then": [UNLOCK]}], id="if"),
        pytest.param([], [{"if": [flag_is("off")], "then": [{"stop": "No"}]}, UNLOCK], id="stop"),
    ],
)
async def test_a_helper_that_lets_an_unlocking_through_asks(house, conditions, steps):
    house.automation(DOOR_OPENS, *steps, conditions=conditions)
    decision = await house.decision("turn_on", FLAG)
    assert trip(house.hub) == []
    house.hub.call("input_boolean.turn_on", entity_id=FLAG)
    assert trip(house.hub) == ["lock.unlock"]
    assert decision == ASK


async def test_a_helper_that_a_running_script_has_yet_to_check_asks(house):
    script = house.script({"wait_for_trigger": [DOOR_OPENS]}, flag_is("on"), UNLOCK)
    house.hub.call("script.turn_on", entity_id=script)
    decision = await house.decision("turn_on", FLAG)
    house.hub.call("input_boolean.turn_on", entity_id=FLAG)
    house.hub.set_state(DOOR, "on")
    house.hub.wait_for_state(LOCK, "unlocked")
    assert decision == ASK


async def test_an_option_that_lets_a_script_open_the_door_asks(house):
    evening = {"condition": "state", "entity_id": "input_select.house_mode", "state": "Evening"}
    house.automation(DOOR_OPENS, call("script.let_in"), conditions=[evening])
    assert await house.decision("set", "input_select.house_mode", value="Evening") == ASK
    assert await house.decision("set", "input_select.house_mode", value="Night") == ALLOW
    house.hub.call("input_select.select_option", entity_id="input_select.house_mode", option="Evening")
    trip(house.hub)
    house.hub.wait_for_state(LOCK, "unlocked")


@pytest.mark.parametrize(
    "securing",
    [
        call("lock.lock", LOCK),
        call("cover.close_cover", GARAGE),
        call("alarm_control_panel.alarm_arm_night", "alarm_control_panel.security", data={"code": "0"}),
    ],
    ids=lambda step: step["action"],
)
async def test_a_helper_that_holds_back_a_locking_closing_or_arming_asks(house, securing):
    house.automation(DOOR_OPENS, securing, conditions=[flag_is("off")])
    decision = await house.decision("turn_on", FLAG)
    assert trip(house.hub) == [securing["action"]]
    house.hub.call("input_boolean.turn_on", entity_id=FLAG)
    assert trip(house.hub) == []
    assert decision == ASK


@pytest.mark.parametrize(
    ("needed", "step"),
    [
        pytest.param("off", UNLOCK, id="holds back an unlocking"),
        pytest.param("on", call("lock.lock", LOCK), id="lets a locking through"),
        pytest.param("on", LIGHT_ON, id="lets a light through"),
    ],
)
async def test_a_helper_that_leaves_the_home_no_less_secure_is_allowed(house, needed, step):
    house.automation(DOOR_OPENS, step, conditions=[flag_is(needed)])
    assert await house.decision("turn_on", FLAG) == ALLOW
