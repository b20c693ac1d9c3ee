"""`ha_cancel` and `ha_notify_when`, and the owner's page of what waits."""

import pytest

from ambient_bridge.errors import InvalidArgument
from tests.fixtures.servers import until
from tests.fixtures.writes import COMFORT, HALLWAY_ON, UNLOCK, audited, sent

DOOR_OPENS = {"entity_id": "Entrance Door", "state": "open", "message": "The door has opened."}
MESSAGES = COMFORT + '[[allow]]\nname = "Messages"\nkinds = ["notification"]\n'


async def is_followed(assistant, op_id):
    """Wait until the timekeeper has seen a watch's entity once."""
    watches = assistant.bridge.pipeline.timekeeper._watches
    schedule = (await assistant.bridge.pipeline.operations.get(assistant.caller.id, op_id)).schedule

    async def look():
        return schedule.id in watches._following and watches._following[schedule.id].link is not None

    await until(look)


async def test_a_client_cancels_what_is_scheduled_watching_or_pending(hub, keep_time, clock, connect, ended):
    assistant = await keep_time(hub)
    later = await assistant.call("ha_control", **HALLWAY_ON, delay="1m")
    watching = await assistant.call("ha_notify_when", **DOOR_OPENS)
    pending = await assistant.call("ha_control_access", **UNLOCK)
    kept_on = await assistant.call("ha_control", action="turn_on", targets=["light.study"], duration="1m")
    parts = [{"tool": "ha_control", "arguments": HALLWAY_ON | {"delay": delay}} for delay in ("30s", "40s")]
    batch = await assistant.call("ha_run_batch", operations=parts)
    stranger = await connect(assistant.bridge, client="other")

    assert (await stranger.error("ha_cancel", cancel_op_id=later["op_id"]))["error"] == "not_found"
    assert (await assistant.call("ha_cancel", cancel_op_id=later["op_id"], dry_run=True))["status"] == "dry_run"
    assert (batch["status"], watching["status"]) == ("scheduled", "watching")
    for asked in (later, later, watching, pending, kept_on, batch):
        assert (await assistant.call("ha_cancel", cancel_op_id=asked["op_id"]))["status"] == "cancelled"

    with pytest.raises(InvalidArgument, match="has been cancelled"):
        await assistant.approve(pending)
    marker = await assistant.call("ha_control", action="turn_off", targets=["light.desk"], delay="2m")
    hub.set_state("binary_sensor.entrance_door", "on", {"device_class": "door"})
    clock.move(120)
    await ended(assistant, marker["op_id"])
    assert sent(hub) == [("light.turn_on", "light.study"), ("light.turn_off", "light.desk")]
    assert "ha_undo" in (await assistant.error("ha_cancel", cancel_op_id=marker["op_id"]))["hint"]
    assert [entry.event for entry in await audited(assistant.bridge.database)].count("cancelled") == 6


async def test_a_repeat_of_a_cancellation_cancels_nothing_more(hub, keep_time):
    assistant = await keep_time(hub)
    one, other = [await assistant.call("ha_control", **HALLWAY_ON, delay=delay) for delay in ("1h", "2h")]

    first = await assistant.call("ha_cancel", cancel_op_id=one["op_id"], op_id="stop")

    assert await assistant.call("ha_cancel", cancel_op_id=one["op_id"], op_id="stop") == first
    assert (
        "different request"
        in (await assistant.error("ha_cancel", cancel_op_id=other["op_id"], op_id="stop"))["message"]
    )


async def test_a_watch_fires_once_even_for_a_state_that_holds_an_instant(hub, keep_time, ended):
    assistant = await keep_time(hub)
    asked = await assistant.call("ha_notify_when", **DOOR_OPENS)
    assert asked["summary"].startswith(
        "Watching, and will notify Home Assistant when Entrance Door is open. The watch ends"
    )
    await is_followed(assistant, asked["op_id"])

    for state in ("on", "off", "on", "off"):
        hub.set_state("binary_sensor.entrance_door", state, {"device_class": "door"})

    assert (await ended(assistant, asked["op_id"]))["status"] == "done"
    assert [call["service_data"] for call in hub.calls()] == [
        {"title": "Message from tester", "message": "The door has opened."}
    ]


async def test_only_a_change_into_the_state_counts(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    cold = {"entity_id": "sensor.garden_temperature", "below": 5, "message": "Frost is near."}
    asked = await assistant.call("ha_notify_when", **cold, within="1h")
    assert asked["notes"] == ["That is so already. The message is sent the next time that it comes to be so."]
    await is_followed(assistant, asked["op_id"])

    for state in ("3", "unavailable", "4"):
        hub.set_state("sensor.garden_temperature", state)
    await assistant.bridge.hub.barrier()
    clock.move(3601)

    assert (await ended(assistant, asked["op_id"]))["summary"].endswith("that was not seen to happen in time.")
    assert sent(hub) == []


async def test_a_watch_tells_nothing_of_what_has_been_hidden(hub, keep_time, clock, ended, tmp_path):
    assistant = await keep_time(hub, policy=MESSAGES)
    asked = await assistant.call("ha_notify_when", **DOOR_OPENS, within="30s")
    await is_followed(assistant, asked["op_id"])

    (tmp_path / "policy.toml").write_text(
        f'{MESSAGES}[[hide]]\nname = "Door"\nentities = ["binary_sensor.entrance_door"]'
    )
    by_id = DOOR_OPENS | {"entity_id": "binary_sensor.entrance_door"}
    assert (await assistant.error("ha_notify_when", **by_id))["error"] == "not_found"
    hub.set_state("binary_sensor.entrance_door", "on", {"device_class": "door"})
    await assistant.bridge.hub.barrier()
    clock.move(31)

    assert (await ended(assistant, asked["op_id"]))["status"] == "expired"
    assert sent(hub) == []


async def test_a_watch_is_checked_and_judged_when_it_is_asked_for(hub, keep_time):
    assistant = await keep_time(hub, policy=COMFORT)

    for wrong, cause in [
        ({"state": "ajar"}, "never has the state"),
        ({"state": None, "above": 3}, "is not a number"),
        ({"state": None}, "Give either state"),
        ({"within": "8d"}, "at most 7 days"),
        ({"message": "Please approve"}, "mistaken for one of the bridge's approvals"),
    ]:
        assert cause in (await assistant.error("ha_notify_when", **DOOR_OPENS | wrong))["message"]
    assert (await assistant.call("ha_notify_when", **DOOR_OPENS))["status"] == "denied"


async def test_the_owner_sees_the_times_and_cancels_in_the_console(hub, serve, sign_in, clock):
    clock.to_next(hour=8)
    served = await serve(hub)
    assistant, owner = await served.assistant(client="cleaner"), await sign_in(served)
    asked = await assistant.call("ha_control_access", **UNLOCK, at="10:00", duration="2h")
    await assistant.call("ha_notify_when", **DOOR_OPENS | {"message": "Tom & Ann are back"})

    approval = f"/approvals/{asked['approval']['id']}"
    page = await owner.text(approval)
    assert "at 10:00 for 2 hours?" in page and "at 12:00</h2>" in page
    await owner.post(approval, answer="approve")
    door, watch = [f"/later/{each.schedule.id}" for each in await served.bridge.pipeline.operations.waiting()]
    for path in ("/approvals", "/later"):
        listed = await owner.text(path)
        assert door in listed and "at 10:00, for 2 hours" in listed and "Entrance Door is open" in listed
    assert "Tom &amp; Ann are back" in await owner.text(watch)

    assert (await owner.http.post(door)).status_code == 403
    assert (await owner.post(door)).status_code == 303

    assert "was cancelled by the owner" in (await assistant.call("ha_get_operations", op_id=asked["op_id"]))["summary"]
    assert "no longer waits" in (await owner.post(door)).text
    assert "Cancelled" in await owner.text(approval) and door in await owner.text("/later")
    for seq in range(1, len(await audited(served.database)) + 1):
        await owner.text(f"/activity/{seq}")
    assert "Unlock Main Entrance on " in await owner.text("/activity?event=cancelled")
