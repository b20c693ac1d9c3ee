"""A slow device or a long script gets its real end recorded when that comes."""

import pytest

from ambient_bridge.audit.chain import verify
from ambient_bridge.bridge import open_bridge
from ambient_bridge.control.execution import amending, follow_up, ledger
from ambient_bridge.errors import StorageError
from ambient_bridge.hub import writer
from ambient_bridge.hub.receipts import Delivery, Receipt
from tests.fixtures.bridges import assistant_on, settings_for
from tests.fixtures.servers import until
from tests.fixtures.writes import COMFORT, HALLWAY_ON, audited, outcomes
from tests.planner.house import House, call, effect_on, on_state

pytestmark = pytest.mark.usefixtures("impatient")

GATE, DOOR = "lock.side_gate", "lock.main_entrance"
UNTIL_GUESTS = {"wait_template": "{{ is_state('input_boolean.guest_mode', 'on') }}"}
NO_GUESTS = {"condition": "state", "entity_id": "input_boolean.guest_mode", "state": "off"}
POLICY = 'version = 1\n[[allow]]\nname = "All"\nkinds = ["light", "lock", "script", "automation"]'


@pytest.fixture
async def house(hub, connect):
    return House(hub, await connect(hub, policy=POLICY))


async def unlock_gate(assistant):
    report = await assistant.call("ha_control_access", action="unlock", targets=[GATE])
    assert outcomes(report) == {GATE: "in_progress"}
    return report


async def end_of(assistant, report):
    return await assistant.call("ha_get_operations", op_id=report["op_id"], wait_seconds=45)


async def watched_out(assistant, report):
    async def is_over():
        return not (await assistant.bridge.pipeline.operations.get(assistant.caller.id, report["op_id"])).watched

    await until(is_over)
    return await end_of(assistant, report)


def guests_arrive(hub):
    hub.call("input_boolean.turn_on", entity_id="input_boolean.guest_mode")


@pytest.mark.parametrize(
    ("state", "outcome", "summary"),
    [
        ("unlocked", "verified", "Done: unlock Side Gate."),
        ("jammed", "failed", "Failed: unlock Side Gate."),
        ("locked", "failed", "Failed: unlock Side Gate."),
        ("unavailable", "unknown", "Outcome unknown: unlock Side Gate."),
    ],
)
async def test_a_slow_device_gets_its_end_in_the_operation_and_the_log(house, state, outcome, summary):
    report = await unlock_gate(house.assistant)

    house.hub.set_state(GATE, state)

    ended = await end_of(house.assistant, report)
    assert (outcomes(ended), ended["summary"]) == ({GATE: outcome}, summary)
    database = house.assistant.bridge.database
    entries = await audited(database)
    assert [entry.event for entry in entries] == ["sending", "done", "settled"]
    assert (entries[-1].op_id, entries[-1].summary) == (report["op_id"], summary)
    assert (await database.read(verify)).faults == ()


async def test_a_device_that_is_under_way_holds_up_no_other_request_for_it(house):
    first = await unlock_gate(house.assistant)

    second = await house.assistant.call("ha_control_access", action="lock", targets=[GATE])

    assert outcomes(second) == {GATE: "in_progress"}
    assert outcomes(await end_of(house.assistant, first)) == {GATE: "failed"}


async def test_nothing_is_under_way_for_longer_than_its_limit(house, monkeypatch):
    monkeypatch.setattr(follow_up, "MOVING_SECONDS", 0.1)

    ended = await end_of(house.assistant, await unlock_gate(house.assistant))

    assert outcomes(ended) == {GATE: "unknown"}
    assert "stopped watching" in effect_on(ended, GATE)["reason"]


async def test_a_device_that_answers_late_is_verified_and_one_that_a_person_moves_is_not(house, monkeypatch):
    monkeypatch.setattr(follow_up, "SILENT_SECONDS", 3)
    report = await house.assistant.call("ha_control", action="turn_on", targets=["light.shed", "light.porch"])
    assert outcomes(report)["light.porch"] == "unverified"

    house.hub.rest("POST", "/api/states/light.porch", {"state": "on"})

    assert outcomes(await watched_out(house.assistant, report)) == {
        "light.shed": "verified",
        "light.porch": "unverified",
    }


@pytest.mark.parametrize("by", ["a person", "the next request"])
async def test_a_request_that_failed_is_not_credited_with_the_next_attempt(house, by):
    report = await unlock_gate(house.assistant)
    house.hub.set_state(GATE, "locked")
    assert outcomes(await end_of(house.assistant, report)) == {GATE: "failed"}

    if by == "a person":
        house.hub.call("lock.unlock", entity_id=GATE)
    else:
        await unlock_gate(house.assistant)
    house.hub.set_state(GATE, "unlocked")

    assert outcomes(await watched_out(house.assistant, report)) == {GATE: "failed"}


@pytest.mark.parametrize("kind", ["script", "automation"])
async def test_a_long_run_gets_its_end_and_so_do_its_later_steps(house, kind):
    steps = [UNTIL_GUESTS, call("lock.unlock", DOOR), call("light.turn_on", "light.porch")]
    routine = house.script(*steps) if kind == "script" else house.automation(on_state("sensor.door_battery"), *steps)
    report = await house.run(routine)
    assert outcomes(report) == {routine: "in_progress", DOOR: None, "light.porch": None}

    guests_arrive(house.hub)

    ended = await end_of(house.assistant, report)
    assert outcomes(ended) == {routine: "verified", DOOR: "verified", "light.porch": "unverified"}


async def test_a_long_script_that_is_stopped_has_failed(house):
    script = house.script(UNTIL_GUESTS, call("lock.unlock", DOOR))
    report = await house.run(script)

    house.hub.call("script.turn_off", entity_id=script)

    ended = await end_of(house.assistant, report)
    assert outcomes(ended) == {script: "failed", DOOR: "skipped"}
    assert effect_on(ended, script)["reason"].startswith("It was stopped")


async def test_what_a_person_does_during_a_run_is_not_credited_to_it(house):
    script = house.script(UNTIL_GUESTS, {"if": NO_GUESTS, "then": [call("lock.unlock", DOOR)]})
    report = await house.run(script)

    house.hub.call("lock.unlock", entity_id=DOOR)
    guests_arrive(house.hub)

    assert outcomes(await end_of(house.assistant, report)) == {script: "verified", DOOR: None}


async def test_a_run_is_judged_by_its_own_trace_among_parallel_ones(house):
    wait = {"wait_for_trigger": [{"trigger": "event", "event_type": "go"}]}
    script = house.script(
        {"if": "{{ fail is defined }}", "then": [{"stop": "No", "error": True}]}, wait, mode="parallel"
    )
    report = await house.run(script)

    house.hub.call(script, fail=True)
    house.hub.command("fire_event", event_type="go")

    assert outcomes(await end_of(house.assistant, report)) == {script: "verified"}


async def test_an_end_that_comes_while_the_link_is_down_is_recorded_once_it_is_back(hub, relay, connect):
    link = await relay(hub)
    assistant = await connect(link, policy=POLICY)
    report = await unlock_gate(assistant)

    link.cut()
    hub.set_state(GATE, "unlocked")

    ended = await assistant.bridge.pipeline.settled(assistant.caller, report["op_id"], 45)
    assert ended.report.summary == "Done: unlock Side Gate."


@pytest.mark.parametrize("ends_first", [False, True])
async def test_another_process_takes_over_from_one_that_has_ended(hub, connect, tmp_path, ends_first):
    script = hub.save_script("probe", {"sequence": [UNTIL_GUESTS, call("lock.unlock", DOOR)]})
    async with open_bridge(settings_for(hub, tmp_path, policy=POLICY)) as bridge, assistant_on(bridge) as first:
        await bridge.hub.first_attempt()
        reports = [await unlock_gate(first), await first.call("ha_run_routine", routine=script)]

    def end():
        hub.set_state(GATE, "unlocked")
        guests_arrive(hub)
        hub.wait_for_state(script, "off")

    async def is_taken_over():
        senders = second.bridge.pipeline._senders
        return not await second.bridge.database.read(lambda db: ledger.unwatched(db, senders))

    if ends_first:
        end()
    second = await connect(hub, policy=POLICY)
    await until(is_taken_over)
    if not ends_first:
        end()

    assert [outcomes(await end_of(second, report)) for report in reports] == [
        {GATE: "verified"},
        {script: "verified", DOOR: "verified"},
    ]


async def test_a_late_end_names_nothing_that_is_hidden(hub, connect):
    house = House(hub, await connect(hub, policy=f'{POLICY}\n[[hide]]\nname = "Study"\nentities = ["light.study"]'))
    script = house.script(UNTIL_GUESTS, call("light.turn_on", "light.study"), alias="Later")
    report = await house.run(script)
    if report["status"] == "pending":
        await house.assistant.approve(report)

    guests_arrive(hub)

    ended = await end_of(house.assistant, report)
    assert ended["summary"] == "Done: run Later."
    assert "study" not in str(ended)


async def test_an_outcome_that_the_database_refuses_is_recorded_once_it_can_be(hub, connect, monkeypatch):
    assistant, finish = await connect(hub, policy=COMFORT), ledger.finish

    def refuse(*_, **__):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(amending, "_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(ledger, "finish", refuse)
    report = await assistant.call("ha_control", **HALLWAY_ON)
    assert "could not be recorded yet" in report["notes"][-1]
    monkeypatch.setattr(ledger, "finish", finish)

    async def recorded():
        return [entry.summary for entry in await audited(assistant.bridge.database) if entry.event == "done"]

    assert await until(recorded) == ["Done: turn on Hallway Light."]
    assert outcomes(await end_of(assistant, report)) == {"light.hallway": "verified"}


async def test_undo_puts_back_what_a_run_changed_after_the_answer(house):
    report = await house.run(house.script(UNTIL_GUESTS, call("light.turn_on", "light.study")))
    guests_arrive(house.hub)
    await end_of(house.assistant, report)

    undone = await house.assistant.call("ha_undo", undo_op_id=report["op_id"])

    assert (outcomes(undone), house.hub.state("light.study")["state"]) == ({"light.study": "verified"}, "off")


async def test_already_so_is_taken_back_when_an_earlier_step_shows_late(house):
    steps = [call("light.turn_on", "light.porch"), call("light.turn_off", "light.porch")]
    report = await house.run(house.script(*steps))
    assert "already so: turn off" in report["summary"]

    house.hub.set_state("light.porch", "on")

    async def late_summary():
        summary = (await end_of(house.assistant, report))["summary"]
        return summary != report["summary"] and summary

    assert (await until(late_summary)).startswith("Sent but not confirmed: turn off Porch")


async def test_a_queued_run_gets_its_own_end(house):
    wait = {"wait_for_trigger": [{"trigger": "event", "event_type": "go"}]}
    script = house.script(wait, call("light.turn_on", "light.study"), mode="queued")
    first, second = await house.run(script), await house.run(script)

    house.hub.command("fire_event", event_type="go")
    assert outcomes(await end_of(house.assistant, first)) == {script: "verified", "light.study": "verified"}
    house.hub.command("fire_event", event_type="go")

    assert outcomes(await end_of(house.assistant, second))[script] == "verified"


async def test_a_call_that_was_never_answered_is_verified_when_the_device_follows(house, monkeypatch):
    send, held = writer.send, []

    async def unanswered(*call):
        held.append(call)
        return Receipt(Delivery.NO_REPLY, reason="No reply came.")

    monkeypatch.setattr(writer, "send", unanswered)
    report = await house.assistant.call("ha_control", **HALLWAY_ON)
    assert outcomes(report) == {"light.hallway": "unknown"}

    await send(*held[0])

    assert outcomes(await watched_out(house.assistant, report)) == {"light.hallway": "verified"}


async def test_an_old_operation_that_nothing_watched_is_not_under_way_for_ever(house):
    report = await unlock_gate(house.assistant)
    await house.assistant.bridge.pipeline._dispatcher.follow_ups.stop()
    as_released = "UPDATE operations SET watched = NULL, ended_at = ended_at - 7200"
    await house.assistant.bridge.database.write(lambda db: db.execute(as_released).rowcount)

    assert (await end_of(house.assistant, report))["summary"] == "Outcome unknown: unlock Side Gate."


async def test_undo_of_a_run_that_left_a_light_as_it_was_is_already_so(house):
    steps = [call("light.turn_on", "light.study"), UNTIL_GUESTS, call("light.turn_off", "light.study")]
    report = await house.run(house.script(*steps))
    guests_arrive(house.hub)
    await end_of(house.assistant, report)

    assert outcomes(await house.assistant.call("ha_undo", undo_op_id=report["op_id"])) == {"light.study": "unchanged"}
