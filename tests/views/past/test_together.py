"""What holds for all the tools about the past."""

import json
from datetime import UTC, datetime

import pytest

from ambient_bridge.hub.socket import Socket
from tests.fixtures.recorded import hiding, recorded

FROM_THE_RECORDER = {
    "ha_get_entity_history": {"entity_id": "sensor.bedroom_temperature"},
    "ha_get_logbook": {},
    "ha_get_recent_changes": {},
    "ha_get_statistics": {"entity_id": "sensor.house_energy"},
    "ha_get_energy": {},
}
TRACES = ("ha_get_automation_traces", "ha_get_automation_trace")


async def four_questions(assistant):
    asked = [
        ("ha_get_entity_history", {"entity_id": "sensor.bedroom_temperature", "last": "12h"}),
        ("ha_get_statistics", {"entity_id": "House Energy", "last": "7d", "compare_previous": True}),
        ("ha_get_entity_history", {"entity_id": "Entrance Door"}),
        ("ha_find_activity_cause", {"entity_id": "Hallway Light"}),
    ]
    texts = [(await assistant.raw(tool, **arguments)).content[0].text for tool, arguments in asked]
    coldest, meter, door, light = map(json.loads, texts)
    assert coldest["summary"]["min"] == 17.2
    # An hour that the hub itself sums up while the tests run finds the simulated meter standing still.
    assert meter["previous"]["used"] == 84
    assert meter["used"] in (84, 83.5)
    assert meter["change"] == meter["used"] - 84
    assert door["summary"]["states"][1]["last_for"] == "10 minutes"
    return light, sum(len(text.encode()) for text in texts)


async def test_an_owners_four_questions_take_one_small_call_each(connect, own_hub):
    own_hub.set_state("binary_sensor.hallway_motion", "on")
    own_hub.wait_for_state("light.hallway", "on")
    recorded(own_hub)
    light, size = await four_questions(await connect(own_hub))
    assert (light["grade"], light["evidence"][0]["name"]) == ("confirmed", "Hallway motion light")
    assert size <= 2300


async def test_the_demo_home_answers_them_all(connect, demo):
    assistant = await connect(demo)
    light, _ = await four_questions(assistant)
    await assistant.call("ha_control", action="turn_off", targets="light.hallway", op_id="off")
    older = await assistant.call("ha_find_activity_cause", entity_id="light.hallway", state="on")
    assert light["evidence"] == older["evidence"]
    assert {"trigger", "run_id", "step"} <= light["evidence"][0].keys()
    await assistant.call("ha_control", action="turn_on", targets="light.hallway")
    ours = await assistant.call("ha_find_activity_cause", entity_id="light.hallway", state="off")
    assert (ours["grade"], ours["evidence"][0]["op_id"]) == ("confirmed", "off")
    for tool in ("ha_get_logbook", "ha_get_recent_changes", "ha_get_energy"):
        assert (await assistant.call(tool))["total"] > 0
    trace = await assistant.call("ha_get_automation_trace", automation="Hallway motion light")
    assert trace["steps"][-1]["targets"] == ["light.hallway"]


async def test_a_non_admin_token_loses_only_the_traces(connect, still_hub):
    assistant = await connect(still_hub, token=still_hub.user_token)
    for tool, arguments in FROM_THE_RECORDER.items():
        assert "window" in await assistant.call(tool, **arguments)
    for tool in TRACES:
        assert (await assistant.error(tool, automation="hallway_motion"))["error"] == "hub_admin_required"
    cause = await assistant.call("ha_find_activity_cause", entity_id="light.hallway")
    assert "could not be read" in cause["notes"][0]


async def test_without_the_recorder_the_past_says_why_and_the_last_cause_is_still_known(connect, start_hub):
    hub = start_hub(without=["recorder"])
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    assistant = await connect(hub)
    for tool, arguments in FROM_THE_RECORDER.items():
        refusal = await assistant.error(tool, **arguments)
        assert (refusal["error"], "recorder is not running" in refusal["message"]) == ("unsupported", True)
    (run,) = (await assistant.call("ha_get_automation_traces", automation="hallway_motion"))["runs"]
    cause = await assistant.call("ha_find_activity_cause", entity_id="light.hallway")
    assert (cause["grade"], cause["evidence"][0]["run_id"]) == ("confirmed", run["run_id"])
    assert "recorder is not running" in cause["notes"][0]


@pytest.mark.parametrize(("missing", "lost"), [("logbook/get_events", "ha_get_logbook"), ("energy/get_prefs", None)])
async def test_one_missing_command_costs_only_what_needs_it(connect, still_hub, monkeypatch, missing, lost):
    assistant = await connect(still_hub)
    send = Socket.command
    monkeypatch.setattr(
        Socket, "command", lambda self, kind, *rest, **named: send(self, kind + "x" * (kind == missing), *rest, **named)
    )
    asked = FROM_THE_RECORDER | {"ha_find_activity_cause": {"entity_id": "light.hallway"}}
    results = {tool: await assistant.raw(tool, **arguments) for tool, arguments in asked.items()}
    assert {tool for tool, result in results.items() if result.is_error} == {lost} - {None}
    assert f"lacks the command {missing}" in results[lost or "ha_get_energy"].content[0].text


async def test_hidden_entities_are_in_no_row_or_count_and_are_not_found(connect, hub):
    since = {"start": datetime.now(UTC).isoformat()}
    hub.set_state("binary_sensor.entrance_door", "on")
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    hub.set_state("sensor.feed_address", "binary_sensor.entrance_door")
    recorded(hub)
    hidden = ("binary_sensor.entrance_door", "binary_sensor.hallway_motion", "sensor.freezer_energy")
    assistant = await connect(hub, policy=hiding(*hidden))
    asked = [(tool, since) for tool in ("ha_get_logbook", "ha_get_recent_changes")] + [("ha_get_energy", {})]
    asked += [("ha_get_entity_history", {"entity_id": "sensor.feed_address"} | since)]
    asked += [("ha_find_activity_cause", {"entity_id": id}) for id in ("light.hallway", "sensor.feed_address")]
    for tool, arguments in asked:
        result = await assistant.raw(tool, **arguments)
        assert not result.is_error
        for word in (*hidden, "Entrance Door", "Hallway Motion", "Freezer Energy", "CANARY"):
            assert word not in result.model_dump_json()
    for tool in (*FROM_THE_RECORDER.keys() - {"ha_get_energy"}, "ha_find_activity_cause"):
        assert (await assistant.error(tool, entity_id=hidden[0]))["error"] == "not_found"
    for tool in ("ha_get_logbook", "ha_get_recent_changes"):
        assert (await assistant.call(tool, area="Hallway", **since))["total"] == 1
