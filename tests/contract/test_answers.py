import json
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ambient_bridge.contract.answers import MOST_CHARACTERS, Answer, Page, Paged, render
from ambient_bridge.errors import InvalidArgument


class Rows(Page):
    rows: list[str]


class Anything(Answer):
    body: dict[str, Any]
    rows: list[str] = []  # noqa: RUF012


def test_text_is_compact_utf8_without_empty_fields_and_data_keeps_its_lists():
    rendered = render(Anything(body={"name": "空调", "zero": 0.0, "no": False, "blank": "", "nested": {"none": []}}))

    assert rendered.text == '{"body":{"name":"空调","zero":0,"no":false}}'
    assert rendered.data == json.loads(rendered.text) | {"rows": []}


def test_following_the_cursor_gives_every_row_once_even_where_pages_are_cut():
    everything, seen, cursor = [f"{number} {'x' * 900}" for number in range(230)], [], None
    while True:
        rows, fields = Paged(limit=100, cursor=cursor).page(everything)
        rendered = render(Rows(rows=list(rows), **fields), cursor)
        assert len(rendered.text) <= MOST_CHARACTERS
        seen += rendered.data["rows"]
        if not (cursor := rendered.data.get("next_cursor")):
            break

    assert seen == everything


class TwoLists(Page):
    paged_lists = ("first", "second")

    first: list[str]
    second: list[str]


@pytest.mark.parametrize("in_first", [10, 70, 150])
def test_a_cut_page_that_is_dealt_into_two_lists_loses_and_repeats_no_row(in_first):
    everything, seen, cursor = [f"{number} {'x' * 900}" for number in range(230)], [], None
    while len(seen) < len(everything):
        rows, fields = Paged(limit=100, cursor=cursor).page(everything)
        split = max(in_first - int(cursor or 0), 0)
        data = render(TwoLists(first=list(rows[:split]), second=list(rows[split:]), **fields), cursor).data
        seen += data.get("first", []) + data.get("second", [])
        cursor = data.get("next_cursor")

    assert (seen, cursor) == (everything, None)


def test_a_cut_page_keeps_what_its_cursor_holds_beside_the_offset():
    data = render(Rows(rows=["x" * 900] * 100, total=200, truncated=True, next_cursor="7700100")).data

    assert data["next_cursor"] == str(7700000 + len(data["rows"]))


@pytest.mark.parametrize("cursor", ["-1", "next", "²"])
def test_an_invented_cursor_is_an_error(cursor):
    with pytest.raises(InvalidArgument):
        Paged(cursor=cursor).page([1])


@settings(max_examples=12)
@given(
    st.recursive(
        st.integers(0, 60_000).map("y".__mul__)
        | st.integers(0, 12_000).map(lambda n: dict.fromkeys(map(str, range(n)), 1)),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
        max_leaves=4,
    )
)
def test_no_answer_passes_the_size_limit_and_one_that_was_cut_says_so(value):
    rendered = render(Anything(body={"padding": "z" * MOST_CHARACTERS, "value": value}))

    assert len(rendered.text) <= MOST_CHARACTERS
    assert (json.loads(rendered.text)["truncated"], "shortened" in rendered.data) == (True, True)
