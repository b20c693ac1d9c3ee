"""What is scheduled outlives the process, and is sent at most once."""

import asyncio
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from ambient_bridge.backups.carrying_over import carry_over
from ambient_bridge.bridge import open_bridge
from ambient_bridge.control.scheduling.cancelling import cancel_for_owner
from ambient_bridge.errors import StorageError
from tests.fixtures.bridges import assistant_on, settings_for
from tests.fixtures.servers import environment_for, until
from tests.fixtures.writes import HALLWAY_ON, UNLOCK, outcomes, sent


@pytest.mark.parametrize(
    ("killed", "unlocking", "services", "told"),
    [
        ("before recording", "verified", ["lock.unlock", "lock.lock"], None),
        ("after lock.unlock", "unknown", ["lock.unlock", "lock.lock"], "Outcome unknown: unlock"),
        ("before lock.lock", "verified", ["lock.unlock"], "Outcome unknown: lock"),
    ],
)
async def test_a_killed_server_sends_nothing_twice_and_locks_again_or_says_so(
    hub, keep_time, clock, ended, alert, tmp_path, killed, unlocking, services, told
):
    command = [sys.executable, Path(__file__).with_name("die_when_due.py"), killed]
    environment = environment_for(settings_for(hub, tmp_path))
    died = await asyncio.to_thread(subprocess.run, command, env=environment, check=False)
    assert died.returncode == -signal.SIGKILL

    assistant = await keep_time(hub)
    opened = await ended(assistant, "a")
    clock.move(1)
    await ended(assistant, *opened["schedule"]["put_back_op_ids"])

    assert outcomes(opened) == {"lock.main_entrance": unlocking}
    assert [service for service, _ in sent(hub) if service.startswith("lock.")] == services
    if told:
        assert (await alert(hub))["message"].startswith(told)


async def test_two_servers_on_one_database_send_each_once(hub, keep_time, clock, ended):
    assistant, _ = await keep_time(hub), await keep_time(hub)
    lights = ["light.hallway", "light.study", "light.bedroom_ceiling"]
    asked = [await assistant.call("ha_control", action="turn_on", targets=[light], delay="1m") for light in lights]

    clock.move(60)

    assert [(await ended(assistant, each["op_id"]))["status"] for each in asked] == ["done"] * 3
    assert sorted(sent(hub)) == sorted(("light.turn_on", light) for light in lights)


async def test_a_restore_ends_what_waits_but_still_locks_the_door_again(hub, keep_time, clock, ended, alert, tmp_path):
    old = await keep_time(hub, folder=tmp_path / "old")
    later = await old.call("ha_control", **HALLWAY_ON, delay="1h")
    opened = await old.approve(await old.call("ha_control_access", **UNLOCK, duration="10m"))
    restored = await keep_time(hub, folder=tmp_path / "restored")

    carried = await restored.bridge.database.write(lambda db: carry_over(db, old.bridge.database.path))

    assert carried.expired_schedules == 1
    assert (await restored.call("ha_get_operations", op_id=later["op_id"]))["status"] == "expired"
    assert "restored from a backup" in (await alert(hub))["message"]
    await old.bridge.pipeline.cancel(
        partial(cancel_for_owner, schedule_id=opened["schedule"]["put_back_op_ids"][0], owner="owner")
    )
    clock.move(600)
    assert outcomes(await ended(restored, *opened["schedule"]["put_back_op_ids"])) == {"lock.main_entrance": "verified"}


async def test_the_owner_is_told_of_an_open_door_while_the_database_takes_no_write(
    hub, keep_time, clock, alert, monkeypatch
):
    assistant = await keep_time(hub)
    await assistant.approve(await assistant.call("ha_control_access", **UNLOCK, duration="10m"))

    async def refuse(_):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(assistant.bridge.database, "write", refuse)
    clock.move(600 + 301)

    told = await alert(hub)
    assert (told["title"], hub.state("lock.main_entrance")["state"]) == ("Something is still open", "unlocked")


async def test_a_failure_is_still_a_failure_when_another_process_takes_over(hub, connect, tmp_path):
    async with open_bridge(settings_for(hub, tmp_path)) as bridge, assistant_on(bridge) as first:
        failed = await first.call("ha_control", action="turn_on", targets=["light.pond"])
    second = await connect(hub)
    pipeline = second.bridge.pipeline

    async def is_taken_over():
        return (await pipeline.operations.get(second.caller.id, failed["op_id"])).sender == pipeline._senders.own

    await until(is_taken_over)
    await asyncio.sleep(0.3)  # nothing marks a look that changes nothing
    assert (await second.call("ha_get_operations", op_id=failed["op_id"]))["effects"] == failed["effects"]
