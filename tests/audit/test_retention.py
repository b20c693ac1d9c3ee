import shutil
import time
from itertools import pairwise
from pathlib import Path

import pytest
import time_machine

from ambient_bridge.audit.chain import verify
from ambient_bridge.audit.reading import list_entries
from ambient_bridge.audit.retention import prune
from ambient_bridge.errors import StorageError
from ambient_bridge.store.database import Database
from tests.audit.conftest import Log


def days_ago(days):
    return time_machine.travel(time.time() - days * 86_400)


async def aged(log, *ages):
    for age in ages:
        with days_ago(age):
            await log.add()


async def test_the_chain_verifies_after_each_pruning(log):
    await aged(log, 50, 40, 20, 1)
    assert [await prune(log.database, days) for days in (0, 30, 30, 10)] == [0, 2, 0, 1]
    found = await log.database.read(verify)
    assert (found.faults, found.pruned) == ((), 3)
    events = [record.entry.event for record in (await list_entries(log.database)).records]
    assert events == ["pruned", "pruned", "done"]


async def test_a_log_that_is_all_old_goes_in_several_rounds_and_still_verifies(log):
    with days_ago(90):
        await log.add(5003)
    with days_ago(45):
        assert await prune(log.database, 30) == 5003
    assert await prune(log.database, 30) == 2
    found = await log.database.read(verify)
    assert (found.rows, found.faults) == (1, ())


async def test_a_head_deleted_after_pruning_does_not_pass_for_it(log):
    await aged(log, 50, 2, 1)
    await prune(log.database, 30)
    log.edit("DELETE FROM audit WHERE seq = 2")
    assert (await log.database.read(verify)).faults == ("Row 2 is missing, and retention did not do it.",)


@pytest.mark.parametrize("statement", ["DELETE FROM audit WHERE seq = 1", "UPDATE audit SET at = 1 WHERE seq = 3"])
async def test_pruning_never_removes_the_evidence_of_a_fault(log, statement):
    await aged(log, 50, 40, 1)
    log.edit(statement)
    with pytest.raises(StorageError, match="would hide a fault"):
        await prune(log.database, 30)
    assert (await log.database.read(verify)).faults


async def test_a_row_from_a_wrong_clock_takes_no_younger_row_with_it(log):
    await aged(log, 1, 9000, 1)
    assert await prune(log.database, 30) == 0


async def test_old_operations_are_forgotten_with_their_rows(hub, connect):
    assistant = await connect(hub)
    await assistant.call("ha_control", action="turn_on", targets=["light.hallway"], op_id="old")
    with days_ago(-31):
        await prune(assistant.bridge.database, 30)
    assert (await assistant.error("ha_get_operations", op_id="old"))["error"] == "not_found"


async def test_rows_go_in_small_steps_and_the_chain_verifies_after_each(log, monkeypatch):
    with days_ago(90):
        await log.add(450)
    write, counts = log.database.write, [450]

    async def checked_write(work):
        result = await write(work)
        found = await log.database.read(verify)
        assert found.faults == ()
        counts.append(found.rows)
        return result

    monkeypatch.setattr(log.database, "write", checked_write)
    assert await prune(log.database, 30) == 450
    assert max(before - after for before, after in pairwise(counts)) == 100


async def test_a_removal_that_was_cut_short_hides_no_edit_and_is_finished_later(log):
    await aged(log, 50, 50, 50, 1)
    ((hash,),) = log.edit("SELECT hash FROM audit WHERE seq = 3")
    await log.add(event="pruned", request={"last_seq": 3, "last_hash": hash})
    log.edit("DELETE FROM audit WHERE seq = 1")
    log.edit("UPDATE audit SET at = at + 1 WHERE seq = 2")
    assert (await log.database.read(verify)).faults == ("Row 2 was changed after it was written.",)
    assert await prune(log.database, 30) == 2


@pytest.mark.parametrize("released", [None, "database-5.sqlite"])
async def test_the_space_comes_back(tmp_path, released):
    if released:
        shutil.copy(Path(__file__).parents[1] / "released" / released, tmp_path / "bridge.db")
    with Database(tmp_path) as database:
        await Log(database).add(1500, summary="x" * 1900)
        await database.checkpoint()
        before = database.path.stat().st_size
        with days_ago(-31):
            await prune(database, 30)

        assert database.path.stat().st_size < before / 10
