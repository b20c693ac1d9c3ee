"""What a change may set off, and what it is sure not to."""

from tests.planner.house import (
    CAREFUL,
    FREEZER,
    LIGHT_ON,
    LOCK,
    PARTY,
    UNLOCK,
    call,
    deeds,
    effect_on,
    on_state,
)
from tests.realhub.install import OLDER_HUB

LAMP, GUEST, MODE = "light.bedroom_ceiling", "input_boolean.guest_mode", "input_select.house_mode"
ASKS = "confirm_required"


def template(text):
    return {"trigger": "template", "value_template": f"{{{{ {text} }}}}"}


def named(trigger, target):
    return {"trigger": trigger, "target": target, "options": {}}


def event(type, **data):
    return {"trigger": "event", "event_type": type, "event_data": data}


async def test_every_trigger_that_the_hub_fires_for_a_light_makes_it_ask(house):
    hub, lamp = house.hub, house.entry(LAMP)
    hub.command("config/label_registry/create", name="Night Lights")
    hub.update_entity(LAMP, labels=["night_lights"])
    hub.call("light.turn_off", entity_id="light.ceilings")
    lit = "select('is_state', 'on') | list | count > 0"
    device = {"trigger": "device", "domain": "light", "device_id": lamp["device_id"], "entity_id": lamp["id"]}
    triggers = [
        on_state(LAMP),
        {"platform": "state", "entity_id": f"light.study, {LAMP}", "from": "off", "to": ["on"]},
        on_state(lamp["id"], not_to="off"),
        on_state(LAMP, attribute="brightness"),
        on_state("light.ceilings", to="on"),
        {"triggers": [on_state("light.study"), on_state(LAMP)]},
        {
            "trigger": "numeric_state",
            "entity_id": LAMP,
            "value_template": "{{ state.attributes.brightness or 0 }}",
            "above": 1,
        },
        device | {"type": "turned_on"},
        *(
            named("light.turned_on", target)
            for target in (
                {"entity_id": LAMP},
                {"device_id": lamp["device_id"]},
                {"area_id": "bedroom"},
                {"floor_id": "first_floor"},
                {"label_id": "night_lights"},
            )
        ),
        template(f"is_state('{LAMP}', 'on')"),
        template(f"states.{LAMP}.state == 'on'"),
        template("is_state(lamp, 'on')"),
        template("is_state('light.' ~ 'bedroom_ceiling', 'on')"),
        template("is_state('light.bedroom' + '_ceiling', 'on')"),
        template("is_state('light.%s' | format('bedroom_ceiling'), 'on')"),
        template("states.light['bedroom_ceiling'].state == 'on'"),
        template(f"area_entities('Bedroom') | select('match', 'light') | {lit}"),
        template(f"label_entities('Night Lights') | {lit}"),
        template(f"device_entities('{lamp['device_id']}') | {lit}"),
        template(f"expand('light.ceilings') | map(attribute='entity_id') | {lit}"),
        event("state_changed", entity_id=LAMP),
        event("call_service", domain="light", service="turn_on"),
        event("call_service", service_data={"entity_id": LAMP}),
    ]
    for trigger in triggers:
        house.automation(trigger, UNLOCK, trigger_variables={"lamp": LAMP} if "(lamp" in str(trigger) else {})
        assert await house.decision("turn_on", LAMP) == ASKS, trigger
        hub.call("light.turn_on", entity_id=LAMP)
        hub.wait_for_state(LOCK, "unlocked")
        hub.call("automation.turn_off", entity_id="automation.probe")
        assert await house.decision("turn_on", LAMP) == "allow", trigger
        hub.call("light.turn_off", entity_id=LAMP)
        hub.call("lock.lock", entity_id=LOCK)
        hub.call("automation.turn_on", entity_id="automation.probe")


async def test_a_trigger_that_cannot_fire_does_not_make_it_ask(house):
    lamp = house.entry(LAMP)
    device = {"trigger": "device", "domain": "light", "device_id": lamp["device_id"], "entity_id": lamp["id"]}
    for trigger in (
        on_state(LAMP, to="off"),
        on_state(LAMP, not_to="on"),
        on_state(LAMP, **{"from": "on"}),
        on_state(LAMP, enabled=False),
        on_state("light.ceilings", to="off"),
        on_state("light.study"),
        device | {"type": "turned_off"},
        named("light.turned_off", {"area_id": "bedroom"}),
        named("fan.turned_on" if OLDER_HUB else "motion.detected", {"area_id": "bedroom"}),
        template("states('sensor.garden_temperature') | float(0) > 99 and 'Bedroom' == 'x'"),
        event("state_changed", entity_id="light.study"),
        event("call_service", domain="light", service="turn_off"),
        event("call_service", service_data={"entity_id": "light.study"}),
    ):
        house.automation(trigger, UNLOCK, conditions=[{"condition": "state", "entity_id": LAMP, "state": "on"}])
        assert await house.decision("turn_on", LAMP) == "allow", trigger
        house.hub.call("light.turn_on", entity_id=LAMP)
        assert house.states().items() >= {LOCK: "locked", "automation.probe": "on"}.items(), trigger
        house.hub.call("automation.turn_off", entity_id="automation.probe")
        house.hub.call("light.turn_off", entity_id=LAMP)
        house.hub.call("automation.turn_on", entity_id="automation.probe")


async def test_only_the_option_that_an_automation_waits_for_asks(house):
    house.automation(on_state(MODE, to="Evening"), UNLOCK)
    assert await house.decision("set", MODE, value="evening") == ASKS
    assert await house.decision("set", MODE, value="Night") == "allow"
    assert (await house.plan(call("input_select.select_next", MODE)))["decision"] == ASKS


async def test_closing_and_locking_do_not_count_as_opening(house):
    house.automation(on_state([LOCK, "cover.main_garage", "cover.hall_window"], to=["unlocked", "open"]), UNLOCK)
    closing = [call("lock.lock", LOCK), call("cover.close_cover", ["cover.main_garage", "cover.hall_window"])]
    assert (await house.plan(*closing))["decision"] == "allow"
    ajar = call("cover.set_cover_position", "cover.hall_window", data={"position": 10})
    assert (LOCK, "unlock") in deeds(await house.plan(ajar))


async def test_a_knock_on_that_a_rule_denies_asks_and_a_harmless_one_is_only_reported(house):
    house.automation(on_state(GUEST), LIGHT_ON, call("lock.lock", LOCK))
    report = await house.control("turn_on", GUEST)
    assert (report["status"], effect_on(report, "light.study")["knock_on"]) == ("done", True)
    house.automation(on_state(GUEST), call("switch.turn_off", FREEZER))
    assert effect_on(await house.control("turn_off", GUEST), FREEZER)["decision"] == ASKS
    house.automation(on_state(GUEST), call("rest_command.x"))
    assert ("automation.probe", "run_unseen") in deeds(await house.control("turn_off", GUEST))


async def test_events_and_runs_set_off_automations_too(house):
    inner = house.script(LIGHT_ON, key="inner")
    for trigger, step in (
        (event(["other", "knock"], who="me"), {"event": "knock", "event_data": {"who": "{{ 'me' }}"}}),
        (event("{{ 'knock' }}"), {"event": "knock"}),
        (event("script_started"), call(inner)),
        (event("call_service", domain="script", service="inner"), call(inner)),
        (on_state(inner, to="on"), call(inner)),
        (on_state("scene.evening"), {"scene": "scene.evening"}),
        (event("automation_triggered"), call("automation.trigger", "automation.hallway_motion_light")),
        (event("logbook_entry"), call("logbook.log", data={"name": "a", "message": "b"})),
        ({"trigger": "persistent_notification"}, call("persistent_notification.create", data={"message": "a"})),
    ):
        house.automation(trigger, UNLOCK)
        assert effect_on(await house.plan(step), LOCK)["via"][-1] == "automation.probe", trigger
        house.hub.call("script.probe")
        house.hub.wait_for_state(LOCK, "unlocked")
        house.hub.call("lock.lock", entity_id=LOCK)
    house.automation(event("knock", who="me"), UNLOCK)
    assert (await house.plan({"event": "knock", "event_data": {"who": "you"}}))["decision"] == "allow"


async def test_automations_are_followed_to_any_depth_and_round_any_circle(house):
    house.automation(on_state(GUEST), {"event": "link_1"}, key="link_0")
    for n in range(1, 8):
        house.automation(
            event(f"link_{n}"), {"event": f"link_{n + 1}"}, call("input_boolean.toggle", GUEST), key=f"link_{n}"
        )
    assert await house.decision("turn_on", GUEST) == "allow"
    house.automation(event("link_8"), UNLOCK, key="link_8")
    via = effect_on(await house.control("turn_on", GUEST, dry_run=True), LOCK)["via"]
    assert via == [f"automation.link_{n}" for n in range(9)]


async def test_a_script_cannot_enable_an_automation_and_then_set_it_off_unasked(house):
    coffee = house.automation(on_state(GUEST), call("switch.turn_on", "switch.coffee_maker"))
    house.hub.call("automation.turn_off", entity_id=coffee)
    assert await house.decision("turn_on", GUEST) == "allow"
    steps = [call("automation.turn_on", coffee), call("input_boolean.turn_on", GUEST)]
    for order in (steps, steps[::-1]):
        assert effect_on(await house.plan(*order), "switch.coffee_maker")["decision"] == ASKS


async def test_a_run_that_is_waiting_counts_as_a_trigger(house):
    script = house.script({"wait_for_trigger": [on_state(GUEST, to="on")]}, UNLOCK)
    automation = house.automation(event("never"), {"wait_template": f"{{{{ is_state('{LAMP}', 'on') }}}}"}, UNLOCK)
    assert [await house.decision("turn_on", target) for target in (GUEST, LAMP)] == ["allow", "allow"]
    house.hub.call("script.turn_on", entity_id=script)
    house.hub.command("fire_event", event_type="never")
    for target, routine in ((GUEST, script), (LAMP, automation)):
        assert effect_on(await house.control("turn_on", target), LOCK)["via"] == [routine]
    assert await house.decision("turn_off", GUEST) == "allow"


async def test_switching_a_routine_asks_when_it_touches_something_protected(house):
    auto_lock = house.automation(on_state("binary_sensor.entrance_door"), call("lock.lock", LOCK), key="auto_lock")
    keep_cold = house.automation(on_state(FREEZER), call("switch.turn_on", FREEZER), key="keep_cold")
    arm = house.automation(event("late"), call("input_boolean.turn_on", "input_boolean.open_sesame"), key="arm")
    for routine, action, decision in (
        (auto_lock, "disable", ASKS),
        (auto_lock, "stop", ASKS),
        (keep_cold, "disable", ASKS),
        (arm, "enable", ASKS),
        (PARTY, "enable", ASKS),
        ("script.good_morning", "stop", ASKS),
        ("script.anything", "stop", ASKS),
        ("script.lights_out", "stop", "allow"),
        ("automation.hallway_motion_light", "disable", "allow"),
    ):
        assert (await house.run(routine, action=action, dry_run=True))["decision"] == decision, (routine, action)
    for step in (
        call("automation.turn_off", auto_lock),
        call("homeassistant.toggle", auto_lock),
        call("automation.turn_off", "all"),
        call("scene.apply", data={"entities": {auto_lock: "off"}}),
    ):
        assert (await house.plan(step))["decision"] == ASKS, step
    house.automation(on_state(GUEST), call("automation.turn_off", auto_lock))
    assert await house.decision("turn_on", GUEST) == ASKS


async def test_a_named_service_that_may_do_anything_to_the_auto_lock_asks(house_with):
    house = await house_with(CAREFUL + '[[allow]]\nname = "Named"\nservices = ["homeassistant.update_entity"]')
    auto_lock = house.automation(on_state("binary_sensor.entrance_door"), call("lock.lock", LOCK))
    report = await house.assistant.call("ha_call_action", service="homeassistant.update_entity", targets=[auto_lock])
    assert (report["status"], house.hub.calls()) == ("pending", [])


async def test_a_token_that_cannot_read_definitions_fails_closed_and_says_so(house_with, hub):
    house = await house_with(token=hub.user_token)
    light = await house.control("turn_on", LAMP)
    assert light["status"] == "done"
    assert "not an administrator's" in light["notes"][0]
    assert await house.decision("turn_on", GUEST) == ASKS
    assert ("script.lights_out", "run_unseen") in deeds(await house.run("script.lights_out", dry_run=True))
    assert (await house.run("scene.evening", dry_run=True))["decision"] == "allow"
    assert (LOCK, "unlock") in deeds(await house.run("scene.welcome", dry_run=True))
    assert (await house.run(PARTY, action="disable"))["decision"] == ASKS


async def test_the_volume_and_the_temperature_set_off_no_trigger_on_a_state(house):
    player, plug_off = "media_player.walkman", call("switch.turn_off", "switch.coffee_maker")
    house.automation(on_state([player, "climate.hvac"], to=["off", "playing"]), plug_off)
    assert await house.decision("set", player, volume_percent=20) == "allow"
    assert await house.decision("set", "climate.hvac", temperature=20) == "allow"
    assert await house.decision("set", "climate.hvac", mode="off") == "confirm_required"
    report = await house.control("turn_off", player, dry_run=True)
    assert report["summary"].endswith("to turn off Walkman, which may turn off Coffee Maker.")
    house.automation(on_state(player, attribute="volume_level"), plug_off)
    assert await house.decision("set", player, volume_percent=20) == "confirm_required"
