"""Templates, variables and conditions that can be worked out cause no prompt. Their near misses still do."""

import tomllib

import pytest
import tomli_w

from tests.planner.cases.owner import ALLOW, ASK, EVERYDAY, add_input, assert_is_a_route, assert_opens_the_door
from tests.planner.house import GARAGE, LIGHT_ON, LOCK, UNLOCK, House, call, deeds, on_state

LAMP, TELLY, BAR = "light.hallway", "media_player.living_room", "media_player.bedroom"
ANY_CHANGE = {"trigger": "event", "event_type": "state_changed"}


@pytest.mark.parametrize(
    "condition",
    [
        "{{ trigger.event.data.entity_id.startswith('sensor.pump_') }}",
        "{{ trigger.event.data.entity_id in ['sensor.pump_flow', 'light.desk'] }}",
        "{{ trigger.event.data.entity_id.split('.')[0] == 'sensor' and now().hour > 3 }}",
    ],
)
async def test_a_listener_on_every_change_is_ruled_out_by_its_condition(everyday, condition):
    everyday.automation(ANY_CHANGE, call("rest_command.report_pump"), conditions=condition)
    assert await everyday.decision("turn_on", LAMP) == ALLOW


async def test_a_listener_on_every_change_asks_where_its_condition_passes(everyday):
    everyday.automation(ANY_CHANGE, UNLOCK, conditions="{{ trigger.event.data.entity_id.startswith('light.hall') }}")
    await assert_is_a_route(everyday, LAMP)


@pytest.mark.parametrize("target", ["{{ trigger.entity_id }}", "{{ trigger.to_state.entity_id }}"])
async def test_a_target_that_is_the_triggers_entity_is_allowed(everyday, target):
    mops = [add_input(everyday.hub, "input_boolean", name, initial=False) for name in ("Mop Hall", "Mop Den")]
    everyday.automation(on_state(mops, to="on", **{"for": 300}), call("homeassistant.turn_off", target))
    report = await everyday.control("turn_on", mops[0], dry_run=True)
    assert report["decision"] == ALLOW
    assert (mops[0], "turn_off") in deeds(report)


async def test_a_target_that_is_made_from_the_triggers_entity_asks_when_that_is_the_lock(everyday):
    helper = add_input(everyday.hub, "input_boolean", "Main Entrance", initial=False)
    everyday.automation(on_state(helper), call("lock.unlock", "lock.{{ trigger.to_state.object_id }}"))
    await assert_is_a_route(everyday, helper)


def match_volumes(house):
    other = f"{{{{ '{BAR}' if trigger.entity_id.endswith('living_room') else '{TELLY}' }}}}"
    volume = {"volume_level": "{{ trigger.to_state.attributes.volume_level }}"}
    house.hub.call("media_player.turn_off", entity_id=TELLY)
    house.automation(
        on_state([TELLY, BAR], attribute="volume_level"), call("media_player.volume_set", other, data=volume)
    )


async def test_an_automation_that_matches_two_volumes_is_trusted(everyday):
    match_volumes(everyday)
    assert await everyday.decision("turn_on", TELLY) == ALLOW
    assert await everyday.decision("set", BAR, volume_percent=20) == ALLOW


async def test_without_that_trust_a_worked_out_volume_asks_and_names_the_limit(hub, connect):
    policy = {key: rules for key, rules in tomllib.loads(EVERYDAY).items() if key not in ("trust", "test")}
    house = House(hub, await connect(hub, policy=tomli_w.dumps(policy)))
    match_volumes(house)
    report = await house.control("turn_on", TELLY, dry_run=True)
    asking = [effect for effect in report["effects"] if effect["decision"] == ASK]
    assert report["decision"] == ASK
    assert all("Not too loud" in effect.get("rules", []) for effect in asking)


@pytest.mark.parametrize(
    "caller",
    [
        call("script.dim_any", data={"which": "light.desk"}),
        call("script.turn_on", "script.dim_any", data={"variables": {"which": "light.desk"}}),
        {
            "repeat": {
                "for_each": ["desk"],
                "sequence": [call("script.dim_any", data={"which": "light.{{ repeat.item }}"})],
            }
        },
    ],
    ids=["by name", "by turn_on", "in a loop"],
)
async def test_a_script_field_is_what_its_caller_passes(everyday, caller):
    everyday.script(call("light.turn_off", "{{ which }}"), key="dim_any")
    everyday.automation(on_state("light.shed"), UNLOCK)
    report = await everyday.plan(caller)
    assert report["decision"] == ALLOW
    assert {deed for deed in deeds(report) if deed[0].startswith("light.")} == {("light.desk", "turn_off")}


async def test_a_script_that_is_called_twice_is_judged_with_each_callers_field(everyday):
    everyday.script(call("homeassistant.toggle", "{{ which }}"), key="flip")
    report = await everyday.plan(*(call("script.flip", data={"which": which}) for which in (LAMP, GARAGE)))
    everyday.hub.call("script.probe")
    everyday.hub.wait_for_state(GARAGE, "open")
    assert report["decision"] == ASK
    assert (GARAGE, "open") in deeds(report)


@pytest.mark.parametrize(
    "service",
    [
        "{{ 'notify.mobile_app_one' if now().hour < 12 else 'notify.mobile_app_two' }}",
        "{% if now().hour < 12 %} notify.mobile_app_one {% else %} notify.mobile_app_two {% endif %}",
        "notify.{{ {'Day': 'mobile_app_one'}.get(states('input_select.house_mode'), 'mobile_app_two') }}",
    ],
)
async def test_a_service_that_is_one_of_two_notifications_is_allowed(everyday, register_phone, service):
    for name in ("One", "Two"):
        register_phone(everyday.hub.owner_token, name, person=False)
    assert (await everyday.plan(call(service, data={"message": "Tea is ready"})))["decision"] == ALLOW


async def test_a_service_that_is_one_of_two_asks_when_either_unlocks(everyday):
    report = await everyday.plan(call("{{ 'lock.unlock' if is_state('light.study', 'on') else 'lock.lock' }}", LOCK))
    everyday.hub.call("light.turn_on", entity_id="light.study")
    assert_opens_the_door(everyday.hub, "script.probe")
    assert report["decision"] == ASK


@pytest.mark.parametrize(
    "service", [f"light.turn_{{{{ states('{LAMP}') }}}}", "light.turn_{{ trigger.to_state.state }}"]
)
async def test_a_service_with_a_fixed_stem_is_allowed_on_a_named_light(everyday, service):
    everyday.automation(on_state(LAMP), call(service, "light.study"))
    report = await everyday.control("turn_on", LAMP, dry_run=True)
    assert report["decision"] == ALLOW
    assert ("light.study", "turn_on") in deeds(report)


@pytest.mark.parametrize(
    ("most", "temperature", "decision"),
    [
        (24, "{{ states('input_number.goal') }}", ALLOW),
        (24, "{{ states('input_number.goal') | float(20) + 1 }}", ALLOW),
        (24, "{{ trigger.to_state.state | float }}", ALLOW),
        (24, "{{ states('input_number.goal') | float * 2 }}", ASK),
        (35, "{{ states('input_number.goal') }}", ASK),
    ],
)
async def test_a_setpoint_from_a_helper_is_held_to_the_helpers_range(everyday, most, temperature, decision):
    goal = add_input(everyday.hub, "input_number", "Goal", min=16, max=most)
    everyday.automation(
        on_state(goal), call("climate.set_temperature", "climate.hvac", data={"temperature": temperature})
    )
    assert await everyday.decision("set", goal, value=str(most - 3)) == decision


def two_jobs(house, lamp_job, night_job, is_trigger):
    triggers = [on_state(LAMP, id="lamp"), {"trigger": "time", "at": "03:00:00", "id": "night"}]
    branches = [
        {"conditions": is_trigger("lamp"), "sequence": [lamp_job]},
        {"conditions": is_trigger("night"), "sequence": [night_job]},
    ]
    house.hub.save_automation("jobs", {"alias": "Jobs", "triggers": triggers, "actions": [{"choose": branches}]})


@pytest.mark.parametrize(
    "is_trigger",
    [
        lambda name: [{"condition": "trigger", "id": name}],
        lambda name: f"{{{{ trigger.id == '{name}' }}}}",
        lambda name: f"{{{{ trigger.platform == '{'state' if name == 'lamp' else 'time'}' }}}}",
    ],
    ids=["condition", "template", "platform"],
)
async def test_only_the_branch_of_the_trigger_that_fires_is_judged(everyday, is_trigger):
    two_jobs(everyday, LIGHT_ON, {"sequence": [call("button.press", "button.push"), UNLOCK]}, is_trigger)
    report = await everyday.control("turn_on", LAMP, dry_run=True)
    assert (report["decision"], deeds(report)) == (ALLOW, {(LAMP, "turn_on"), ("light.study", "turn_on")})
    two_jobs(everyday, UNLOCK, LIGHT_ON, is_trigger)
    await assert_is_a_route(everyday, LAMP)


async def test_a_long_automation_on_a_template_sensor_does_not_make_a_helper_ask(everyday_yaml):
    steps = [call("light.turn_on", "{{ chosen }}")] * 160
    everyday_yaml.automation(on_state("binary_sensor.damp"), *steps, variables={"chosen": "light.unit_0_lamp"})
    assert await everyday_yaml.decision("turn_on", "input_boolean.bins_out") == ALLOW


async def test_an_unlocking_at_the_end_of_a_long_automation_is_still_found(everyday):
    steps = [call("light.turn_on", "{{ chosen }}")] * 160
    everyday.automation(on_state(LAMP), *steps, UNLOCK, variables={"chosen": "light.study"})
    await assert_is_a_route(everyday, LAMP)
