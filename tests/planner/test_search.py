"""What follows what: triggers, helper entities, conditions on helpers, and the client's data. No hub is needed."""

from dataclasses import replace

import pytest

from ambient_bridge.home.wiring import Wiring
from tests.planner.paper_home import LOCK, OPEN_QUESTION, UNLOCK, PaperHome, entity, lights_in

ASKS = "confirm_required"
AT_NIGHT = "{trigger: time, at: '01:00'}"
FLAG_ON = "{condition: state, entity_id: input_boolean.flag, state: 'on'}"
TRUST_MQTT = '[[trust]]\nservices = ["mqtt.publish"]'


def automation(trigger, *steps, conditions="[]"):
    return f"{{triggers: [{trigger}], conditions: {conditions}, actions: [{', '.join(steps)}]}}"


def home_with(*automations, **more):
    return PaperHome(f"[{', '.join(automations)}]", **more)


def on(entity_id, more=""):
    return f"{{trigger: state, entity_id: {entity_id}, {more}}}"


def template(text):
    return f'{{trigger: template, value_template: "{text}"}}'


def publish(payload):
    return f'{{action: mqtt.publish, data: {{topic: panel, payload: "{payload}"}}}}'


@pytest.mark.parametrize(
    ("trigger", "conditions", "fires"),
    [
        (on("light.a"), "[]", True),
        (on("light.a", "to: 'off'"), "[]", False),
        (on("light.a"), "\"{{ trigger.to_state.state == 'off' }}\"", False),
        (on("light.a"), "\"{{ trigger.from_state.state == 'off' }}\"", True),
        (on("light.a"), "{condition: state, entity_id: light.a, state: 'off'}", True),
        (on("light.a", "id: lamp"), "{condition: trigger, id: other}", False),
        (on("light.a"), "{condition: trigger, id: 0}", True),
        (template("{{ is_state('light.a', 'on') }}"), "[]", True),
        (template("{{ is_state('light.a', 'off') }}"), "[]", False),
        (template("{{ is_state('light.b', 'on') }}"), "[]", False),
        (template("{% from 'x.jinja' import y %}{{ y() }}"), "[]", True),
        ("{trigger: event, event_type: state_changed}", "\"{{ trigger.event.data.entity_id == 'light.a' }}\"", True),
        ("{trigger: event, event_type: state_changed}", "\"{{ trigger.event.data.entity_id == 'light.b' }}\"", False),
    ],
)
def test_a_trigger_is_ruled_out_only_by_what_the_request_fixes(trigger, conditions, fires):
    plan = home_with(automation(trigger, UNLOCK, conditions=conditions)).plan("turn_on", "light.a")
    assert (("lock.door", "unlock") in plan.moves) is fires


def test_an_events_data_reaches_the_automation_that_hears_it():
    hearer = automation(
        "{trigger: event, event_type: go}", '{action: light.turn_on, entity_id: "{{ trigger.event.data.it }}"}'
    )
    home = home_with(hearer, scripts="{main: {sequence: [{event: go, event_data: {it: light.b}}]}}")
    assert lights_in(home.plan("run", "script.main")) == "b"


@pytest.mark.parametrize(("topic", "decision"), [("panel", ASKS), ("'#'", ASKS), ("+", ASKS), ("door/+", "allow")])
def test_a_trusted_message_is_followed_to_the_trigger_that_subscribes_to_it(topic, decision):
    scripts = f"{{main: {{sequence: [{publish('hello')}]}}}}"
    home = home_with(automation(f"{{trigger: mqtt, topic: {topic}}}", UNLOCK), scripts=scripts, rules=TRUST_MQTT)
    assert home.plan("run", "script.main").decision == decision


def test_a_trigger_with_a_duration_and_a_timer_come_at_their_hour():
    finished = "{trigger: event, event_type: timer.finished, event_data: {entity_id: timer.wait}}"
    home = home_with(automation(on("light.a", "for: {hours: 2}"), LOCK), automation(finished, LOCK))
    assert [effect.delay for effect in home.plan("turn_on", "light.a").effects[1:]] == [7200]
    assert [effect.delay for effect in home.plan("start", "timer.wait").effects[1:]] == [21600]
    assert home.plan("pause", "timer.wait").moves == set()


def test_a_change_is_followed_through_helper_entities_and_their_groups():
    entities = [entity("sensor.one"), entity("sensor.two"), entity("group.both", members=("sensor.two",))]
    wiring = {
        "sensor.one": Wiring(frozenset({"light.a"})),
        "sensor.two": Wiring(templates=("{{ states.sensor.one }}",)),
    }
    home = home_with(automation(on("group.both"), UNLOCK), entities=entities, wiring=wiring)
    assert [home.plan("turn_on", light).decision for light in ("light.a", "light.b")] == [ASKS, "allow"]


@pytest.mark.parametrize(("device_class", "decision"), [("power", ASKS), (None, ASKS), ("motion", "allow")])
def test_a_sensor_of_the_same_device_follows_unless_it_senses_people(device_class, decision):
    entities = [
        entity("light.wall", device_id="d"),
        entity("binary_sensor.wall", device_id="d", device_class=device_class),
    ]
    home = home_with(automation(on("binary_sensor.wall"), UNLOCK), entities=entities)
    assert home.plan("turn_on", "light.wall").decision == decision


@pytest.mark.parametrize(("step", "decision"), [(UNLOCK, ASKS), (LOCK, "allow"), (publish("a"), "allow")])
def test_an_entity_with_unread_sources_asks_only_where_it_could_let_someone_in(step, decision):
    wiring = {"sensor.made": Wiring(unread_sources=frozenset({"input_boolean"}))}
    home = home_with(automation(on("sensor.made"), step), entities=[entity("sensor.made")], wiring=wiring)
    assert home.plan("turn_on", "input_boolean.flag").decision == decision
    assert home.plan("turn_on", "light.a").decision == "allow"


def test_a_lighting_scene_asks_only_if_one_of_its_systems_lights_would():
    entities = [entity("scene.glow", platform="hue"), entity("light.lamp", platform="hue")]
    for light, decision in (("light.a", "allow"), ("light.lamp", ASKS)):
        assert (
            home_with(automation(on(light), UNLOCK), entities=entities).plan("run", "scene.glow").decision == decision
        )


FLAG_TEMPLATE = "\"{{ is_state('input_boolean.flag', 'on') }}\""
NEEDS_THE_FLAG = {
    "a condition": lambda step: automation(AT_NIGHT, step, conditions=FLAG_ON),
    "one of two ways": lambda step: automation(AT_NIGHT, step, conditions=f"{{or: [{FLAG_ON}, {OPEN_QUESTION}]}}"),
    "one of two needs": lambda step: automation(AT_NIGHT, step, conditions=f"[{FLAG_ON}, {OPEN_QUESTION}]"),
    "a variable": lambda step: automation(
        AT_NIGHT, f"{{variables: {{go: {FLAG_TEMPLATE}}}}}", '{condition: "{{ go }}"}', step
    ),
    "a stop": lambda step: automation(AT_NIGHT, f"{{if: {{not: [{FLAG_ON}]}}, then: [{{stop: no}}]}}", step),
    "a script": lambda step: automation(AT_NIGHT, f"{{action: script.{'opens' if step == UNLOCK else 'locks'}}}"),
}
SCRIPTS = f"{{opens: {{sequence: [{FLAG_ON}, {UNLOCK}]}}, locks: {{sequence: [{FLAG_ON}, {LOCK}]}}}}"


@pytest.mark.parametrize("way", NEEDS_THE_FLAG)
@pytest.mark.parametrize(("step", "risky", "safe"), [(UNLOCK, "turn_on", "turn_off"), (LOCK, "turn_off", "turn_on")])
def test_a_helper_asks_in_the_direction_that_enables_an_opening_or_stops_a_locking(way, step, risky, safe):
    home = home_with(NEEDS_THE_FLAG[way](step), scripts=SCRIPTS)
    assert [home.plan(action, "input_boolean.flag").decision for action in (risky, safe)] == [ASKS, "allow"]


def test_trust_may_lift_the_stopping_of_a_locking_and_never_the_enabling_of_an_opening():
    rules = '[[trust]]\nentities = ["input_boolean.flag"]'
    for step, action, decision in ((LOCK, "turn_off", "allow"), (UNLOCK, "turn_on", ASKS)):
        home = home_with(automation(AT_NIGHT, step, conditions=FLAG_ON), rules=rules)
        assert home.plan(action, "input_boolean.flag").decision == decision


def test_only_the_option_that_changes_a_condition_asks():
    away = "{condition: state, entity_id: input_select.mode, state: Away}"
    home = home_with(automation(AT_NIGHT, LOCK, conditions=away))
    assert home.plan("set", "input_select.mode", value="Night").decision == "allow"
    home.home.report(replace(home.home.entities["input_select.mode"], state="Away"))
    assert home.plan("set", "input_select.mode", value="Night").decision == ASKS


def test_a_condition_on_the_helper_that_triggers_it_is_no_switch_for_the_locking():
    home = home_with(automation(on("input_boolean.flag"), LOCK, conditions=FLAG_ON))
    assert home.plan("turn_off", "input_boolean.flag").decision == "allow"


FINISHED = "{trigger: event, event_type: timer.finished, event_data: {entity_id: timer.wait}}"
MINUTES = "{minutes: \"{{ states('input_number.level') }}\"}"


@pytest.mark.parametrize(
    ("step", "decision"), [(LOCK, ASKS), ("{action: light.turn_off, entity_id: light.a}", "allow")]
)
def test_putting_off_a_locking_asks(step, decision):
    for definition, action, helper, values in (
        (automation(FINISHED, step), "stop", "timer.wait", {}),
        (automation(FINISHED, step), "pause", "timer.wait", {}),
        (
            automation("{trigger: time, at: input_datetime.when}", step),
            "set",
            "input_datetime.when",
            {"value": "09:00"},
        ),
        (automation(on("lock.door", f"for: {MINUTES}"), step), "set", "input_number.level", {"value": 24}),
        (automation(AT_NIGHT, f"{{delay: {MINUTES}}}", step), "set", "input_number.level", {"value": 24}),
        (
            automation(template("{{ is_state('input_boolean.flag', 'on') and now().hour > 22 }}"), step),
            "turn_off",
            "input_boolean.flag",
            {},
        ),
    ):
        home = home_with(definition, entities=[entity("input_datetime.when", "01:00:00")])
        home.home.report(replace(home.home.entities["timer.wait"], state="active"))
        assert home.plan(action, helper, **values).decision == decision, definition


@pytest.mark.parametrize(
    ("step", "decision"), [(LOCK, ASKS), ("{action: light.turn_off, entity_id: light.a}", "allow")]
)
def test_a_period_under_a_triggers_options_may_put_off_a_locking_too(step, decision):
    trigger = f"{{trigger: lock.unlocked, target: {{entity_id: lock.door}}, options: {{for: {MINUTES}}}}}"
    assert home_with(automation(trigger, step)).plan("set", "input_number.level", value=24).decision == decision


FLAG_IS_OFF = "\"{{ is_state('input_boolean.flag', 'off') and now().hour > 22 }}\""


@pytest.mark.parametrize(
    "wait",
    [
        f"{{wait_template: {FLAG_IS_OFF}}}",
        f"{{wait_for_trigger: {{trigger: template, value_template: {FLAG_IS_OFF}}}}}",
        f"{{repeat: {{until: {FLAG_IS_OFF}, sequence: {{delay: 60}}}}}}",
        f"{{repeat: {{while: {FLAG_ON}, sequence: {{delay: 60}}}}}}",
    ],
)
def test_a_helper_that_a_later_run_waits_for_counts_as_its_condition(wait):
    for step, decisions in ((LOCK, [ASKS, "allow"]), (UNLOCK, ["allow", ASKS])):
        home = home_with(automation(AT_NIGHT, wait, step))
        assert [home.plan(way, "input_boolean.flag").decision for way in ("turn_on", "turn_off")] == decisions


@pytest.mark.parametrize(
    ("otherwise", "decision"),
    [(LOCK, "allow"), (f"{{if: {OPEN_QUESTION}, then: {LOCK}}}", ASKS), (f"{{delay: 600}}, {LOCK}", ASKS)],
)
def test_a_helper_may_choose_between_branches_that_are_both_sure_to_lock(otherwise, decision):
    home = home_with(automation(AT_NIGHT, f"{{if: {FLAG_ON}, then: [{LOCK}], else: [{otherwise}]}}"))
    assert home.plan("turn_off", "input_boolean.flag").decision == decision


def test_an_unlocking_is_not_excused_by_an_earlier_one_in_the_same_run():
    home = home_with(automation(AT_NIGHT, UNLOCK, LOCK, f"{{if: {FLAG_ON}, then: {UNLOCK}}}"))
    assert home.plan("turn_on", "input_boolean.flag").decision == ASKS


def test_a_counter_is_judged_by_the_number_that_it_is_set_to():
    expected = "{condition: numeric_state, entity_id: counter.visits, above: 0}"
    home = home_with(automation(AT_NIGHT, UNLOCK, conditions=expected), entities=[entity("counter.visits", "0")])
    assert [home.plan("set", "counter.visits", value=count).decision for count in (0, 2)] == ["allow", ASKS]


def test_starting_a_lockings_timer_or_shortening_its_delay_does_not_ask():
    home = home_with(automation(FINISHED, LOCK), automation(AT_NIGHT, f"{{delay: {MINUTES}}}", LOCK))
    assert home.plan("start", "timer.wait").decision == "allow"
    assert home.plan("set", "input_number.level", value=16).decision == "allow"


def test_preventing_an_unlocking_does_not_count_as_preventing_the_locking_that_would_follow():
    home = home_with(
        automation(AT_NIGHT, UNLOCK, conditions=FLAG_ON), automation(on("lock.door", "to: unlocked"), LOCK)
    )
    assert home.plan("turn_off", "input_boolean.flag").decision == "allow"


@pytest.mark.parametrize(("level", "decision"), [(16, "allow"), (24, ASKS)])
def test_a_number_that_the_client_sets_cannot_break_a_limit_through_a_trusted_automation(level, decision):
    data = "{entity_id: media_player.den, volume_level: \"{{ states('input_number.level') | float / 25 }}\"}"
    follows = automation(on("input_number.level"), f"{{action: media_player.volume_set, data: {data}}}")
    home = home_with(follows, entities=[entity("media_player.den")])
    assert home.plan("set", "input_number.level", value=level).decision == decision


def test_a_remembered_answer_does_not_outlive_what_it_rests_on():
    home = home_with(automation(AT_NIGHT, UNLOCK, conditions=FLAG_ON))
    for state, decision in (("off", "allow"), ("on", ASKS), ("off", "allow")):
        home.home.report(replace(home.home.entities["automation.n0"], state=state))
        assert home.plan("turn_on", "input_boolean.flag").decision == decision


def test_a_new_range_of_a_helper_is_seen_at_once():
    data = "{entity_id: climate.hall, temperature: \"{{ states('input_number.level') }}\"}"
    heat = f"{{action: climate.set_temperature, data: {data}}}"
    home = PaperHome(scripts=f"{{main: {{sequence: [{heat}]}}}}")
    assert home.plan("run", "script.main").decision == "allow"
    home.home.report(replace(home.home.entities["input_number.level"], attributes={"min": 16, "max": 40}))
    assert home.plan("run", "script.main").decision == ASKS


NOTE = "{{ states('input_text.note') }}"
PASSES_IT_ON = {
    "at once": (automation(on("input_text.note"), publish("{{ trigger.to_state.state }}")), ASKS),
    "later": (automation(AT_NIGHT, publish(NOTE)), ASKS),
    "in a variable": (automation(AT_NIGHT, f'{{variables: {{v: "{NOTE}"}}}}', publish("{{ v }}")), ASKS),
    "to a script": (automation(AT_NIGHT, f'{{action: script.send, data: {{words: "{NOTE}"}}}}'), ASKS),
    "in a response": (automation(AT_NIGHT, "{action: script.fetch, response_variable: r}", publish("{{ r }}")), ASKS),
    "not at all": (automation(on("input_text.note"), publish("{{ now() }}")), "allow"),
}


@pytest.mark.parametrize("way", PASSES_IT_ON)
def test_no_trust_covers_an_unseen_call_that_is_handed_the_clients_text(way):
    definition, decision = PASSES_IT_ON[way]
    fetch = f'{{sequence: [{{variables: {{v: {{words: "{NOTE}"}}}}}}, {{stop: Done, response_variable: v}}]}}'
    scripts = f"{{send: {{sequence: [{publish('{{ words }}')}]}}, fetch: {fetch}}}"
    home = home_with(definition, scripts=scripts, rules=TRUST_MQTT)
    assert home.plan("set", "input_text.note", value="open").decision == decision


@pytest.mark.parametrize(("payload", "decision"), [("{{ r['todo.shopping'] }}", ASKS), ("{{ now() }}", "allow")])
def test_no_trust_covers_an_unseen_call_that_is_handed_a_list_which_the_client_writes(payload, decision):
    steps = f"[{{action: todo.get_items, entity_id: todo.shopping, response_variable: r}}, {publish(payload)}]"
    lists = [entity("todo.shopping", "0"), entity("todo.chores", "0")]
    home = PaperHome(scripts=f"{{send: {{sequence: {steps}}}}}", rules=TRUST_MQTT, entities=lists)
    assert home.plan("edit_todo", "todo.shopping", add="open").decision == decision
    assert home.plan("edit_todo", "todo.chores", add="open").decision == "allow"


def test_a_trust_in_one_caller_does_not_cover_another_caller_of_the_same_script():
    scripts = f"{{send: {{sequence: [{publish('a')}]}}}}"
    callers = [automation(on(lights), "{action: script.send}") for lights in ("[light.a, light.b]", "light.b")]
    home = home_with(*callers, scripts=scripts)
    pins = ", ".join(
        f'"{id}" = "{home.configuration.routine(id).fingerprint}"' for id in ("automation.n0", "script.send")
    )
    home.rules = f'[[trust]]\nin = ["automation.n0"]\ndefinitions = {{ {pins} }}'
    assert [home.plan("turn_on", light).decision for light in ("light.a", "light.b")] == ["allow", ASKS]


def test_no_trust_covers_an_unlocking_whose_lock_a_template_chooses():
    step = "{action: lock.unlock, entity_id: \"{{ states('sensor.weather') }}\"}"
    home = PaperHome(scripts=f"{{main: {{sequence: [{step}]}}}}", rules='[[trust]]\nentities = ["script.main"]')
    assert home.plan("run", "script.main").decision == ASKS
