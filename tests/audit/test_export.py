import csv
import io
import json

import pytest

from ambient_bridge.audit import export
from ambient_bridge.audit.journal import row_hash
from ambient_bridge.audit.reading import all_entries


async def as_csv(log):
    lines = [export.csv_line(record) async for record in all_entries(log.database)]
    return b"".join([export.csv_heading(), *lines]).decode("utf-8-sig")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "a\r=1", "a;=1", 'a;"=1', "＝1"])
@pytest.mark.parametrize("separator", ",;")
async def test_no_cell_is_a_formula_in_either_kind_of_spreadsheet(log, text, separator):
    await log.add(client=text, summary=text, request={"value": text})
    rows = list(csv.reader(io.StringIO(await as_csv(log)), delimiter=separator))
    assert len(rows) == 2
    assert not [cell for cell in rows[1] if cell.lstrip().startswith(tuple("=+-@＝"))]


async def test_ordinary_text_comes_through_as_it_is(log):
    await log.add(summary='Büro, "台灯"; on', request={"targets": ["a"]})
    (row,) = csv.DictReader(io.StringIO(await as_csv(log)))
    assert (row["summary"], json.loads(row["request"])) == ('Büro, "台灯"; on', {"targets": ["a"]})


async def test_a_json_line_holds_all_that_its_hash_covers(log):
    await log.add(summary="Büro")
    (line,) = [json.loads(export.json_line(record)) async for record in all_entries(log.database)]
    seq, _, hash, at, previous = map(line.pop, ("seq", "time", "hash", "at", "previous_hash"))
    assert row_hash(previous, seq, at, json.dumps(line, separators=(",", ":"), ensure_ascii=False)) == hash


@pytest.mark.parametrize("character", "\x1b\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2067")
async def test_control_and_direction_characters_are_escaped_and_the_json_is_still_true(log, character):
    await log.add(client=f"a{character}", summary=character, effects=[{"name": character}])
    (record,) = [record async for record in all_entries(log.database)]
    line, table = export.json_line(record).decode(), await as_csv(log)

    assert character not in line + table
    assert json.loads(line)["effects"] == [{"name": character}]
    assert json.loads(next(csv.DictReader(io.StringIO(table)))["effects"]) == [{"name": character}]
