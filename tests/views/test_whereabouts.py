"""A zone's name reaches only a client that sees the zone and the trackers that report it."""

import json
from datetime import UTC, datetime

import pytest

from ambient_bridge.home.kinds import Kind
from ambient_bridge.hub.entities import own_kind
from ambient_bridge.hub.registries import Registration
from tests.fixtures.recorded import hiding, recorded

SEARCH = "ha_search_entities"
OPEN = "version = 1\n"
ZONES = {"zone.works": "Works", "zone.clinic": "Clinic"}


def move(hub, name, place):
    tracker = f"device_tracker.{name.lower()}_phone"
    hub.set_state(tracker, place, {"friendly_name": f"{name} Phone"})
    attributes = {"friendly_name": name, "device_trackers": [tracker], "in_zones": [f"zone.{place.lower()}"]}
    hub.set_state(f"person.{name.lower()}", place, attributes)


@pytest.fixture
def town(hub):
    """Ida is at the works, Jon at the clinic, and Kit in no zone."""
    for id, name in ZONES.items():
        hub.set_state(id, "1", {"friendly_name": name})
    for name, place in (("Ida", "Works"), ("Jon", "Clinic"), ("Kit", "not_home")):
        move(hub, name, place)
    return hub


async def states(assistant, **asked):
    return {row["name"]: row["state"] for row in (await assistant.call(SEARCH, **asked))["entities"]}


async def test_a_client_that_sees_trackers_is_told_who_is_at_work(connect, town):
    assistant = await connect(town, policy=OPEN)
    assert await states(assistant, domain="person", state="works") == {"Ida": "Works"}
    assert await states(assistant, domain="person", query="works") == {"Ida": "Works"}
    assert await states(assistant, domain="person", state="away") == {"Ida": "Works", "Jon": "Clinic", "Kit": "away"}
    [note] = (await assistant.call(SEARCH, domain="person", state="office"))["notes"]
    assert note.endswith("one of these: home, away, Clinic, Works.")
    summary = await assistant.call("ha_get_home_summary")
    assert (summary["presence"]["zones"], "note" in summary) == ({"Works": ["Ida"], "Clinic": ["Jon"]}, False)
    assert (await assistant.call("ha_domain_summary", domain="person"))["states"]["Works"] == 1
    assert (await assistant.call("ha_get_entity", entity_id="zone.works"))["state"] == "1"


async def test_the_packaged_policy_says_why_it_cannot_be_told_and_is_no_oracle(connect, town):
    assistant = await connect(town)
    for asked in ({"domain": "person"}, {}):
        true, false = [await assistant.call(SEARCH, state=place, **asked) for place in ("Works", "Nowhere")]
        assert (true, true["total"]) == (false, 0)
        assert "cannot be told: the policy hides trackers" in true["notes"][0]
        assert true["notes"][0].endswith("Away: Ida, Jon, Kit.")
    assert "may be at work" in (await assistant.call("ha_get_home_summary"))["note"]
    for tool, arguments in (
        (SEARCH, {"domain": "person"}),
        ("ha_get_entity", {"entity_id": "Ida"}),
        ("ha_domain_summary", {"domain": "person"}),
        ("ha_get_home_summary", {}),
        ("ha_get_system_health", {}),
    ):
        text = (await assistant.raw(tool, **arguments)).model_dump_json()
        assert ("away" in text, "Works" in text, "ida_phone" in text) == (True, False, False), tool


async def test_a_hidden_tracker_hides_its_persons_zone_and_every_count(connect, town):
    assistant = await connect(town, policy=hiding("device_tracker.ida_phone"))
    assert await states(assistant, domain="person") == {"Ida": "away", "Jon": "Clinic", "Kit": "away"}
    assert (await assistant.call(SEARCH, domain="person", state="Works"))["notes"][0].endswith("Away: Ida.")
    works = await assistant.call("ha_get_entity", entity_id="zone.works")
    assert (works["state"], "last_changed" in works) == ("[redacted]", False)
    assert "Works" not in await states(assistant, domain="zone", state="1")


async def test_a_hidden_zone_is_named_by_neither_a_person_nor_a_tracker(connect, town):
    assistant = await connect(town, policy=hiding("zone.clinic"))
    assert await states(assistant, domain="person") == {"Ida": "Works", "Jon": "away", "Kit": "away"}
    assert await states(assistant, query="jon phone") == {"Jon Phone": "not_home"}
    assert await states(assistant, state="Clinic") == {}
    assert (await assistant.call(SEARCH, domain="person", state="Works"))["notes"] == []
    assert (await assistant.call(SEARCH, domain="person", state="Clinic"))["notes"][-1].endswith("home, away, Works.")


@pytest.mark.parametrize(
    ("policy", "told"),
    [
        (OPEN, ["home", "away", "Clinic", "Works"]),
        (hiding("zone.clinic"), ["home", "away", "Works"]),
        (hiding("device_tracker.lou_phone"), ["home", "away"]),
        (None, ["home", "away"]),
    ],
)
async def test_the_past_and_the_feed_of_changes_follow_the_same_rule(connect, town, policy, told):
    move(town, "Lou", "home")
    assistant = await connect(town, **({"policy": policy} if policy else {}))

    async def read(uri):
        return json.loads((await assistant.client.read_resource(uri)).contents[0].text)

    cursor, start = (await read("home://changes"))["cursor"], datetime.now(UTC).isoformat()
    for place in ("Works", "Clinic", "not_home", "home"):
        move(town, "Lou", place)
    recorded(town)
    assert (await assistant.call("ha_wait_for", entity_id="person.lou", state="home"))["met"]
    for tool, rows in (
        ("ha_get_logbook", "entries"),
        ("ha_get_recent_changes", "changes"),
        ("ha_get_entity_history", "changes"),
    ):
        answer = await assistant.call(tool, entity_id="person.lou", start=start)
        assert [row["state"] for row in answer[rows]] == told, tool
    cause = await assistant.call("ha_find_activity_cause", entity_id="person.lou", state="away")
    assert (cause["was"], cause["state"]) == ("home", "away")
    changes = (await read(f"home://changes/{cursor}"))["changes"]
    assert [row["state"] for row in changes if row["entity_id"] == "person.lou"] == told[::-1]


async def test_hiding_the_past_of_trackers_hides_past_zones_and_not_the_present_one(connect, town):
    recorded(town)
    assistant = await connect(town, policy=f"{OPEN}[[hide]]\nkinds = ['tracker']\nhistory = true\n")
    assert await states(assistant, query="Ida", domain="person") == {"Ida": "Works"}
    assert (await assistant.call("ha_get_entity_history", entity_id="person.ida"))["summary"]["last"] == "away"


async def test_a_trace_names_the_zone_that_a_condition_saw_only_where_trackers_are_seen(connect, town, tmp_path):
    at_home = {"condition": "state", "entity_id": "person.jon", "state": "home"}
    town.save_script("if_jon_is_home", {"sequence": [at_home]})
    town.call("script.if_jon_is_home")
    for seen, options in (("Clinic", {"policy": OPEN}), ("away", {})):
        assistant = await connect(town, folder=tmp_path / seen, **options)
        trace = await assistant.call("ha_get_automation_trace", automation="script.if_jon_is_home")
        assert [step["state"] for step in trace["steps"] if "state" in step] == [seen]


def test_a_distance_from_a_zone_is_a_tracker():
    assert own_kind("sensor.works_ida_distance", None, Registration(platform="proximity")) is Kind.TRACKER


async def test_a_wait_and_a_cause_take_a_zone_only_where_it_is_seen(connect, town):
    recorded(town)
    assistant = await connect(town, policy=hiding("zone.clinic", "device_tracker.kit_phone"))

    async def waited(entity_id, state):
        answer = await assistant.call("ha_wait_for", entity_id=entity_id, state=state, timeout_seconds=0)
        return answer["met"], answer["state"]

    assert await waited("person.ida", "works") == await waited("person.ida", "away") == (True, "Works")
    assert await waited("device_tracker.jon_phone", "Clinic") == (False, "not_home")
    assert (await assistant.call("ha_find_activity_cause", entity_id="person.ida", state="works"))["state"] == "Works"
    assert (await assistant.error("ha_wait_for", entity_id="person.jon", state="Clinic"))["error"] == "invalid_argument"
    assert (await assistant.error("ha_wait_for", entity_id="zone.works", above=0))["error"] == "forbidden"
