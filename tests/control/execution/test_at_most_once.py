import asyncio
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.fixtures.bridges import settings_for
from tests.fixtures.servers import environment_for, until
from tests.fixtures.writes import COMFORT, HALLWAY_ON, UNLOCK, audited, outcomes, sent

ONCE = [("light.turn_on", "light.hallway")]
TOGGLE = {"action": "toggle", "targets": ["light.hallway"]}


async def test_fifty_repeats_of_one_op_id_across_two_bridges_send_once(hub, connect):
    assistants = [await connect(hub), await connect(hub)]

    reports = await asyncio.gather(*(assistants[n % 2].call("ha_control", **TOGGLE, op_id="a") for n in range(50)))

    assert all(report == reports[0] for report in reports)
    assert (outcomes(reports[0]), sent(hub)) == ({"light.hallway": "verified"}, ONCE)


async def test_writes_to_one_entity_take_turns_even_across_bridges(hub, connect):
    assistants = [await connect(hub), await connect(hub)]

    reports = await asyncio.gather(*(assistants[n % 2].call("ha_control", **TOGGLE) for n in range(10)))

    assert [outcomes(report) for report in reports] == [{"light.hallway": "verified"}] * 10
    assert [service for service, _ in sent(hub)] == ["light.turn_on", "light.turn_off"] * 5


async def test_an_op_id_belongs_to_one_caller_and_one_request_and_a_dry_run_uses_none(hub, connect):
    first = await connect(hub)
    second = await connect(first.bridge, client="other")

    await first.call("ha_control", **HALLWAY_ON, op_id="a", dry_run=True)
    await first.call("ha_control", **HALLWAY_ON, op_id="a")
    different = await first.error("ha_control", action="turn_off", targets=["light.hallway"], op_id="a")
    foreign = await second.error("ha_get_operations", op_id="a")

    assert (different["error"], foreign["error"], sent(hub)) == ("invalid_argument", "not_found", ONCE)
    assert (await second.call("ha_get_operations"))["operations"] == []
    assert [operation["op_id"] for operation in (await first.call("ha_get_operations"))["operations"]] == ["a"]


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_a_write_outlives_a_client_that_gives_up(hub, serve, era):
    assistant = await (await serve(hub)).assistant(era)
    slow = {"action": "turn_on", "targets": ["light.shed"], "op_id": "a"}

    call = asyncio.create_task(assistant.call("ha_control", **slow))
    await until(lambda: asyncio.to_thread(hub.calls))
    call.cancel()

    assert outcomes(await assistant.call("ha_control", **slow)) == {"light.shed": "verified"}
    assert sent(hub) == [("light.turn_on", "light.shed")]


@pytest.mark.parametrize(
    ("killed", "calls_before", "outcome"),
    [
        ("before recording", 0, "verified"),
        ("before sending", 0, "unknown"),
        ("after sending", 1, "unknown"),
        ("after recording", 1, "verified"),
    ],
)
async def test_a_bridge_killed_at_any_stage_never_sends_again(hub, connect, tmp_path, killed, calls_before, outcome):
    script = Path(__file__).with_name("die_mid_write.py")
    environment = environment_for(settings_for(hub, tmp_path))
    ended = await asyncio.to_thread(subprocess.run, [sys.executable, script, killed], env=environment, check=False)
    assert (ended.returncode, len(hub.calls())) == (-signal.SIGKILL, calls_before)

    assistant = await connect(hub)
    report = await assistant.call("ha_control", **HALLWAY_ON, op_id="a")

    assert outcomes(report) == {"light.hallway": outcome}
    assert sent(hub) == ([] if killed == "before sending" else ONCE)
    assert [entry.event for entry in await audited(assistant.bridge.database)] == ["sending", "done"]


async def test_sigterm_lets_a_write_in_flight_finish(hub, spawn):
    child = await spawn(hub)
    assistant = await child.assistant()
    await assistant.client.list_tools()

    call = asyncio.create_task(assistant.call("ha_control", action="turn_on", targets=["light.shed"]))
    await until(lambda: asyncio.to_thread(hub.calls))
    status = await child.stop()

    assert (status, outcomes(await call)) == (0, {"light.shed": "verified"})
    assert (await audited(child.database))[-1].effects[0]["outcome"] == "verified"


async def test_with_the_database_locked_writes_are_refused_and_reads_go_on(hub, serve, monkeypatch):
    monkeypatch.setattr("ambient_bridge.store.database._LOCK_WAIT_SECONDS", 0.1)
    served = await serve(hub)
    assistant = await served.assistant()

    with closing(sqlite3.connect(served.database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        error = await assistant.error("ha_control", **HALLWAY_ON)
        assert (await assistant.call("ha_get_entity", entity_id="light.hallway"))["state"] == "off"

    assert (error["error"], "locked" in error["message"], hub.calls()) == ("storage_error", True, [])
    assert outcomes(await assistant.call("ha_control", **HALLWAY_ON)) == {"light.hallway": "verified"}


async def test_with_the_disk_full_writes_are_refused_and_reads_go_on(hub, serve):
    served = await serve(hub, policy=COMFORT)
    assistant = await served.assistant()
    pending = await assistant.call("ha_control_access", **UNLOCK)

    def fill(connection):
        connection.execute(
            "CREATE TRIGGER takes_room AFTER INSERT ON audit BEGIN INSERT INTO room VALUES (zeroblob(9e4)); END"
        )
        connection.execute("CREATE TABLE room (data)")
        connection.execute("PRAGMA max_page_count = 1")

    await served.database.write(fill)
    error = await assistant.error("ha_control", **HALLWAY_ON)
    with pytest.raises(Exception, match="full"):
        await assistant.approve(pending)

    assert (error["error"], "full" in error["message"], hub.calls()) == ("storage_error", True, [])
    assert (await assistant.call("ha_get_entity", entity_id="light.hallway"))["state"] == "off"
