"""What is scheduled outlives the process, and is sent at most once."""

import asyncio
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ambient_bridge.backups.carrying_over import carry_over
from tests.fixtures.bridges import settings_for
from tests.fixtures.servers import environment_for
from tests.fixtures.writes import HALLWAY_ON, outcomes, sent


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


async def test_a_restored_backup_sends_nothing_that_may_have_been_cancelled_since(hub, keep_time, alert, tmp_path):
    assistant = await keep_time(hub)
    asked = await assistant.call("ha_control", **HALLWAY_ON, delay="1h")

    carried = await assistant.bridge.database.write(lambda db: carry_over(db, tmp_path / "lost.sqlite"))

    assert carried.expired_schedules == 1
    assert (await assistant.call("ha_get_operations", op_id=asked["op_id"]))["status"] == "expired"
    assert "restored from a backup" in (await alert(hub))["message"]
