import pytest

from tests.fixtures.writes import COMFORT, sent

# Nothing asks here, so only the name stands between a request and the door.
OPEN_HOUSE = """
version = 1
[[allow]]
name = "All"
kinds = ["light", "switch", "blind", "lock", "gate", "scene", "script", "todo"]
[[allow]]
name = "Raw"
services = ["lock.unlock"]
"""


async def test_the_answer_says_what_was_chosen(hub, connect):
    assistant = await connect(hub, policy=COMFORT)

    loose = await assistant.call("ha_control", action="turn_on", targets=["coffee", "the bedroom lights"])
    exact = await assistant.call("ha_control", action="turn_on", targets=["Hallway Light"], dry_run=True)

    assert sorted(sent(hub)) == [("light.turn_on", "light.bedroom_ceiling"), ("switch.turn_on", "switch.coffee_maker")]
    assert loose["notes"][0].startswith("'coffee' was taken to mean switch.coffee_maker (Coffee Maker [Kitchen])")
    assert "light.bedroom_ceiling" in loose["notes"][1]
    assert not exact.get("notes")


async def test_words_given_as_a_place_may_fit_the_one_device_of_that_kind(hub, connect):
    assistant = await connect(hub, policy=COMFORT)

    done = await assistant.call("ha_control", action="turn_on", area="shed", kind="light", dry_run=True)
    for unclear in ({"area": "shed"}, {"area": "shed", "kind": "switch"}, {"area": "ceiling", "kind": "light"}):
        assert (await assistant.error("ha_control", action="turn_on", **unclear))["message"].startswith("No area")

    assert [call["entity_id"] for call in done["calls"]] == ["light.shed"]
    assert done["notes"][0].startswith("'shed' was taken to mean light.shed")


async def test_a_plural_spares_what_its_place_would_spare(hub, connect):
    assistant = await connect(hub, policy=COMFORT)

    await assistant.call("ha_control", action="turn_off", targets=["the plugs in the kitchen"])

    assert sent(hub) == [("switch.turn_off", "switch.coffee_maker")]


async def test_opening_needs_the_whole_name_by_any_route(hub, connect):
    assistant = await connect(hub, policy=OPEN_HOUSE)
    attempts = [
        ("ha_control_access", {"action": "unlock", "targets": ["entrance"]}, "lock.main_entrance"),
        ("ha_control_access", {"action": "unlock", "targets": ["hallway lock"]}, "lock.main_entrance"),
        ("ha_control_access", {"action": "open", "targets": ["driveway"]}, "cover.driveway_gate"),
        ("ha_control_access", {"action": "set", "position": 50, "targets": ["driveway"]}, "cover.driveway_gate"),
        ("ha_control_access", {"action": "turn_off", "targets": ["relay"]}, "switch.garage_relay"),
        ("ha_control_access", {"action": "open", "targets": ["all cover"]}, "cover.all_covers"),
        ("ha_run_routine", {"routine": "morning"}, "script.good_morning"),
        ("ha_call_action", {"service": "lock.unlock", "targets": ["entrance"]}, "lock.main_entrance"),
    ]
    for tool, arguments, meant in attempts:
        error = await assistant.error(tool, **arguments)
        assert "whole name" in error["message"], arguments
        assert (error["error"], error["candidates"][0].split()[0]) == ("not_found", meant)
    assert hub.calls() == []

    await assistant.call("ha_control_access", action="unlock", targets=["the main entrance lock"])
    await assistant.call("ha_control_access", action="lock", targets=["entrance"])
    assert sent(hub) == [("lock.unlock", "lock.main_entrance"), ("lock.lock", "lock.main_entrance")]


async def test_closing_for_a_while_needs_the_whole_name_as_it_opens_again(hub, serve):
    hub.call("cover.open_cover", entity_id="cover.driveway_gate")
    hub.wait_for_state("cover.driveway_gate", "open")
    assistant = await (await serve(hub, policy=OPEN_HOUSE)).assistant()

    error = await assistant.error(
        "ha_control_access", action="close", targets=["driveway"], duration="10m", dry_run=True
    )

    assert "whole name" in error["message"]


async def test_managing_and_removing_take_no_loose_name(hub, connect):
    assistant = await connect(hub, policy=OPEN_HOUSE, scope="manage")

    renamed = await assistant.error("ha_edit_entity", entity_id="the coffee maker", name="Tea Maker")
    await assistant.call("ha_edit_todo", entity_id="shopping", action="add", item="Tea")
    removed = await assistant.error("ha_edit_todo", entity_id="shopping", action="remove", item="Tea")
    await assistant.call("ha_edit_todo", entity_id="my shopping list", action="remove", item="Tea")

    assert (renamed["error"], removed["error"]) == ("not_found", "not_found")
    assert [service for service, _ in sent(hub) if service.startswith("todo.") and "get" not in service] == [
        "todo.add_item",
        "todo.remove_item",
    ]


@pytest.fixture
def german_hub(hub):
    hub.command("config/core/update", language="de")
    yield hub
    hub.command("config/core/update", language="en")


async def test_the_words_for_kinds_come_from_the_translations_of_the_hub(german_hub, connect):
    assistant = await connect(german_hub, policy=COMFORT)

    lock = await assistant.call("ha_get_entity", entity_id="das Schloss Main Entrance")
    await assistant.call("ha_control", action="turn_off", targets=["die Leuchte im Büro"])

    assert (lock["entity_id"], sent(german_hub)) == ("lock.main_entrance", [("light.turn_off", "light.desk")])
