from ambient_bridge.views.past.traces import MOST_STEPS
from tests.fixtures.hubs import CommandError
from tests.fixtures.recorded import hiding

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
