import pytest

from ambient_bridge.audit.chain import verify
from ambient_bridge.audit.journal import row_hash


async def faults(log, expected=None):
    return (await log.database.read(lambda connection: verify(connection, expected))).faults


async def test_an_untouched_log_is_whole(log):
    assert await faults(log) == ()
    await log.add(3, summary="Küche 台灯")
    found = await log.database.read(verify)
    assert (found.rows, found.faults, [tuple(found.head)]) == (3, (), log.edit("SELECT max(seq), hash FROM audit"))


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE audit SET entry = replace(entry, 'tester', 'other') WHERE seq = 3", "Row 3 was changed"),
        ("UPDATE audit SET entry = CAST(x'ff' AS TEXT) WHERE seq = 3", "Row 3 was changed"),
        ("UPDATE audit SET at = at - 1 WHERE seq = 3", "Row 3 was changed"),
        ("UPDATE audit SET at = 'noon' WHERE seq = 3", "Row 3 was changed"),
        ("DELETE FROM audit WHERE seq = 3", "Row 3 is missing"),
        ("DELETE FROM audit WHERE seq < 3", "Rows 1 to 2 are missing, and retention did not do it"),
        ("DELETE FROM audit WHERE seq > 3", "Rows 4 to 5 are missing from the end"),
        ("DELETE FROM audit", "Rows 1 to 5 are missing from the end"),
    ],
)
async def test_an_edit_or_a_gap_is_named(log, statement, fault):
    await log.add(5)
    log.edit(statement)
    (found,) = await faults(log)
    assert found.startswith(fault)


async def test_a_row_hashed_again_breaks_the_link_to_the_next(log):
    await log.add(3)
    ((previous, at),) = log.edit("SELECT previous_hash, at FROM audit WHERE seq = 2")
    log.edit("UPDATE audit SET entry = '{}', hash = ? WHERE seq = 2", row_hash(previous, 2, at, "{}"))
    assert (await faults(log))[0].startswith("Row 3 does not follow")


async def test_later_rows_do_not_cover_a_deleted_tail(log):
    await log.add(3)
    log.edit("DELETE FROM audit WHERE seq = 3")
    await log.add()
    assert (await faults(log))[0].startswith("Row 3 is missing")


async def test_only_a_hash_kept_elsewhere_shows_a_carefully_cut_tail(log):
    await log.add(3)
    head = (await log.database.read(verify)).head.hash
    await log.add()
    assert await faults(log, head) == ()
    log.edit("DELETE FROM audit WHERE seq > 2")
    log.edit("UPDATE sqlite_sequence SET seq = 2 WHERE name = 'audit'")
    assert await faults(log) == ()
    assert await faults(log, head) == ("No row has the expected hash: the log was cut short or rewritten.",)
