import time

import pytest
import time_machine

from ambient_bridge.audit.journal import AuditEvent
from ambient_bridge.audit.reading import Filters, all_entries, list_entries
from ambient_bridge.errors import StorageError

NOON = 1_800_000_000


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        (Filters(), [3, 2, 1]),
        (Filters(client="PHONE"), [2]),
        (Filters(entity="light.desk"), [1]),
        (Filters(entity=" küchenLICHT "), [2]),
        (Filters(entity="scene.evening"), [2]),
        (Filters(entity="lock.gone"), [3]),
        (Filters(entity="%"), []),
        (Filters(decision="deny"), [2]),
        (Filters(events=[AuditEvent.DONE, AuditEvent.REFUSED]), [3, 1]),
        (Filters(op_id="one"), [1]),
        (Filters(trace_id="t"), [2, 1]),
        (Filters(trace_id="t", decision="allow"), [1]),
        (Filters(since=NOON + 50), [3, 2]),
        (Filters(since=NOON + 50, until=NOON + 150), [2]),
        (Filters(client="' OR 1 --"), []),
    ],
)
async def test_filters_select_exactly_their_rows(log, filters, rows):
    lamp = {"entity_id": "light.desk_2", "name": "Küchenlicht", "via": ["scene.evening"]}
    with time_machine.travel(NOON, tick=False) as clock:
        await log.add(effects=[{"entity_id": "light.desk"}], decision="allow", op_id="one", trace_id="t")
        clock.shift(100)
        await log.add(event=AuditEvent.DENIED, client="phone", effects=[lamp], decision="deny", trace_id="t")
        clock.shift(100)
        await log.add(event=AuditEvent.REFUSED, request={"targets": ["lock.gone"]})
    assert [record.seq for record in (await list_entries(log.database, filters)).records] == rows


async def test_pages_neither_skip_nor_repeat_while_the_log_grows(log):
    await log.add(4)
    first = await list_entries(log.database, limit=2)
    await log.add()
    second = await list_entries(log.database, limit=2, before=first.older)
    assert [record.seq for record in (*first.records, *second.records)] == [4, 3, 2, 1]
    assert second.older is None
    assert first.records[0].at <= time.time()


async def test_the_whole_log_streams_oldest_first(log):
    await log.add(1201)
    assert [record.seq async for record in all_entries(log.database)] == list(range(1, 1202))


@pytest.mark.parametrize("damage", ["{", "[]", '{"event": "invented"}'])
@pytest.mark.parametrize("filters", [Filters(), Filters(client="tester"), Filters(entity="{")])
async def test_a_damaged_row_is_passed_over_by_a_filter_or_named(log, damage, filters):
    await log.add(2)
    log.edit("UPDATE audit SET entry = ? WHERE seq = 2", damage)
    if filters == Filters():
        with pytest.raises(StorageError, match="Row 2 of the audit log"):
            await list_entries(log.database)
    else:
        assert 2 not in [record.seq for record in (await list_entries(log.database, filters)).records]
