from datetime import UTC, datetime

import pytest

from tests.fixtures.recorded import hiding, recorded


def now():
    return datetime.now(UTC).isoformat()


async def test_the_logbook_tells_what_happened_newest_first_and_by_what(connect, hub):
    start = now()
    hub.set_state("binary_sensor.hallway_motion", "on")
    hub.wait_for_state("light.hallway", "on")
    hub.call("light.turn_off", entity_id="light.hallway")
    recorded(hub)
    entries = (await (await connect(hub)).call("ha_get_logbook", start=start))["entries"]
    told = [
        (row["entity_id"], row.get("state") or row["message"], row.get("by"))
        for row in entries
        if "hallway" in str(row)
    ]
    assert told == [
        ("light.hallway", "off", "a signed-in user"),
        ("light.hallway", "on", "automation.hallway_motion_light"),
        (
            "automation.hallway_motion_light",
            "triggered by state of binary_sensor.hallway_motion",
            "binary_sensor.hallway_motion",
        ),
        ("binary_sensor.hallway_motion", "on", None),
    ]


async def test_two_days_of_logbook_are_a_bounded_page_with_the_total_and_a_way_to_narrow(connect, hub):
    for state in ("on", "off") * 15:
        hub.set_state("light.study", state)
    recorded(hub)
    page = await (await connect(hub)).call("ha_get_logbook", last="2d")
    assert (len(page["entries"]), page["truncated"]) == (25, True)
    assert page["total"] >= 30
    assert "add an entity, a place or a window" in page["hint"]


async def test_an_empty_logbook_is_not_an_error(connect, still_hub):
    assistant = await connect(still_hub)
    empty = await assistant.call("ha_get_logbook", start="2020-01-01", end="2020-01-02")
    assert (empty["entries"], empty["total"]) == ([], 0)
    measurement = await assistant.call("ha_get_logbook", entity_id="sensor.bedroom_temperature")
    assert "ha_get_entity_history" in measurement["notes"][0]


@pytest.mark.parametrize(("tool", "rows"), [("ha_get_logbook", "entries"), ("ha_get_recent_changes", "changes")])
async def test_filters_compose_and_one_that_matches_nothing_does_not_widen(connect, still_hub, tool, rows):
    assistant = await connect(still_hub)
    hallway = await assistant.call(tool, area="hallway", floor="downstairs", last="1d")
    assert {row["entity_id"] for row in hallway[rows]} == {"light.hallway", "binary_sensor.entrance_door"}
    assert (await assistant.call(tool, area="hallway", floor="upstairs"))[rows] == []
    assert (await assistant.call(tool, area="kitchen", entity_id="light.hallway"))[rows] == []


async def test_notes_show_under_their_area_redacted_and_without_what_is_hidden(connect, hub):
    start = now()
    hub.call("logbook.log", name="Kitchen", message="too cold, password=CANARY-note")
    hub.call("logbook.log", name="Kitchen", message="the Sump Pump is loud")
    hub.call("logbook.log", name="Garage", message="smells of petrol")
    recorded(hub)
    assistant = await connect(hub, policy=hiding("switch.sump_pump"))
    entries = (await assistant.call("ha_get_logbook", area="Küche", start=start))["entries"]
    assert [row["message"] for row in entries] == ["too cold, password=[redacted]"]


async def test_a_person_is_only_ever_home_or_away(connect, hub):
    start = now()
    for place in ("home", "Clinic", "Casino", "home"):
        hub.set_state("person.resident", place, {"friendly_name": "Resident"})
    recorded(hub)
    assistant = await connect(hub)
    for tool, rows in (
        ("ha_get_logbook", "entries"),
        ("ha_get_recent_changes", "changes"),
        ("ha_get_entity_history", "changes"),
    ):
        result = await assistant.raw(tool, entity_id="person.resident", start=start)
        assert [row["state"] for row in result.structured_content[rows]][:2] == ["home", "away"]
        assert [row["state"] for row in result.structured_content[rows]].count("away") == 1
        assert "Clinic" not in result.model_dump_json()


async def test_recent_changes_come_in_order_with_no_request_for_each_entity(connect, still_hub, monkeypatch):
    assistant = await connect(still_hub)
    asked, query = [], assistant.bridge.hub.query_apart
    monkeypatch.setattr(
        assistant.bridge.hub,
        "query_apart",
        lambda name, **fields: asked.append(fields["entity_ids"]) or query(name, **fields),
    )
    changes = (await assistant.call("ha_get_recent_changes", area="Hallway"))["changes"]
    assert [(row["name"], row["was"], row["state"]) for row in changes[:4]] == [
        ("Entrance Door", "on", "off"),
        ("Entrance Door", "off", "on"),
        ("Hallway Light", "on", "off"),
        ("Hallway Light", "off", "on"),
    ]
    assert all({"light.hallway", "binary_sensor.entrance_door"} <= set(ids) for ids in asked)
    assert 0 < len(asked) < 5


async def test_with_no_filter_the_entities_that_really_changed_are_the_ones_read(connect, still_hub):
    answer = await (await connect(still_hub)).call("ha_get_recent_changes", limit=100)
    changed = {row["entity_id"] for row in answer["changes"]}
    assert {"binary_sensor.entrance_door", "light.hallway"} <= changed
    assert "sensor.bedroom_temperature" not in changed
    assert "HISTORY_MAX_ENTITIES" not in str(answer["notes"])


async def test_more_changed_entities_than_the_limit_are_cut_and_marked(connect, still_hub):
    answer = await (await connect(still_hub, history_max_entities=1)).call("ha_get_recent_changes", area="Hallway")
    assert {row["entity_id"] for row in answer["changes"]} == {"binary_sensor.entrance_door"}
    assert "HISTORY_MAX_ENTITIES" in str(answer["notes"])


async def test_measurements_are_there_when_asked_for(connect, still_hub):
    answer = await (await connect(still_hub)).call("ha_get_recent_changes", domain="Sensor", area="Bedroom")
    assert ("18.9", "19.5", "°C") in [(row["was"], row["state"], row.get("unit")) for row in answer["changes"]]


async def test_a_clients_own_note_comes_back_whole_so_that_it_cannot_probe_for_what_is_hidden(connect, hub):
    policy = hiding("switch.sump_pump") + "[[allow]]\nname = 'Notes'\nkinds = ['light']\nactions = ['note']\n"
    writer, start = await connect(hub, policy=policy, client="writer"), now()
    await writer.call("ha_add_note", entity_id="light.desk", message="is switch.sump_pump there?")
    recorded(hub)
    (own,) = (await writer.call("ha_get_logbook", entity_id="light.desk", start=start))["entries"]
    assert own["message"] == "note from writer: is switch.sump_pump there?"
    other = await connect(writer.bridge, client="other")
    assert (await other.call("ha_get_logbook", entity_id="light.desk", start=start))["entries"] == []
