"""A title in Activity and Approvals says what happened, and never what might have."""

import html
import re

import pytest

from tests.console.test_pages import words
from tests.fixtures.servers import until
from tests.planner.house import House, call, on_state

DOOR = "lock.main_entrance"
UNLOCK = call("lock.unlock", DOOR)
GUESTS = {"condition": "state", "entity_id": "input_boolean.guest_mode", "state": "on"}
POLICY = """
version = 1
[[allow]]
name = "Comfort"
kinds = ["light", "lock", "script", "blind"]
[[allow]]
name = "Editing"
kinds = ["automation", "helper"]
actions = ["create"]
[[confirm]]
name = "Ask at the door"
kinds = ["lock"]
"""


@pytest.fixture
async def served(hub, serve):
    return await serve(hub, policy=POLICY)


@pytest.fixture
async def house(hub, served, connect):
    return House(hub, await connect(served.bridge, scope="manage"))


@pytest.fixture
async def owner(served, sign_in):
    return await sign_in(served)


async def activity(owner, query=""):
    rows = re.findall(
        r'"clamped"><bdi>(.*?)</bdi></h3><span class="tag (\w*)">(.*?)<', await owner.text(f"/activity?{query}")
    )
    return [(html.unescape(title), tag, tone) for title, tone, tag in rows]


async def earlier(owner):
    return re.findall(r'<h3><bdi>(.*?)</bdi></h3>\s*<p class="small">(.*?)<', await owner.text("/approvals"))


async def test_a_branch_that_was_not_taken_is_in_no_title_of_what_was_done(house, owner):
    script = house.script(call("light.turn_on", "light.hallway"), {"if": GUESTS, "then": [UNLOCK]}, alias="Arrive")
    asked = await house.run(script)
    await house.assistant.approve(asked)

    assert await activity(owner) == [
        ("Run Arrive and turn on Hallway Light", "Done", "good"),
        ("Run Arrive, which may unlock Main Entrance", "Asked you", "warn"),
    ]
    assert await earlier(owner) == [("Run Arrive and turn on Hallway Light", "Approved and done")]
    for path in ("/activity/3", f"/approvals/{asked['approval']['id']}"):
        happened, _, rest = words(await owner.text(path)).partition("Not seen to happen")
        assert "Main Entrance" not in happened
        assert rest.startswith(" Unlock Main Entrance")


async def test_a_lamp_is_named_and_not_the_automation_that_it_may_set_off(house, owner):
    house.automation(on_state("light.hallway", to="on"), UNLOCK, conditions=[GUESTS])

    await house.assistant.approve(await house.control("turn_on", "light.hallway"))

    assert await activity(owner) == [
        ("Turn on Hallway Light", "Done", "good"),
        ("Turn on Hallway Light, which may unlock Main Entrance", "Asked you", "warn"),
    ]


async def test_saving_an_automation_unlocks_nothing_and_gives_its_id(house, owner):
    definition = {"alias": "Let me in", "triggers": [on_state("light.study", to="on")], "actions": [UNLOCK]}

    done = await house.assistant.approve(await house.assistant.call("ha_save_automation", definition=definition))

    assert [row[:2] for row in await activity(owner)] == [
        ("Create Let me in", "Done"),
        ("Create Let me in", "Asked you"),
    ]
    assert ("automation.let_me_in", "verified") in [(e["entity_id"], e.get("outcome")) for e in done["effects"]]
    assert "(new)" not in str(done)
    assert "automation.let_me_in" in await owner.text("/activity/3")


async def test_a_new_helper_is_reported_by_its_id(house):
    done = await house.assistant.call("ha_edit_helper", action="create", name="Away for long", type="boolean")

    assert [(e["entity_id"], e["outcome"]) for e in done["effects"]] == [("input_boolean.away_for_long", "verified")]


async def test_a_door_that_was_unlocked_already_and_doors_of_which_some_open_are_not_done(house, owner):
    async def unlock(*targets):
        await house.assistant.approve(await house.assistant.call("ha_control_access", action="unlock", targets=targets))

    await unlock(DOOR, "lock.workshop")
    await unlock(DOOR)

    already, _, partly, _ = await activity(owner)
    assert already == ("Unlock Main Entrance", "Already so", "")
    assert partly == ("Failed: unlock Workshop; done: unlock Main Entrance", "Partly done", "warn")
    assert [ending for _, ending in await earlier(owner)] == ["Approved, and already so", "Approved, only partly done"]


async def test_a_position_is_named(house, owner):
    done = await house.control("set", "cover.bedroom_blind", position=50)

    assert done["summary"] == "Done: close Bedroom Blind to 50%."
    assert await activity(owner) == [("Close Bedroom Blind to 50%", "Done", "good")]


async def test_a_slow_device_is_one_row_that_ends(house, owner, monkeypatch):
    monkeypatch.setattr("ambient_bridge.control.execution.executor.VERIFY_SECONDS", 0.5)
    asked = await house.assistant.call("ha_control_access", action="unlock", targets=["lock.side_gate"])
    await house.assistant.approve(asked)
    assert (await activity(owner))[0] == ("Unlock Side Gate", "Under way", "warn")

    house.hub.set_state("lock.side_gate", "unlocked")
    await house.assistant.call("ha_get_operations", op_id=asked["op_id"], wait_seconds=45)

    assert [tag for _, tag, _ in await activity(owner)] == ["Done", "Asked you"]
    assert await earlier(owner) == [("Unlock Side Gate", "Approved and done")]
    assert "Was under way" in await owner.text("/activity/3")


async def test_a_device_that_was_unavailable_keeps_a_request_from_being_done(house, owner):
    await house.assistant.call("ha_control", action="turn_on", targets=["light.hallway", "light.attic"])

    assert await activity(owner) == [
        ("Done: turn on Hallway Light; skipped: turn on Attic Light", "Partly done", "warn")
    ]


async def test_an_outcome_that_was_replaced_does_not_come_back_on_an_older_page(house, owner):
    await house.control("turn_on", "light.hallway")
    report = await house.control("turn_on", "light.porch")
    house.hub.set_state("light.porch", "on")

    async def is_settled():
        return (await house.assistant.call("ha_get_operations", op_id=report["op_id"]))["summary"].startswith("Done")

    await until(is_settled)

    assert [title for title, _, _ in await activity(owner, "before=5")] == ["Turn on Hallway Light"]
