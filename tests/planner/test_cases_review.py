"""What can be read causes no prompt. What cannot is one question of `policy review`, which a yes settles."""

from pathlib import Path

import pytest

from tests.planner.cases.owner import ALLOW, ASK, EVERYDAY, add_input, add_template, assert_is_a_route
from tests.planner.house import UNLOCK, House, call, deeds, on_state


@pytest.fixture
def assert_one_yes_settles(cli, connect):
    async def check(hub, target, about):
        cli.use(hub, policy=EVERYDAY)
        house = House(hub, await connect(hub, policy=Path("policy.toml").resolve()))
        assert await house.decision("turn_on", target) == ASK
        items = (await cli.beside("policy", "review", "-o", "json")).json["items"]
        found = [item for item in items if about in item["what"].lower().replace("_", " ")]
        assert len(found) == 1, items
        pending = await house.control("turn_on", target)
        assert pending["status"] == "pending"
        assert found[0]["id"] in str(pending)
        assert (await cli.beside("policy", "trust", found[0]["id"], "-o", "json")).code == 0
        assert await house.decision("turn_on", target) == ALLOW

    return check


async def test_a_template_sensor_from_the_ui_follows_only_what_it_reads(everyday):
    bins, visitors = (
        add_input(everyday.hub, "input_boolean", name, initial=False) for name in ("Bins Out", "Visitors")
    )
    state = f"{{{{ states('zone.home') | int(0) > 0 or is_state('{visitors}', 'on') }}}}"
    everyday.automation(on_state(add_template(everyday.hub, "binary_sensor", "In", state=state), to="on"), UNLOCK)
    assert await everyday.decision("turn_on", bins) == ALLOW
    await assert_is_a_route(everyday, visitors)


async def test_a_template_sensor_in_yaml_that_unlocks_is_one_question(yaml_hub, assert_one_yes_settles):
    House(yaml_hub, None).automation(on_state("binary_sensor.anybody_in", to="on"), UNLOCK)
    await assert_one_yes_settles(yaml_hub, "input_boolean.bins_out", about="anybody in")


@pytest.mark.parametrize(
    "step",
    [call("mqtt.publish", data={"topic": "panel/led", "payload": "amber"}), call("shell_command.blink")],
    ids=lambda step: step["action"],
)
async def test_an_opaque_service_in_a_knock_on_is_one_question(hub, assert_one_yes_settles, step):
    House(hub, None).automation(on_state("light.study"), step)
    await assert_one_yes_settles(hub, "light.study", about=step["action"].replace("_", " "))


async def test_a_template_fan_in_yaml_is_one_question(yaml_hub, assert_one_yes_settles):
    await assert_one_yes_settles(yaml_hub, "fan.loft", about="loft")


async def test_a_template_fan_from_the_ui_is_judged_by_its_actions(everyday):
    actions = {service: [call(f"light.{service}", "light.study")] for service in ("turn_on", "turn_off")}
    fan = add_template(everyday.hub, "fan", "Loft", state="{{ states('light.study') }}", **actions)
    report = await everyday.control("turn_on", fan, dry_run=True)
    assert (report["decision"], deeds(report)) == (ALLOW, {(fan, "turn_on"), ("light.study", "turn_on")})


async def test_a_template_light_from_the_ui_asks_only_for_the_action_that_unlocks(everyday):
    actions = {"turn_on": [UNLOCK], "turn_off": [call("light.turn_off", "light.desk")]}
    light = add_template(everyday.hub, "light", "Greeter", state="{{ states('light.desk') }}", **actions)
    assert await everyday.decision("turn_off", light) == ALLOW
    await assert_is_a_route(everyday, light)
