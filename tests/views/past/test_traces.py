import re
from datetime import UTC, datetime

import pytest

from ambient_bridge.views.past.traces import MOST_STEPS
from tests.fixtures.hubs import CommandError
from tests.fixtures.recorded import hiding
from tests.realhub.install import OLDER_HUB

MOTION = "automation.hallway_motion_light"


def walk_in(hub):
    hub.set_state("binary_sensor.hallway_motion", "off")
    hub.set_state("binary_sensor.hallway_motion", "on")


def run(hub, key, sequence):
    script = hub.save_script(key, {"sequence": sequence})
    try:
        hub.call(script)
    except CommandError as error:
        return error.message
    return None


async def test_runs_are_listed_newest_first_and_each_says_where_it_stopped_and_why(connect, hub):
    walk_in(hub)
    hub.wait_for_state("light.hallway", "on")
    hub.call("input_boolean.turn_on", entity_id="input_boolean.guest_mode")
    walk_in(hub)
    assistant = await connect(hub)
    held, done = (await assistant.call("ha_get_automation_traces", automation="Hallway motion light"))["runs"]
    assert (held["outcome"], done["outcome"]) == ("failed_conditions", "finished")
    assert done["trigger"] == "state of binary_sensor.hallway_motion"

    latest = await assistant.call("ha_get_automation_trace", automation="hallway_motion")
    assert latest["run_id"] == held["run_id"]
    assert latest["why"] == "A condition did not hold, so no action ran. input_boolean.guest_mode was on."

    steps = (await assistant.call("ha_get_automation_trace", automation=MOTION, run_id=done["run_id"]))["steps"]
    assert [(step["path"], step["step"], step.get("result")) for step in steps[3:]] == [
        ("action/0", "choose", "took default"),
        ("action/0/choose/0", "conditions", "false"),
        ("action/0/choose/0/conditions/0", "template condition", "false"),
        ("action/0/default/0", "light.turn_on", None),
    ]
    assert steps[-1]["targets"] == ["light.hallway"]


async def test_nested_steps_are_named_for_what_they_are(connect, hub):
    lamp = {"action": "light.turn_on", "target": {"area_id": "buro"}}
    is_off = {"condition": "state", "entity_id": ["light.study", "light.desk"], "state": "off"}
    sequence = [
        {"variables": {"word": "CANARY-variable"}},
        {"if": [{"not": [is_off]}], "then": [{"parallel": [lamp]}]},
        {"delay": 0},
        {"scene": "scene.evening", "enabled": False},
        {"wait_template": "{{ false }}", "timeout": 0},
        {"event": "rang", "event_data": {"said": "CANARY-event"}},
        {"action": "script.lights_out"},
        {"stop": "CANARY-reason"},
    ]
    run(hub, "nested", sequence)
    trace = await (await connect(hub)).call("ha_get_automation_trace", automation="script.nested")
    assert [(step["step"], *step.get("targets", ()), step.get("result")) for step in trace["steps"]] == [
        ("variables", None),
        ("if", "took then"),
        ("condition", "true"),
        ("not condition", "true"),
        ("state condition", "light.study", "light.desk", "false"),
        ("state condition", "light.study", "true"),
        ("state condition", "light.desk", "false"),
        ("parallel", None),
        ("light.turn_on", "area buro", None),
        ("delay", "0 s"),
        ("scene", "scene.evening", "disabled"),
        ("wait_template", "timed out"),
        ("event", None),
        ("script.lights_out", None),
        ("stop", "stopped"),
    ]
    assert "CANARY" not in str(trace)


async def test_a_trace_holds_no_message_code_or_webhook_id(connect, hub):
    hub.request("POST", "/api/webhook/CANARY-webhook-id", {"said": "CANARY-body"})
    failure = run(
        hub,
        "quoting",
        [
            {
                "action": "input_select.select_option",
                "entity_id": "input_select.house_mode",
                "data": {"option": "CANARY-option"},
            }
        ],
    )
    assert "CANARY-option" in failure
    assistant = await connect(hub)
    for name in ("Doorbell notice", "script.quoting"):
        runs = await assistant.call("ha_get_automation_traces", automation=name)
        trace = await assistant.call("ha_get_automation_trace", automation=name)
        assert len(trace["steps"]) >= 1
        assert "canary" not in str([runs, trace]).lower()
    assert trace["why"].startswith("input_select.select_option failed at sequence/0: ")


async def test_a_long_deep_run_is_cut_and_says_so(connect, hub):
    step = {"delay": 0}
    for _ in range(15):
        step = {"sequence": [step]}
    run(hub, "long", [{"repeat": {"count": 10, "sequence": [step]}}, {"stop": "done"}])
    trace = await (await connect(hub)).call("ha_get_automation_trace", automation="script.long")
    assert (len(trace["steps"]), trace["truncated"], trace["steps"][-1]["step"]) == (MOST_STEPS, True, "stop")
    assert trace["notes"] == ["62 steps in the middle are left out."]
    assert max(step["path"].count("/") for step in trace["steps"]) == 24


async def test_hidden_entities_are_in_no_trigger_step_or_error(connect, hub):
    walk_in(hub)
    hub.wait_for_state("light.hallway", "on")
    run(
        hub,
        "mixed",
        [
            {"action": "script.lights_out"},
            {"action": "light.turn_on", "target": {"entity_id": ["light.desk", "light.pond"]}},
        ],
    )
    policy = hiding("binary_sensor.hallway_motion", "input_boolean.guest_mode", "light.pond", "script.lights_out")
    assistant = await connect(hub, policy=policy)
    motion, mixed = [await assistant.call("ha_get_automation_trace", automation=id) for id in (MOTION, "script.mixed")]
    assert motion["trigger"] == "state of something hidden"
    assert mixed["steps"][1]["targets"] == ["light.desk"]
    for word in ("binary_sensor", "guest", "pond", "lights_out"):
        assert word not in str([motion, mixed]).lower()


async def test_an_automation_with_no_id_says_why_it_has_no_traces(connect, still_hub):
    assistant = await connect(still_hub)
    runs = await assistant.call("ha_get_automation_traces", automation="No ID and a missing light")
    refusal = await assistant.error("ha_get_automation_trace", automation="No ID and a missing light")
    assert runs["runs"] == []
    assert "no `id`" in runs["notes"][0]
    assert (refusal["error"], refusal["message"]) == ("unsupported", runs["notes"][0])


async def test_a_missing_run_and_a_wrong_entity_are_clear_errors(connect, still_hub):
    assistant = await connect(still_hub)
    for arguments, code in (
        ({"automation": MOTION}, "not_found"),
        ({"automation": MOTION, "run_id": "abc"}, "not_found"),
        ({"automation": "light.hallway"}, "invalid_argument"),
    ):
        assert (await assistant.error("ha_get_automation_trace", **arguments))["error"] == code


async def test_an_error_keeps_its_type_and_message_and_loses_the_values_in_it(connect, hub):
    secrets = {"variables": {"word": "CANARY-variable", "plain": "swordfish", "number": 907153}}
    lamp = {"action": "light.turn_on", "entity_id": "light.desk"}
    cases = {
        "'>' not supported between instances of 'str' and 'int'": {"if": "{{ word > 3 }}", "then": []},
        "ValueError: Template error: int got invalid input …": lamp | {"data": {"brightness": "{{ plain | int }}"}},
        "'brightnes'" if OLDER_HUB else "did you mean 'brightness', ": lamp | {"data": {"brightnes": 4}},
        "'nothing' is undefined": {"delay": "{{ nothing.at_all }}"},
        "notify.old_phone not found": {"action": "notify.old_phone", "data": {"message": "{{ word }}"}},
        "input_select.house_mode": {
            "action": "input_select.select_option",
            "data": {"entity_id": "input_select.house_mode", "option": "{{ plain | upper }} {{ number }}"},
        },
    }
    assistant = await connect(hub)
    for words, step in cases.items():
        run(hub, "failing", [secrets, step])
        trace = await assistant.call("ha_get_automation_trace", automation="script.failing")
        assert words in str(trace["steps"]), trace
        assert [word for word in ("canary", "swordfish", "907153") if word in str(trace).lower()] == []
    run(hub, "calling", [{"action": "script.failing"}])
    trace = await assistant.call("ha_get_automation_trace", automation="script.calling")
    assert ("script that it called failed" in trace["why"], "run_id" in trace["steps"][0]) == (True, True)

    early = {"variables": {"x": "{{ 1 + 'CANARY-early' }}"}, "triggers": [], "actions": []}
    hub.call("automation.trigger", entity_id=hub.save_automation("early", {"alias": "Early"} | early))
    trace = await assistant.call("ha_get_automation_trace", automation="Early")
    assert trace["why"].endswith("TypeError: unsupported operand type(s) for +: 'int' and 'str'")

    conditions = ["{{ typo or true }}", {"or": ["{{ states('light.desk') > 3 }}"]}]
    held = hub.save_automation("held", {"alias": "Held", "triggers": [], "conditions": conditions, "actions": []})
    hub.call("automation.trigger", entity_id=held, skip_condition=False)
    trace = await assistant.call("ha_get_automation_trace", automation=held)
    assert "at condition/1/conditions/0 failed: In 'template' condition: TypeError: '>' not" in trace["why"]
    assert OLDER_HUB or "'typo' is undefined" in str(
        [step["warnings"] for step in trace["steps"] if "warnings" in step]
    )


async def test_a_failed_condition_says_what_it_wanted_and_found_unless_that_is_hidden(connect, hub, tmp_path):
    hub.set_state("sensor.probe", "21.5")
    other_day = ("thu", "fri", "sat", "sun", "mon", "tue", "wed")[datetime.now(UTC).weekday()]
    conditions = [
        {"condition": "numeric_state", "entity_id": "sensor.probe", "above": 25},
        {"not": [{"condition": "state", "entity_id": "input_select.house_mode", "state": "Day"}]},
        {"condition": "time", "after": "00:00:00", "weekday": other_day},
        "{{ states('sensor.probe') | float > 30 }}",
        {"condition": "state", "entity_id": "light.desk", "state": ["on", "off"], "for": {"hours": 900}},
        {"condition": "numeric_state", "entity_id": "input_number.target_humidity", "below": "sensor.probe"},
    ]
    branches = [{"conditions": [condition], "sequence": []} for condition in conditions]
    run(hub, "picky", [{"choose": branches}, {"or": conditions[:2]}])
    trace = await (await connect(hub)).call("ha_get_automation_trace", automation="script.picky")
    number, state, time, template, lasting, _ = (
        step["because"] for step in trace["steps"] if step["step"] == "conditions"
    )
    assert (number, state) == (
        "sensor.probe was 21.5, which did not meet: above 25.",
        "input_select.house_mode was Day.",
    )
    assert re.fullmatch(
        r"The time condition was false: after 00:00:00, weekday \w+\. It was \w+ \d\d:\d\d:\d\d\.", time
    )
    assert template == f"The template condition on sensor.probe was false: {conditions[3]}."
    assert lasting.endswith("which did not meet: on or off, for hours 900.")
    assert trace["why"] == f"A step ended it early. {number} {state}"
    assert (trace["steps"][-1]["state"], trace["steps"][-1]["wanted"]) == ("Day", "Day")

    hub.set_state("sensor.probe", "unavailable")
    run(hub, "sum", [{"variables": {"x": "{{ states('sensor.probe') }}"}}, {"delay": "{{ x | float }}"}])
    assistant = await connect(hub, folder=tmp_path / "hiding", policy=hiding("sensor.probe"))
    traces = [await assistant.call("ha_get_automation_trace", automation=id) for id in ("script.picky", "script.sum")]
    told = str([(trace["why"], trace["steps"]) for trace in traces])
    assert [word for word in ("probe", "21.5", "unavailable") if word in told] == []
    assert "ValueError" in traces[1]["why"]


async def test_a_step_has_the_message_that_the_client_wrote_and_nothing_worked_out_from_what_is_hidden(trusted, hub):
    def note(message):
        return {"action": "persistent_notification.create", "data": {"message": message}}

    hub.set_state("sensor.mood", "grumpy")
    hub.save_script("notes", {"sequence": [note("CANARY-owner"), {"action": "notify.{{ states('sensor.mood') }}"}]})
    assistant = await trusted(hub, '[[hide]]\nname = "Mood"\nentities = ["sensor.mood"]')
    for added in (note("Feed the cat"), {"delay": 0}):
        shown = (await assistant.call("ha_get_routine", routine="script.notes"))["definition"]
        shown["sequence"].insert(0, added)
        await assistant.approve(await assistant.call("ha_save_script", script="script.notes", definition=shown))
    with pytest.raises(CommandError):
        hub.call("script.notes")
    trace = await assistant.call("ha_get_automation_trace", automation="script.notes")
    assert [step.get("message") for step in trace["steps"]] == [None, "Feed the cat", None, None]
    assert "grumpy" not in str(trace)
