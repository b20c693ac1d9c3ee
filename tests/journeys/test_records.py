"""What is on record: in the database, and in what a caller can read back."""

import json

from ambient_bridge.mcp_server.changes import ChangeFeed
from tests.fixtures.recorded import recorded
from tests.fixtures.servers import until
from tests.fixtures.writes import COMFORT, HALLWAY_ON, audited

SAFE = {"action": "unlock", "targets": ["lock.safe"]}
HIDING = COMFORT + '\n[[hide]]\nname = "Private"\nentities = ["light.hallway"]\n'


async def test_a_code_in_a_refused_request_is_not_kept_and_what_was_aimed_at_is(hub, connect):
    hub.set_state("input_text.wifi", "old", {"mode": "password"})
    assistant = await connect(hub, policy=COMFORT)
    part = {"tool": "ha_control_access", "arguments": SAFE | {"value": "CANARY"}}

    for tool, arguments in (
        ("ha_control_access", SAFE | {"value": "CANARY"}),
        ("ha_control_access", SAFE | {" Combination": "CANARY"}),
        ("ha_control", {"action": "set", "targets": ["input_text.wifi"], "value": "CANARY"}),
        ("ha_control", {"action": "set", "targets": ["input_select.house_mode"], "value": "CANARY"}),
        ("ha_call_action", {"service": "lock.unlock", "data": {"digits": "CANARY"}}),
        ("ha_run_batch", {"operations": [part]}),
        ("ha_run_batch", {"operations": [part], "misspelt": 1}),
        ("ha_run_batch", {"operations": json.dumps([part]), "misspelt": 1}),
        ("ha_run_batch", {"operations": [json.dumps(part)], "misspelt": 1}),
    ):
        await assistant.raw(tool, **arguments)

    entries = await audited(assistant.bridge.database)
    assert [entry.event for entry in entries] == ["refused"] * 9
    assert entries[1].request == SAFE | {" Combination": "[redacted]"}
    assert entries[6].request["operations"][0]["arguments"] == SAFE | {"value": "[redacted]"}
    assert not [
        file for file in assistant.bridge.settings.data_dir.glob("bridge.db*") if b"CANARY" in file.read_bytes()
    ]


async def test_an_earlier_operation_does_not_name_what_has_been_hidden_since(hub, connect):
    assistant = await connect(hub, policy=COMFORT)
    both = {"action": "turn_on", "targets": ["light.hallway", "light.study"], "op_id": "both"}
    batch = {"operations": [{"tool": "ha_control", "arguments": HALLWAY_ON}], "op_id": "batch"}
    assert "Hallway" in (await assistant.call("ha_control", **both))["summary"]
    await assistant.call("ha_run_batch", **batch)

    async def is_hidden():
        return (await assistant.raw("ha_get_entity", entity_id="light.hallway")).is_error

    assistant.bridge.settings.policy_file.write_text(HIDING, encoding="utf-8")
    await until(is_hidden)

    told = [await assistant.call("ha_get_operations", op_id=op_id) for op_id in ("both", "batch", None)]
    told += [await assistant.call("ha_control", **both), await assistant.call("ha_run_batch", **batch)]
    assert "hallway" not in json.dumps(told).lower()
    assert [effect["entity_id"] for effect in told[0]["effects"]] == ["light.study", "something hidden"]


async def test_recent_operations_are_paged_and_each_op_id_comes_back_as_it_was_given(hub, connect):
    assistant, op_ids = await connect(hub, policy=COMFORT), ["door-pin:1", "second", "batch#1"]
    for op_id in op_ids[:2]:
        await assistant.call("ha_control", **HALLWAY_ON, op_id=op_id)
    await assistant.call("ha_run_batch", operations={"tool": "ha_control", "arguments": HALLWAY_ON}, op_id="batch")

    first = await assistant.call("ha_get_operations", limit=2)
    last = await assistant.call("ha_get_operations", limit=2, cursor=first["next_cursor"])

    assert [row["op_id"] for row in first["operations"] + last["operations"]] == op_ids[::-1]
    assert [(page["total"], page["truncated"]) for page in (first, last)] == [(3, True), (3, False)]


async def test_a_hidden_id_inside_a_name_or_a_state_is_concealed_in_the_past_and_in_the_changes(hub, connect):
    assistant = await connect(hub, policy=HIDING)
    feed = ChangeFeed(assistant.bridge.hub.home)
    home = await assistant.bridge.visible(assistant.caller)
    cursor = feed.since(home, None).cursor
    for state in ("light.hallway", "nothing"):
        hub.set_state("sensor.last_used", state, {"friendly_name": "light.hallway derivative"})
    hub.call("logbook.log", name="Car", message=f"{'0a' * 16} is at 48.858372", entity_id="sensor.last_used")
    recorded(hub)

    tools = ("ha_get_entity_history", "ha_get_recent_changes", "ha_get_logbook")
    told = [(await assistant.raw(tool, entity_id="sensor.last_used")).model_dump_json() for tool in tools]
    told.append(feed.since(home, cursor).model_dump_json())

    assert all("something hidden derivative" in text and "light.hallway" not in text for text in told)
    assert "[redacted] is at [redacted]" in told[2]


async def test_a_sensor_whose_state_is_a_coordinate_is_a_tracker_and_never_shows_it(hub, connect):
    for entity_id in ("sensor.car_latitude", "sensor.car_altitude"):
        hub.set_state(entity_id, "48.858371")
    assistant = await connect(hub, policy=COMFORT)
    for entity_id in ("sensor.car_latitude", "sensor.car_altitude"):
        hub.set_state(entity_id, "48.858372")
    recorded(hub)

    found = (await assistant.call("ha_search_entities", query="car itude"))["entities"]
    past = await assistant.call("ha_get_entity_history", entity_id="sensor.car_latitude")

    assert [(row["kind"], row["state"]) for row in found] == [("sensor", "48.858372"), ("tracker", "[redacted]")]
    assert past["summary"]["last"] == "[redacted]"
