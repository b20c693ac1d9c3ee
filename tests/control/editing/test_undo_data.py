"""The stored forms of undo data, which every later release must read and write as they are here."""

import json

import pytest

from ambient_bridge.control.editing.revising.undo_data import CalendarUndo, StoredRevision, read_undo_data, with_links
from ambient_bridge.control.editing.table import editables

KEYS = ("automation", "script", "scene", "helper", "dashboard", "entity", "tidied_entity", "device", "area", "label")


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("links", [{}, {"links": []}, {"links": ["a", "b"]}])
def test_a_revision_is_read_and_written_as_it_was_stored(key, links):
    stored = {key: "hall", "before": None, "after": {"name": "Hall"}, **links}
    revision = read_undo_data(stored)
    assert isinstance(revision, StoredRevision)
    assert (editables()[revision.key].key, revision.id) == (key, "hall")
    assert json.dumps(revision.to_json()) == json.dumps(stored)


def test_an_event_is_read_and_written_as_it_was_stored():
    stored = {"calendar": "calendar.family", "action": "add", "copies": 1, "summary": "Dentist"}
    stored |= {"start": "2027-01-04", "end": "2027-01-05", "location": None, "description": "password: " + "x" * 300}
    undo = read_undo_data(stored)
    assert isinstance(undo, CalendarUndo)
    assert json.dumps(undo.to_json()) == json.dumps(stored)


def test_links_are_stored_sorted_and_only_with_a_revision():
    stored = {"area": "hall", "before": None, "after": {"name": "Hall"}}
    assert with_links(stored, {"b", "a"}) == stored | {"links": ["a", "b"]}
    assert with_links(None, {"a"}) is None


def test_no_kind_of_edit_has_a_key_that_the_stored_forms_use():
    assert editables().keys().isdisjoint({"calendar", "before", "after", "links"})
