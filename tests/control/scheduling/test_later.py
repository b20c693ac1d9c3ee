"""`delay` and `at`: judged when asked for the hour when it runs, and planned again when due."""

import asyncio
from datetime import datetime, timedelta

import pytest

from ambient_bridge.access import callers
from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.schedule import MOST_SCHEDULED
from ambient_bridge.audit.retention import prune
from ambient_bridge.errors import Unsupported
from ambient_bridge.home.caller import Scope
from tests.fixtures.writes import COMFORT, HALLWAY_ON, UNLOCK, audited, outcomes, sent

NO_LIGHTS_AT_NIGHT = COMFORT + '[[deny]]\nname = "Dark nights"\nkinds = ["light"]\nbetween = "22:00-06:00"\n'
HALLWAY = [{"action": "light.turn_on", "target": {"entity_id": "light.hallway"}}]


async def test_a_delayed_request_is_sent_once_when_it_is_due(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    clock.to_next(hour=12)

    asked = await assistant.call("ha_control", **HALLWAY_ON, delay="in 20 minutes", op_id="lamp")

    assert (asked["status"], asked["decision"]) == ("scheduled", "allow")
    due = datetime.fromisoformat(asked["schedule"]["at"])
    assert (
        asked["summary"]
        == f"Scheduled, and not sent yet: turn on Hallway Light on {due:%a} {due.day} {due:%b} at 12:20."
    )
    clock.move(19 * 60)
    assert await assistant.call("ha_control", **HALLWAY_ON, delay="in 20 minutes", op_id="lamp") == asked
    assert sent(hub) == []
    clock.move(60)
    assert outcomes(await ended(assistant, "lamp")) == {"light.hallway": "verified"}
    assert sent(hub) == [("light.turn_on", "light.hallway")]
    assert [entry.event for entry in await audited(assistant.bridge.database)] == ["scheduled", "sending", "done"]


async def test_the_owner_approves_when_it_is_asked_and_repeats_are_sent_once(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    clock.to_next(hour=8)

    first = await assistant.call("ha_control_access", **UNLOCK, at="10:00", op_id="one")
    second = await assistant.call("ha_control_access", **UNLOCK, at="10:00", op_id="two")
    at_once = await assistant.call("ha_control_access", **UNLOCK)

    assert first["approval"]["id"] == second["approval"]["id"] != at_once["approval"]["id"]
    question = (await assistant.bridge.pipeline.pending())[0].question
    assert question.title.startswith("Unlock Main Entrance on ") and question.title.endswith(" at 10:00?")
    assert question.offer is None
    assert (await assistant.approve(first))["status"] == "scheduled"
    assert sent(hub) == []
    clock.move(2 * 3600)
    assert [(await ended(assistant, op_id))["status"] for op_id in ("one", "two")] == ["done", "done"]
    assert sent(hub) == [("lock.unlock", "lock.main_entrance")]


async def test_it_is_judged_for_the_hour_when_it_runs(hub, keep_time, clock):
    assistant = await keep_time(hub, policy=NO_LIGHTS_AT_NIGHT)

    clock.to_next(hour=12)
    for_the_night = await assistant.call("ha_control", **HALLWAY_ON, at="11 pm")
    back_at_night = await assistant.call("ha_control", **HALLWAY_ON, at="21:30", duration="1h")
    clock.to_next(hour=23)
    for_the_morning = await assistant.call("ha_control", **HALLWAY_ON, at="07:00")

    assert (for_the_night["status"], for_the_morning["status"]) == ("denied", "scheduled")
    assert back_at_night["summary"] == (
        "Denied, and nothing was sent: putting it back would turn off Hallway Light (Dark nights)."
    )
    assert sent(hub) == []


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ('[[deny]]\nname = "No"\nkinds = ["light"]', "the policy now denies it"),
        ('[[confirm]]\nname = "Ask"\nkinds = ["light"]', "needs the owner's approval"),
        ('[[hide]]\nname = "Hide"\nentities = ["light.hallway"]', "what it names is gone"),
    ],
)
async def test_a_policy_edit_holds_for_what_was_scheduled(hub, keep_time, clock, ended, alert, tmp_path, rule, why):
    assistant = await keep_time(hub, policy=COMFORT)
    asked = await assistant.call("ha_control", **HALLWAY_ON, delay="1h")

    (tmp_path / "policy.toml").write_text(f"{COMFORT}\n{rule}\n")
    clock.move(3600)

    assert (await ended(assistant, asked["op_id"]))["status"] == "expired"
    told = await alert(hub)
    assert told["title"] == "A scheduled request was missed"
    assert "turn on Hallway Light" in told["message"] and why in told["message"]
    assert [service for service, _ in sent(hub)] == ["persistent_notification.create"]


@pytest.mark.parametrize("added", [("lock.unlock", "lock.main_entrance"), ("light.turn_on", "light.study")])
async def test_a_script_that_has_been_edited_is_not_run(hub, keep_time, clock, ended, added):
    hub.save_script("inner", {"sequence": HALLWAY})
    hub.save_script("outer", {"sequence": [{"action": "script.inner"}]})
    assistant = await keep_time(hub)
    edited = await assistant.call("ha_run_routine", routine="script.outer", delay="10m")
    untouched = await assistant.call("ha_run_routine", routine="script.lights_out", delay="10m")

    hub.save_script("inner", {"sequence": [*HALLWAY, {"action": added[0], "target": {"entity_id": added[1]}}]})
    clock.move(600)

    assert "a routine that it runs has been edited" in (await ended(assistant, edited["op_id"]))["summary"]
    assert (await ended(assistant, untouched["op_id"]))["status"] == "done"
    assert [call for call in sent(hub) if call[0] == "script.turn_on"] == [("script.turn_on", "script.lights_out")]


async def test_an_approval_does_not_cover_an_automation_that_is_made_afterwards(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    asked = await assistant.call("ha_control_access", **UNLOCK, delay="1h")
    await assistant.approve(asked)

    trigger = {"trigger": "state", "entity_id": "lock.main_entrance", "to": "unlocked"}
    opening = {"action": "cover.open_cover", "target": {"entity_id": "cover.main_garage"}}
    hub.save_automation("both", {"alias": "Both", "triggers": [trigger], "actions": [opening]})
    await assistant.bridge.hub.barrier()
    clock.move(3600)

    assert "needs the owner's approval" in (await ended(assistant, asked["op_id"]))["summary"]
    assert hub.state("lock.main_entrance")["state"] == "locked"


async def test_a_name_keeps_its_device_and_a_room_is_taken_as_it_then_is(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    by_name = await assistant.call("ha_control", action="turn_on", targets=["Hallway Light"], delay="1h")
    by_room = await assistant.call("ha_control", action="turn_on", area="Bedroom", kind="light", delay="1h")

    hub.update_entity("light.hallway", name="Stairs")
    hub.update_entity("light.study", name="Hallway Light")
    hub.update_entity("light.desk", area_id="bedroom")
    await assistant.bridge.hub.barrier()
    clock.move(3600)

    assert "a name in it now means something else" in (await ended(assistant, by_name["op_id"]))["summary"]
    assert outcomes(await ended(assistant, by_room["op_id"])).keys() == {"light.bedroom_ceiling", "light.desk"}
    assert hub.state("light.study")["state"] == "off"


async def test_nothing_is_sent_more_than_five_minutes_late(hub, keep_time, clock, ended, alert):
    assistant = await keep_time(hub)
    too_late = await assistant.call("ha_control", **HALLWAY_ON, delay="10m")
    in_time = await assistant.call("ha_control", action="turn_on", targets=["light.study"], delay="11m")

    clock.move(15 * 60 + 20)

    assert (await ended(assistant, too_late["op_id"]))["status"] == "expired"
    assert (await ended(assistant, in_time["op_id"]))["status"] == "done"
    assert "turn on Hallway Light" in (await alert(hub))["message"]
    assert hub.state("light.hallway")["state"] == "off"


async def test_a_clock_that_is_set_back_sends_nothing_twice_or_early(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    first = await assistant.call("ha_control", **HALLWAY_ON, delay="1m")
    later = await assistant.call("ha_control", action="turn_on", targets=["light.study"], delay="2h")
    clock.move(60)
    await ended(assistant, first["op_id"])

    clock.move(-3600)
    marker = await assistant.call("ha_control", action="turn_off", targets=["light.desk"], delay="1h")
    clock.move(3600)

    await ended(assistant, marker["op_id"])
    assert sent(hub) == [("light.turn_on", "light.hallway"), ("light.turn_off", "light.desk")]
    assert (await assistant.call("ha_get_operations", op_id=later["op_id"]))["status"] == "scheduled"


async def test_a_time_of_day_is_kept_across_a_change_to_summer_time(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    clock.set("2031-03-29T22:00+01:00")

    skipped = await assistant.error("ha_control", **HALLWAY_ON, at="02:30")
    asked = await assistant.call("ha_control", **HALLWAY_ON, at="07:00")
    clock.move(8 * 3600)

    assert "daylight saving" in skipped["message"]
    assert asked["schedule"]["at"] == "2031-03-30T07:00:00+02:00"
    assert (await ended(assistant, asked["op_id"]))["status"] == "done"


async def test_scheduling_is_no_way_round_the_rate(hub, keep_time, clock, ended):
    assistant = await keep_time(hub, policy=COMFORT.replace("= 1000", "= 1"))
    first = await assistant.call("ha_control", **HALLWAY_ON, delay="10m")
    second = await assistant.call("ha_control", action="turn_on", targets=["light.study"], delay="10m")

    both = {"action": "turn_on", "targets": ["light.hallway", "light.study"], "delay": "1h"}
    assert (await assistant.error("ha_control", **both))["error"] == "rate_limited"

    clock.move(600)
    await ended(assistant, first["op_id"])
    assert (await assistant.call("ha_get_operations", op_id=second["op_id"], wait_seconds=0.3))["status"] == "scheduled"
    assert sent(hub) == [("light.turn_on", "light.hallway")]
    clock.move(301)

    assert "too many changes" in (await ended(assistant, second["op_id"]))["summary"]


async def test_their_number_and_reach_are_bounded(hub, keep_time):
    assistant = await keep_time(hub)

    for times, cause in [
        ({"delay": "31d"}, "more than 30 days ahead"),
        ({"duration": "8d"}, "at most 7 days"),
        ({"at": "2020-01-01T07:00"}, "has passed"),
        ({"at": "07:00", "delay": "1m"}, "either delay or at"),
        ({"delay": "20"}, "delay: '20' is not a length of time"),
        ({"delay": "-5m"}, "is not a length of time"),
        ({"delay": "1m", "action": "toggle"}, "could go either way"),
        ({"duration": "1m", "action": "pulse"}, "No action puts light.hallway back"),
    ]:
        assert cause in (await assistant.error("ha_control", **HALLWAY_ON | times))["message"]
    assert (
        "needs a code"
        in (await assistant.error("ha_control_access", action="unlock", targets=["Safe"], delay="1m"))["message"]
    )
    for minutes in range(1, MOST_SCHEDULED + 1):
        await assistant.call("ha_control", **HALLWAY_ON, delay=f"{minutes}h")
    for one_more in ({"delay": "1m"}, {"duration": "1m"}):
        assert (await assistant.error("ha_control", **HALLWAY_ON, **one_more))["error"] == "rate_limited"
    assert sent(hub) == []


async def test_only_a_running_server_keeps_the_time(hub, connect, serve):
    assistant = await connect(hub)
    for times in ({"delay": "1m"}, {"duration": "1m"}):
        assert "No server is running" in (await assistant.error("ha_control", **HALLWAY_ON, **times))["message"]

    served = await serve(hub)
    asked = await assistant.call("ha_control", **HALLWAY_ON, delay="1s")
    assert (await assistant.call("ha_get_operations", op_id=asked["op_id"], wait_seconds=20))["status"] == "done"

    pending = await assistant.call("ha_control_access", **UNLOCK, duration="1m")
    await served.stop()
    with pytest.raises(Unsupported, match="No server is running"):
        await assistant.approve(pending)
    assert sent(hub) == [("light.turn_on", "light.hallway")]


async def test_revoking_ends_what_is_scheduled_but_the_door_is_locked_again(hub, serve, clock, alert):
    served = await serve(hub)
    clock.bridges.append(served.bridge)
    assistant = await served.assistant(client="cleaner")
    lamp = await assistant.call("ha_control", **HALLWAY_ON, delay="5m")
    await assistant.call("ha_control", action="turn_on", targets=["light.study"], duration="5m")
    await assistant.approve(await assistant.call("ha_control_access", **UNLOCK, duration="10m"))

    await Tokens(served.database).revoke("cleaner")
    clock.move(600)

    assert "turn off 台灯" in (await alert(hub))["message"]
    revoked = await served.bridge.pipeline.settled(assistant.caller, lamp["op_id"], 20)
    assert revoked.report.summary.endswith("its client was revoked, or its access had ended.")
    await asyncio.to_thread(hub.wait_for_state, "lock.main_entrance", "locked")
    assert hub.state("light.hallway")["state"] == "off"


async def test_nothing_is_scheduled_for_after_the_clients_access_ends(hub, serve):
    served = await serve(hub)
    _, token = await served.tokens.create("guest", Scope.CONTROL, False, timedelta(hours=1))

    guest = await served.assistant(token=token)

    for times in ({"delay": "2h"}, {"duration": "2h"}):
        assert "access ends before then" in (await guest.error("ha_control", **HALLWAY_ON, **times))["message"]


async def test_the_owner_is_told_of_what_ends_with_a_connection_that_was_replaced(hub, serve, clock, alert):
    served = await serve(hub)
    clock.bridges.append(served.bridge)
    assistant = await served.assistant()
    await assistant.call("ha_control_access", action="lock", targets=["Main Entrance"], delay="1h")

    await served.database.write(lambda db: callers.revoke(db, assistant.caller.id, "replaced by a new connection"))
    clock.move(1)

    assert "lock Main Entrance" in (await alert(hub))["message"]


async def test_an_approval_that_comes_after_the_end_sends_nothing(hub, keep_time, clock):
    assistant = await keep_time(hub)
    clock.to_next(hour=12)
    asked = await assistant.call("ha_control_access", **UNLOCK, at="12:01", duration="2m")

    clock.move(240)

    assert (await assistant.approve(asked))["summary"].endswith("its time had passed when the owner answered.")


async def test_the_rest_waits_a_moment_for_an_unavailable_device_and_the_owner_is_told(
    hub, keep_time, clock, ended, alert
):
    assistant = await keep_time(hub, policy=COMFORT)
    asked = await assistant.call("ha_control", action="turn_on", targets=["Coffee Maker", "Hallway Light"], delay="1m")

    hub.set_state("switch.coffee_maker", "unavailable")
    clock.move(60)
    assert (await assistant.call("ha_get_operations", op_id=asked["op_id"], wait_seconds=0.3))["status"] == "scheduled"
    clock.move(11)

    assert outcomes(await ended(assistant, asked["op_id"]))["light.hallway"] == "verified"
    assert "skipped: turn on Coffee Maker" in (await alert(hub))["message"]


async def test_the_owner_is_told_of_a_gate_that_a_new_rule_leaves_open(hub, keep_time, clock, alert, tmp_path):
    hub.call("cover.open_cover", entity_id=["cover.driveway_gate", "cover.main_garage"])
    hub.update_entity("cover.main_garage", area_id="garden")
    assistant = await keep_time(hub, policy=COMFORT)
    await assistant.call("ha_control_access", action="close", kind="gate", area="Garden", delay="10m")

    (tmp_path / "policy.toml").write_text(f'{COMFORT}[[confirm]]\nname = "Ask"\nentities = ["cover.main_garage"]')
    clock.move(600)

    assert "Done: close Driveway Gate; skipped: close " in (await alert(hub))["message"]


async def test_retention_leaves_what_still_waits(hub, keep_time, clock, ended):
    assistant = await keep_time(hub)
    asked = await assistant.call("ha_control", **HALLWAY_ON, delay="3d")

    clock.move(2 * 86400)
    await prune(assistant.bridge.database, 1)
    clock.move(86400)

    assert (await ended(assistant, asked["op_id"]))["status"] == "done"
