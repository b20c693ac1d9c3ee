import asyncio
import threading
import time

import pytest
import time_machine

from ambient_bridge.access.tokens import Tokens
from ambient_bridge.approvals.operations import unfinished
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


@pytest.mark.parametrize(
    "name", ["Straße", "GROẞE TÜR", "İç Kapı", "ΦΩΣ Σαλονιού", "Свет", "台灯", "oﬃce", 'a "b" [*?] \\', "ß" * 300]
)
async def test_a_name_is_found_in_any_letter_case(log, name):
    await log.add(effects=[{"entity_id": "light.a", "name": name}, "and 3 more"])
    await log.add(effects=[{"entity_id": "light.b", "name": f"{name} 2"}], summary=name)
    for typed in (name, name.casefold(), name.lower()):
        assert [record.seq for record in (await list_entries(log.database, Filters(entity=typed))).records] == [1]


@pytest.mark.parametrize("limit", [1, 2, 3, 50])
async def test_a_search_in_steps_neither_skips_nor_repeats(log, monkeypatch, limit):
    monkeypatch.setattr("ambient_bridge.audit.reading._ROWS_A_STEP", 2)
    monkeypatch.setattr("ambient_bridge.audit.reading._PAGE", limit)
    for number in range(1, 21):
        await log.add(client="rare" if number in (1, 2, 3, 4, 11, 20) else "usual")
    log.edit("UPDATE audit SET seq = ? WHERE seq = 20", last := 2**63 - 1)
    rare = Filters(client="rare")

    assert [record.seq async for record in all_entries(log.database, rare)] == [1, 2, 3, 4, 11, last]
    page = await list_entries(log.database, rare, limit=limit)
    assert [record.seq for record in page.records] == [last, 11, 4, 3, 2, 1][:limit]


async def test_nothing_but_another_search_waits_for_a_search(log, monkeypatch):
    searching, release = threading.Event(), threading.Event()

    def held(*_):
        searching.set()
        return release.wait(10)

    monkeypatch.setattr("ambient_bridge.audit.reading.names_entity", held)
    await log.add(request={"targets": ["light.desk"]})
    search = asyncio.create_task(list_entries(log.database, Filters(entity="light.desk")))
    await asyncio.to_thread(searching.wait, 10)

    _, secret = await Tokens(log.database).create("phone")
    assert await Tokens(log.database).verify(secret)
    assert await log.database.read(unfinished) == []
    assert not search.done()
    release.set()
    assert len((await search).records) == 1


@pytest.mark.parametrize(
    "filters",
    [
        Filters(client="x"),
        Filters(decision="deny"),
        Filters(events=["denied", "expired"]),
        Filters(op_id="x"),
        Filters(trace_id="x"),
        Filters(trust_item="x"),
    ],
)
async def test_a_filter_on_a_field_reads_the_index_and_parses_no_entry(log, filters):
    await log.add(3)
    parsed = []
    await log.database.search(
        lambda connection: connection.create_function("json_valid", 1, parsed.append, deterministic=True)
    )

    assert (await list_entries(log.database, filters)).records == []
    assert parsed == []
