import time

import pytest
import time_machine

from ambient_bridge.audit.chain import verify
from ambient_bridge.audit.reading import list_entries
from ambient_bridge.audit.retention import prune
from ambient_bridge.errors import StorageError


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
