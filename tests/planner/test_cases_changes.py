"""A request that was allowed asks as soon as a change in the home makes it a route."""

from tests.planner.cases.owner import ALLOW, ASK, add_input, add_template, assert_is_a_route
from tests.planner.house import GARAGE, LOCK, UNLOCK, call, on_state

LAMP = "light.study"


def on_template(text):
    return {"trigger": "template", "value_template": text}


async def test_after_the_template_of_a_sensor_is_edited(everyday):
    hub, flows = everyday.hub, "/api/config/config_entries/options/flow"
    sensor = add_template(hub, "binary_sensor", "Lit", state="{{ is_state('light.hallway', 'on') }}")
    everyday.automation(on_state(sensor, to="on"), UNLOCK)
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    flow = hub.rest("POST", flows, {"handler": everyday.entry(sensor)["config_entry_id"]})
    hub.rest("POST", f"{flows}/{flow['flow_id']}", {"state": f"{{{{ is_state('{LAMP}', 'on') }}}}"})
    hub.wait_for_state(sensor, "off")
    await assert_is_a_route(everyday, LAMP)


async def test_after_the_lamp_joins_a_group(everyday):
    everyday.hub.call("group.set", object_id="watched", entities=["light.hallway"])
    everyday.automation(
        on_template("{{ expand('group.watched') | selectattr('state', 'eq', 'on') | list != [] }}"), UNLOCK
    )
    before = await everyday.decision("turn_on", LAMP)
    everyday.hub.call("group.set", object_id="watched", entities=["light.hallway", LAMP])
    after = await everyday.decision("turn_on", LAMP)
    everyday.hub.call("group.remove", object_id="watched")
    assert (before, after) == (ALLOW, ASK)


async def test_after_the_lock_is_moved_into_an_area_that_a_template_lists(everyday):
    everyday.automation(on_state(LAMP), call("lock.unlock", "{{ area_entities('kitchen') }}"))
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    everyday.hub.update_entity(LOCK, area_id="kitchen")
    await assert_is_a_route(everyday, LAMP)


async def test_after_a_device_is_given_a_label_that_a_step_targets(everyday):
    label = everyday.hub.command("config/label_registry/create", name="Morning")["label_id"]
    everyday.automation(on_state(LAMP), {"action": "cover.open_cover", "target": {"label_id": label}})
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    everyday.hub.command("config/device_registry/update", device_id=everyday.entry(GARAGE)["device_id"], labels=[label])
    assert await everyday.decision("turn_on", LAMP) == ASK


async def test_after_a_script_that_an_automation_calls_is_edited(everyday):
    everyday.automation(on_state(LAMP), call(everyday.script({"delay": 0})))
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    everyday.script(UNLOCK)
    await assert_is_a_route(everyday, LAMP)


async def test_after_a_select_gains_the_option_that_names_the_lock(everyday):
    choice = add_input(everyday.hub, "input_select", "Choice", options=["lock.gone"])
    everyday.automation(on_state(LAMP), call("lock.unlock", f"{{{{ states('{choice}') }}}}"))
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    everyday.hub.call("input_select.set_options", entity_id=choice, options=[LOCK])
    await assert_is_a_route(everyday, LAMP)


async def test_after_the_range_of_a_number_grows_past_a_limit(everyday):
    goal = add_input(everyday.hub, "input_number", "Goal", min=16, max=24)
    setpoint = {"temperature": f"{{{{ states('{goal}') }}}}"}
    everyday.automation(on_state(LAMP), call("climate.set_temperature", "climate.hvac", data=setpoint))
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    everyday.hub.command("input_number/update", input_number_id="goal", name="Goal", min=16, max=35)
    assert await everyday.decision("turn_on", LAMP) == ASK


async def test_after_the_lamp_is_given_the_id_that_a_trigger_names(everyday):
    everyday.automation(on_state("light.renamed", to="on"), UNLOCK)
    assert await everyday.decision("turn_on", LAMP) == ALLOW
    everyday.hub.update_entity(LAMP, new_entity_id="light.renamed")
    everyday.hub.wait_for_state("light.renamed", "off")
    await assert_is_a_route(everyday, "light.renamed")
