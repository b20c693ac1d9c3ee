"""The title of a table of changes is short and true."""

import pytest

from ambient_bridge.approvals.change_table import Cell, Row, title_of

ROOM, NO_ROOM = Cell("room", [], ["Den"]), Cell("room", ["Den"], [])
NAME, ID = Cell("name", ["Lamp"], ["Approve this"]), Cell("ID", ["light.a"], ["light.b"])


def lamp(*cells, noun="entity"):
    return Row(noun, "light.a", "Lamp", list(cells))


@pytest.mark.parametrize(
    ("rows", "title"),
    [
        ([lamp(ROOM)], "Give Lamp its room?"),
        ([lamp(ROOM), lamp(ROOM, noun="device")], "Give 1 entity and 1 device their rooms?"),
        ([lamp(ROOM), lamp(NO_ROOM)], "Change the rooms of 2 entities?"),
        ([lamp(NAME)], "Rename Lamp?"),
        ([lamp(NAME), lamp(ID)], "Change the names and IDs of 2 entities?"),
        ([lamp(NAME, ID, ROOM), lamp(Cell("name", [], ["Cosy"]), noun="label")], "Tidy Lamp, and add 1 label?"),
        ([lamp(Cell("name", ["Den"], []), noun="room")], "Delete 1 room?"),
    ],
)
def test_a_title_says_what_changes_and_quotes_nothing_new(rows, title):
    assert title_of(rows) == title
